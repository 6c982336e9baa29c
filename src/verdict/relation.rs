//! What an earlier review has to do with the change in hand: whether its verdict carries, and
//! whether it is of the same work.

use std::collections::{BTreeMap, BTreeSet};

use super::reviews::Relation;
use super::{Question, Reviewed, Rules};
use crate::model::{Oid, Receipt, ReceiptKind, ReviewId, Subject};

/// How many reviews of the same work, with other lines, are replayed. Each is a whole merge.
const MOST_REPLAYS: usize = 8;

/// What git knows about the change in hand. Each answer is asked for only when it matters, since
/// some cost a merge.
pub trait History {
    /// Returns the change's own commits.
    fn commits(&self) -> &[Oid];
    /// Returns the authorships of those commits.
    fn authorships(&self) -> &BTreeSet<String>;
    /// Returns the digest of each line that the change adds or removes.
    fn lines(&self) -> &BTreeSet<String>;
    /// Returns the id of each file that the change writes, by its path.
    fn files(&self) -> &BTreeMap<String, String>;
    fn is_on_branch(&self, branch: &str) -> bool;
    fn changes_path(&self, path: &str) -> bool;
    /// Returns whether the change's commit has a file at `path`.
    fn has_path(&self, path: &str) -> bool;
    /// Returns whether `commit` is in the history of the change's base.
    fn is_in_base(&self, commit: &Oid) -> bool;
    /// Returns whether making `other` on the change's base gives the change's tree.
    fn is_replay_of(&self, other: &Subject) -> bool;
    /// Returns whether the change is a merge of `commit` that adds nothing else.
    fn only_merges(&self, commit: &Oid) -> bool;
    /// Returns whether the target has `other`, by its commit or by its lines.
    fn has_landed(&self, other: &Subject) -> bool;

    fn builds_on(&self, commit: &Oid) -> bool {
        self.commits().contains(commit)
    }

    fn changes_line(&self, line: &str) -> bool {
        self.lines().contains(line)
    }
}

/// Sets each review's relation to the change, and puts its closest subject first.
pub(super) fn relate(reviews: &mut [Reviewed], question: &Question, history: &dyn History) {
    let mut replays = 0;
    for review in reviews.iter_mut().rev() {
        let relation_of = |subject| relation(subject, &review.receipt, question, history);
        let relations = review.subjects.iter().map(relation_of).enumerate();
        let closeness = |(index, relation): &(usize, Relation)| {
            (*relation, review.subjects[*index].is(&question.subject))
        };
        let Some((closest, relation)) = relations.max_by_key(closeness) else {
            continue;
        };
        review.subjects.swap(0, closest);
        review.relation = relation;
        if relation != Relation::SameWork {
            continue;
        }
        review.is_of_a_tail =
            question.topic.spec.is_none() && history.builds_on(&review.subject().base);
        if replays < MOST_REPLAYS && may_carry(&review.receipt, question) {
            replays += 1;
            // Whatever has landed replays to a change that does nothing, and says nothing of it.
            if !question.subject.paths().is_empty() && history.is_replay_of(review.subject()) {
                review.relation = Relation::Superset;
            }
        }
    }
}

fn relation(
    other: &Subject,
    receipt: &Receipt,
    question: &Question,
    history: &dyn History,
) -> Relation {
    let Question { subject, topic, .. } = question;
    let is_same_change = if may_carry(receipt, question) {
        is_same_change(other, subject, history)
    } else {
        other.is(subject) && receipt.spec_digest == topic.spec_digest
    };
    if is_same_change {
        Relation::SameChange
    } else if topic.spec.is_some() || is_same_work(other, history) {
        Relation::SameWork
    } else {
        Relation::Unrelated
    }
}

/// A plan is judged against the code at one commit, and a spec's review is of one text.
fn may_carry(receipt: &Receipt, question: &Question) -> bool {
    receipt.kind != ReceiptKind::Plan && receipt.spec_digest == question.topic.spec_digest
}

pub(super) fn is_same_change(other: &Subject, subject: &Subject, history: &dyn History) -> bool {
    if other.base == subject.base {
        return other.tree == subject.tree;
    }
    // Comparing the lines first spares a merge for nearly every record.
    let may_be = other.digest().is_none() || other.digest() == subject.digest();
    may_be && history.is_replay_of(other)
}

/// Work is known by its content, so no renaming or rewriting sheds a block. It ends once its lines
/// are gone from the change, so neither what has landed nor what was thrown away haunts new work.
pub(super) fn is_same_work(other: &Subject, history: &dyn History) -> bool {
    let shares_a_file = other.paths().iter().any(|path| history.changes_path(path));
    let keeps_a_line = || other.lines().iter().any(|line| history.changes_line(line));
    if history.builds_on(&other.commit) {
        // A commit stays in the history when a later one drops its work, or the target squashes it.
        // A fix too may replace every line, but it does so in the same file.
        let is_gone = other.footprint.is_some()
            && !keeps_a_line()
            && (!shares_a_file || history.has_landed(other));
        return !is_gone;
    }
    let is_alike = if history.files().values().any(|file| other.blamed_files().contains(file)) {
        // However little else of the work is left, the fault has been taken along untouched.
        true
    } else if keeps_half(other.lines(), |line| history.changes_line(line)) {
        // Two pieces of work may well add the same line to different files. So without a file in
        // common, the earlier files must have been moved away.
        shares_a_file || !other.paths().iter().all(|path| history.has_path(path))
    } else if shares_a_file {
        let is_same_branch =
            other.branch.as_ref().is_some_and(|branch| history.is_on_branch(branch));
        (is_same_branch && keeps_a_line()) || is_rewritten(other, history)
    } else {
        false
    };
    is_alike && !history.is_in_base(&other.commit)
}

/// Returns whether the change holds `other`'s commit, amended or rebased.
pub(super) fn is_rewritten(other: &Subject, history: &dyn History) -> bool {
    other.footprint.as_ref().is_some_and(|it| history.authorships().contains(&it.authorship))
}

/// Returns whether at least half of `lines`, and at least one, are kept.
pub fn keeps_half(lines: &[String], is_kept: impl Fn(&str) -> bool) -> bool {
    let kept = lines.iter().filter(|line| is_kept(line)).count();
    kept > 0 && kept * 2 >= lines.len()
}

/// Returns the reviews whose verdicts hold for the change.
///
/// A block of more than this change may be about the rest, so it gives way to passes of exactly
/// this change. A block of exactly this change gives way to nothing.
pub(super) fn reviews_of_the_change(all: &[Reviewed], rules: &Rules) -> Vec<ReviewId> {
    let exact = all.iter().filter(|review| review.relation == Relation::SameChange);
    let is_decided = exact.clone().any(Reviewed::blocks) || rules.are_met_by(exact);
    let least = if is_decided { Relation::SameChange } else { Relation::Superset };
    all.iter().filter(|review| review.relation >= least).map(|review| review.id.clone()).collect()
}

/// Returns whether the replay that carries `review` has followed the target's move of a file that
/// the reviewer did not read. Under its new name, that file may be one that a reviewer must.
pub(super) fn has_moved_unread_lines(
    review: &Reviewed,
    question: &Question,
    history: &dyn History,
) -> bool {
    let has_gone = |path: &String| !history.has_path(path) && !history.changes_path(path);
    review.relation >= Relation::Superset
        && review.receipt.base != question.subject.base
        && review.receipt.omitted_files.iter().any(has_gone)
}
