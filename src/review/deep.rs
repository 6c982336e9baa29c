//! A second reading of a reviewed change, for one kind of fault. It can block, but never clear.

use super::history::merged;
use super::rigor::{Rigor, conclude};
use super::run::Run;
use crate::model::{DeepPass, Finding, Promotion, Result, Time, Verdict};

impl Run<'_> {
    pub fn deep_pass(&mut self, pass: DeepPass, given: &[Finding]) -> Result<()> {
        let mut receipt = self.receipt_to_extend()?;
        let current = self.history.current.clone();
        if receipt.later.deep_passes.contains(&pass) {
            self.note(format!(
                "This commit has had its {pass} pass already, so no model was called."
            ));
        }
        if receipt.later.deep_passes.contains(&pass) || current.standing(self.policy).needs_person {
            self.conclude(&current);
            return Ok(());
        }
        let mut primary = merged(&current.receipts);
        let unknown = given.iter().filter(|new| !primary.iter().any(|it| it.is_duplicate_of(new)));
        primary.extend(unknown.cloned().collect::<Vec<_>>());
        let mut prompt = self.review_prompt()?;
        prompt.findings(
            "What the general review found; repeat one, in the same words, only if you find it too",
            &primary,
        );
        let (room, diff) =
            (self.room()?, self.shown_files().into_iter().cloned().collect::<Vec<_>>());
        let files: Vec<_> = diff.iter().collect();
        let (reviewer, hearing) = self.ask_again(&receipt, &room, &prompt, &files, |it| {
            it.verdict.is_some() || it.has_block
        })?;

        let (before, known) = (receipt.verdict, receipt.findings.len());
        let mut rigor =
            Rigor::for_deep_pass(&self.project.repo, self.policy, &self.history, room.dir());
        let mut promotions = receipt.later.cross_pass_promotions.take().unwrap_or_default();
        let mut replies = hearing.replies.clone();
        for finding in replies.iter_mut().flat_map(|reply| &mut reply.findings) {
            rigor.place(finding, &receipt);
            // Two passes that agree are surer than one.
            let Some(twin) = primary.iter().find(|it| it.is_duplicate_of(finding)) else {
                continue;
            };
            let (from, to) = (twin.confidence, (twin.confidence + 25).min(100));
            if from < to && !promotions.iter().any(|it| it.id == twin.id) {
                promotions.push(Promotion { id: twin.id.clone(), from, to, pass });
                finding.confidence = finding.confidence.max(to);
            }
        }
        let tag = receipt.reviewer_verdict;
        rigor.judge(&replies, &mut receipt);
        let deep_tag = std::mem::replace(&mut receipt.reviewer_verdict, tag);
        conclude(&mut receipt);
        if !receipt.passed() {
            receipt.verdict = receipt.verdict.max(deep_tag);
        }
        hearing.add_to(&mut receipt);
        let later = &mut receipt.later;
        later.deep_passes.push(pass);
        later.deep_findings_count.insert(pass.to_string(), receipt.findings.len() - known);
        later.cross_pass_promotions = Some(promotions);
        later.deep_timestamp = Some(Time::now());
        if before == Verdict::Ship && receipt.verdict != before {
            later.verdict_before_deep = Some(before);
        }
        self.finished(&reviewer, &hearing, &receipt);
        self.file(receipt)?;
        self.conclude(&self.history.current.clone());
        Ok(())
    }
}
