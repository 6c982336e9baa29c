//! What the forge knows of the work: its pull request's head, base and text.

use std::time::Duration;

use super::Request;
use crate::forge::{PullRequest, Site, State};
use crate::model::Result;
use crate::project::Project;
use crate::store::armed::Armed;
use crate::store::log::{Logged, Outcome};

/// How long a review that names no pull request waits to hear whether there is one.
const LOOKUP_TIMEOUT: Duration = Duration::from_secs(10);

/// Points `request` at the pull request's head and base, and fetches both.
pub fn named(project: &Project, number: u64, request: &mut Request) -> Result<PullRequest> {
    let site = Site::main(&project.repo);
    let pr = site.fetch(number)?;
    // Someone has switched it on in the browser, so from now on pushes must ask.
    if site.forge().is_ok_and(|forge| forge.auto_merge(&pr) == Some(true)) {
        let remote = site.remote.map(Into::into);
        let url = Some(pr.url.clone()).filter(|url| !url.is_empty());
        project.store.arm(&pr.head_branch, &Armed::new(url, remote, pr.base_branch.clone()))?;
    }
    request.commit = Some(pr.head.to_string());
    request.target = Some(format!("refs/heads/{}", pr.base_branch));
    request.fetch = true;
    Ok(pr)
}

/// Returns the open pull request of the checked-out branch, and notes its base for the commands
/// that cannot ask. With no forge in reach, the review goes on by what was last noted.
pub fn of_head(project: &Project, request: &mut Request) -> Option<PullRequest> {
    let repo = &project.repo;
    let branch = repo.head_branch().filter(|branch| !project.protected().contains(branch))?;
    let is_pushed = |remote: &&str| repo.target(Some(remote), &branch).tip.is_some();
    repo.remotes().into_iter().find(is_pushed)?;
    let mut site = Site::main(repo);
    site.timeout = Some(LOOKUP_TIMEOUT);
    let pr = site.forge().ok()?.pull_request(None).ok()?.filter(|pr| pr.state == State::Open);
    let base = pr.as_ref().map(|pr| pr.base_branch.as_str());
    if let (Some(base), Some(remote)) = (base, site.remote)
        && repo.target(Some(remote), base).tip.is_none()
    {
        let _ = repo.fetch_branch_within(remote, base, LOOKUP_TIMEOUT);
    }
    let head = repo.reference("HEAD")?;
    let assumed = project.target_for(&head, None);
    project.note_base(&branch, base);
    // The hook cannot ask the forge, so the review that it has asked for is against what it assumed.
    let is_news = assumed == project.target(None) && base.is_some_and(|it| it != assumed.branch);
    if is_news && was_just_refused(project, &branch) {
        request.target.get_or_insert(assumed.to_string());
    }
    pr
}

fn was_just_refused(project: &Project, branch: &str) -> bool {
    let log = project.store.logged().unwrap_or_default();
    let last = log.iter().rfind(|entry| entry.branch.as_deref() == Some(branch));
    last.is_some_and(|it| matches!(it.event, Logged::Decision { decision: Outcome::Deny, .. }))
}
