//! `mergeseal prune`

use std::collections::HashSet;
use std::path::PathBuf;
use std::time::Duration;

use crate::cli::ui::{self, Format};
use crate::model::{Exit, Result, text};
use crate::project::Project;
use crate::review;
use crate::store::Store;

const CHECKOUTS_KEPT: Duration = Duration::from_hours(14 * 24);

#[derive(clap::Args)]
pub struct Args {
    /// How many commits' records to keep, beside those of commits that a branch points at
    #[arg(long, value_name = "N", default_value_t = Store::KEEP)]
    keep_last: usize,
    /// List what would go, and remove nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    pub format: Format,
}

pub fn run(args: &Args) -> Result<Exit> {
    let paths = prune(&Project::here()?, args.keep_last, args.dry_run)?;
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
    let _ = prune(project, Store::KEEP, false);
}

/// Returns what was removed, or would be.
fn prune(project: &Project, keep: usize, dry_run: bool) -> Result<Vec<PathBuf>> {
    let repo = &project.repo;
    let names =
        [repo.references("refs/heads/*")?, repo.references("refs/remotes/*")?, vec!["HEAD".into()]];
    let in_use: HashSet<_> =
        names.iter().flatten().filter_map(|name| repo.reference(name)).collect();
    let mut paths = project.store.prunable(keep, &in_use);
    for path in paths.iter().filter(|_| !dry_run) {
        if path.is_dir() { fs_err::remove_dir_all(path) } else { fs_err::remove_file(path) }?;
    }
    paths.extend(review::prune_checkouts(CHECKOUTS_KEPT, dry_run)?);
    Ok(paths)
}
