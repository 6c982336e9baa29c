//! A second reading of a reviewed change, for one kind of fault. It can block, but never clear.

use super::context::Context;
use super::ending::conclude;
use super::finding_rules::FindingRules;
use super::second_opinion::{FollowUp, review_to_extend};
use super::{Reply, Report, prompt};
use crate::evidence::Evidence;
use crate::model::{DeepPass, Finding, Promotion, Result, Stage, Standing, Time, Verdict};
use crate::verdict::finding;

/// `given` are findings of the general review that its receipt does not have.
pub fn read(
    cx: &Context,
    evidence: &mut Evidence,
    pass: DeepPass,
    given: &[Finding],
    report: &mut Report,
) -> Result<()> {
    let assessment = &evidence.assessment;
    let review = &review_to_extend(cx, assessment)?;
    let is_done = review.receipt.later.deep_passes.contains(&pass);
    if is_done {
        report
            .notes
            .push(format!("This commit has had its {pass} pass already, so no model was called."));
    }
    if is_done || assessment.standing == Standing::NeedsPerson {
        conclude(cx, assessment, report);
        return Ok(());
    }
    let mut primary = finding::merged(&assessment.receipts());
    for new in given {
        if !primary.iter().any(|known| finding::is_duplicate(known, new)) {
            primary.push(new.clone());
        }
    }
    let mut prompt = prompt::for_review(cx, assessment, None)?;
    prompt.findings(
        "What the general review found; repeat one, in the same words, only if you find it too",
        &primary,
    );
    let checkout = &cx.checkout()?;
    let is_answer = |reply: &Reply| reply.verdict.is_some() || reply.has_block;
    let follow_up =
        FollowUp { review, checkout, prompt: &prompt, files: &cx.shown_files(), is_answer };
    let opinion = follow_up.ask(cx, report)?;

    let mut receipt = opinion.receipt(cx, review);
    let mut rules = FindingRules::for_job(cx, assessment, checkout.dir());
    let promoted_before = review.receipt.later.cross_pass_promotions.clone().unwrap_or_default();
    let mut promotions: Vec<Promotion> = Vec::new();
    let mut replies = opinion.responses.replies.clone();
    for found in replies.iter_mut().flat_map(|reply| &mut reply.findings) {
        rules.place(found, &receipt);
        // Two passes that agree are surer than one.
        let Some(known) = primary.iter().find(|it| finding::is_duplicate(it, found)) else {
            continue;
        };
        let raised = (known.confidence + 25).min(100);
        let was_promoted = promoted_before.iter().chain(&promotions).any(|it| it.id == known.id);
        if known.confidence < raised && !was_promoted {
            promotions.push(Promotion {
                id: known.id.clone(),
                from: known.confidence,
                to: raised,
                pass,
            });
            found.confidence = found.confidence.max(raised);
        }
    }
    rules.judge(&replies, &mut receipt);

    let is_new =
        |found: &&Finding| !review.receipt.findings.iter().any(|it| finding::is_same(it, found));
    let new_findings = receipt.findings.iter().filter(is_new).count();
    if !review.blocks() && !receipt.passed() {
        receipt.later.verdict_before_deep = Some(Verdict::Ship);
    }
    receipt.later.deep_passes.push(pass);
    receipt.later.deep_findings_count.insert(pass.to_string(), new_findings);
    receipt.later.cross_pass_promotions = Some(promotions);
    receipt.later.deep_timestamp = Some(Time::now());
    opinion.record(cx, evidence, review, (Stage::DeepPass, receipt), Vec::new())?;
    conclude(cx, &evidence.assessment, report);
    Ok(())
}
