//! What mergeseal keeps about a repository: where it lives, and how it is written and sealed.

pub mod armed;
pub mod clones;
pub mod config;
pub mod demands;
pub mod index;
pub mod jobs;
mod lock;
pub mod log;
pub mod markers;
mod pause;
mod prune;
pub mod published;
mod record_dir;
pub mod records;
pub mod roles;
mod seal;
pub mod spending;
pub mod stats;
mod tally;
pub mod test_runs;
pub mod version1;

use std::path::{Path, PathBuf};

pub use lock::Lock;
#[cfg(test)]
pub use pause::PauseRecord;
pub use seal::{Key, Sealed};

use crate::env;
use crate::file::REVIEW_DIR;
use crate::git::{self, Repo};
use crate::model::text;

/// The name of the state directory in git's common directory.
pub const PRIVATE_DIR: &str = "mergeseal";

/// The directories of one worktree. Each is made by the first write to it.
#[derive(Debug, Clone)]
pub struct Store {
    shared: PathBuf,
    local: PathBuf,
    private: PathBuf,
    /// Where the user keeps the records of each remote, the main one first.
    user_dirs: Vec<PathBuf>,
}

impl Store {
    pub fn of(repo: &Repo) -> Self {
        let main = repo.main_worktree().unwrap_or_else(|| repo.common_dir().into());
        Self {
            shared: main.join(REVIEW_DIR),
            local: repo.root().join(REVIEW_DIR),
            private: repo.common_dir().join(PRIVATE_DIR),
            user_dirs: user_dirs(repo),
        }
    }

    /// The `.review/` that all worktrees use: markers and roles.
    pub fn shared(&self) -> &Path {
        &self.shared
    }

    /// This worktree's own `.review/`: the state of its workflow.
    pub fn local(&self) -> &Path {
        &self.local
    }

    /// What must survive `git clean`, in git's own directory: records, the log, demands and locks.
    pub fn private(&self) -> &Path {
        &self.private
    }

    /// Holds a file for each event that `notify` has been given.
    pub fn notices_dir(&self) -> PathBuf {
        self.private.join("notices")
    }

    /// Holds a lock for each tree that has been reviewed, by its id.
    pub fn tree_locks_dir(&self) -> PathBuf {
        self.private.join("locks/trees")
    }

    /// Returns the path of the lock called `name`, which may be any text.
    pub fn lock_path(&self, name: &str) -> PathBuf {
        self.private.join("locks").join(text::digest(name))
    }
}

fn user_dirs(repo: &Repo) -> Vec<PathBuf> {
    let Ok(state) = env::state_dir() else { return Vec::new() };
    let mut dirs = Vec::new();
    for remote in repo.ranked_remotes() {
        // The host is left out, as ssh aliases and proxies give one host many names. To share a
        // directory by chance does no harm: each record names its commits, and an overrule its remote.
        let address = repo.address(Some(remote));
        let url = repo.config(&format!("remote.{remote}.url")).unwrap_or_default();
        let name = match (git::host_and_path(url), address.split_once('/')) {
            (Some(_), Some((_host, path))) => path,
            _ => &address,
        };
        let dir = state.join("records").join(text::digest(name));
        if !dirs.contains(&dir) {
            dirs.push(dir);
        }
    }
    dirs
}
