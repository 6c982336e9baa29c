//! `mergeseal status`

use std::path::PathBuf;

use crate::app;
use crate::briefing::Work;
use crate::briefing::overview::Overview;
use crate::cli::ui::{self, Format, Tone};
use crate::gate::Status;
use crate::model::{Exit, Next, Result, text};
use crate::policy::Mode;
use crate::project::Project;
use crate::workflow;

#[derive(clap::Args)]
pub struct Args {
    /// The branch or the commit to judge, checked out or not [default: HEAD]
    #[arg(value_name = "BRANCH")]
    name: Option<String>,
    /// List all unlanded work that has a review, in every repository that you gate
    #[arg(long, conflicts_with_all = ["name", "target", "pr"])]
    all: bool,
    /// The branch to land on [default: the remote's default branch]
    #[arg(long, value_name = "BRANCH")]
    target: Option<String>,
    /// Judge this pull request, as the forge has it now, in place of HEAD
    #[arg(long, value_name = "N", conflicts_with_all = ["name", "target"])]
    pr: Option<u64>,
    #[arg(from_global)]
    start_in: Option<PathBuf>,
    #[command(flatten)]
    pub format: Format,
}

pub fn run(args: &Args) -> Result<Exit> {
    if args.all {
        return super::overview::run(args.format);
    }
    let project = Project::here()?;
    let work = match args.pr {
        Some(number) => Work::of_pull_request(&project, number)?,
        None => Work::named(&project, args.name.as_deref(), args.target.as_deref())?,
    };
    let mut status = app::status(&project, &work, &|line| ui::note(line))?;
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
        if let Some(mut workflow) = workflow {
            workflow.lacks.retain(|lack| status.reasons.iter().all(|reason| reason.why != *lack));
            let is_of_head = args.name.is_none() && args.pr.is_none() && args.target.is_none();
            if is_of_head {
                // The gate has no advice when it is open, and the workflow goes on.
                status.next.get_or_insert_with(|| workflow.next.as_str().into());
                ui::say(format_args!("{workflow}\n"));
            } else {
                ui::say(format_args!("{workflow}\n  Next step: {}\n", text::line(&workflow.next)));
            }
        }
        if matches!(status.next, Some(Next::Decide { .. }))
            && args.start_in.is_none()
            && super::is_person()
        {
            status.next = Some(format!("mergeseal show {}", work.name()).into());
        }
        // With nothing to land here, "OPEN" alone would hide that other work waits.
        if args.name.is_none() && status.base.as_ref() == Some(&status.commit) {
            status.notes.extend(what_waits(&project));
        }
        print(&status);
    }
    Ok(status.exit())
}

/// Says in short how the checked-out branch stands, if this is a repository that has opted in.
pub fn one_line() -> Option<String> {
    let project = &Some(Project::here().ok()?.offline()).filter(Project::has_opted_in)?;
    let work = Work::named(project, None, None).ok()?;
    let status = work.status(project).ok()?;
    let how = match status.can_land {
        _ if status.base.as_ref() == Some(&status.commit) => "has nothing to",
        true => "can",
        false => "cannot yet",
    };
    let rest = what_waits(project).unwrap_or_else(|| "See: mergeseal status".into());
    Some(text::line(&format!("Here, {} {how} land on {}. {rest}", work.name(), status.target)))
}

/// Says which work in this repository needs a person, if any does.
fn what_waits(project: &Project) -> Option<String> {
    let repo = &project.repo;
    let root = repo.main_worktree().unwrap_or_else(|| repo.common_dir().into());
    let work = Overview::of(&[root]).work;
    let waiting: Vec<_> = work
        .iter()
        .filter(|item| item.row.needs_a_person())
        .map(|item| item.row.branch.as_deref().unwrap_or(item.row.commit.short()))
        .collect();
    (!waiting.is_empty())
        .then(|| format!("Waiting for a person: {}. See: mergeseal inbox", waiting.join(", ")))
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
    if let Some(pause) = &status.pause {
        let left = text::duration(pause.until.remaining());
        ui::say(format_args!(
            "  The gate is paused for another {left}, so work lands without a review. To end that: mergeseal resume"
        ));
    }
    for note in &status.notes {
        ui::say(format_args!("  {}", text::line(note)));
    }
    if let Some(next) = &status.next {
        ui::say(format_args!("Next: {}", text::line(&next.to_string())));
    }
}
