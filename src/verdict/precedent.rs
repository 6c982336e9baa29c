//! What people have overruled on earlier changes. It informs a reviewer, and settles nothing.

use super::finding;
use crate::model::{Fact, Finding, Record, Ruling};

/// A finding that a person did not take for a reason to hold a change back.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Precedent {
    pub finding: Finding,
    pub reason: String,
    /// Whether they let its whole commit land, and so may have agreed with the finding.
    pub is_of_the_commit: bool,
}

/// Returns whether `record` may hold a precedent.
pub(super) fn is_in(record: &Record) -> bool {
    matches!(record.fact, Fact::Overrule(_)) || record.findings().iter().any(finding::is_overruled)
}

/// Returns each precedent in `records` once, the latest first.
pub fn precedents(records: &[Record]) -> Vec<Precedent> {
    let mut all: Vec<Precedent> = Vec::new();
    for record in records.iter().rev() {
        for precedent in of_record(record, records) {
            if !all.iter().any(|known| finding::says_the_same(&known.finding, &precedent.finding)) {
                all.push(precedent);
            }
        }
    }
    all
}

fn of_record(record: &Record, records: &[Record]) -> Vec<Precedent> {
    let if_overruled = |finding: &Finding| match &finding.ruling {
        Some(Ruling::Overruled { reason, .. }) => Some(Precedent {
            finding: finding.clone(),
            reason: reason.clone(),
            is_of_the_commit: false,
        }),
        _ => None,
    };
    match &record.fact {
        Fact::Overrule(overrule) => {
            // It also answers the blocks of earlier rounds, whose findings may have been fixed.
            let mut reviews = records.iter().filter_map(Record::review);
            let last_block = reviews.rfind(|review| record.answers(&review.id));
            let blockers = last_block.into_iter().flat_map(|review| review.receipt.blockers());
            let precedent = |finding: &Finding| Precedent {
                finding: finding.clone(),
                reason: overrule.reason.clone(),
                is_of_the_commit: true,
            };
            blockers.map(precedent).collect()
        }
        _ => record.findings().iter().filter_map(if_overruled).collect(),
    }
}
