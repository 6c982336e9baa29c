//! `mergeseal migrate`

use std::path::PathBuf;

use serde_json::json;

use crate::app::migrate::{Migration, old_skills};
use crate::cli::ui::{self, Format};
use crate::model::{Exit, Result, text};
use crate::project::Project;
use crate::store::config::Config;
use crate::workflow;

#[derive(clap::Args)]
pub struct Args {
    /// The worktree [default: this one]
    repo: Option<PathBuf>,
    /// Make the changes; without it they are only listed
    #[arg(long)]
    apply: bool,
    /// Undo what --apply did
    #[arg(long, conflicts_with = "apply")]
    rollback: bool,
    #[command(flatten)]
    pub format: Format,
}

pub fn run(args: &Args) -> Result<Exit> {
    let project = args.repo.as_deref().map_or_else(Project::here, Project::open)?;
    let root = project.repo.root();
    let active = if args.rollback { None } else { Config::read_active(root)? };
    let migration =
        if args.rollback { Migration::roll_back(&project)? } else { Migration::plan(&project)? };
    if args.apply {
        migration.apply(&project)?;
    }
    let hook_files: Vec<_> = migration.hooks.iter().map(|edit| &edit.path).collect();
    let old_skills = if args.rollback { Vec::new() } else { old_skills(root)? };
    let lost_models = if args.rollback { Vec::new() } else { workflow::lost_models(&project) };
    if args.format.json {
        ui::json(&json!({
            "ok": true, "applied": args.apply, "rolled_back": args.rollback, "actions": migration.actions,
            "hook_files": hook_files, "old_skills": old_skills,
            "active_workflow": active.map(|config| config.workflow), "warnings": lost_models,
        }));
        return Ok(Exit::Done);
    }

    let (copy, retire) = match (args.apply, args.rollback) {
        (_, true) => ("Undid the copy of", "Restored"),
        (true, _) => ("Copied", "Retired"),
        _ => ("Would copy", "Would retire"),
    };
    for action in &migration.actions {
        ui::say(text::line(&format!(
            "{copy} {} to {}",
            action.source.display(),
            action.dest.display()
        )));
    }
    for path in hook_files {
        let reach = if path.starts_with(root) { "" } else { ", which serve all your repositories" };
        ui::say(format_args!("{retire} the MAP engine's entries in {}{reach}", path.display()));
    }
    for path in old_skills {
        ui::say(format_args!(
            "{} still drives the MAP engine. Delete it, and `mergeseal install` places ours.",
            path.display()
        ));
    }
    if let Some(config) = active {
        ui::say(format_args!(
            "{} is active, and goes on from where it is. Old markers and verdicts stay as history, and open nothing.",
            config.workflow
        ));
    }
    for warning in lost_models {
        ui::say(format_args!("Warning: {warning}"));
    }
    ui::say(match (migration.is_empty(), args.apply, args.rollback) {
        (_, _, true) => "The migration is undone.",
        (true, _, _) => "Nothing to migrate.",
        (false, true, _) => {
            "Next, unless mergeseal is installed here already: mergeseal install --project ."
        }
        (false, false, _) => {
            "This was a dry run, and nothing has changed.\nNext: mergeseal migrate --apply"
        }
    });
    Ok(Exit::Done)
}
