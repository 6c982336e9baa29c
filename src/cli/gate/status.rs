//! `mergeseal status`

use crate::app;
use crate::cli::ui::{self, Format, Tone};
use crate::gate::Status;
use crate::model::{Exit, Result, text};
use crate::policy::Mode;
use crate::project::Project;
use crate::workflow;

#[derive(clap::Args)]
pub struct Args {
    /// The branch to land on [default: the remote's default branch]
    #[arg(long, value_name = "BRANCH")]
    target: Option<String>,
    /// Judge this pull request, as the forge has it now, in place of HEAD
    #[arg(long, value_name = "N", conflicts_with = "target")]
    pr: Option<u64>,
    #[command(flatten)]
    pub format: Format,
}

pub fn run(args: &Args) -> Result<Exit> {
    let project = Project::here()?;
    let say = |line: &str| ui::note(line);
    let status = match args.pr {
        Some(number) => app::status_of_pull_request(&project, number, &say)?,
        None => app::status(&project, args.target.as_deref(), &say)?,
    };
    let workflow = workflow::summary(&project).unwrap_or_else(|error| {
        // A shut gate names the same file among its reasons.
        if status.can_land {
            ui::note(format_args!("Warning: {}", text::line(&error.message)));
        }
        None
    });
    if args.format.json {
        let mut json = serde_json::to_value(&status)?;
        json["workflow"] = serde_json::to_value(workflow)?;
        ui::json(&json);
    } else {
        if let Some(workflow) = &workflow {
            ui::say(format_args!("{workflow}\n"));
        }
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
        let ago = text::duration(review.timestamp.elapsed());
        ui::say(format_args!("  {} ({ago} ago)", text::line(&review.to_string())));
        if let Some(note) = ui::not_read(&review.omitted_files) {
            ui::say(format_args!("    {note}"));
        }
    }
    if status.mode == Some(Mode::Warn) {
        ui::say("  The policy's mode is warn, so nothing is refused.");
    }
    if let Some(next) = &status.next {
        ui::say(format_args!("Next: {}", text::line(&next.to_string())));
    }
}
