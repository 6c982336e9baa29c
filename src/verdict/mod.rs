//! Where a change stands, as a pure function of the records. Nothing else decides that.
//!
//! | Question | Answered in |
//! |---|---|
//! | Which records could bear on a change? | `search` |
//! | Are two records of the same review? | `reviews` |
//! | Is a finding settled? | `rulings`, `finding` |
//! | Does a verdict carry? Is it the same work? | `relation` |
//! | Which earlier blocks are still open? | `rounds` |
//! | Does a review of only what is new count? | `chain` |
//! | Did enough models pass? | `rules` |
//! | Which overrules are for this place? | `destination` |
//! | Does an overrule apply? Is a person needed? | here |

mod chain;
mod destination;
pub mod finding;
mod precedent;
mod relation;
mod reviews;
mod rounds;
mod rules;
mod rulings;
mod search;
#[cfg(test)]
mod tests;
mod worth;

pub use destination::{Destination, holds_on, overrule_of};
use destination::{commit_overruled_elsewhere, overrules};
pub use precedent::{Precedent, precedents};
pub use relation::{History, keeps_half};
use reviews::Relation;
pub use reviews::{Reviewed, Told, Topic};
pub use rules::Rules;
pub use search::{Archive, FILING_VERSION, Label, Tag, filing, search, search_precedents};
pub use worth::{Worth, worth_of};

use crate::model::{
    Error, Fact, Finding, Oid, Overrule, Receipt, Record, Result, ReviewId, Standing, Subject,
    Verdict,
};

/// A change, and what is asked about it.
#[derive(Debug, Clone)]
pub struct Question {
    pub subject: Subject,
    pub topic: Topic,
    pub destination: Destination,
    /// Whether it is about landing, so that a person's leave to land can answer it.
    pub is_to_land: bool,
    pub rules: Rules,
}

/// The standing of a change, and all that it rests on.
#[derive(Debug, Clone)]
pub struct Assessment {
    pub standing: Standing,
    /// The reviews of this very change, oldest first, each restated for its commit.
    pub reviews: Vec<Reviewed>,
    /// The reviews of other versions of the same work, oldest first.
    pub earlier: Vec<Reviewed>,
    /// Those of `earlier` whose findings a review of this change must answer.
    pub unanswered: Vec<Reviewed>,
    /// The findings of this work that a person has set aside.
    pub overruled: Vec<Finding>,
    /// Where all this is true.
    pub destination: Destination,
    /// The address of another remote, if a person's decision about this work holds only there.
    pub overruled_only_on: Option<String>,
    /// The distinct models whose passes count.
    pub models: Vec<String>,
}

/// Folds `records`, which are oldest first, into the standing of one change.
pub fn assess(question: &Question, records: &[Record], history: &dyn History) -> Assessment {
    let remote = &question.destination.remote;
    let mut all = reviews::gather(records, &question.topic, remote);
    for review in &mut all {
        review.is_whole &= chain::holds(&review.receipt, &question.rules);
    }
    relation::relate(&mut all, question, history);
    for review in &mut all {
        review.is_whole &= !relation::has_moved_unread_lines(review, question, history);
    }
    let overruled = rulings::apply(&mut all, records, question, history);
    overruled.limit_the_silenced(&mut all);
    let own = relation::reviews_of_the_change(&all, &question.rules);
    let mut assessment = Assessment {
        standing: Standing::Unreviewed,
        reviews: Vec::new(),
        earlier: Vec::new(),
        unanswered: rounds::unanswered(&all, &own, &question.rules, history),
        overruled_only_on: overruled
            .other_remote()
            .or_else(|| commit_overruled_elsewhere(question, records)),
        overruled: overruled.here,
        destination: question.destination.clone(),
        models: Vec::new(),
    };
    for review in all {
        if own.contains(&review.id) {
            assessment.add_own(review.restated_for(&question.subject));
        } else if review.relation != Relation::Unrelated {
            assessment.earlier.push(review);
        }
    }
    finding::renumber(assessment.reviews.iter_mut().map(|review| &mut review.receipt).collect());
    assessment.models = question.rules.models(&assessment.reviews);
    assessment.standing = standing(&assessment, question, records, history);
    assessment
}

fn standing(
    assessment: &Assessment,
    question: &Question,
    records: &[Record],
    history: &dyn History,
) -> Standing {
    let Question { subject, rules, destination, .. } = question;
    if question.is_to_land {
        // A person decides on one commit, so an overrule follows no squash or rebase. A merge that
        // adds nothing else does land that very commit.
        let is_landed = |commit: &Oid| *commit == subject.commit || history.only_merges(commit);
        // A merge queue rewrites commits with no person at hand, so there the change is given too.
        let is_queued = |overrule: &Overrule| {
            overrule
                .change
                .as_ref()
                .is_some_and(|it| relation::is_same_change(it, subject, history))
        };
        let mut given = overrules(records, destination).filter(|it| !it.delete);
        if let Some(overrule) = given.find(|it| is_landed(&it.commit) || is_queued(it)) {
            return Standing::Overruled(overrule.clone());
        }
    }
    let has_own_block = assessment.reviews.iter().any(Reviewed::blocks);
    if !has_own_block && rules.are_met_by(&assessment.reviews) {
        return Standing::Passed;
    }

    let round = assessment.blocks_in_a_row();
    let mut reviews = assessment.reviews.iter().chain(&assessment.unanswered);
    let asks_for_person = reviews.any(|review| review.receipt.verdict == Verdict::NeedsHuman);
    if asks_for_person || round >= rules.max_rounds {
        return Standing::NeedsPerson;
    }
    // A block of the last few commits is never taken for a review of them all, since a dispute
    // could then pass lines that nobody has read. But it must be answered before they are read.
    let has_blocked_tail = assessment
        .unanswered
        .iter()
        .any(|block| block.is_of_a_tail && block.subject().tree == subject.tree);
    if has_own_block || (has_blocked_tail && assessment.models.is_empty()) {
        return Standing::Blocked { open: assessment.open_findings(), round };
    }
    match assessment.models.len() {
        0 => Standing::Unreviewed,
        have => Standing::Short { have, need: rules.models },
    }
}

impl Assessment {
    /// Returns `fact` as the next record of this work, which answers these blocks.
    pub fn record(&self, fact: Fact, answers: Vec<ReviewId>) -> Record {
        let rests_on_an_overrule = matches!(fact, Fact::Review(_)) && !self.overruled.is_empty();
        Record { rests_on_an_overrule, ..self.destination.record(fact, answers) }
    }

    /// Returns whether it can land only because of what a person has decided.
    pub fn rests_on_an_overrule(&self) -> bool {
        let can_land = matches!(self.standing, Standing::Passed | Standing::Overruled(_));
        let was_told = |it: &Reviewed| it.passes() && it.told != Told::Nothing;
        can_land && (self.is_overruled() || self.reviews.iter().any(was_told))
    }

    /// Returns whether a person has overruled this very change, or any of its own findings.
    pub fn is_overruled(&self) -> bool {
        matches!(self.standing, Standing::Overruled(_)) || !self.set_aside().is_empty()
    }

    /// Returns the blocks that keep the work from landing: its own, or else the earlier ones.
    pub fn blocks(&self) -> Vec<&Reviewed> {
        let own: Vec<_> = self.reviews.iter().filter(|review| review.blocks()).collect();
        let has_answered_them = match self.standing {
            Standing::Passed => true,
            Standing::NeedsPerson => false,
            _ => !self.models.is_empty(),
        };
        if !own.is_empty() || has_answered_them {
            return own;
        }
        self.unanswered.iter().collect()
    }

    /// Returns the findings that block the work, whether or not its latest commit was reviewed.
    pub fn open_findings(&self) -> Vec<Finding> {
        finding::blockers(self.blocks().into_iter().map(|block| &block.receipt))
    }

    /// Returns the ids of the findings in this change's own reviews that a person has set aside.
    /// With any of those it may land, but nobody may say that its reviewer passed it.
    pub fn set_aside(&self) -> Vec<String> {
        let findings = finding::merged(self.reviews.iter().map(|review| &review.receipt));
        findings.into_iter().filter(finding::is_overruled).map(|finding| finding.id).collect()
    }

    /// Returns the open finding that someone has named, and a block that holds it.
    pub fn open_finding(&self, id: &str) -> Result<(Finding, &Reviewed)> {
        for block in self.blocks() {
            if let Some(found) =
                block.receipt.blockers().find(|it| it.id.eq_ignore_ascii_case(id.trim()))
            {
                return Ok((found.clone(), block));
            }
        }
        let ids: Vec<_> = self.open_findings().into_iter().map(|finding| finding.id).collect();
        let others = if ids.is_empty() { "none".into() } else { ids.join(", ") };
        Err(Error::usage(format!("`{id}` is not an open finding of this work. Open: {others}"))
            .hint("mergeseal status"))
    }

    /// Returns how many reviews in a row have blocked the work, since a pass or a person's decision.
    pub fn blocks_in_a_row(&self) -> u32 {
        let blocks = self.reviews.iter().chain(&self.unanswered).filter(|review| review.blocks());
        blocks.map(|block| block.receipt.round).max().unwrap_or(0)
    }

    /// Returns the reviewers who have blocked one part of the diff, and have not read it all.
    pub fn unfinished(&self) -> Vec<&str> {
        let mut specs = Vec::new();
        for part in self.reviews.iter().filter(|it| it.blocks() && it.is_ours) {
            let spec = part.receipt.spec.as_str();
            let has_finished = self.reviews.iter().any(|it| it.is_whole && it.receipt.spec == spec);
            if !has_finished && !specs.contains(&spec) {
                specs.push(spec);
            }
        }
        specs
    }

    pub fn review(&self, id: &ReviewId) -> Option<&Reviewed> {
        self.reviews.iter().chain(&self.earlier).find(|review| review.id == *id)
    }

    /// Returns whether the change can land, and only a record about its commit or about exactly its
    /// lines could alter that.
    pub fn is_cleared_beyond_doubt(&self) -> bool {
        match self.standing {
            Standing::Overruled(_) => true,
            Standing::Passed => {
                let is_sure =
                    |it: &Reviewed| it.relation == Relation::SameChange && it.told == Told::Nothing;
                self.reviews.iter().all(is_sure)
            }
            _ => false,
        }
    }

    /// Returns the findings that a review of this change is shown.
    pub fn findings_to_answer(&self) -> Vec<Finding> {
        finding::blockers(self.unanswered.iter().map(|block| &block.receipt))
    }

    /// Returns the number of the round that a review of this change is in.
    pub fn round(&self) -> u32 {
        self.unanswered.iter().map(|block| block.receipt.round).max().unwrap_or(0) + 1
    }

    /// Returns what a review of this change answers: each earlier block whose lines it reads, and
    /// those before that one.
    pub fn earlier_blocks(&self, reads: impl Fn(&Subject) -> bool) -> Vec<ReviewId> {
        with_those_they_answer(self.unanswered.iter().filter(|block| reads(block.subject())))
    }

    /// Returns what a person's decision about this change answers.
    pub fn all_blocks(&self) -> Vec<ReviewId> {
        with_those_they_answer(self.reviews.iter().filter(|it| it.blocks()).chain(&self.unanswered))
    }

    /// Returns the reviews of the round before this change: the open blocks, or the latest pass.
    pub fn last_round(&self) -> Vec<&Reviewed> {
        if !self.unanswered.is_empty() {
            return self.unanswered.iter().collect();
        }
        let mut passes = self.earlier.iter().filter(|it| it.passes() && !it.is_of_a_tail);
        let Some(latest) = passes.next_back() else { return Vec::new() };
        self.earlier.iter().filter(|it| it.subject().is(latest.subject())).collect()
    }

    /// Returns the highest number in the id of any finding of this work.
    pub fn last_finding_number(&self) -> u32 {
        let reviews = self.reviews.iter().chain(&self.earlier).chain(&self.unanswered);
        let findings = reviews.flat_map(|review| &review.receipt.findings).chain(&self.overruled);
        findings.map(finding::number).max().unwrap_or(0)
    }

    /// Returns the verdicts on this change. A part of a split diff that passed is none.
    pub fn receipts(&self) -> Vec<Receipt> {
        let verdicts = self.reviews.iter().filter(|review| review.blocks() || review.passes());
        verdicts.map(|review| review.receipt.clone()).collect()
    }

    fn add_own(&mut self, review: Reviewed) {
        // Release 0.1 sealed a copy of a pass for each commit that it was carried to.
        let is_copy = |known: &Reviewed| {
            known.passes()
                && review.passes()
                && known.receipt.spec == review.receipt.spec
                && known.receipt.review == review.receipt.review
        };
        if review.answers.is_none() {
            self.reviews.retain(|known| !is_copy(known));
        }
        self.reviews.push(review);
    }
}

fn with_those_they_answer<'a>(blocks: impl IntoIterator<Item = &'a Reviewed>) -> Vec<ReviewId> {
    let mut ids = Vec::new();
    for block in blocks {
        for id in block.answers.iter().flatten().chain([&block.id]) {
            if !ids.contains(id) {
                ids.push(id.clone());
            }
        }
    }
    ids
}
