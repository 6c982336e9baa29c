//! `mergeseal prune`

use std::collections::HashSet;
use std::path::PathBuf;
use std::time::Duration;

use crate::cli::ui::{self, Format};
use crate::model::{Exit, Result, text};
use crate::project::Project;
use crate::review;

/// How many commits' records stay, beside those of commits that a branch points at.
const KEEP: usize = 500;
const CHECKOUTS_KEPT: Duration = Duration::from_hours(14 * 24);

#[derive(clap::Args)]
pub struct Args {
    /// How many commits' records to keep, beside those of commits that a branch points at
    #[arg(long, value_name = "N", default_value_t = KEEP)]
    keep_last: usize,
    /// List what would go, and remove nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    pub format: Format,
}

pub fn run(args: &Args) -> Result<Exit> {
    let paths = prunable(&Project::here()?, args.keep_last)?;
    if !args.dry_run {
        remove(&paths)?;
    }
    if args.format.json {
        ui::json(&serde_json::json!({"dry_run": args.dry_run, "pruned": paths}));
    } else if args.dry_run {
        for path in &paths {
            ui::say(path.display());
        }
        ui::say(format_args!("Would remove {}", text::count(paths.len(), "old record")));
    } else {
        ui::say(format_args!("Removed {}", text::count(paths.len(), "old record")));
    }
    Ok(Exit::Done)
}

/// Runs after each review, so that nobody has to remember to.
pub fn prune_quietly(project: &Project) {
    let _ = prunable(project, KEEP).and_then(|paths| remove(&paths));
}

fn prunable(project: &Project, keep: usize) -> Result<Vec<PathBuf>> {
    let repo = &project.repo;
    let names =
        [repo.references("refs/heads/*")?, repo.references("refs/remotes/*")?, vec!["HEAD".into()]];
    let in_use: HashSet<_> =
        names.iter().flatten().filter_map(|name| repo.reference(name)).collect();
    Ok(project.store.prunable(keep, &in_use))
}

fn remove(paths: &[PathBuf]) -> Result<()> {
    for path in paths {
        if path.is_dir() { fs_err::remove_dir_all(path) } else { fs_err::remove_file(path) }?;
    }
    review::prune_checkouts(CHECKOUTS_KEPT).map(drop)
}
