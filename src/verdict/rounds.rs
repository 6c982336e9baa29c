//! Which blocks of earlier versions of the work are still open.

use super::relation::is_rewritten;
use super::reviews::Relation;
use super::{History, Reviewed, Rules, finding};
use crate::model::{ReviewId, Subject};

/// Returns the open blocks as they were before the change's `own` reviews, oldest first.
pub(super) fn unanswered(
    all: &[Reviewed],
    own: &[ReviewId],
    rules: &Rules,
    history: &dyn History,
) -> Vec<Reviewed> {
    let others = || all.iter().filter(|review| !own.contains(&review.id));
    // Only one who counts, and who read all of the work, can say that a finding is gone.
    let judges: Vec<_> = others()
        .filter(|review| review.is_whole && !review.is_of_a_tail && rules.counts(&review.receipt))
        .collect();
    let mut open = Vec::new();
    for block in others().filter(|it| it.blocks() && it.relation != Relation::Unrelated) {
        let later = || judges.iter().filter(|judge| answers(judge, block));
        // A later block has taken over whichever of these findings still stood.
        if later().any(|judge| judge.blocks() && judge.relation != Relation::Unrelated) {
            continue;
        }
        let fixes: Vec<_> = later().filter(|judge| judge.passes()).collect();
        if fixes.is_empty() {
            open.push(block.clone());
        } else if fixes.iter().all(|fix| is_undone(fix.subject(), block.subject(), history)) {
            open.push(block.clone().released());
        }
    }
    finding::renumber(open.iter_mut().map(|block| &mut block.receipt).collect());
    open
}

/// Returns whether `later` was shown the findings of `block`.
fn answers(later: &Reviewed, block: &Reviewed) -> bool {
    if let Some(answers) = &later.answers {
        return answers.contains(&block.id);
    }
    // Release 0.1 did not note that. It showed them to the next review of the same work.
    let (ours, theirs) = (later.subject(), block.subject());
    let is_next_on_its_branch = ours.branch.is_some()
        && ours.branch == theirs.branch
        && ours.paths().iter().any(|path| theirs.paths().contains(path));
    later.receipt.timestamp > block.receipt.timestamp
        && later.receipt.carried_from.is_none()
        && ours.tree != theirs.tree
        && (later.relation != Relation::Unrelated || is_next_on_its_branch)
}

/// Returns whether the change has gone back to the `blocked` commit, and left its `fix` behind.
fn is_undone(fix: &Subject, blocked: &Subject, history: &dyn History) -> bool {
    let has_blocked_commit = history.builds_on(&blocked.commit) || is_rewritten(blocked, history);
    if !has_blocked_commit || history.builds_on(&fix.commit) {
        return false;
    }
    let gained: Vec<_> = fix.lines().iter().filter(|it| !blocked.lines().contains(it)).collect();
    let lost: Vec<_> = blocked.lines().iter().filter(|it| !fix.lines().contains(it)).collect();
    let differs = !gained.is_empty() || !lost.is_empty();
    differs
        && !gained.iter().any(|line| history.changes_line(line))
        && lost.iter().all(|line| history.changes_line(line))
        && !history.has_landed(fix)
}
