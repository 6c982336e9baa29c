//! One job from start to end: the cheapest way to a verdict, and when to stop.

use super::context::Context;
use super::ending::{conclude, say_why_no_review};
use super::{Job, Kind, Outcome, Quorum, Report, deep, dispute, panel, triage};
use crate::backend::Registry;
use crate::evidence::{Evidence, Inquiry};
use crate::git::Change;
use crate::model::{Next, Oid, ReceiptKind, Result, Standing};
use crate::policy::UserConfig;
use crate::project::Project;
use crate::store::{Key, Lock};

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
    // No model is paid for a verdict that could not be sealed.
    Key::load_or_create()?;
    let evidence = &mut load(project, job, &job.change, quorum.models)?;
    let whole =
        if job.is_narrowed() { Some(load(project, job, &job.whole, 1)?.assessment) } else { None };
    let cx = &Context::new(project, &registry, job, &evidence.assessment, whole, progress)?;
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
        report.fail(error);
    }
    report.standing = Some(evidence.assessment.standing.name());
    Ok(report)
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
    progress("Waiting for an earlier review of this branch");
    Lock::acquire(&path).map(Some)
}

/// Whoever adds to a commit's records holds this, so that no model is asked the same twice. It goes
/// by the tree, so that a commit that is reworded during its review waits for that verdict.
pub fn lock(project: &Project, commit: &Oid) -> Result<Lock> {
    let tree = project.repo.tree_of(commit)?;
    Lock::acquire(&project.store.tree_locks_dir().join(tree.as_str()))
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
    if !unfinished.is_empty() {
        panel::ask(cx, evidence, &unfinished, &mut queue, report)?;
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
