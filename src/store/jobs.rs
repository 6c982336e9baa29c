//! The directory of each review that a worker has taken up.
//!
//! It holds `job.json`, the `progress` so far, and at last `report.json`. The worker holds the lock
//! `running` for as long as it lives, so a dead worker is simply one that does not.

use std::path::PathBuf;
use std::time::SystemTime;

use super::{Lock, Store};
use crate::model::{Oid, Result, text};

#[derive(PartialEq, Eq)]
pub struct JobDir(PathBuf);

impl JobDir {
    pub fn job(&self) -> PathBuf {
        self.0.join("job.json")
    }

    pub fn progress(&self) -> PathBuf {
        self.0.join("progress")
    }

    pub fn report(&self) -> PathBuf {
        self.0.join("report.json")
    }

    pub fn last_used(&self) -> Option<SystemTime> {
        self.0.metadata().and_then(|dir| dir.modified()).ok()
    }

    /// Marks the job as running until the lock is dropped.
    pub fn take(&self) -> Result<Lock> {
        Lock::acquire(&self.0.join("running"))
    }

    /// To look at `running` is to take it for a moment. Lookers take turns, so that none mistakes
    /// another for the worker.
    pub fn turn(&self) -> Result<Lock> {
        Lock::acquire(&self.0.join("turn"))
    }

    /// Only ask while holding [`Self::turn`].
    pub fn is_taken(&self) -> Result<bool> {
        Ok(Lock::try_acquire(&self.0.join("running"))?.is_none())
    }

    pub fn is_busy(&self) -> bool {
        !self.report().exists() && self.turn().is_ok_and(|_turn| self.is_taken().unwrap_or(false))
    }

    pub fn remove(self) -> Result<()> {
        Ok(fs_err::remove_dir_all(self.0)?)
    }
}

impl Store {
    /// A job's `name` starts with the id of its commit.
    pub fn job_dir(&self, name: &str) -> JobDir {
        JobDir(self.private.join("jobs").join(text::slug(name)))
    }

    /// Returns the directories of the jobs whose names start with `prefix`.
    pub fn job_dirs(&self, prefix: &str) -> impl Iterator<Item = JobDir> {
        let dirs = std::fs::read_dir(self.private.join("jobs")).into_iter().flatten().flatten();
        dirs.filter(move |dir| dir.file_name().to_string_lossy().starts_with(prefix))
            .map(|dir| JobDir(dir.path()))
    }

    /// Returns whether a worker is reviewing `commit`.
    pub fn is_reviewing(&self, commit: &Oid) -> bool {
        self.job_dirs(commit.as_str()).any(|dir| dir.is_busy())
    }
}
