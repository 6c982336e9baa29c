//! What stays the same while one job runs.

use std::cell::Cell;

use super::checkout::ReviewCheckout;
use super::guidelines::{self, Guideline};
use super::job::NO_TASK;
use super::{Job, Kind, Spec, parts};
use crate::backend::{Registry, Reviewer};
use crate::evidence::Evidence;
use crate::git::diff::FileDiff;
use crate::model::{Oid, Receipt, ReceiptKind, Result, text};
use crate::policy::Policy;
use crate::project::Project;
use crate::store::jobs::JobDir;
use crate::store::log::Logged;
use crate::verdict::{Assessment, Precedent};

pub struct Context<'a> {
    pub project: &'a Project,
    pub policy: &'a Policy,
    pub registry: &'a Registry<'a>,
    pub job: &'a Job,
    /// The job's task and its spec, or else those of the block that it answers.
    pub task: String,
    pub spec: Option<Spec>,
    /// Empty for a plan.
    pub diff: Vec<FileDiff>,
    /// Where the whole change stood, if `--base` has narrowed the job.
    pub whole: Option<Assessment>,
    pub guidelines: Vec<Guideline>,
    /// Of the whole repository, the latest first.
    pub precedents: Vec<Precedent>,
    /// What was spent on any of these counts against this work's budget.
    pub commits_of_the_work: Vec<Oid>,
    /// Set once a call has been refused for the budget's sake.
    pub is_over_budget: Cell<bool>,
    pub watch: Watch<'a>,
}

/// How others follow a job.
#[derive(Clone, Copy)]
pub struct Watch<'a> {
    pub say: &'a dyn Fn(&str),
    /// The job's directory, if a worker runs it.
    pub dir: Option<&'a JobDir>,
}

impl<'a> Context<'a> {
    pub fn new(
        project: &'a Project,
        registry: &'a Registry,
        job: &'a Job,
        evidence: &Evidence,
        whole: Option<Assessment>,
        watch: Watch<'a>,
    ) -> Result<Self> {
        let policy = project.policy()?;
        let diff = match job.kind.receipt_kind() {
            ReceiptKind::Plan => Vec::new(),
            _ => parts::diff(&project.repo, policy, &job.change.base, &job.change.commit)?,
        };
        // Nobody can tell whether a requirement is met by now without the spec that names it.
        let blocks = evidence.assessment.blocks();
        let (task, spec) = match blocks.iter().map(|it| &it.receipt.id).find(|id| *id != NO_TASK) {
            Some(task) if job.id == NO_TASK => match Spec::find(project.repo.root(), task)? {
                None => (NO_TASK.into(), None),
                spec => (task.clone(), spec),
            },
            _ => (job.id.clone(), job.spec.clone()),
        };
        let mut cx = Self {
            project,
            policy,
            registry,
            job,
            task,
            spec,
            diff,
            whole,
            guidelines: Vec::new(),
            precedents: Vec::new(),
            commits_of_the_work: evidence.commits_of_the_work(),
            is_over_budget: Cell::new(false),
            watch,
        };
        cx.guidelines = guidelines::read(project, &job.whole, &cx.paths())?;
        Ok(cx)
    }

    /// Returns the paths that the change touches, or that the plan is about.
    pub fn paths(&self) -> Vec<&str> {
        let changed = self.diff.iter().flat_map(FileDiff::sides).map(|side| side.path.as_str());
        changed.chain(self.job.files.iter().map(|(path, _)| path.as_str())).collect()
    }

    pub fn say(&self, line: &str) {
        (self.watch.say)(line);
    }

    pub fn log(&self, event: Logged) {
        self.project.store.log_on(self.job.branch.as_deref(), event);
    }

    /// Shows `reviewer` as being at work, or no longer.
    pub fn set_asking(&self, reviewer: &Reviewer, is_asked: bool) {
        if let Some(dir) = self.watch.dir {
            dir.set_asking(&reviewer.spec.to_string(), is_asked);
        }
    }

    /// Says what is about to be reviewed.
    pub fn announce(&self) {
        let change = &self.job.change;
        if let (Kind::Plan, Some(spec)) = (&self.job.kind, &self.job.spec) {
            return self.say(&format!("Reviewing the plan in {}", spec.path));
        }
        let count = |sign| {
            let lines = self.diff.iter().flat_map(FileDiff::changed_lines);
            lines.filter(|line| line.starts_with(sign)).count()
        };
        let against = if *change == self.job.whole {
            change.target.to_string()
        } else {
            change.base.short().into()
        };
        let mut size = text::count(self.diff.len(), "file");
        if !self.diff.iter().any(|file| file.is_past_the_limit) {
            size = format!("{size}, +{} -{}", count('+'), count('-'));
        }
        let what = if self.job.is_uncommitted { "the work tree, as " } else { "" };
        self.say(&format!("Reviewing {what}{} against {against}: {size}", change.commit.short()));
    }

    /// Returns the files whose diff a reviewer reads.
    pub fn shown_files(&self) -> Vec<&FileDiff> {
        self.diff.iter().filter(|file| !parts::is_omitted(file, self.policy)).collect()
    }

    /// Returns the files that change, and whose new content no reviewer reads.
    pub fn omitted_files(&self) -> Vec<String> {
        let is_unread =
            |file: &&FileDiff| file.is_unreadable || parts::is_omitted(file, self.policy);
        self.diff.iter().filter(is_unread).map(|file| file.path().into()).collect()
    }

    pub fn checkout(&self) -> Result<ReviewCheckout> {
        let repo = &self.project.repo;
        let change = &self.job.change;
        if matches!(self.job.kind, Kind::Plan) {
            let diff = repo.differing_files(&change.base, &change.commit)?;
            return ReviewCheckout::take(repo, &change.commit, &diff);
        }
        ReviewCheckout::take(repo, &change.commit, &self.diff)
    }

    /// Returns a receipt for this job that says nothing yet.
    pub fn blank_receipt(&self, evidence: &Evidence, mode: &str) -> Receipt {
        Receipt {
            kind: self.job.kind.receipt_kind(),
            id: self.task.clone(),
            spec_digest: self.job.spec_digest(),
            focus: self.job.focus.clone(),
            ..evidence.blank_receipt(mode, &self.job.change.target)
        }
    }

    /// Returns the commit as advice must name it: not at all if it is HEAD, which commands assume.
    pub fn commit_argument(&self) -> Option<Oid> {
        let commit = &self.job.change.commit;
        let is_head = self.project.repo.reference("HEAD").as_ref() == Some(commit);
        (!is_head).then(|| commit.clone())
    }

    /// Likewise for the target.
    pub fn target_argument(&self) -> Option<String> {
        let target = &self.job.whole.target;
        let usual = self.project.target_for(&self.job.whole.commit, None);
        let is_usual = target.remote == usual.remote && target.branch == usual.branch;
        (!is_usual).then(|| target.to_string())
    }

    /// An overrule is for one remote, so where there are several, advice to a person names it.
    pub fn target_for_a_person(&self) -> Option<String> {
        if self.project.repo.remotes().len() > 1 {
            Some(self.job.whole.target.to_string())
        } else {
            self.target_argument()
        }
    }
}
