//! Puts each review together from its records: its stages and its published forms.

use std::borrow::Cow;

use super::{finding, holds_on};
use crate::model::{
    Classification, Fact, Receipt, ReceiptKind, Record, Review, ReviewId, Stage, Subject, Verdict,
};

/// Which reviews are meant. Those of different topics have nothing to do with each other.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Topic {
    pub kind: ReceiptKind,
    /// The id of the spec, for a plan or completion review.
    pub spec: Option<String>,
    /// A digest of that spec as it is now.
    pub spec_digest: Option<String>,
}

impl Topic {
    pub const IMPLEMENTATION: Self =
        Self { kind: ReceiptKind::Implementation, spec: None, spec_digest: None };

    pub(super) fn includes(&self, receipt: &Receipt) -> bool {
        receipt.kind == self.kind && self.spec.as_ref().is_none_or(|spec| *spec == receipt.id)
    }
}

/// What a review has to do with the change in hand. The closest comes last.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Relation {
    Unrelated,
    /// Another version of this work. Its open findings and its rounds are handed on.
    SameWork,
    /// It becomes this change when replayed, but held more lines, which the target has gained.
    Superset,
    /// The same lines, and the same tree when replayed.
    SameChange,
}

/// Which findings a reviewer was told not to raise.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Told {
    Nothing,
    /// Those that a person has overruled for the remote in question.
    OverruledHere,
    /// Those overruled for another remote.
    OverruledElsewhere,
}

/// One review, with all that has become of it since.
#[derive(Debug, Clone)]
pub struct Reviewed {
    pub id: ReviewId,
    pub receipt: Receipt,
    /// The blocks that its reviewer was shown.
    pub answers: Option<Vec<ReviewId>>,
    /// Whether its reviewer has read all of its diff, here or in passes that count. If not, it can
    /// block but never pass.
    pub is_whole: bool,
    /// Whether any of it was done on this machine.
    pub is_ours: bool,
    pub told: Told,
    /// Its reviewer's session, unless that may have been told not to raise a finding that is open here.
    pub session: Option<String>,
    /// Whether it covers only the last few commits of the change in hand.
    pub(super) is_of_a_tail: bool,
    /// The change that was read, and those for which the review was published. Never empty.
    pub(super) subjects: Vec<Subject>,
    pub(super) relation: Relation,
}

impl Reviewed {
    fn new(record: &Record, review: &Review, told: Told) -> Self {
        Self {
            id: review.id.clone(),
            receipt: review.receipt.clone(),
            answers: record.answers.clone(),
            is_whole: matches!(review.stage, Stage::Whole { .. }),
            is_ours: record.signer.is_none(),
            told,
            session: None,
            is_of_a_tail: false,
            subjects: vec![review.subject.clone()],
            relation: Relation::Unrelated,
        }
    }

    /// Returns the one of its changes that is closest to the change in hand.
    pub fn subject(&self) -> &Subject {
        &self.subjects[0]
    }

    pub fn blocks(&self) -> bool {
        !self.receipt.passed()
    }

    pub fn passes(&self) -> bool {
        self.is_whole && self.receipt.passed()
    }

    /// Returns it as a review of `subject`, which makes the same change.
    pub(super) fn restated_for(mut self, subject: &Subject) -> Self {
        let receipt = &mut self.receipt;
        if receipt.commit != subject.commit || receipt.base != subject.base {
            receipt.carried_from = Some(receipt.commit.clone());
            receipt.commit = subject.commit.clone();
            receipt.base = subject.base.clone();
            receipt.tree = subject.tree.clone();
        }
        self
    }

    /// Returns it with its findings open, but no longer counting towards calling a person.
    pub(super) fn released(mut self) -> Self {
        self.release();
        self
    }

    fn release(&mut self) {
        self.receipt.round = 0;
        self.receipt.verdict = self.receipt.verdict.min(Verdict::NeedsWork);
    }

    /// Adds another form of this review, such as a teammate published.
    fn add_form(&mut self, record: &Record, review: &Review, told: Told) {
        let mut other = review.receipt.clone();
        if record.signer.is_none() && !self.is_ours {
            // A published form may include later stages, whose cost would then be counted twice.
            std::mem::swap(&mut self.receipt, &mut other);
            self.is_ours = true;
        }
        // Each form that was published on a remote holds there.
        self.told = self.told.min(told);
        self.add_findings(&other);
        self.subjects.push(review.subject.clone());
        if other.round == 0 || self.receipt.round == 0 {
            self.release();
        }
    }

    /// Adds a deep pass or a dispute.
    fn add_stage(&mut self, record: &Record, review: &Review) {
        self.is_ours |= record.signer.is_none();
        self.receipt.add_cost_of(&review.receipt);
        self.receipt.later.add(&review.receipt.later);
        if review.stage == Stage::DeepPass {
            self.add_findings(&review.receipt);
            self.receipt.protected_path_count += review.receipt.protected_path_count;
            for (confidence, count) in &review.receipt.suppressed_count {
                *self.receipt.suppressed_count.entry(confidence.clone()).or_default() += count;
            }
        }
    }

    fn add_findings(&mut self, other: &Receipt) {
        let receipt = &mut self.receipt;
        for new in &other.findings {
            if let Some(known) = receipt.findings.iter_mut().find(|it| finding::is_same(it, new)) {
                finding::strengthen(known, new);
                continue;
            }
            match (&new.requirement, new.classification) {
                (Some(_), _) if !new.blocking => {}
                (Some(requirement), _) => receipt.unaddressed.push(requirement.clone()),
                (None, Classification::Introduced) => receipt.introduced_count += 1,
                (None, Classification::PreExisting) => receipt.pre_existing_count += 1,
            }
            receipt.findings.push(new.clone());
        }
        if receipt.blockers().next().is_some() {
            receipt.verdict = receipt.verdict.max(other.verdict).max(Verdict::NeedsWork);
        }
    }
}

/// Returns each review of `topic` once, oldest first, as it reads on `remote`.
pub(super) fn gather(records: &[Record], topic: &Topic, remote: &str) -> Vec<Reviewed> {
    let mut stages = Vec::new();
    let mut finished_parts = Vec::new();
    for record in records {
        let Some(review) = record.review().filter(|it| topic.includes(&it.receipt)) else {
            continue;
        };
        if let Stage::Whole { parts } = &review.stage {
            finished_parts.extend(parts);
        }
        stages.push((record, review));
    }
    stages.retain(|(_, review)| !finished_parts.contains(&&review.id));
    let is_later =
        |review: &Review| matches!(review.stage, Stage::DeepPass | Stage::Dispute { .. });
    stages.sort_by_key(|(_, review)| is_later(review));

    let mut reviews: Vec<Reviewed> = Vec::new();
    for (record, review) in stages {
        let is_for_here = holds_on(remote, record.remote.as_deref());
        let told = match (record.rests_on_an_overrule, is_for_here) {
            (false, _) => Told::Nothing,
            (true, true) => Told::OverruledHere,
            (true, false) => Told::OverruledElsewhere,
        };
        let mut review = Cow::Borrowed(review);
        if !is_for_here {
            finding::reopen_overruled(&mut review.to_mut().receipt);
        }
        let review = &*review;
        match reviews.iter_mut().find(|known| known.id == review.id) {
            Some(known) if is_later(review) => known.add_stage(record, review),
            Some(known) => known.add_form(record, review, told),
            None if matches!(review.stage, Stage::Dispute { .. }) => {}
            // What a deep pass found stands even if the pass that it added to has been pruned.
            None => reviews.push(Reviewed::new(record, review, told)),
        }
    }
    for record in records {
        for review in &mut reviews {
            if releases(record, review, remote) {
                review.release();
            }
        }
    }
    reviews
}

/// Any decision by a person that holds on `remote` starts the count of rounds again.
fn releases(record: &Record, review: &Reviewed, remote: &str) -> bool {
    match &record.fact {
        Fact::Overrule(overrule) if !holds_on(remote, overrule.remote.as_deref()) => false,
        Fact::FindingOverruled { .. } if !holds_on(remote, record.remote.as_deref()) => false,
        Fact::Overrule(overrule) if record.answers.is_none() => {
            !overrule.delete && review.subjects.iter().any(|it| it.commit == overrule.commit)
        }
        Fact::Overrule(_) | Fact::FindingOverruled { .. } | Fact::Restart { .. } => {
            record.answers(&review.id)
        }
        Fact::Review(_)
        | Fact::NoVerdict { .. }
        | Fact::Cancelled { .. }
        | Fact::OverBudget { .. }
        | Fact::Unreadable { .. } => false,
    }
}
