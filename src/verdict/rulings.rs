//! Which findings a dispute or a person has ruled on.

use std::borrow::Cow;

use super::relation::{is_same_change, is_same_work};
use super::reviews::Relation;
use super::{History, Question, Reviewed, finding, holds_on};
use crate::model::{Fact, Finding, Record, Stage};

/// Returns `records` as they read on `remote`: a finding overruled for another remote is open.
pub(super) fn as_on<'a>(remote: &str, records: &'a [Record]) -> Cow<'a, [Record]> {
    let mut read = Cow::Borrowed(records);
    for (index, record) in records.iter().enumerate() {
        if holds_on(remote, record.overruled_for.as_deref()) {
            continue;
        }
        match &mut read.to_mut()[index].fact {
            Fact::Review(review) => finding::reopen_overruled(&mut review.receipt),
            // The record stays, as any decision by a person starts the count of rounds again.
            Fact::FindingOverruled { finding, .. } => finding.ruling = None,
            _ => {}
        }
    }
    read
}

/// Makes every ruling hold wherever it reaches, and returns the findings overruled in this work.
///
/// A dispute is about the code as it then was, so its ruling holds for that change alone. A
/// person's overrule lasts through all the versions of the work.
pub(super) fn apply(
    reviews: &mut [Reviewed],
    records: &[Record],
    question: &Question,
    history: &dyn History,
) -> Vec<Finding> {
    let mut overruled: Vec<Finding> = Vec::new();
    for record in records {
        let (findings, subject, own_review) = match &record.fact {
            Fact::Review(review) if question.topic.includes(&review.receipt) => {
                (review.receipt.findings.as_slice(), &review.subject, Some(&review.id))
            }
            Fact::FindingOverruled { subject, finding } if question.topic.spec.is_none() => {
                (std::slice::from_ref(finding), &**subject, None)
            }
            _ => continue,
        };
        // A review answers earlier blocks too, but what it says of them is about its own code.
        let names_its_blocks =
            record.review().is_none_or(|it| matches!(it.stage, Stage::Dispute { .. }));
        for ruled in findings.iter().filter(|finding| finding.ruling.is_some()) {
            let is_of_this_change = is_same_change(subject, &question.subject, history);
            let lasts = finding::is_overruled(ruled)
                && (is_of_this_change || is_same_work(subject, history));
            if lasts && !overruled.iter().any(|known| finding::is_same(known, ruled)) {
                overruled.push(ruled.clone());
            }
            for review in reviews.iter_mut() {
                let reaches = own_review == Some(&review.id)
                    || (names_its_blocks && record.answers(&review.id))
                    || review.subjects.iter().any(|it| it.is(subject))
                    || (is_of_this_change && review.relation >= Relation::Superset)
                    || (lasts && review.relation != Relation::Unrelated);
                if reaches {
                    finding::rule(&mut review.receipt, ruled);
                    review.is_ours |= record.signer.is_none() && record.answers(&review.id);
                }
            }
        }
    }
    overruled
}
