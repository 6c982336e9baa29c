//! One job from start to end: the cheapest way to a verdict, and when to stop.

use super::history::{self, History, Round};
use super::job::NO_TASK;
use super::{Job, Kind, Outcome, Report, Spec};
use crate::backend::Registry;
use crate::git::diff::FileDiff;
use crate::model::{Error, Oid, Reason, Receipt, ReceiptKind, Result, ReviewerSpec, text};
use crate::policy::{Policy, UserConfig};
use crate::project::Project;
use crate::store::ledger::Entry;
use crate::store::{Key, Lock};

/// What the gate and the workflow ask of a review.
#[derive(Debug, Clone)]
pub struct Quorum {
    /// How many distinct models must pass.
    pub models: usize,
    /// Who to call first, where the policy lists nobody.
    pub preferred: Vec<ReviewerSpec>,
}

impl Default for Quorum {
    fn default() -> Self {
        Self { models: 1, preferred: Vec::new() }
    }
}

pub struct Run<'a> {
    pub project: &'a Project,
    pub policy: &'a Policy,
    pub registry: &'a Registry<'a>,
    pub job: &'a Job,
    /// The job's task and its spec, or else those of the block that it answers.
    pub task: String,
    pub spec: Option<Spec>,
    pub key: Key,
    pub tree: Oid,
    pub diff: Vec<FileDiff>,
    pub history: History,
    pub report: Report,
    pub progress: &'a dyn Fn(&str),
}

/// Does `job` in this process, telling `progress` each step.
pub fn perform(
    project: &Project,
    job: &Job,
    quorum: &Quorum,
    progress: &dyn Fn(&str),
) -> Result<Report> {
    let _turn = await_turn(project, job, progress)?;
    let _lock = lock(project, &job.change.commit)?;
    let user = UserConfig::load()?;
    let registry = Registry::new(&user)?;
    let mut run = Run::new(project, &registry, job, progress)?;
    let ended = match &job.kind {
        Kind::Implementation | Kind::Plan | Kind::Completion => run.review(quorum),
        Kind::Dispute { id, why } => run.dispute(id, why),
        Kind::Validate { findings } => run.validate(findings),
        Kind::DeepPass { pass, primary } => run.deep_pass(*pass, primary),
    };
    if let Err(error) = ended.and_then(|()| run.spread_blocks()) {
        run.report.fail(error);
    }
    Ok(run.report)
}

/// A branch has one review at a time, so that a commit made during one hears of its findings.
fn await_turn(project: &Project, job: &Job, progress: &dyn Fn(&str)) -> Result<Option<Lock>> {
    let repo = &project.repo;
    let line = match (&job.branch, repo.head_branch()) {
        _ if job.kind.receipt_kind() != ReceiptKind::Implementation => return Ok(None),
        (Some(branch), _) => format!("reviews of {branch}"),
        (None, None) => format!("reviews in {}", repo.root().display()),
        (None, Some(_)) => return Ok(None),
    };
    let path = project.store.lock_path(&line);
    if let Some(turn) = Lock::try_acquire(&path)? {
        return Ok(Some(turn));
    }
    progress("Waiting for an earlier review of this branch");
    Lock::acquire(&path).map(Some)
}

/// Whoever changes a commit's receipts holds this, so that no model is asked the same twice. It goes
/// by the tree, so that a commit that is reworded during its review waits for that verdict.
pub fn lock(project: &Project, commit: &Oid) -> Result<Lock> {
    let tree = project.repo.tree_of(commit)?;
    Lock::acquire(&project.store.tree_locks_dir().join(tree.as_str()))
}

impl<'a> Run<'a> {
    fn new(
        project: &'a Project,
        registry: &'a Registry,
        job: &'a Job,
        progress: &'a dyn Fn(&str),
    ) -> Result<Self> {
        let (change, kind, key) = (&job.change, job.kind.receipt_kind(), Key::load_or_create()?);
        let diff = match kind {
            ReceiptKind::Plan => Vec::new(),
            _ => project.repo.diff(&change.base, &change.commit)?,
        };
        let spec = job.spec_digest().map(|_| job.id.clone());
        let fresh = history::entry(&change.commit, &change.base, job.branch.clone(), &diff);
        let mut history = History::load(project, &key, Entry { kind, spec, ..fresh }, &diff)?;
        history.supersede(|receipt| receipt.spec_digest != job.spec_digest());
        let (policy, tree) = (project.policy()?, project.repo.tree_of(&change.commit)?);
        let report = Report::new(Outcome::DidNotRun);
        // Nobody can tell whether a requirement is met by now without the spec that names it.
        let block = history.latest().receipts.iter().find(|it| !it.passed() && it.id != NO_TASK);
        let (task, spec) = match block.filter(|_| job.id == NO_TASK) {
            Some(block) => (block.id.clone(), Spec::find(project.repo.root(), &block.id)?),
            None => (job.id.clone(), job.spec.clone()),
        };
        Ok(Self {
            project,
            policy,
            registry,
            job,
            task,
            spec,
            key,
            tree,
            diff,
            history,
            report,
            progress,
        })
    }

    fn review(&mut self, quorum: &Quorum) -> Result<()> {
        self.announce();
        let mut queue = self.queue(quorum);
        let is_implementation = matches!(self.job.kind, Kind::Implementation);
        if let Some(block) = self.standing_block()? {
            self.note(
                "This commit is blocked already. Asking again does not clear a block.".into(),
            );
            self.conclude(&block);
            return Ok(());
        }
        let was_reviewed = !self.history.current.receipts.is_empty();
        let is_done = |run: &Self| {
            let current = &run.history.current;
            let is_trivial = run.counted().any(Receipt::is_triage) && !run.job.choice.is_single();
            current.is_blocked()
                || is_trivial
                || (!current.receipts.is_empty()
                    && queue.are_filled(&current.receipts, &run.counted_models()))
        };
        let has_passed = is_done(self);
        if !matches!(self.job.kind, Kind::Plan) {
            self.carry(has_passed)?;
        }
        if has_passed && !self.history.current.is_blocked() {
            self.note("This commit has passed already, so no model was called.".into());
        }
        if !is_done(self) {
            if let Some(stuck) =
                self.history.previous.clone().filter(|it| it.standing(self.policy).needs_person)
            {
                self.note(format!(
                    "No review was run. These findings are from {}.",
                    stuck.entry.commit.short()
                ));
                self.conclude(&stuck);
                return Ok(());
            }
            if !(is_implementation && !was_reviewed && self.triage(&mut queue)?) {
                self.convene(&mut queue, quorum)?;
            }
        }
        self.conclude(&self.history.current.clone());
        let is_uncounted =
            self.report.outcome == Outcome::Passed && self.counted().next().is_none();
        if let Some(listed) = self.policy.reviewers.first().filter(|_| is_uncounted) {
            // The bare command might choose the same reviewer again.
            self.report.next = Some(format!("{} --reviewer {listed}", self.job.again));
        }
        Ok(())
    }

    /// Returns the block on this commit. `--base` does not get round one on the whole change, and
    /// one on a part is answered before the whole is read.
    fn standing_block(&self) -> Result<Option<Round>> {
        let current = &self.history.current;
        let whole = Entry { base: self.job.whole.base.clone(), ..current.entry.clone() };
        let recorded = self.history.others.iter().find(|(entry, _)| entry.is_same_change(&whole));
        let whole = recorded
            .filter(|_| whole.spec.is_none())
            .map(|(entry, _)| Round::load(self.project, entry.clone()));
        // It is never filed as a block of the whole, which a dispute could turn into a pass of
        // lines that nobody has read.
        let blocks_a_part = |it: &Receipt| {
            !it.passed()
                && (it.kind, &it.commit) == (ReceiptKind::Implementation, &current.entry.commit)
                && !self.project.repo.contains(&current.entry.base, &it.base)
                && self.project.repo.has_commit(&it.base)
        };
        let previous = self.history.previous.clone().filter(|_| current.receipts.is_empty());
        let part = previous.filter(|round| round.receipts.iter().any(blocks_a_part));
        Ok(whole
            .transpose()?
            .into_iter()
            .chain([current.clone()])
            .chain(part)
            .find(Round::is_blocked))
    }

    /// Sets the outcome, and what to do next, from the receipts of `round`.
    pub fn conclude(&mut self, round: &Round) {
        let standing = round.standing(self.policy);
        self.report.receipts.clone_from(&round.receipts);
        if !round.is_blocked() {
            self.report.outcome = Outcome::Passed;
        } else if self.is_overruled() {
            self.report.outcome = Outcome::Blocked;
            self.note("A person has overruled the block, so this commit can land as it is.".into());
        } else if standing.needs_person {
            self.report.outcome = Outcome::NeedsPerson;
            let why = if standing.rounds >= self.policy.max_rounds.get() {
                let reviews = text::count(standing.rounds as usize, "review");
                format!(
                    "{reviews} in a row blocked this work, which is the policy's max_rounds, so a person must decide."
                )
            } else {
                "The reviewer asks for a person's decision.".into()
            };
            let id = standing.open.first().map_or("ID", |finding| &finding.id);
            let command = match round.entry.spec {
                Some(_) => format!("{} --restart", self.job.again),
                None => format!(
                    "{} --finding {id} --reason \"why\" (without --finding, it lets this commit land as it is)",
                    self.overrule_command()
                ),
            };
            let next = format!("stop, and ask a person to run: {command}");
            self.report.add(Reason::for_person(why, next));
        } else {
            self.report.outcome = Outcome::Blocked;
            let ids: Vec<_> = standing.open.iter().map(|finding| finding.id.as_str()).collect();
            let (again, ids) = (&self.job.again, ids.join(", "));
            let disputable =
                standing.open.iter().find(|it| it.ruling.is_none() && round.entry.spec.is_none());
            let commit = if self.job.pr.is_some() { String::new() } else { self.commit_argument() };
            let dispute = disputable.map(|it| {
                format!(". If {0} is wrong: {again}{commit} --dispute {0} \"why\"", it.id)
            });
            let then = match (&self.job.kind, self.job.pr) {
                (Kind::Plan, _) => " in the spec,",
                (_, Some(_)) => ", commit, push,",
                (_, None) => ", commit,",
            };
            self.report.next =
                Some(format!("fix {ids}{then} and run {again}{}", dispute.unwrap_or_default()));
        }
    }

    fn is_overruled(&self) -> bool {
        let whole = &self.job.whole;
        let overrules = self.project.evidence(&whole.commit).unwrap_or_default().overrules;
        self.job.is_for_the_gate()
            && overrules.iter().any(|it| it.target == whole.target.branch && !it.delete)
    }

    /// Returns the start of the command with which a person decides on this job's commit.
    pub fn overrule_command(&self) -> String {
        let target = &self.job.whole.target;
        let mut command = format!("mergeseal overrule{}", self.commit_argument());
        if *target != self.project.target(None) {
            command.extend([" --target ", &text::shell_word(&target.to_string())]);
        }
        command
    }

    /// Commands assume HEAD, so advice must name any other commit.
    fn commit_argument(&self) -> String {
        let commit = &self.job.change.commit;
        let is_head = self.project.repo.reference("HEAD").as_ref() == Some(commit);
        if is_head { String::new() } else { format!(" {}", commit.short()) }
    }

    /// Returns the passes of this change that the gate counts.
    fn counted(&self) -> impl Iterator<Item = &Receipt> {
        let passes = self.history.current.receipts.iter().filter(|receipt| receipt.passed());
        passes.filter(|pass| pass.kind != ReceiptKind::Implementation || self.policy.counts(pass))
    }

    pub fn counted_models(&self) -> Vec<String> {
        let models = self.counted().filter(|pass| !pass.is_triage()).map(Receipt::model_identity);
        models.collect::<std::collections::BTreeSet<_>>().into_iter().collect()
    }

    /// Returns a receipt for this job that says nothing yet.
    pub fn blank_receipt(&self, mode: &str) -> Receipt {
        let (job, change) = (self.job, &self.job.change);
        let (commit, base) = (change.commit.clone(), change.base.clone());
        Receipt {
            kind: job.kind.receipt_kind(),
            id: self.task.clone(),
            spec_digest: job.spec_digest(),
            focus: job.focus.clone(),
            round: self.history.before(self.policy).rounds + 1,
            ..Receipt::new(mode, commit, self.tree.clone(), base, &change.target.branch)
        }
    }

    pub fn file(&mut self, receipt: Receipt) -> Result<()> {
        self.history.file(self.project, &self.key, receipt)
    }

    pub fn note(&mut self, note: String) {
        self.report.notes.push(note);
    }

    /// Returns the error that ends a job for which no reviewer ran.
    pub fn outage(&self) -> Error {
        let error =
            Error::failed("The review did not run, so nothing has changed and no round was used.");
        // One that is not installed is seldom the one that the user means to use.
        let mut failures = self.report.failures.iter();
        let first = failures
            .clone()
            .find(|it| it.cause != crate::backend::Cause::NotInstalled)
            .or_else(|| failures.next());
        error.hint(first.map_or("mergeseal doctor", |failure| &failure.cure))
    }

    fn announce(&self) {
        let (job, change) = (self.job, &self.job.change);
        if let (Kind::Plan, Some(spec)) = (&job.kind, &job.spec) {
            return (self.progress)(&format!("Reviewing the plan in {}", spec.path));
        }
        let lines = |sign| {
            self.diff
                .iter()
                .flat_map(FileDiff::changed_lines)
                .filter(|it| it.starts_with(sign))
                .count()
        };
        let against = if *change == job.whole {
            change.target.to_string()
        } else {
            change.base.short().into()
        };
        let (commit, files) = (change.commit.short(), text::count(self.diff.len(), "file"));
        (self.progress)(&format!(
            "Reviewing {commit} against {against}: {files}, +{} -{}",
            lines('+'),
            lines('-')
        ));
    }
}
