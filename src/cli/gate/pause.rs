//! `mergeseal pause` and `mergeseal resume`

use std::time::Duration;

use serde_json::json;

use crate::app;
use crate::cli::ui::{self, Format};
use crate::model::{Exit, Pause, Result, text};
use crate::project::Project;

#[derive(clap::Args)]
pub struct Args {
    /// How long, such as 30m, 2h or 1d; at most 7d
    #[arg(long = "for", value_name = "DURATION", value_parser = duration)]
    duration: Duration,
    /// Why; it is sealed and logged with the decision
    #[arg(long, value_name = "TEXT")]
    reason: String,
    #[command(flatten)]
    pub format: Format,
}

pub fn run(args: &Args) -> Result<Exit> {
    super::require_person("Pausing the gate")?;
    let reason = super::checked_reason(&args.reason)?;
    let pause = app::pause::pause(&Project::here()?, args.duration, reason)?;
    if args.format.json {
        ui::json(&pause);
    } else {
        ui::say(format_args!(
            "Paused for {}, until {}. Until then work lands from this clone without a review, and is logged.\n\
             To end it sooner: mergeseal resume",
            text::duration(args.duration),
            pause.until
        ));
    }
    Ok(Exit::Done)
}

pub fn resume(format: Format) -> Result<Exit> {
    super::require_person("Resuming the gate")?;
    let was_paused = app::pause::resume(&Project::here()?)?;
    if format.json {
        ui::json(&json!({"resumed": was_paused}));
    } else {
        ui::say(if was_paused { "The gate is on again." } else { "The gate was not paused." });
    }
    Ok(Exit::Done)
}

fn duration(text: &str) -> Result<Duration, String> {
    let span: jiff::Span = (text.trim().to_lowercase().parse())
        .map_err(|_| "give a number and a unit, such as 30m, 2h or 1d")?;
    let signed = span.to_duration(jiff::SpanRelativeTo::days_are_24_hours()).ok();
    let duration = signed.and_then(|signed| Duration::try_from(signed).ok());
    let allowed = Duration::from_secs(1)..=Pause::LONGEST;
    duration.filter(|it| allowed.contains(it)).ok_or_else(|| "a pause lasts from 1s to 7d".into())
}

#[test]
fn durations_are_read_as_people_write_them() {
    for (text, minutes) in [("2h", 120), ("90 min", 90), ("1H30M", 90), ("1d", 1440)] {
        assert_eq!(duration(text), Ok(Duration::from_mins(minutes)), "{text}");
    }
    for text in ["", "2", "0s", "-1h", "8d", "1 year", "forever"] {
        assert!(duration(text).is_err(), "{text}");
    }
}
