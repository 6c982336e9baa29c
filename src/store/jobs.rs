//! The directory of each review that a worker has taken up.
//!
//! It holds `job.json`, the `progress` so far, and at last `report.json`. The worker holds the lock
//! `running` for as long as it lives, so a dead worker is simply one that does not. `asking/` has an
//! empty file for each reviewer that is at work, and a file `cancel` tells the worker to stop.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Lock, Store};
use crate::file;
use crate::model::{Oid, Result, Time, text};

/// A review of an implementation that a worker is at.
#[derive(Debug, Clone, Serialize)]
pub struct Running {
    #[serde(skip)]
    pub commit: Oid,
    #[serde(skip)]
    pub branch: Option<String>,
    pub since: Time,
    /// Who is reading it. Nobody is while its checks run, or while it waits for its turn.
    pub reviewers: Vec<String>,
}

/// A reviewer that has been asked, and has not answered yet.
pub struct Asked {
    pub reviewer: String,
    pub since: Time,
}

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
        !self.report().exists() && Lock::is_held(&self.0.join("running"), &self.0.join("turn"))
    }

    /// Removes what an earlier worker left of the same job.
    pub fn clear(&self) -> Result<()> {
        let asked = self.asking_files().collect::<Vec<_>>();
        let files = [self.report(), self.progress(), self.0.join("cancel")];
        files.iter().chain(&asked).try_for_each(|path| file::remove(path))
    }

    pub fn cancel(&self) -> Result<()> {
        file::write(&self.0.join("cancel"), "")
    }

    pub fn is_cancelled(&self) -> bool {
        self.0.join("cancel").exists()
    }

    /// Notes that `reviewer` has started or stopped. It is only for show, so a failure is ignored.
    pub fn set_asking(&self, reviewer: &str, is_asked: bool) {
        let name = utf8_percent_encode(reviewer, NON_ALPHANUMERIC).to_string();
        let path = self.0.join("asking").join(name);
        let _ = if is_asked { file::write(&path, "") } else { file::remove(&path) };
    }

    pub fn asked(&self) -> Vec<Asked> {
        let read = |path: PathBuf| {
            let name = path.file_name()?.to_str().filter(|name| !name.starts_with('.'))?;
            let reviewer = percent_decode_str(name).decode_utf8_lossy().into();
            Some(Asked { reviewer, since: written(&path)? })
        };
        let mut asked: Vec<_> = self.asking_files().filter_map(read).collect();
        asked.sort_by(|one, other| one.reviewer.cmp(&other.reviewer));
        asked
    }

    fn asking_files(&self) -> impl Iterator<Item = PathBuf> + use<> {
        let entries = std::fs::read_dir(self.0.join("asking")).into_iter().flatten().flatten();
        entries.map(|entry| entry.path())
    }

    fn running(&self) -> Option<Running> {
        /// As much of a job as says what it is about.
        #[derive(Deserialize)]
        struct Job {
            kind: Value,
            change: Change,
            branch: Option<String>,
        }
        #[derive(Deserialize)]
        struct Change {
            commit: Oid,
        }
        if !self.is_busy() {
            return None;
        }
        let job: Job = file::read_json(&self.job()).ok()??;
        if job.kind == "plan" || job.kind == "completion" {
            return None;
        }
        Some(Running {
            commit: job.change.commit,
            branch: job.branch,
            since: written(&self.job())?,
            reviewers: self.asked().into_iter().map(|asked| asked.reviewer).collect(),
        })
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

    /// Returns the reviews that are under way of `commit`, or of any. Those being read come first.
    pub fn running_reviews(&self, commit: Option<&Oid>) -> Vec<Running> {
        let dirs = self.job_dirs(commit.map_or("", Oid::as_str));
        let mut all: Vec<_> = dirs.filter_map(|dir| dir.running()).collect();
        all.sort_by_key(|running| (running.reviewers.is_empty(), running.since));
        all
    }

    /// Returns whether a worker is reviewing `commit`.
    pub fn is_reviewing(&self, commit: &Oid) -> bool {
        self.job_dirs(commit.as_str()).any(|dir| dir.is_busy())
    }
}

fn written(path: &Path) -> Option<Time> {
    Time::of_file(path.metadata().ok()?.modified().ok()?)
}
