//! What mergeseal keeps about a repository: where it lives, and how it is written and sealed.

pub mod armed;
pub mod config;
pub mod demands;
pub mod ledger;
mod lock;
pub mod log;
pub mod markers;
mod prune;
pub mod published;
pub mod receipts;
pub mod roles;
mod seal;
pub mod stats;
pub mod test_runs;

use std::path::{Path, PathBuf};

pub use lock::Lock;
pub use receipts::Evidence;
pub use seal::{Key, Sealed};

use crate::file::REVIEW_DIR;
use crate::git::Repo;

/// The name of the state directory in git's common directory.
pub const LEDGER_DIR: &str = "mergeseal";

/// The three directories of one worktree. Each is made by the first write to it.
#[derive(Debug, Clone)]
pub struct Store {
    shared: PathBuf,
    local: PathBuf,
    ledger: PathBuf,
}

impl Store {
    pub fn of(repo: &Repo) -> Self {
        let main = repo.main_worktree().unwrap_or_else(|| repo.common_dir().into());
        Self {
            shared: main.join(REVIEW_DIR),
            local: repo.root().join(REVIEW_DIR),
            ledger: repo.common_dir().join(LEDGER_DIR),
        }
    }

    /// The `.review/` that all worktrees use: receipts, markers, roles and the log.
    pub fn shared(&self) -> &Path {
        &self.shared
    }

    /// This worktree's own `.review/`: the state of its workflow.
    pub fn local(&self) -> &Path {
        &self.local
    }

    /// What must survive `git clean`: whatever keeps the gate shut, and the locks.
    pub fn ledger(&self) -> &Path {
        &self.ledger
    }

    /// Holds a lock for each tree that has been reviewed, by its id.
    pub fn tree_locks_dir(&self) -> PathBuf {
        self.ledger.join("locks/trees")
    }

    /// Returns the path of the lock called `name`, which may be any text.
    pub fn lock_path(&self, name: &str) -> PathBuf {
        self.ledger.join("locks").join(crate::model::text::digest(name))
    }
}
