//! Moments, as stored.

use std::fmt;
use std::time::{Duration, SystemTime};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A moment, written in RFC 3339. Clocks jump, so no verdict may depend on one.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
pub struct Time(#[schemars(with = "String")] jiff::Timestamp);

impl Time {
    pub fn now() -> Self {
        let now = jiff::Timestamp::now();
        Self(jiff::Timestamp::from_millisecond(now.as_millisecond()).unwrap_or(now))
    }

    /// Returns how long ago this was: zero if the clock has since been set back.
    pub fn elapsed(self) -> Duration {
        jiff::Timestamp::now().duration_since(self.0).try_into().unwrap_or_default()
    }

    /// Returns how long it is until this: zero if it has passed.
    pub fn remaining(self) -> Duration {
        self.0.duration_since(jiff::Timestamp::now()).try_into().unwrap_or_default()
    }

    #[must_use]
    pub fn after(self, duration: Duration) -> Self {
        Self(self.0.checked_add(duration).unwrap_or(jiff::Timestamp::MAX))
    }

    /// Converts a file's time, as `Metadata::modified` gives it.
    pub fn of_file(time: SystemTime) -> Option<Self> {
        time.try_into().ok().map(Self)
    }
}

impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:.0}", self.0)
    }
}
