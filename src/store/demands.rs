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
pub struct WorkflowRun {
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

impl WorkflowRun {
    pub fn new(worktree: &Path, config: &Config) -> Self {
        let run = Self {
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
        run.raised_to(config)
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
    /// Returns the files of all runs, whether or not their seals hold.
    pub fn workflow_run_files(&self) -> Vec<PathBuf> {
        file::json_files(&self.demands_dir())
    }

    /// Returns every run. One that cannot be read might demand anything, so that is an error.
    pub fn workflow_runs(&self) -> Result<Vec<WorkflowRun>> {
        self.workflow_run_files()
            .iter()
            .filter_map(|path| read_workflow_run(path).transpose())
            .collect()
    }

    pub fn open_workflow_run(&self, worktree: &Path) -> Result<Option<WorkflowRun>> {
        read_workflow_run(&self.open_workflow_run_path(worktree))
    }

    pub fn save_workflow_run(&self, key: &Key, run: &WorkflowRun) -> Result<()> {
        key.write(&self.workflow_run_path(run), run)
    }

    pub fn remove_workflow_run(&self, run: &WorkflowRun) -> Result<()> {
        file::remove(&self.workflow_run_path(run))
    }

    fn workflow_run_path(&self, run: &WorkflowRun) -> PathBuf {
        if run.open {
            self.open_workflow_run_path(&run.worktree)
        } else {
            self.demands_dir().join(format!("closed-{}.json", run.id))
        }
    }

    fn open_workflow_run_path(&self, worktree: &Path) -> PathBuf {
        self.demands_dir().join(format!("open-{}.json", text::digest(&worktree.to_string_lossy())))
    }

    fn demands_dir(&self) -> PathBuf {
        self.private.join("demands")
    }
}

pub fn read_workflow_run(path: &Path) -> Result<Option<WorkflowRun>> {
    if !path.exists() {
        return Ok(None);
    }
    match Key::load()?.map_or(Sealed::Broken, |key| key.read(path)) {
        Sealed::Absent => Ok(None),
        Sealed::Valid(run) => Ok(Some(run)),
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
