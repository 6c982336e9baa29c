//! Has findings judged again: one that is disputed, or a file of them. Each is judged again once.

use super::checkout::ReviewCheckout;
use super::context::Context;
use super::ending::{conclude, conclude_blocked};
use super::prompt::{self, Prompt};
use super::responses::Responses;
use super::second_opinion::{FollowUp, SecondOpinion, review_to_extend};
use super::{Outcome, Reply, Report, own_words, parts};
use crate::evidence::Evidence;
use crate::git::diff::FileDiff;
use crate::model::{
    Dropped, Error, Finding, Receipt, Result, ReviewId, Ruling, Stage, Standing, Time, Validator,
    Verdict, text,
};
use crate::verdict::{Assessment, Reviewed, finding};

pub fn dispute(
    cx: &Context,
    evidence: &mut Evidence,
    id: &str,
    why: &str,
    report: &mut Report,
) -> Result<()> {
    let assessment = &evidence.assessment;
    let (disputed, block) = assessment.open_finding(id)?;
    let block = block.clone();
    if assessment.standing == Standing::NeedsPerson {
        conclude_blocked(cx, assessment, report);
        return Ok(());
    }
    if disputed.ruling.is_some() {
        let id = &disputed.id;
        report
            .notes
            .push(format!("{id} was disputed once already, and upheld. It is not judged again."));
        conclude_blocked(cx, assessment, report);
        return Ok(());
    }
    let findings = std::slice::from_ref(&disputed);
    let mut prompt = start_prompt(cx);
    prompt.findings("The finding", findings);
    prompt.quote("Why the author disputes it, which is a claim to check", why);
    let opinion = judge_again(cx, &block, &prompt, findings, report)?;

    let ruling = ruling_on(&disputed, &opinion.responses)
        .unwrap_or_else(|| implied_ruling(&disputed, &opinion.responses));
    let mut receipt = opinion.receipt(cx, &block);
    add_ruling(&mut receipt, &disputed, ruling, report);
    let answers = blocks_with(assessment, findings);
    opinion.record(
        cx,
        evidence,
        &block,
        (Stage::Dispute { why: Some(why.into()) }, receipt),
        answers,
    )?;

    let assessment = &evidence.assessment;
    if !assessment.blocks().is_empty() {
        conclude_blocked(cx, assessment, report);
        return Ok(());
    }
    report.outcome = Outcome::Passed;
    report.receipts = assessment.receipts();
    if report.receipts.is_empty() {
        report.receipts.extend(assessment.review(&block.id).map(|review| review.receipt.clone()));
    }
    if block.receipt.commit != cx.job.change.commit {
        let cleared = block.receipt.commit.short();
        report.notes.push(format!("That clears {cleared}. Later commits still need a review."));
    }
    Ok(())
}

pub fn validate(
    cx: &Context,
    evidence: &mut Evidence,
    given: &[Finding],
    report: &mut Report,
) -> Result<()> {
    let assessment = &evidence.assessment;
    let review = review_to_extend(cx, assessment)?;
    let own = finding::merged(&assessment.receipts());
    let asked = findings_to_ask_about(given, &own, report);
    if asked.is_empty() || assessment.standing == Standing::NeedsPerson {
        conclude(cx, assessment, report);
        return Ok(());
    }
    let findings: Vec<_> = asked.iter().map(|it| it.shown.clone()).collect();
    let mut prompt = start_prompt(cx);
    prompt.findings("The findings", &findings);
    let opinion = judge_again(cx, &review, &prompt, &findings, report)?;

    let mut receipt = opinion.receipt(cx, &review);
    let mut reasons = Vec::new();
    for Asked { shown, own } in &asked {
        let ruling = ruling_on(shown, &opinion.responses).unwrap_or_else(|| Ruling::Upheld {
            reason: "The reviewer did not withdraw it".into(),
        });
        if let Ruling::Refuted { reason } = &ruling {
            let Finding { id, file, line, .. } = shown.clone();
            reasons.push(Dropped { id, reason: reason.clone(), file, line });
        }
        if let Some(own) = own {
            add_ruling(&mut receipt, own, ruling, report);
        }
    }
    let dispatched = asked.len();
    let dropped = reasons.len();
    report
        .notes
        .push(format!("Validated {}: {dropped} dropped.", text::count(dispatched, "finding")));
    receipt.later.validator =
        Some(Validator { dispatched, dropped, kept: dispatched - dropped, reasons });
    receipt.later.validator_timestamp = Some(Time::now());
    let falls = |blocker: &Finding| {
        receipt.findings.iter().any(|it| finding::is_settled(it) && finding::is_same(it, blocker))
    };
    if review.blocks() && review.receipt.blockers().all(falls) {
        receipt.later.verdict_before_validate = Some(review.receipt.verdict);
    }
    let answers = blocks_with(assessment, &receipt.findings);
    opinion.record(cx, evidence, &review, (Stage::Dispute { why: None }, receipt), answers)?;
    conclude(cx, &evidence.assessment, report);
    Ok(())
}

/// A finding may rest on a rule of the project's, or on a message that has been put right since.
fn start_prompt(cx: &Context) -> Prompt {
    let mut prompt = Prompt::ending_with(prompt::REJUDGE);
    prompt::add_guidelines(cx, &mut prompt);
    prompt.say(prompt::claims(cx));
    prompt.spec(cx.spec.as_ref());
    prompt
}

/// One line of the caller's file.
struct Asked {
    /// What the reviewer is shown, under an id that no other line has.
    shown: Finding,
    /// The review's own finding that it stands for, if there is one.
    own: Option<Finding>,
}

/// A review's own text is what gets judged, so that a straw man refutes nothing.
fn findings_to_ask_about(
    given: &[Finding],
    of_review: &[Finding],
    report: &mut Report,
) -> Vec<Asked> {
    let mut asked: Vec<Asked> = Vec::new();
    for line in given {
        let own = of_review.iter().find(|own| refers_to(line, own));
        let mut shown = own.unwrap_or(line).clone();
        if shown.ruling.is_some() {
            report
                .notes
                .push(format!("{} has been judged again already, and is not sent.", shown.id));
            continue;
        }
        if own.is_some() && asked.iter().any(|it| it.own.as_ref() == own) {
            continue;
        }
        if asked.iter().any(|it| it.shown.id == shown.id) {
            shown.id = format!("{}-{}", shown.id, asked.len() + 1);
        }
        asked.push(Asked { shown, own: own.cloned() });
    }
    asked
}

/// Returns whether a line of the caller's file means the review's finding `own`.
fn refers_to(given: &Finding, own: &Finding) -> bool {
    let is_only_an_id = given.title.is_empty() && given.file.is_none();
    let is_same_place = given.file.is_some() && given.file == own.file && given.line == own.line;
    finding::is_duplicate(given, own)
        || (given.id == own.id && (is_only_an_id || is_same_place || given.title == own.title))
}

/// Puts `prompt` with the diff of the commit that `review` is of, which may be an earlier one.
fn judge_again<'a>(
    cx: &Context<'a>,
    review: &Reviewed,
    prompt: &Prompt,
    findings: &[Finding],
    report: &mut Report,
) -> Result<SecondOpinion<'a>> {
    let repo = &cx.project.repo;
    let Receipt { base, commit, .. } = &review.receipt;
    if !repo.has_commit(commit) {
        let why =
            format!("The finding is about {}, which is no longer in this clone", commit.short());
        return Err(Error::usage(why).hint(&cx.job.again));
    }
    let diff = parts::diff(repo, cx.policy, base, commit)?;
    let is_named =
        |file: &&FileDiff| findings.iter().any(|it| it.file.as_deref() == Some(file.path()));
    let mut files: Vec<_> = diff.iter().filter(is_named).collect();
    if files.is_empty() || findings.iter().any(|finding| finding.file.is_none()) {
        files = diff.iter().filter(|file| !parts::is_omitted(file, cx.policy)).collect();
    }
    let checkout = &ReviewCheckout::take(repo, commit, &diff)?;
    let is_answer = |reply: &Reply| reply.verdict.is_some() || !reply.prior.is_empty();
    FollowUp { review, checkout, prompt, files: &files, is_answer }.ask(cx, report)
}

/// Returns what the reviewer said of `finding`. It falls only if no part of the answer upholds it.
fn ruling_on(finding: &Finding, responses: &Responses) -> Option<Ruling> {
    let said = responses.replies.iter().filter_map(|reply| reply.says_of(&finding.id));
    let said = said.max_by_key(|prior| prior.stands)?;
    let reason = said.reason.clone();
    Some(if said.stands { Ruling::Upheld { reason } } else { Ruling::Refuted { reason } })
}

/// With one finding in question, a plain pass that does not repeat it is an answer too.
fn implied_ruling(disputed: &Finding, responses: &Responses) -> Ruling {
    let withdraws = |reply: &Reply| {
        reply.verdict == Some(Verdict::Ship)
            && !reply.findings.iter().any(|it| finding::says_the_same(it, disputed))
    };
    let prose = own_words(responses.replies.first().map_or("", |reply| &reply.prose));
    let reason = text::clip(&prose, 600).into_owned();
    if responses.replies.iter().all(withdraws) {
        Ruling::Refuted { reason }
    } else {
        Ruling::Upheld { reason }
    }
}

fn add_ruling(receipt: &mut Receipt, judged: &Finding, ruling: Ruling, report: &mut Report) {
    let (outcome, reason) = match &ruling {
        Ruling::Upheld { reason } => ("upheld", reason),
        Ruling::Refuted { reason } | Ruling::Overruled { reason, .. } => ("refuted", reason),
    };
    let note = format!("{} was {outcome}. {}", judged.id, text::line(reason));
    report.notes.push(note.trim().into());
    receipt.findings.push(Finding { ruling: Some(ruling), ..judged.clone() });
}

/// Returns the blocks that hold any of `findings`. Several reviewers may have raised the same one.
fn blocks_with(assessment: &Assessment, findings: &[Finding]) -> Vec<ReviewId> {
    let holds_one = |block: &&Reviewed| {
        block.receipt.blockers().any(|own| findings.iter().any(|it| finding::is_same(own, it)))
    };
    assessment.blocks().into_iter().filter(holds_one).map(|block| block.id.clone()).collect()
}
