//! Finds out where a target stands on its remote now.

use std::time::{Duration, Instant};

use crate::forge::Site;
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

    // A hook may lack git's credentials although the agent's shell has them, and still have the API's.
    let mut site = Site::of(repo, Some(remote));
    site.named = site.name_on(None);
    site.timeout = Some(FORGE_TIME);
    if let Ok(tip) = site.forge().and_then(|forge| forge.branch_tip(&target.branch)) {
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
