//! How large a panel this machine could fill.

use std::collections::BTreeSet;

use super::queue::ReviewerQueue;
use super::{Choice, Quorum, Request};
use crate::backend::{Registry, Reviewer};
use crate::model::Result;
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
