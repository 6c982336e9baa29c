//! `mergeseal status`

use crate::cli::ui::{self, Format, Tone};
use crate::gate::{self, Status};
use crate::model::{Exit, Result, text};
use crate::policy::Mode;
use crate::project::Project;

#[derive(clap::Args)]
pub struct Args {
    /// The branch to land on [default: the remote's default branch]
    #[arg(long, value_name = "BRANCH")]
    target: Option<String>,
    #[command(flatten)]
    pub format: Format,
}

pub fn run(args: &Args) -> Result<Exit> {
    let project = Project::here()?;
    let status = gate::status(&project, args.target.as_deref())?;
    if args.format.json {
        ui::json(&status);
    } else {
        print(&status);
    }
    Ok(status.exit())
}

pub fn print(status: &Status) {
    let commit = status.commit.short();
    let subject = status
        .branch
        .as_ref()
        .map_or_else(|| commit.into(), |branch| format!("{branch} ({commit})"));
    match &status.grounds {
        Some(grounds) => ui::labelled(
            Tone::Good,
            "OPEN",
            format_args!("{subject} can land on {}: {grounds}", status.target),
        ),
        None => ui::labelled(
            Tone::Bad,
            "SHUT",
            format_args!("{subject} cannot land on {}", status.target),
        ),
    }
    for reason in &status.reasons {
        ui::say(format_args!("  {}", text::line(&reason.why)));
    }
    for review in &status.reviews {
        let carried =
            review.carried_from.as_ref().map(|from| format!(", carried from {}", from.short()));
        let (ago, findings) = (
            text::duration(review.timestamp.elapsed()),
            text::count(review.findings.len(), "finding"),
        );
        let line = format!(
            "{} said {} {ago} ago, {findings}{}",
            review.reviewer,
            review.verdict,
            carried.unwrap_or_default()
        );
        ui::say(format_args!("  {}", text::line(&line)));
    }
    if status.mode == Some(Mode::Warn) {
        ui::say("  The policy's mode is warn, so nothing is refused.");
    }
    if let Some(next) = &status.next {
        ui::say(format_args!("Next: {}", text::line(next)));
    }
}
