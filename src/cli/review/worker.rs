//! The detached worker, which puts the gate's demands and the workflow around a review.

use crate::cli::team;
use crate::gate::{self, Judgement};
use crate::landing::Update;
use crate::model::{Exit, Reason, ReceiptKind, Result};
use crate::project::Project;
use crate::review::{self, Job, Kind, Outcome, Quorum, Report};
use crate::workflow;

pub fn run(name: &str) -> Result<Exit> {
    let project = &Project::here()?;
    let then = || {
        team::prune_quietly(project);
        workflow::review_ended(project)
    };
    review::work(project, name, |job, progress| perform(project, job, progress), then)?;
    Ok(Exit::Done)
}

fn perform(project: &Project, job: &Job, progress: &dyn Fn(&str)) -> Result<Report> {
    let mut quorum = Quorum::default();
    if job.is_for_the_gate() {
        quorum.models = gate::models_needed(project, &job.change)?.max(1);
        quorum.preferred = workflow::preferred_reviewers(project);
    }
    if job.is_for_the_gate() && matches!(job.kind, Kind::Implementation) {
        // A hook may have started this job, and a hook cannot wait for the remote.
        team::fetch_published_work(project, &job.whole);
        // No model is paid to read what fails its own checks.
        let failed = workflow::run_demanded(project, &job.whole, progress)?;
        if !failed.is_empty() {
            let mut report = Report::new(Outcome::Blocked);
            for reason in failed {
                report.add(reason);
            }
            return Ok(report);
        }
    }
    let mut report = review::perform(project, job, &quorum, progress)?;
    if report.outcome == Outcome::Passed && job.kind.receipt_kind() == ReceiptKind::Implementation {
        for reason in still_shut(project, job) {
            report.add(reason);
        }
    }
    Ok(report)
}

/// Asks the gate itself, so that a pass never leaves someone to find out at the push.
fn still_shut(project: &Project, job: &Job) -> Vec<Reason> {
    let (commit, target) = (job.whole.commit.clone(), &job.whole.target);
    match gate::judge(project, target, &Update::Merge { commit, pull_request: job.pr }) {
        Judgement::Open(_) => Vec::new(),
        Judgement::Shut(denial) => denial.reasons().to_vec(),
    }
}
