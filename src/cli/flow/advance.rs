//! `mergeseal flow advance`

use serde_json::json;

use crate::cli::ui::{self, Format, Tone};
use crate::model::{Denial, Exit, Next, Result, text};
use crate::process::interrupt;
use crate::project::Project;
use crate::store::test_runs::TestRun;
use crate::workflow;

#[derive(clap::Args)]
pub struct Args {
    /// A later phase, or fix-round [default: the next phase]
    phase: Option<String>,
    #[command(flatten)]
    pub format: Format,
}

pub fn run(args: &Args) -> Result<Exit> {
    let project = Project::here()?;
    interrupt::catch()?;
    let moved = workflow::advance(&project, args.phase.as_deref(), &|line| ui::note(line))?;
    let refusal = Denial::of("the move", moved.obstacles.clone());
    let exit = match &refusal {
        Some(refusal) if refusal.first().needs_person => Exit::NeedsPerson,
        Some(_) => Exit::Blocked,
        None if moved.test_run.as_ref().is_some_and(|run| !run.passed) => Exit::Blocked,
        None => Exit::Done,
    };
    let summary = workflow::summary(&project)?;
    let step = summary.as_ref().map(|summary| summary.next.clone());
    let next = match refusal.as_ref().map(|refusal| &refusal.first().next) {
        Some(fetch @ Next::Fetch { .. }) => Some(fetch.to_string()),
        _ => step.or_else(|| workflow::step_after_acceptance(&project)),
    };
    if args.format.json {
        ui::json(&json!({
            "ok": exit == Exit::Done, "phase": moved.phase, "active": summary.is_some(),
            "reasons": moved.obstacles, "test_run": moved.test_run, "next": next,
        }));
        return Ok(exit);
    }
    match refusal {
        Some(_) => {
            ui::labelled(Tone::Bad, "REFUSED", format_args!("The phase is still {}", moved.phase));
        }
        None => ui::labelled(Tone::Good, "PHASE", &moved.phase),
    }
    for obstacle in &moved.obstacles {
        ui::say(format_args!("  {}", text::line(&obstacle.why)));
    }
    moved.test_run.inspect(print_test_run);
    if summary.is_none() {
        ui::say("The workflow has switched itself off.");
    }
    if let Some(next) = next {
        ui::say(format_args!("Next: {}", text::line(&next)));
    }
    Ok(exit)
}

fn print_test_run(run: &TestRun) {
    let what = format!(
        "{} at {}, {}",
        run.test.purpose,
        run.test.commit.short(),
        text::count(run.attempts as usize, "attempt")
    );
    if run.passed {
        ui::labelled(Tone::Good, "PASSED", what);
    } else {
        ui::note(&run.output);
        ui::labelled(Tone::Bad, "FAILED", format_args!("{what}: {}", workflow::cause(run)));
    }
    if !run.quarantined.is_empty() {
        ui::labelled(
            Tone::Note,
            "note",
            format_args!("Failed in quarantine: {}", run.quarantined.join(", ")),
        );
    }
}
