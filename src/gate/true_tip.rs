//! Finds out where a target stands on its remote now.

use std::time::{Duration, Instant};

use crate::forge::Forge;
use crate::git::Target;
use crate::model::{Next, Reason, redact, text};
use crate::project::Project;

/// With one question to the forge before them, these must fit within the hook's own deadline.
const FETCH_TIME: Duration = Duration::from_secs(8);
const FORGE_TIME: Duration = Duration::from_secs(3);

/// Fetches `target`, and returns it with its true tip.
pub fn fetch(project: &Project, target: &Target) -> Result<Target, Reason> {
    let repo = &project.repo;
    let Some(remote) = &target.remote else { return Ok(target.clone()) };
    let start = Instant::now();
    let mut fetched = repo.fetch_branch_within(remote, &target.branch, FETCH_TIME);
    // Some hosts run two hooks for one call, and one of them then loses the race for the ref.
    if fetched.is_err() && start.elapsed() < FETCH_TIME / 2 {
        fetched = repo.fetch_branch_within(remote, &target.branch, FETCH_TIME / 2);
    }
    let Err(error) = fetched else { return Ok(repo.target(Some(remote), &target.branch)) };

    // A hook may lack git's credentials although the agent's shell has them, and still have gh's.
    let mut forge = Forge::at(repo.root());
    forge.timeout = FORGE_TIME;
    if let Some((_host, repository)) = repo.address(Some(remote)).split_once('/')
        && let Ok(tip) = forge.branch_tip(repository, &target.branch)
    {
        return Ok(Target { tip: Some(tip), ..target.clone() });
    }
    let cause = redact(&text::clip(&text::line(&error.message), 300));
    Err(Reason::new(
        format!(
            "{target} could not be fetched, so what the merge would do to it is not known ({cause})."
        ),
        Next::Fetch { remote: remote.clone(), branch: target.branch.clone() },
    ))
}
