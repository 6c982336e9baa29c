//! When a review of only what is new can stand for a review of the whole change.
//!
//! Its receipt lists the passes that it rests on, under its seal or its signature. So the chain can
//! be checked wherever that one receipt is, as in CI, and after the earlier records are pruned.

use super::{Assessment, Reviewed, Rules};
use crate::model::{Receipt, ReviewerSpec};

/// How many earlier passes a review may rest on. Small steps can add up to a fault that only a
/// reading of the whole would show.
const MOST_LINKS: usize = 8;

/// Returns whether the passes that `receipt` rests on, if any, are as good as its own word.
pub(super) fn holds(receipt: &Receipt, rules: &Rules) -> bool {
    receipt.builds_on.len() <= MOST_LINKS
        && receipt.builds_on.iter().all(|link| {
            let is_listed = rules.reviewers.is_empty()
                || rules.reviewers.iter().any(|listed| listed.admits_link(link));
            // Otherwise two chains could share a first link, and one model would count as two.
            let keeps_its_model =
                rules.models <= 1 || link.model_identity() == receipt.model_identity();
            is_listed && keeps_its_model
        })
}

impl Assessment {
    /// Returns the pass on which `reviewer` may build, unless it must read the whole change.
    ///
    /// A teammate's will not do: under our seal it would go on counting after their key had ceased to.
    pub fn pass_to_build_on(&self, reviewer: &ReviewerSpec, rules: &Rules) -> Option<&Reviewed> {
        // To try again what did not count would go round for ever.
        if self.reviews.iter().any(|review| !holds(&review.receipt, rules)) {
            return None;
        }
        let latest = self.earlier.iter().rfind(|review| {
            review.passes()
                && review.is_ours
                && !review.is_of_a_tail
                && review.receipt.spec == reviewer.to_string()
        })?;
        let has_room = latest.receipt.builds_on.len() < MOST_LINKS;
        (has_room && rules.counts(&latest.receipt)).then_some(latest)
    }
}
