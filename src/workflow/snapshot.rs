//! An active workflow as its files have it. Nothing here writes, locks or starts anything.

use super::progress::Progress;
use super::runs;
use crate::model::{Error, Oid, Phase, Result, Role, Workflow};
use crate::project::Project;
use crate::store::Key;
use crate::store::config::Config;
use crate::store::demands::WorkflowRun;
use crate::store::markers::Marker;
use crate::store::roles::{Launch, RoleRecord};
use crate::store::test_runs::{Purpose, Test, TestRun};

pub struct Snapshot<'a> {
    pub(super) project: &'a Project,
    pub(super) config: Config,
    pub(super) progress: Progress,
    pub(super) run: WorkflowRun,
    /// Whether `config.json` asks for more than was on record.
    pub(super) was_raised: bool,
}

impl<'a> Snapshot<'a> {
    /// Reads the active workflow, if there is one.
    pub(super) fn read(project: &'a Project) -> Result<Option<Self>> {
        let here = project.repo.root();
        let Some(config) = Config::read_active(here)? else { return Ok(None) };
        let recorded =
            project.store.open_workflow_run(here)?.filter(|run| run.is_described_by(&config));
        Ok(Some(Self::of(project, config, recorded.as_ref())))
    }

    /// `recorded` is the sealed record of the workflow that `config` describes, if it has one yet.
    pub(super) fn of(project: &'a Project, config: Config, recorded: Option<&WorkflowRun>) -> Self {
        let here = project.repo.root();
        let run = match recorded {
            Some(run) => run.clone().raised_to(&config),
            None => runs::at_head(project, WorkflowRun::new(here, &config)),
        };
        let was_raised = recorded != Some(&run);
        let progress = Progress::read(here, &config);
        Self { project, config, progress, run, was_raised }
    }

    pub fn workflow(&self) -> Workflow {
        self.config.workflow
    }

    /// Returns the phase that `progress.json` names or, if it names none of ours, the last one seen.
    pub fn phase(&self) -> Phase {
        self.written_phase().or(self.run.phase).unwrap_or_default()
    }

    pub(super) fn written_phase(&self) -> Option<Phase> {
        let (phase, _) = Phase::read(self.progress.phase.as_deref()?)?;
        self.workflow().has(phase).then_some(phase)
    }

    /// Returns the phase's name, with its number once a fix round has been counted.
    pub(super) fn name_of(&self, phase: Phase) -> String {
        match phase {
            Phase::FixRound if self.progress.fix_round > 0 => {
                format!("{phase}-{}", self.progress.fix_round)
            }
            _ => phase.to_string(),
        }
    }

    /// Returns where the work stands in one line, at no cost.
    pub fn reminder(&self) -> String {
        let workflow = self.workflow();
        let phase = self.name_of(self.phase());
        format!(
            "mergeseal: {workflow} is active, at phase {phase}. `mergeseal status` says what it lacks."
        )
    }

    pub fn was_compacted(&self) -> bool {
        self.progress.compacted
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

    pub(super) fn test_of(&self, phase: Phase) -> Result<Option<Test>> {
        let purpose = match phase {
            Phase::Baseline => Purpose::Baseline,
            Phase::Regression => Purpose::Regression,
            _ => return Ok(None),
        };
        let command = self.run.test_command.clone().ok_or_else(|| {
            Error::usage(format!("{} has no test command", self.workflow()))
                .hint("Set baseline_test_cmd in .review/config.json")
        })?;
        Ok(Some(Test { purpose, command, commit: self.project.repo.commit("HEAD")? }))
    }

    /// Returns the run at HEAD that `phase` calls for, if it has been made.
    pub(super) fn test_run(&self, phase: Phase) -> Result<Option<TestRun>> {
        let test = self.test_of(phase)?;
        Ok(Key::load()?.zip(test).and_then(|(key, test)| self.project.store.test_run(&key, &test)))
    }

    pub(super) fn completed_roles(&self) -> Vec<Role> {
        let mut roles: Vec<_> = self.markers().iter().map(|marker| marker.role).collect();
        roles.sort();
        roles.dedup();
        roles
    }

    /// Returns the writing subagents that were seen at work, and whose stop Cursor has not reported.
    pub(super) fn unmarked_workers(&self) -> Vec<RoleRecord> {
        let Ok(Some(key)) = Key::load() else { return Vec::new() };
        let markers = self.markers();
        let mut records = self.project.store.roles(&key, self.project.repo.root());
        records.retain(|record| {
            let is_marked = markers.iter().any(|marker| marker.subagent_id == record.subagent_id);
            let was_seen = record.child.is_some() && record.launch != Launch::Refused;
            was_seen && record.stopped_at.is_none() && !record.role.reads_only() && !is_marked
        });
        records
    }

    /// Returns how many subagents have worked in `role`.
    pub(super) fn workers(&self, role: Role) -> usize {
        let marked = self.markers().iter().filter(|marker| marker.role == role).count();
        marked + self.unmarked_workers().iter().filter(|record| record.role == role).count()
    }

    pub(super) fn markers(&self) -> Vec<Marker> {
        // With no key, nothing has been sealed.
        let Ok(Some(key)) = Key::load() else { return Vec::new() };
        let mut markers = self.project.store.markers(&key);
        markers.retain(|marker| marker.job == self.run.id);
        markers
    }
}
