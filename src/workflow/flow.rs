//! An active workflow, held under its lock so that it can be changed.

use std::ops::Deref;

use serde_json::{Value, json};

use super::progress::Progress;
use super::runs;
use super::snapshot::Snapshot;
use crate::file;
use crate::model::{Error, Phase, Result, Time};
use crate::project::Project;
use crate::store::config::{Config, by_hand};
use crate::store::{Key, Lock};

/// What only reads a workflow takes a [`Snapshot`]. What changes one takes this.
pub struct Flow<'a> {
    snapshot: Snapshot<'a>,
    pub(super) key: Key,
    _lock: Lock,
}

impl<'a> Deref for Flow<'a> {
    type Target = Snapshot<'a>;

    fn deref(&self) -> &Self::Target {
        &self.snapshot
    }
}

/// Keeps other processes from changing this worktree's workflow.
pub(super) fn lock(project: &Project) -> Result<Lock> {
    Lock::acquire(&project.store.lock_path(&format!("workflow {}", project.repo.root().display())))
}

pub(super) fn switch_off(project: &Project) -> Result<()> {
    let changes = json!({"active": false, "deactivated_at": Time::now()});
    by_hand::patch(&Config::path(project.repo.root()), changes)
}

impl<'a> Flow<'a> {
    /// Opens the active workflow, first putting on record any start or end that was written by hand.
    pub fn open(project: &'a Project) -> Result<Option<Self>> {
        let here = project.repo.root();
        if !Config::path(here).exists() {
            return Ok(None);
        }
        let lock = lock(project)?;
        let Some(config) = Config::read(here)? else { return Ok(None) };
        let mut recorded = project.store.open_workflow_run(here)?;
        if let Some(ended) = recorded.take_if(|run| !run.is_described_by(&config)) {
            runs::close(project, &runs::at_head(project, ended))?;
            if !config.active {
                switch_off(project)?;
            }
        }
        if !config.active {
            return Ok(None);
        }
        let key = Key::load_or_create()?;
        let snapshot = Snapshot::of(project, config, recorded.as_ref());
        if snapshot.was_raised {
            project.store.save_workflow_run(&key, &snapshot.run)?;
            // A `.review/` that was made by hand does not yet ignore itself.
            file::make_parent(&Config::path(here))?;
        }
        Ok(Some(Self { snapshot, key, _lock: lock }))
    }

    pub(super) fn require(project: &'a Project) -> Result<Self> {
        Self::open(project)?.ok_or_else(|| {
            Error::usage("No workflow is active in this worktree")
                .hint("Start one: mergeseal flow start multi-agent-pr")
        })
    }

    /// Puts on record that the workflow is at `phase`, with HEAD as its work.
    pub(super) fn record_phase(&mut self, phase: Phase) -> Result<()> {
        let name = self.name_of(phase);
        if self.progress.phase.as_ref() != Some(&name) {
            self.note(json!({"phase": name}))?;
        }
        self.snapshot.run.phase = Some(phase);
        self.record_head()
    }

    /// Puts on record that HEAD is the workflow's work.
    pub(super) fn record_head(&mut self) -> Result<()> {
        self.snapshot.run = runs::at_head(self.project, self.run.clone());
        self.project.store.save_workflow_run(&self.key, &self.run)
    }

    /// Sets keys of `progress.json`.
    pub(super) fn note(&mut self, mut changes: Value) -> Result<()> {
        if self.progress.phase.is_none() && changes["phase"].is_null() {
            changes["phase"] = self.name_of(self.phase()).into();
        }
        self.snapshot.progress = Progress::patch(self.project, &self.config, changes)?;
        Ok(())
    }

    pub fn set_compacted(&mut self, compacted: bool) -> Result<()> {
        self.note(json!({"compacted": compacted.then_some(true)}))
    }
}
