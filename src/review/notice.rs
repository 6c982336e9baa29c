//! Turns the end of a review into an event for the user's `notify`.

use super::{Outcome, Report};
use crate::model::{Oid, Receipt, StandingName};
use crate::notify::{self, Event, Notice};
use crate::project::Project;
use crate::verdict::finding;

/// An event is known by the verdicts behind it. So asking again, or carrying a verdict to a
/// reworded commit, is no new event.
pub fn tell_user(project: &Project, commit: &Oid, branch: Option<&str>, report: &Report) {
    let mut findings = report.findings();
    let rests_on_a_person = findings.iter().any(finding::is_overruled);
    findings.retain(|finding| finding.blocking);
    let (event, words) = match report.outcome {
        Outcome::NeedsPerson => (Event::NeedsPerson, "needs you"),
        Outcome::Blocked => (Event::Blocked, "is blocked"),
        Outcome::DidNotRun => (Event::DidNotRun, "could not be reviewed"),
        // A pass of a part of the change, or one that does not count, has decided nothing.
        Outcome::Passed if report.standing == Some(StandingName::Unreviewed) => return,
        Outcome::Passed if !rests_on_a_person => (Event::Passed, "passed"),
        Outcome::Passed | Outcome::Overruled | Outcome::Invalid => return,
    };
    let name = branch.unwrap_or(commit.short());
    let outage = report.failures.first().map(|it| format!("{}: {}", it.reviewer, it.message));
    let why = match findings.first() {
        Some(first) => Some(format!("{} {} {}", first.id, first.severity, first.title)),
        None => outage.or_else(|| report.reasons.first().cloned()),
    };
    let what = [Some(format!("{name} {words}")), why].into_iter().flatten().collect::<Vec<_>>();
    let command = match (event, report.receipts.is_empty()) {
        (Event::DidNotRun, _) => "log".into(),
        (_, true) => format!("status {}", commit.short()),
        (_, false) => format!("show {}", commit.short()),
    };
    let notice = Notice {
        branch: branch.map(Into::into),
        commit: Some(commit.clone()),
        findings,
        ..Notice::new(project, event, &what.join(". "), &command)
    };

    let identity = |receipt: &Receipt| serde_json::json!([receipt.spec, receipt.timestamp]);
    let deciding = report.receipts.iter().filter(|it| it.passed() == (event == Event::Passed));
    let mut verdicts: Vec<_> = deciding.map(|it| identity(it).to_string()).collect();
    if verdicts.is_empty() {
        verdicts.push(commit.to_string());
    }
    verdicts.sort();
    // After a restart the same block stands again, of which the person knows.
    let is_released = report.receipts.iter().any(|receipt| receipt.round == 0);
    if !(event == Event::Blocked && is_released) {
        notify::send(project, &format!("{event:?} {}", verdicts.join(" ")), &notice);
    }
}
