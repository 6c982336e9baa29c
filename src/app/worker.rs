//! The detached worker, which puts the gate's demands and the workflow around a review.

use super::prune::prune;
use crate::gate::{self, Facts, Judgement};
use crate::git::Change;
use crate::landing::Update;
use crate::model::{ReceiptKind, Result, Standing};
use crate::project::Project;
use crate::review::{self, Job, Kind, Outcome, Quorum, Report, Watch};
use crate::store::Store;
use crate::workflow;

pub fn run(name: &str) -> Result<()> {
    let project = &Project::here()?;
    let then = || {
        // Reviews prune, so that nobody has to remember to. If that fails, a later one will.
        if project.store.is_due_for_pruning() {
            let _ = prune(project, Store::KEEP, false);
        }
        workflow::review_ended(project)
    };
    review::work(project, name, |job, watch| perform(project, job, watch), then)
}

fn perform(project: &Project, job: &Job, watch: Watch) -> Result<Report> {
    let mut report = check_and_review(project, job, watch)?;
    if job.kind.receipt_kind() == ReceiptKind::Implementation {
        if !report.receipts.is_empty() {
            let Change { commit, target, .. } = &job.whole;
            report.notes.extend(super::publish::if_automatic(project, commit, target, watch.say));
        }
        add_the_gates_word(project, job, &mut report);
    }
    Ok(report)
}

fn check_and_review(project: &Project, job: &Job, watch: Watch) -> Result<Report> {
    let mut quorum = Quorum::default();
    if job.is_for_the_gate() {
        quorum.models = gate::models_needed(project, &job.change)?.max(1);
        quorum.preferred = workflow::preferred_reviewers(project);
    }
    if job.is_for_the_gate() && matches!(job.kind, Kind::Implementation) {
        // A hook may have started this job, and a hook cannot wait for the remote. Any other
        // caller has tried this already, and has given the warning.
        super::fetch_published(project, &job.whole.commit, &job.whole.target, &|_| {});
        // No model is paid to read what fails its own checks.
        let failed = workflow::run_demanded(project, &job.whole, watch.say)?;
        if !failed.is_empty() {
            let mut report = Report::new(Outcome::Blocked);
            for reason in failed {
                report.add(reason);
            }
            return Ok(report);
        }
        workflow::before_paying(project, &job.whole, watch.say)?;
    }
    review::perform(project, job, &quorum, watch)
}

/// Asks the gate itself, so that a review never says one thing and the push another.
fn add_the_gates_word(project: &Project, job: &Job, report: &mut Report) {
    let update = Update::Merge { commit: job.whole.commit.clone(), pull_request: job.pr };
    let facts = Facts::on_file(project, &job.whole.target, &update);
    report.standing = Some(facts.standing.name());
    match (report.outcome, gate::decide(&facts)) {
        (Outcome::Passed, Judgement::Shut(denial)) => {
            for reason in denial.reasons() {
                report.add(reason.clone());
            }
        }
        (Outcome::Blocked | Outcome::NeedsPerson, _)
            if matches!(facts.standing, Standing::Overruled(_)) =>
        {
            report.outcome = Outcome::Overruled;
            report.next = None;
            report
                .notes
                .push("A person has overruled the block, so this commit can land as it is.".into());
        }
        _ => {}
    }
    if !matches!(report.outcome, Outcome::Passed | Outcome::Overruled) || report.next.is_some() {
        return;
    }
    if job.is_uncommitted {
        report
            .notes
            .push("The pass holds for a commit of all of it: git add -A && git commit".into());
    } else if let Some(reason) = gate::unpublished(project, &facts) {
        report.next = Some(reason.next.to_string());
    }
}
