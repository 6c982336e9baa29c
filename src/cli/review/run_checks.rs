//! `mergeseal run-checks`

use serde_json::json;

use crate::cli::ui::{self, Format, Tone};
use crate::model::{Exit, Result, text};
use crate::project::Project;
use crate::workflow;

#[derive(clap::Args)]
pub struct Args {
    /// The commit to run them at [default: HEAD]
    commit: Option<String>,
    /// The branch that the change is meant for [default: the remote's default branch]
    #[arg(long, value_name = "BRANCH")]
    target: Option<String>,
    #[command(flatten)]
    pub format: Format,
}

pub fn run(args: &Args) -> Result<Exit> {
    let project = Project::here()?;
    let commit = project.repo.commit(args.commit.as_deref().unwrap_or("HEAD"))?;
    let change =
        project.repo.change(&commit, &project.target_for(&commit, args.target.as_deref()))?;
    let failures = workflow::run_checks(&project, &change, &|line| ui::note(line))?;
    let step = workflow::towards_landing(&project, &commit, &change.target);
    let next = match (step, failures.first()) {
        (Some(step), _) => step.to_string(),
        (None, Some(failure)) => failure.next.to_string(),
        (None, None) => workflow::command_for(&project, "review", &change),
    };
    if args.format.json {
        ui::json(&json!({"ok": failures.is_empty(), "reasons": failures, "next": next}));
    } else {
        for failure in &failures {
            ui::labelled(Tone::Bad, "FAILED", &failure.why);
        }
        if failures.is_empty() {
            let passed = format!("No check is left to run at {}", commit.short());
            ui::labelled(Tone::Good, "PASSED", passed);
        }
        ui::say(format_args!("Next: {}", text::line(&next)));
    }
    Ok(if failures.is_empty() { Exit::Done } else { Exit::Blocked })
}
