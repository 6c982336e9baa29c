//! Turns the standing of a change into the end of its job's report.

use super::context::Context;
use super::{Kind, Outcome, Report};
use crate::model::{Disputable, FixIn, Next, Reason, Standing, Verdict, text};
use crate::store::log::Logged;
use crate::verdict::Assessment;

/// Sets the outcome, and what to do next.
pub fn conclude(cx: &Context, assessment: &Assessment, report: &mut Report) {
    if assessment.standing.is_blocked() {
        conclude_blocked(cx, assessment, report);
    } else {
        report.outcome = Outcome::Passed;
        report.receipts = assessment.receipts();
    }
}

/// Ends the report with the findings that are open, which may be those of an earlier commit.
pub fn conclude_blocked(cx: &Context, assessment: &Assessment, report: &mut Report) {
    let blocks = assessment.blocks();
    report.receipts = assessment.receipts();
    if report.receipts.iter().all(crate::model::Receipt::passed) {
        report.receipts = blocks.iter().map(|block| block.receipt.clone()).collect();
    }
    if !assessment.unfinished().is_empty() {
        report.notes.push(format!(
            "Part of the diff has not been read yet. To hear the rest too, run {} again.",
            cx.job.again
        ));
    }
    let open = assessment.open_findings();
    let is_of_a_spec = cx.job.topic().spec.is_some();
    if assessment.standing == Standing::NeedsPerson {
        let rounds = assessment.blocks_in_a_row();
        let why = if rounds >= cx.policy.max_rounds.get() {
            format!(
                "{} in a row blocked this work, which is the policy's max_rounds, so a person must decide.",
                text::count(rounds as usize, "review")
            )
        } else {
            "The reviewer asks for a person's decision.".into()
        };
        let next = if is_of_a_spec {
            Next::Restart { command: cx.job.again.clone() }
        } else {
            // A person may have another branch checked out by the time that they read it.
            Next::Decide {
                commit: Some(cx.job.change.commit.clone()),
                target: cx.target_for_a_person(),
            }
        };
        report.outcome = Outcome::NeedsPerson;
        report.add(Reason::for_person(why, next));
        return;
    }

    let place = match (&cx.job.kind, cx.job.pr) {
        (Kind::Plan, _) => FixIn::Spec,
        (_, Some(_)) => FixIn::PullRequest,
        (_, None) if cx.job.is_uncommitted => FixIn::WorkTree,
        (_, None) => FixIn::Commit,
    };
    let dispute = match open.iter().find(|finding| finding.ruling.is_none()) {
        Some(finding) if !is_of_a_spec => Some(Disputable {
            finding: finding.id.clone(),
            commit: cx.commit_argument().filter(|_| place == FixIn::Commit),
        }),
        _ => None,
    };
    let findings = open.into_iter().map(|finding| finding.id).collect();
    let then = Box::new(Next::Repeat { command: cx.job.again.clone(), reviewer: None });
    report.outcome = Outcome::Blocked;
    report.next = Some(Next::Fix { findings, place, then, dispute }.to_string());
}

/// Notes why the standing was reached with no call to a model.
pub fn say_why_no_review(cx: &Context, assessment: &Assessment, report: &mut Report) {
    let commit = &cx.job.change.commit;
    let receipts = assessment.receipts();
    let strictest = receipts.iter().max_by_key(|it| (it.verdict, it.carried_from.is_none()));
    let note = match strictest {
        Some(receipt) if receipt.verdict != Verdict::Ship || !assessment.standing.is_blocked() => {
            match &receipt.carried_from {
                Some(from) => {
                    let carried = Logged::Carried {
                        commit: commit.clone(),
                        from: from.clone(),
                        verdict: receipt.verdict,
                    };
                    cx.project.store.log_once(cx.job.branch.as_deref(), carried);
                    if from == commit {
                        "Carried over from its review against another base, with no model call."
                            .into()
                    } else {
                        format!(
                            "Carried over from {}, which makes the same change, with no model call.",
                            from.short()
                        )
                    }
                }
                None if receipt.passed() && !assessment.set_aside().is_empty() => {
                    "A person has overruled what blocked this commit, so no model was called."
                        .into()
                }
                None if receipt.passed() => {
                    "This commit has passed already, so no model was called.".into()
                }
                None => BLOCKED_ALREADY.into(),
            }
        }
        _ => match assessment.blocks().last() {
            Some(block) if assessment.standing == Standing::NeedsPerson => format!(
                "No review was run. These findings are from {}.",
                block.receipt.commit.short()
            ),
            _ => BLOCKED_ALREADY.into(),
        },
    };
    report.notes.push(note);
}

const BLOCKED_ALREADY: &str =
    "This commit is blocked already. Asking again does not clear a block.";
