//! Commands that share reviews, and check them in CI.

mod ci;
mod markdown;
mod prune;
mod publish;
mod sarif;
mod verify;

use clap::Subcommand;
pub use prune::prune_quietly;

use super::ui;
use crate::git::Change;
use crate::model::{Exit, Oid, Result};
use crate::project::Project;
use crate::team;

#[derive(Subcommand)]
pub enum Command {
    /// Sign a commit's receipts and push them, for teammates and CI
    Publish(publish::Args),
    /// Check in CI that a commit has a trusted, passing review
    Verify(verify::Args),
    /// Remove old receipts, markers and checkouts
    Prune(prune::Args),
}

impl Command {
    pub fn run(self) -> Result<Exit> {
        match self {
            Self::Publish(args) => args.format.guard(|| publish::run(&args)),
            Self::Verify(args) => args.format.guard(|| verify::run(&args)),
            Self::Prune(args) => args.format.guard(|| prune::run(&args)),
        }
    }
}

/// Fetches teammates' receipts for `commit`. Offline, work goes on with what is here.
pub fn fetch_published(project: &Project, commit: &Oid) {
    warn_if_failed(team::sync(project, commit));
}

/// Like [`fetch_published`], for all that a review of `change` builds on.
pub fn fetch_published_work(project: &Project, change: &Change) {
    warn_if_failed(team::sync_work(project, change));
}

fn warn_if_failed(fetched: Result<()>) {
    if let Err(error) = fetched {
        ui::note(format_args!("Warning: published receipts could not be fetched: {error}"));
    }
}
