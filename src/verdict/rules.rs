//! Which passes count, and how many are enough.

use std::collections::BTreeSet;

use super::Reviewed;
use crate::model::{Receipt, ReceiptKind, ReviewerSpec};

/// What the policy and the workflow ask of a change's reviews.
#[derive(Debug, Clone)]
pub struct Rules {
    /// If any are listed, only they count.
    pub reviewers: Vec<ReviewerSpec>,
    /// Whether a pass by triage counts.
    pub triage: bool,
    /// How many distinct models must pass.
    pub models: usize,
    /// How many blocks in a row call a person.
    pub max_rounds: u32,
}

impl Rules {
    /// Returns whether this reviewer's word can clear anything. Anyone's word can block.
    pub fn counts(&self, receipt: &Receipt) -> bool {
        if receipt.kind != ReceiptKind::Implementation || receipt.mode == Receipt::EMPTY_MODE {
            return true;
        }
        if receipt.mode == Receipt::TRIAGE_MODE {
            return self.triage;
        }
        self.reviewers.is_empty() || self.reviewers.iter().any(|listed| listed.admits(receipt))
    }

    /// Returns the passes among `reviews` that count.
    pub fn counted<'a>(&self, reviews: impl IntoIterator<Item = &'a Reviewed>) -> Vec<&'a Receipt> {
        let passes = reviews.into_iter().filter(|review| review.passes());
        passes.map(|review| &review.receipt).filter(|pass| self.counts(pass)).collect()
    }

    /// Returns the distinct models whose passes count.
    pub(super) fn models<'a>(
        &self,
        reviews: impl IntoIterator<Item = &'a Reviewed>,
    ) -> Vec<String> {
        let by_models = self.counted(reviews).into_iter().filter(|pass| pass.is_by_a_model());
        by_models.map(Receipt::model_identity).collect::<BTreeSet<_>>().into_iter().collect()
    }

    /// Returns whether the passes among `reviews` are enough. A change that needed no model at all
    /// does not need several.
    pub(super) fn are_met_by<'a>(
        &self,
        reviews: impl IntoIterator<Item = &'a Reviewed> + Clone,
    ) -> bool {
        self.models(reviews.clone()).len() >= self.models
            || self.counted(reviews).iter().any(|pass| !pass.is_by_a_model())
    }
}
