//! Which findings a dispute or a person has ruled on.

use super::relation::{is_same_change, is_same_work};
use super::reviews::Relation;
use super::{History, Question, Reviewed, Told, finding, holds_on};
use crate::model::{Fact, Finding, Record, Stage};

/// The findings of one piece of work that a person has set aside.
#[derive(Default)]
pub(super) struct Overruled {
    /// For the remote in question.
    pub here: Vec<Finding>,
    /// For another one, with its address.
    elsewhere: Vec<(Finding, String)>,
}

impl Overruled {
    /// Returns a remote for which a finding is overruled that is still open here.
    pub fn other_remote(&self) -> Option<String> {
        let is_open = |finding: &Finding| !self.here.iter().any(|it| finding::is_same(it, finding));
        let (_, remote) = self.elsewhere.iter().find(|(finding, _)| is_open(finding))?;
        Some(remote.clone())
    }

    /// A reviewer that was told not to raise a finding has not judged it. So its pass counts only
    /// where a person has set that finding aside, and only there can its session go on.
    pub fn limit_the_silenced(&self, reviews: &mut [Reviewed]) {
        let is_any_open_here = self.other_remote().is_some();
        for review in reviews {
            // With none overruled here, it may rest on a teammate's decision that is not on file.
            let is_silenced = review.told == Told::OverruledElsewhere
                && (is_any_open_here || self.here.is_empty());
            review.is_whole &= !is_silenced;
            // A later round may have gone on in this review's session, and been told there.
            if !is_silenced && !is_any_open_here {
                review.session.clone_from(&review.receipt.session_id);
            }
        }
    }
}

/// Makes every ruling hold wherever it reaches, and returns the findings overruled in this work.
///
/// A dispute is about the code as it then was, so its ruling holds for that change alone. A
/// person's overrule lasts through all the versions of the work, on one remote.
pub(super) fn apply(
    reviews: &mut [Reviewed],
    records: &[Record],
    question: &Question,
    history: &dyn History,
) -> Overruled {
    let mut overruled = Overruled::default();
    for record in records {
        let (subject, own_review) = match &record.fact {
            Fact::Review(review) if question.topic.includes(&review.receipt) => {
                (&review.subject, Some(&review.id))
            }
            Fact::FindingOverruled { subject, .. } if question.topic.spec.is_none() => {
                (&**subject, None)
            }
            _ => continue,
        };
        // A review answers earlier blocks too, but what it says of them is about its own code.
        let names_its_blocks =
            record.review().is_none_or(|it| matches!(it.stage, Stage::Dispute { .. }));
        for ruled in record.findings().iter().filter(|finding| finding.ruling.is_some()) {
            let is_of_this_change = is_same_change(subject, &question.subject, history);
            let lasts = finding::is_overruled(ruled)
                && (is_of_this_change || is_same_work(subject, history));
            if finding::is_overruled(ruled)
                && !holds_on(&question.destination.remote, record.remote.as_deref())
            {
                if lasts {
                    overruled
                        .elsewhere
                        .push((ruled.clone(), record.remote.clone().unwrap_or_default()));
                }
                continue;
            }
            if lasts && !overruled.here.iter().any(|known| finding::is_same(known, ruled)) {
                overruled.here.push(ruled.clone());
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
