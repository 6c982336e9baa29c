//! How large a panel this machine could fill, and with whom.

use std::collections::BTreeSet;

use super::queue::ReviewerQueue;
use super::{Choice, Quorum, Request, panel};
use crate::backend::{Registry, Reviewer};
use crate::git::Change;
use crate::model::{Result, ReviewerSpec};
use crate::policy::UserConfig;
use crate::project::Project;

/// Returns how many distinct models that count could sit on a panel here.
pub fn available_models(project: &Project) -> Result<usize> {
    let user = UserConfig::load()?;
    let registry = Registry::new(&user)?;
    let choice = Choice::of(project.policy()?, &user, &Request::default(), None)?;
    let quorum = Quorum { models: usize::MAX, preferred: Vec::new() };
    let mut queue = ReviewerQueue::new(&registry, &choice, &project.policy()?.reviewers, &quorum);
    let counted = queue.counted()?;
    let ready = counted.iter().filter(|reviewer| reviewer.find_program().is_ok());
    Ok(ready.map(Reviewer::identity).collect::<BTreeSet<_>>().len())
}

/// Returns those whom a review of `change` would call first. It pays no model.
pub fn first_wave(
    project: &Project,
    change: &Change,
    quorum: &Quorum,
) -> Result<Vec<ReviewerSpec>> {
    let user = UserConfig::load()?;
    let registry = Registry::new(&user)?;
    let choice = Choice::of(project.policy()?, &user, &Request::default(), None)?;
    let mut queue = ReviewerQueue::new(&registry, &choice, &project.policy()?.reviewers, quorum);
    queue.author = panel::author(project, change);
    Ok(queue.next(&[], &[])?.into_iter().map(|reviewer| reviewer.spec).collect())
}
