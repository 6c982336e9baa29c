//! `mergeseal advance-fix-queue` and `advance-critic-queue`, which always answer in JSON.

use std::path::Path;

use serde_json::{Value, json};

use crate::cli::ui;
use crate::model::{Exit, Result, text};
use crate::project::Project;
use crate::workflow::{self, queue::Resolution};

#[derive(clap::Args)]
pub struct Args {
    /// The worktree [default: this one]
    repo: Option<String>,
    /// The items that are resolved
    #[arg(value_name = "ID,...")]
    ids: Option<String>,
    /// Count a round
    #[arg(long)]
    increment_round: bool,
    /// Has no effect, since the answer is always JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args, advance: fn(&Project, &Resolution) -> Result<Value>) -> Exit {
    let (repo, ids) = match (args.repo.as_deref(), args.ids.as_deref()) {
        // An id such as `security` can also be a folder's name, but not a worktree's.
        (Some(only), None) if !is_place(only) => (None, Some(only)),
        both => both,
    };
    let ids = ids.unwrap_or_default().split(',').map(str::trim).filter(|id| !id.is_empty());
    let resolution =
        Resolution { ids: ids.map(Into::into).collect(), increment_round: args.increment_round };
    let project = repo
        .filter(|repo| !repo.is_empty())
        .map_or_else(Project::here, |repo| Project::open(Path::new(repo)));
    let answer = project.as_ref().map_err(Clone::clone).and_then(|it| advance(it, &resolution));
    let exit = match answer {
        Ok(answer) => {
            ui::json(&answer);
            Exit::Done
        }
        Err(error) => {
            // Every other command calls it `error`. Scripts for the MAP engine read `reason`.
            let why = error.message;
            ui::json(&json!({"ok": false, "error": why, "reason": why, "hints": error.hints}));
            error.exit
        }
    };
    if let Some(next) = project.ok().as_ref().and_then(step) {
        ui::note(format_args!("Next: {}", text::line(&next)));
    }
    exit
}

fn step(project: &Project) -> Option<String> {
    let active = workflow::summary(project).ok().flatten();
    active.map(|summary| summary.next).or_else(|| workflow::step_after_acceptance(project))
}

fn is_place(word: &str) -> bool {
    let path = Path::new(word);
    path.is_absolute() || (word.starts_with('.') && path.is_dir()) || path.join(".git").exists()
}
