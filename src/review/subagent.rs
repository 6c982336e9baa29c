//! Takes a reviewer subagent's word as a review, where the policy trusts it.

use super::Reply;
use super::history::History;
use super::rigor::Rigor;
use super::run::lock;
use crate::git::Change;
use crate::model::{Error, Receipt, Result};
use crate::project::Project;
use crate::store::Key;
use crate::store::log::Logged;

/// Seals `text` as a review of `change`, by the same rules as any other.
///
/// mergeseal did not write the subagent's prompt, so it cannot know that the open findings were
/// shown. A pass therefore clears only those that it answers by id.
pub fn receipt_from_reply(
    project: &Project,
    change: &Change,
    mode: &str,
    model: &str,
    text: &str,
) -> Result<Receipt> {
    let mut reply = Reply::checked(text, |reply| reply.verdict.is_some())?;
    let (repo, policy) = (&project.repo, project.policy()?);
    let (_lock, key) = (lock(project, &change.commit)?, Key::load_or_create()?);
    let mut history = History::of(project, &key, change)?;
    let (before, tree) = (history.before(policy), repo.tree_of(&change.commit)?);
    let is_unchanged = history.previous.as_ref().filter(|it| it.is_blocked()).is_some_and(|it| {
        repo.replay(&it.entry.base, &it.entry.commit, &change.base)
            .is_ok_and(|it| it.as_ref() == Some(&tree))
    });
    if history.current.is_blocked() || is_unchanged || before.needs_person {
        return Err(Error::usage(
            "A block stands, which another review of the same code cannot clear",
        )
        .hint("mergeseal review"));
    }
    for finding in &before.open {
        reply.assume_it_stands(&finding.id);
    }
    let mut receipt = Receipt {
        model: Some(model.into()),
        spec: format!("{mode}:{model}"),
        round: before.rounds + 1,
        review: text.into(),
        ..Receipt::new(
            mode,
            change.commit.clone(),
            tree,
            change.base.clone(),
            &change.target.branch,
        )
    };
    Rigor::new(repo, policy, &history, repo.root()).judge(&[reply], &mut receipt);
    history.file(project, &key, receipt.clone())?;
    project.store.log(Logged::Review {
        commit: receipt.commit.clone(),
        reviewer: receipt.spec.clone(),
        verdict: receipt.verdict,
        round: receipt.round,
        duration_ms: 0,
        tokens: None,
    });
    Ok(receipt)
}
