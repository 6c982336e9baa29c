//! When two reports are one finding, and what a ruling does to it.

use crate::model::{Finding, Receipt, Ruling, Verdict};

/// Reports with one title this close together are of one fault.
const SAME_PLACE: u64 = 10;
/// Titles such as "SQL injection" recur. This far from an overruled finding, it is a new one.
const FARTHEST_MOVE: u64 = 50;

/// Returns whether both say the same of one file. Lines are left out, as edits move them.
pub fn says_the_same(one: &Finding, other: &Finding) -> bool {
    let words = |title: &str| -> Vec<String> {
        let words = title.split(|c: char| !c.is_alphanumeric());
        words.filter(|word| !word.is_empty()).map(str::to_lowercase).collect()
    };
    one.file == other.file && words(&one.title) == words(&other.title)
}

/// Returns whether both are reports of one fault in one commit.
pub fn is_duplicate(one: &Finding, other: &Finding) -> bool {
    distance(one, other) < SAME_PLACE && says_the_same(one, other)
}

/// Returns whether two findings that have their ids are one. An id alone does not tell, since
/// each piece of work, and each teammate, counts from `f1`.
pub fn is_same(one: &Finding, other: &Finding) -> bool {
    (one.id == other.id || distance(one, other) < SAME_PLACE) && says_the_same(one, other)
}

/// Returns the one of `known` that `report` raises again, if any.
pub fn raised_again<'a>(
    known: impl Iterator<Item = &'a Finding>,
    report: &Finding,
) -> Option<&'a Finding> {
    let same = known.filter(|known| {
        let is_elsewhere = is_overruled(known) && distance(known, report) > FARTHEST_MOVE;
        says_the_same(known, report) && !is_elsewhere
    });
    same.min_by_key(|known| distance(known, report))
}

/// Returns whether it was refuted or overruled, and so can block no more.
pub fn is_settled(finding: &Finding) -> bool {
    matches!(finding.ruling, Some(Ruling::Refuted { .. } | Ruling::Overruled { .. }))
}

pub fn is_overruled(finding: &Finding) -> bool {
    matches!(finding.ruling, Some(Ruling::Overruled { .. }))
}

/// Makes `known` as grave as a second `report` of it.
pub fn strengthen(known: &mut Finding, report: &Finding) {
    known.severity = known.severity.min(report.severity);
    known.confidence = known.confidence.max(report.confidence);
    if report.blocking && !is_settled(known) {
        known.blocking = true;
        known.classification = report.classification;
    }
}

/// Gives the ruling that `ruled` bears to the same finding in `receipt`.
pub(super) fn rule(receipt: &mut Receipt, ruled: &Finding) {
    let mut findings = receipt.findings.iter_mut();
    let Some(own) = findings.find(|own| !is_settled(own) && is_same(own, ruled)) else { return };
    own.ruling.clone_from(&ruled.ruling);
    if !is_settled(own) {
        return;
    }
    own.blocking = false;
    receipt.unaddressed.retain(|id| own.requirement.as_ref() != Some(id));
    if receipt.blockers().next().is_none() {
        receipt.verdict = Verdict::Ship;
    }
}

/// Undoes what [`rule`] did for each finding that a person has overruled.
pub(super) fn reopen_overruled(receipt: &mut Receipt) {
    for finding in receipt.findings.iter_mut().filter(|finding| is_overruled(finding)) {
        finding.ruling = None;
        finding.blocking = true;
        receipt.unaddressed.extend(finding.requirement.clone());
        receipt.verdict = receipt.verdict.max(Verdict::NeedsWork);
    }
}

/// Returns the findings of all `receipts`, worst first, each once.
pub fn merged<'a>(receipts: impl IntoIterator<Item = &'a Receipt>) -> Vec<Finding> {
    let mut all: Vec<_> = receipts.into_iter().flat_map(|receipt| &receipt.findings).collect();
    all.sort_by_key(|finding| (!finding.blocking, finding.severity, number(finding)));
    let mut merged: Vec<Finding> = Vec::new();
    for finding in all {
        if !merged.iter().any(|known| known.id == finding.id && is_same(known, finding)) {
            merged.push(finding.clone());
        }
    }
    merged
}

/// Like [`merged`], for the findings that block.
pub(super) fn blockers<'a>(receipts: impl IntoIterator<Item = &'a Receipt>) -> Vec<Finding> {
    let mut findings = merged(receipts);
    findings.retain(|finding| finding.blocking);
    findings
}

/// Gives a new id to each finding whose id a later one of `receipts` uses for another finding.
///
/// That happens where reviews knew nothing of each other, as when two blocked branches are merged.
pub(super) fn renumber(receipts: Vec<&mut Receipt>) {
    let findings = receipts.iter().flat_map(|receipt| &receipt.findings);
    let mut last = findings.map(number).max().unwrap_or(0);
    let mut taken: Vec<Finding> = Vec::new();
    for receipt in receipts.into_iter().rev() {
        for finding in &mut receipt.findings {
            let holder = taken.iter().find(|known| known.id == finding.id);
            if holder.is_some_and(|holder| !is_same(holder, finding)) {
                last += 1;
                finding.id = format!("f{last}");
            }
        }
        taken.extend(receipt.findings.iter().cloned());
    }
}

pub(super) fn number(finding: &Finding) -> u32 {
    finding.id.trim_start_matches('f').parse().unwrap_or(0)
}

fn distance(one: &Finding, other: &Finding) -> u64 {
    one.line.zip(other.line).map_or(0, |(one, other)| one.abs_diff(other))
}
