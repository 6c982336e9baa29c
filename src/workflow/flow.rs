//! An active workflow, held under its lock, and kept in step with what was written by hand.

use serde_json::{Value, json};

use super::progress::Progress;
use super::{jobs, lifecycle, synthesis};
use crate::model::{Error, Oid, Phase, Result, Workflow};
use crate::project::Project;
use crate::store::config::Config;
use crate::store::demands::Job;
use crate::store::{Key, Lock};
use crate::{file, review};

pub struct Flow<'a> {
    pub(super) project: &'a Project,
    pub(super) config: Config,
    pub(super) progress: Progress,
    pub(super) job: Job,
    pub(super) key: Key,
    /// Whether `config.json` has just asked for more than was on record.
    was_raised: bool,
    _lock: Lock,
}

/// Keeps other processes from changing this worktree's workflow.
pub(super) fn lock(project: &Project) -> Result<Lock> {
    Lock::acquire(&project.store.lock_path(&format!("workflow {}", project.repo.root().display())))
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
        let mut recorded = project.store.open_job(here)?;
        if let Some(ended) = recorded.take_if(|job| !job.is_described_by(&config)) {
            jobs::close(project, &jobs::at_head(project, ended))?;
            if !config.active {
                lifecycle::switch_off(project)?;
            }
        }
        if !config.active {
            return Ok(None);
        }
        let key = Key::load_or_create()?;
        let job = match recorded.clone() {
            Some(job) => job.raised_to(&config),
            None => jobs::at_head(project, Job::new(here, &config)),
        };
        let was_raised = recorded.as_ref() != Some(&job);
        if was_raised {
            project.store.save_job(&key, &job)?;
            // A `.review/` that was made by hand does not yet ignore itself.
            file::make_parent(&Config::path(here))?;
        }
        let progress = Progress::read(project.repo.root(), &config);
        Ok(Some(Self { project, config, progress, job, key, was_raised, _lock: lock }))
    }

    pub(super) fn require(project: &'a Project) -> Result<Self> {
        Self::open(project)?.ok_or_else(|| {
            Error::usage("No workflow is active in this worktree")
                .hint("Start one: mergeseal flow start multi-agent-pr")
        })
    }

    pub fn workflow(&self) -> Workflow {
        self.config.workflow
    }

    /// Returns the phase that `progress.json` names or, if it names none of ours, the last one seen.
    pub fn phase(&self) -> Phase {
        self.written_phase().or(self.job.phase).unwrap_or_default()
    }

    pub(super) fn written_phase(&self) -> Option<Phase> {
        let (phase, _) = Phase::read(self.progress.phase.as_deref()?)?;
        self.workflow().has(phase).then_some(phase)
    }

    /// Returns the phase's name, with its number for a fix round.
    pub(super) fn name_of(&self, phase: Phase) -> String {
        match phase {
            Phase::FixRound => format!("{phase}-{}", self.progress.fix_round.max(1)),
            _ => phase.to_string(),
        }
    }

    /// Acts on a phase that was written by hand, and on a commit made since the phase was reached.
    /// Returns `None` if that has ended the workflow.
    pub fn caught_up(mut self) -> Result<Option<Self>> {
        self.catch_up()?;
        Ok((!self.workflow().has_reached(self.phase(), Phase::Accepted)).then_some(self))
    }

    pub(super) fn catch_up(&mut self) -> Result<()> {
        let phase = self.phase();
        if self.job.phase == Some(phase) {
            let has_moved_on = jobs::has_moved_on(self.project, &self.job);
            match phase {
                Phase::MergeReady if has_moved_on || self.was_raised => {}
                // A coder who goes on committing must not set off a review with each commit.
                Phase::ReviewPending if has_moved_on && self.is_being_reviewed() => return Ok(()),
                Phase::ReviewPending if has_moved_on => {}
                _ if has_moved_on => return self.record_head(),
                _ => return Ok(()),
            }
        }
        if self.obstacles(self.job.phase.unwrap_or_default(), phase)?.is_empty() {
            return self.enter(phase);
        }
        let gated =
            [(Phase::MergeReady, Phase::SynthesisComplete), (Phase::Accepted, Phase::Revise)];
        let fallback = gated.into_iter().find(|(gated, _)| self.workflow().has(*gated));
        self.enter(fallback.map_or(phase, |(_, before)| before))
    }

    fn is_being_reviewed(&self) -> bool {
        self.job.tips.iter().any(|tip| review::is_running(self.project, tip))
    }

    /// Moves to `phase`, whose conditions the caller has checked, and does what it sets off.
    pub(super) fn enter(&mut self, phase: Phase) -> Result<()> {
        if self.progress.phase != Some(self.name_of(phase)) {
            self.note(json!({"phase": self.name_of(phase)}))?;
        }
        self.job.phase = Some(phase);
        self.record_head()?;
        match phase {
            Phase::ReviewPending => {
                self.mark_working_subagents()?;
                synthesis::start_review(self.project)
            }
            Phase::Accepted | Phase::MergeBackToPlan => {
                lifecycle::switch_off(self.project)?;
                jobs::close(self.project, &self.job).map(drop)
            }
            Phase::Cleanup => lifecycle::tidy(self.project, &self.key),
            Phase::Triage | Phase::Poc | Phase::Report => self.security_queue().map(drop),
            _ => Ok(()),
        }
    }

    /// Puts on record that HEAD is the workflow's work.
    pub(super) fn record_head(&mut self) -> Result<()> {
        self.job = jobs::at_head(self.project, self.job.clone());
        self.project.store.save_job(&self.key, &self.job)
    }

    /// Sets keys of `progress.json`.
    pub(super) fn note(&mut self, mut changes: Value) -> Result<()> {
        if self.progress.phase.is_none() && changes["phase"].is_null() {
            changes["phase"] = self.name_of(self.phase()).into();
        }
        self.progress = Progress::patch(self.project, &self.config, changes)?;
        Ok(())
    }

    pub fn was_compacted(&self) -> bool {
        self.progress.compacted
    }

    pub fn set_compacted(&mut self, compacted: bool) -> Result<()> {
        self.note(json!({"compacted": compacted.then_some(true)}))
    }

    pub(super) fn head(&self) -> Option<Oid> {
        self.project.repo.reference("HEAD")
    }

    /// Returns how many fix rounds may be driven before the user is asked. By default the last
    /// of them ends in the last review that the policy allows.
    pub(super) fn round_limit(&self) -> u32 {
        let by_policy = || self.project.policy().map_or(0, |policy| policy.max_rounds.get() - 1);
        self.config.round_limit().unwrap_or_else(by_policy)
    }
}
