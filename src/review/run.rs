//! One job from start to end: the cheapest way to a verdict, and when to stop.

use std::path::Path;
use std::time::Duration;

use super::cancel::cancel_abandoned;
use super::context::{Context, Watch};
use super::ending::{conclude, say_why_no_review};
use super::{Job, Kind, Outcome, Quorum, Report, deep, dispute, panel, triage};
use crate::backend::Registry;
use crate::evidence::{Evidence, Inquiry};
use crate::git::Change;
use crate::model::{Error, Fact, Next, Oid, ReceiptKind, Result, Standing, Time};
use crate::policy::UserConfig;
use crate::process::interrupt;
use crate::project::Project;
use crate::store::log::Logged;
use crate::store::{Key, Lock};

const LOCK_POLL: Duration = Duration::from_millis(20);

/// Does `job` in this process, telling `watch` each step.
pub fn perform(project: &Project, job: &Job, quorum: &Quorum, watch: Watch) -> Result<Report> {
    let _turn = await_turn(project, job, watch.say)?;
    let _lock = lock(project, &job.change.commit)?;
    let user = UserConfig::load()?;
    let registry = Registry::new(&user)?;
    // No model is paid for a verdict that could not be sealed.
    Key::load_or_create()?;
    let evidence = &mut load(project, job, &job.change, quorum.models)?;
    let whole =
        if job.is_narrowed() { Some(load(project, job, &job.whole, 1)?.assessment) } else { None };
    let cx = Context::new(project, &registry, job, evidence, whole, watch)?;
    let cx = &Context { precedents: evidence.precedents()?, ..cx };
    let mut report = Report::new(Outcome::DidNotRun);
    let ended = match &job.kind {
        Kind::Implementation | Kind::Plan | Kind::Completion => {
            review(cx, evidence, quorum, &mut report)
        }
        Kind::Dispute { id, why } => dispute::dispute(cx, evidence, id, why, &mut report),
        Kind::Validate { findings } => dispute::validate(cx, evidence, findings, &mut report),
        Kind::DeepPass { pass, primary } => deep::read(cx, evidence, *pass, primary, &mut report),
    };
    if let Err(error) = ended {
        if cx.is_over_budget.get() {
            note_over_budget(cx, evidence, &error)?;
        }
        report.fail(error);
    }
    report.standing = Some(evidence.assessment.standing.name());
    Ok(report)
}

/// The person who comes back to this work must find out why it has stopped.
fn note_over_budget(cx: &Context, evidence: &mut Evidence, error: &Error) -> Result<()> {
    let commit = cx.job.change.commit.clone();
    let cause = error.message.clone();
    cx.log(Logged::DidNotRun { commit: commit.clone(), reviewer: "budget".into(), cause });
    if evidence.stopped_for_budget().is_some() {
        return Ok(());
    }
    evidence.append(Fact::OverBudget { commit, timestamp: Time::now() }, Vec::new())
}

/// Returns the evidence about `change` on the job's topic.
pub fn load<'a>(
    project: &'a Project,
    job: &Job,
    change: &Change,
    models: usize,
) -> Result<Evidence<'a>> {
    let inquiry = Inquiry {
        topic: job.topic(),
        models,
        branch: job.branch.clone(),
        ..Inquiry::about(change)
    };
    Evidence::load(project, &inquiry)
}

/// A branch has one review at a time, so that a commit made during one hears of its findings.
fn await_turn(project: &Project, job: &Job, progress: &dyn Fn(&str)) -> Result<Option<Lock>> {
    if job.kind.receipt_kind() != ReceiptKind::Implementation {
        return Ok(None);
    }
    let repo = &project.repo;
    let line = match (&job.branch, repo.head_branch()) {
        (Some(branch), _) => format!("reviews of {branch}"),
        (None, None) => format!("reviews in {}", repo.root().display()),
        (None, Some(_)) => return Ok(None),
    };
    let path = project.store.lock_path(&line);
    if let Some(turn) = Lock::try_acquire(&path)? {
        return Ok(Some(turn));
    }
    let abandoned = cancel_abandoned(project, job)?;
    for commit in &abandoned {
        progress(&format!(
            "Cancelled the review of {}, which this branch has left",
            commit.short()
        ));
    }
    if abandoned.is_empty() {
        progress("Waiting for an earlier review of this branch");
    }
    wait_for(&path).map(Some)
}

/// Like [`Lock::acquire`], but a job that is cancelled stops waiting.
fn wait_for(path: &Path) -> Result<Lock> {
    loop {
        if interrupt::is_cancelled() {
            return Err(Error::failed("The review was cancelled"));
        }
        if let Some(lock) = Lock::try_acquire(path)? {
            return Ok(lock);
        }
        std::thread::sleep(LOCK_POLL);
    }
}

/// Whoever adds to a commit's records holds this, so that no model is asked the same twice. It goes
/// by the tree, so that a commit that is reworded during its review waits for that verdict.
pub fn lock(project: &Project, commit: &Oid) -> Result<Lock> {
    let tree = project.repo.tree_of(commit)?;
    wait_for(&project.store.tree_locks_dir().join(tree.as_str()))
}

fn review(
    cx: &Context,
    evidence: &mut Evidence,
    quorum: &Quorum,
    report: &mut Report,
) -> Result<()> {
    cx.announce();
    let mut queue = panel::queue(cx, quorum);

    // `--base` narrows the range that is reviewed. It must not hide a block on the whole change,
    // so look for that first.
    if let Some(whole) = &cx.whole
        && whole.standing.is_blocked()
    {
        say_why_no_review(cx, whole, report);
        conclude(cx, whole, report);
        return Ok(());
    }

    let assessment = &evidence.assessment;
    let receipts = assessment.receipts();
    // A pass by triage is enough, unless one reviewer's word has been asked for.
    let needs_no_model = assessment.standing == Standing::Passed
        && assessment.models.is_empty()
        && (cx.diff.is_empty() || !cx.job.choice.is_single());
    let has_passed =
        needs_no_model || (!receipts.is_empty() && queue.are_filled(&receipts, &assessment.models));
    let unfinished = panel::unfinished(cx, assessment);
    let of_a_delta = panel::passed_only_a_delta(cx, assessment);
    if !unfinished.is_empty() {
        panel::ask(cx, evidence, &unfinished, &mut queue, report)?;
    } else if cx.job.is_full && has_passed && !of_a_delta.is_empty() {
        panel::ask(cx, evidence, &of_a_delta, &mut queue, report)?;
        if !report.failures.is_empty() && !evidence.assessment.standing.is_blocked() {
            return Err(report.outage());
        }
    } else if assessment.standing.is_blocked() || has_passed {
        say_why_no_review(cx, assessment, report);
    } else if !(receipts.is_empty() && triage::pass_if_trivial(cx, evidence, &mut queue, report)?) {
        panel::run_reviewers(cx, evidence, &mut queue, quorum, report)?;
    }
    conclude(cx, &evidence.assessment, report);

    // If the pass does not count, the bare command might choose the same reviewer again.
    if report.outcome == Outcome::Passed
        && evidence.assessment.standing == Standing::Unreviewed
        && let Some(listed) = cx.policy.reviewers.first()
    {
        let next =
            Next::Repeat { command: cx.job.again.clone(), reviewer: Some(listed.to_string()) };
        report.next = Some(next.to_string());
    }
    Ok(())
}
