//! Takes a reviewer subagent's word as a review, where the policy trusts it.

use super::Reply;
use super::finding_rules::FindingRules;
use super::run::lock;
use super::{Outcome, Report, tell_user};
use crate::evidence::{Evidence, Inquiry};
use crate::git::Change;
use crate::model::{Error, Receipt, Result, Stage, Standing};
use crate::project::Project;
use crate::store::log::Logged;

/// Records `text` as a review of `change`, by the same rules as any other.
///
/// mergeseal did not write the subagent's prompt, so it cannot know that the open findings were
/// shown. A pass therefore clears only those that it answers by id.
pub fn receipt_from_reply(
    project: &Project,
    change: &Change,
    mode: &str,
    model: &str,
    text: &str,
) -> Result<Receipt> {
    let mut reply = Reply::checked(text, |reply| reply.verdict.is_some())?;
    let _lock = lock(project, &change.commit)?;
    let mut evidence = Evidence::load(project, &Inquiry::about(change))?;
    let assessment = &evidence.assessment;
    if assessment.standing.is_blocked() {
        let why = "A block stands, which another review of the same code cannot clear";
        return Err(Error::usage(why).hint("mergeseal review"));
    }
    for finding in assessment.findings_to_answer() {
        reply.assume_it_stands(&finding.id);
    }
    let mut receipt = Receipt {
        model: Some(model.into()),
        spec: format!("{mode}:{model}"),
        review: text.into(),
        ..evidence.blank_receipt(mode, &change.target)
    };
    FindingRules::new(project, project.policy()?, assessment, project.repo.root())
        .judge(&[reply], &mut receipt);
    let answers = evidence.blocks_answered_by_a_review();
    evidence.add_review(Stage::Whole { parts: Vec::new() }, receipt.clone(), answers)?;
    let branch = evidence.subject().branch.as_deref();
    project.store.log_on(
        branch,
        Logged::Review {
            commit: receipt.commit.clone(),
            reviewer: receipt.spec.clone(),
            verdict: receipt.verdict,
            round: receipt.round,
            duration_ms: 0,
            tokens: None,
        },
    );
    let outcome = match evidence.assessment.standing {
        Standing::NeedsPerson => Outcome::NeedsPerson,
        Standing::Blocked { .. } => Outcome::Blocked,
        _ => Outcome::Passed,
    };
    let report = Report { receipts: evidence.assessment.receipts(), ..Report::new(outcome) };
    tell_user(project, &change.commit, branch, &report);
    Ok(receipt)
}
