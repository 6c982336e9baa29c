//! A person's decision to leave one clone's gate open for a while.

use std::fmt;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Time, text};

/// How far the clocks of a file system and of its client may be apart.
const CLOCK_SKEW: Duration = Duration::from_mins(1);

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Pause {
    pub since: Time,
    pub until: Time,
    /// Who decided, as git knows them.
    pub by: String,
    pub reason: String,
}

impl Pause {
    pub const LONGEST: Duration = Duration::from_hours(7 * 24);

    /// `seen` is the latest time at which something was logged.
    ///
    /// A clock that has been set back could keep a pause from ever reaching its end. So a pause is
    /// also over once the clock shows an earlier time than it is known to have shown before.
    pub fn holds_at(&self, now: Time, seen: Option<Time>) -> bool {
        let seen = seen.map_or(self.since, |seen| seen.max(self.since));
        now.max(seen) < self.until && now.after(CLOCK_SKEW) >= seen
    }
}

impl fmt::Display for Pause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (by, reason) = (text::line(&self.by), text::line(&self.reason));
        write!(f, "the gate is paused until {}, by {by}: {reason}", self.until)
    }
}

#[test]
fn a_pause_ends_at_its_time_or_when_the_clock_goes_back() {
    let start = Time::now();
    let at = |minutes: u64| start.after(Duration::from_mins(minutes));
    let pause = Pause { since: at(100), until: at(200), by: String::new(), reason: String::new() };
    for (now, seen, holds) in [
        (100, None, true),
        (199, Some(150), true),
        (150, Some(20), true),
        (200, None, false),
        (50, None, false),
        (120, Some(150), false),
        (199, Some(200), false),
    ] {
        assert_eq!(pause.holds_at(at(now), seen.map(at)), holds, "{now} {seen:?}");
    }
}
