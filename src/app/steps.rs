//! Puts an active workflow's own step in place of the advice that a review would give.

use crate::project::Project;
use crate::review::{Job, Outcome, Report};
use crate::workflow;

/// The worker has moved the phase on by the time that its report is read.
pub fn after_review(project: &Project, job: &Job, report: &mut Report) {
    if !job.is_for_the_gate()
        || !matches!(report.outcome, Outcome::Passed | Outcome::Blocked | Outcome::Overruled)
    {
        return;
    }
    report.notes.extend(workflow::lost_at_last_review(project));
    let step = workflow::towards_landing(project, &job.whole.commit, &job.whole.target);
    // The report knows best how to ask for one more review, and of whom.
    if let Some(step) = step.filter(|step| !step.is_review() || report.next.is_none()) {
        report.next = Some(step.to_string());
    }
}
