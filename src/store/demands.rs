//! Sealed records of which commits a workflow made, so that its demands outlive it.

use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::config::Config;
use super::{Key, Sealed, Store};
use crate::file;
use crate::model::{Error, Oid, Phase, Result, SCHEMA_VERSION, Tier, Workflow, text};

/// One use of a workflow, from its start until its commits have landed.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Job {
    pub schema_version: u32,
    pub id: String,
    pub workflow: Workflow,
    pub session_id: Option<String>,
    /// The highest tier that was ever declared.
    pub tier: Option<Tier>,
    /// The first test command that was given.
    pub test_command: Option<String>,
    pub worktree: PathBuf,
    /// False once it has been finished or switched off.
    pub open: bool,
    /// The branches that it worked on. Their later commits are its own too.
    pub branches: Vec<String>,
    /// The commits that it was seen at, oldest first.
    pub tips: Vec<Oid>,
    /// The phase that it was last seen in.
    pub phase: Option<Phase>,
}

impl Job {
    pub fn new(worktree: &Path, config: &Config) -> Self {
        let job = Self {
            schema_version: SCHEMA_VERSION,
            id: uuid::Uuid::new_v4().simple().to_string(),
            workflow: config.workflow,
            session_id: config.session_id.clone(),
            tier: None,
            test_command: None,
            worktree: worktree.into(),
            open: true,
            branches: Vec::new(),
            tips: Vec::new(),
            phase: None,
        };
        job.raised_to(config)
    }

    pub fn add_tip(&mut self, tip: Oid) {
        self.tips.retain(|known| *known != tip);
        self.tips.push(tip);
    }

    pub fn is_described_by(&self, config: &Config) -> bool {
        config.active && (self.workflow, &self.session_id) == (config.workflow, &config.session_id)
    }

    /// Takes from `config` what asks for more, and nothing that asks for less.
    #[must_use]
    pub fn raised_to(mut self, config: &Config) -> Self {
        self.tier = self.tier.max(config.tier);
        let offered = config.baseline_test_cmd.clone().filter(|command| !command.trim().is_empty());
        self.test_command = self.test_command.or(offered);
        self
    }
}

impl Store {
    /// Returns the files of all jobs, whether or not their seals hold.
    pub fn job_files(&self) -> Vec<PathBuf> {
        file::json_files(&self.jobs_dir())
    }

    /// Returns every job. One that cannot be read might demand anything, so that is an error.
    pub fn jobs(&self) -> Result<Vec<Job>> {
        self.job_files().iter().filter_map(|path| read_job(path).transpose()).collect()
    }

    pub fn open_job(&self, worktree: &Path) -> Result<Option<Job>> {
        read_job(&self.open_job_path(worktree))
    }

    pub fn save_job(&self, key: &Key, job: &Job) -> Result<()> {
        key.write(&self.job_path(job), job)
    }

    pub fn remove_job(&self, job: &Job) -> Result<()> {
        file::remove(&self.job_path(job))
    }

    fn job_path(&self, job: &Job) -> PathBuf {
        if job.open {
            self.open_job_path(&job.worktree)
        } else {
            self.jobs_dir().join(format!("closed-{}.json", job.id))
        }
    }

    fn open_job_path(&self, worktree: &Path) -> PathBuf {
        self.jobs_dir().join(format!("open-{}.json", text::digest(&worktree.to_string_lossy())))
    }

    fn jobs_dir(&self) -> PathBuf {
        self.private.join("demands")
    }
}

pub fn read_job(path: &Path) -> Result<Option<Job>> {
    if !path.exists() {
        return Ok(None);
    }
    match Key::load()?.map_or(Sealed::Broken, |key| key.read(path)) {
        Sealed::Absent => Ok(None),
        Sealed::Valid(job) => Ok(Some(job)),
        Sealed::TooNew => Err(super::records::too_new(path.display())),
        Sealed::Broken | Sealed::Other => {
            let why = format!(
                "The record of a workflow's demands, {}, was edited, cut short or sealed with another key",
                path.display()
            );
            Err(Error::needs_person(why)
                .hint("ask a person to run: mergeseal flow finish --drop-demands --reason \"why\""))
        }
    }
}
