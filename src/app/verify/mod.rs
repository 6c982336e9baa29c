//! The gate in CI, where the records are those that trusted people have published.

pub mod audit;
mod judge;
mod queue;
mod review;

use std::time::Duration;

use judge::Judge;

use crate::forge::Site;
use crate::gate::Status;
use crate::git::Repo;
use crate::model::{Error, Next, Oid, Reason, Result, text};
use crate::policy::POLICY_FILE;
use crate::project::Project;
use crate::team::{Missing, Overrules, PublishedRecords};

const FETCH_TIMEOUT: Duration = Duration::from_mins(10);

pub struct Request {
    pub commit: Option<String>,
    pub target: Option<String>,
    pub pr: Option<u64>,
    /// Whether to run the review here if nothing that is published decides.
    pub may_review: bool,
}

/// Returns whether the commit can land, and why a review that was wanted did not run.
pub fn verify(request: &Request, say: &dyn Fn(&str)) -> Result<(Status, Option<Error>)> {
    let repo = Repo::open(&std::env::current_dir()?)?;
    let remote = remote_of(&repo)?;
    let (commit, branch) = fetch_what_is_judged(&repo, remote, request)?;
    let project = &Project::open(repo.root())?.ignoring_work_tree();
    let target = project.repo.named_target(branch.as_deref());
    let published = PublishedRecords::fetch(project, remote, FETCH_TIMEOUT)?;
    let judge = Judge {
        project,
        published: &published,
        pull_request: request.pr,
        missing: Missing::Fetch,
        // The head of a pull request is its author's own commit. Anything else may be a queue's.
        overrules: if request.pr.is_some() { Overrules::OfCommits } else { Overrules::OfChanges },
    };

    let mut judged = judge.judge(&commit, &target, Vec::new())?;
    if judged.is_unknown() && request.pr.is_none() {
        judged.status = queue::status(&judge, &judged)?.unwrap_or(judged.status);
    }
    let mut status = judged.status;
    let mut review_error = None;
    if request.may_review && !status.can_land && status.standing.awaits_review() {
        match review::here(project, remote, &commit, &target, say) {
            Ok(own) => status = judge.judge(&commit, &target, own)?.status,
            Err(error) => review_error = Some(error),
        }
    }
    if !status.can_land {
        advise(&mut status, project, published.untrusted(project, &commit)?);
    }
    Ok((status, review_error))
}

/// Lists what has landed on the target since `since`, and on what grounds.
pub fn audit(request: &Request, since: &str) -> Result<audit::Audit> {
    let repo = Repo::open(&std::env::current_dir()?)?;
    let remote = remote_of(&repo)?;
    fetch_branches(&repo, remote, request.target.as_deref())?;
    let project = &Project::open(repo.root())?.ignoring_work_tree();
    let mut target = project.repo.named_target(request.target.as_deref());
    if let Some(end) = &request.commit {
        target.tip = Some(project.repo.commit(end)?);
    }
    let since = project.repo.commit(since)?;
    audit::of(
        project,
        &PublishedRecords::fetch_all(project, remote, FETCH_TIMEOUT)?,
        &target,
        since,
    )
}

fn remote_of(repo: &Repo) -> Result<&str> {
    repo.main_remote()
        .ok_or_else(|| Error::usage("This repository has no remote to verify against"))
}

/// CI starts from one commit with no history. Returns the commit, and the target if one is named.
fn fetch_what_is_judged(
    repo: &Repo,
    remote: &str,
    request: &Request,
) -> Result<(Oid, Option<String>)> {
    let pull = match request.pr {
        Some(number) if request.commit.is_none() || request.target.is_none() => {
            Some(Site::main(repo).pull_request(number)?)
        }
        _ => None,
    };
    let branch = request.target.clone().or_else(|| Some(pull.as_ref()?.base_branch.clone()));
    let commit = match (&request.commit, pull) {
        (None, Some(pull)) => pull.head,
        (revision, _) => repo.commit_or_full_id(revision.as_deref().unwrap_or("HEAD"))?,
    };
    fetch_branches(repo, remote, branch.as_deref())?;
    repo.fetch_commits(remote, [&commit])?;
    Ok((commit, branch))
}

/// Fetches the default branch, which has the policy, and `target`, with all their history.
fn fetch_branches(repo: &Repo, remote: &str, target: Option<&str>) -> Result<()> {
    if repo.is_shallow() {
        repo.unshallow(remote)?;
    }
    repo.fetch_default_branch(remote)?;
    target.map_or(Ok(()), |name| repo.fetch_branch(remote, &repo.named_target(Some(name)).branch))
}

/// Adds what differs from a laptop: a record counts only once a listed signer has published it.
fn advise(status: &mut Status, project: &Project, untrusted: usize) {
    let next = match status.next.take() {
        None => return,
        // Whoever reads a job's log may have no clone that holds the reviews.
        Some(Next::Decide { commit, target }) => Next::Overrule { commit, target },
        Some(next) => next,
    };
    // The way out of a policy that cannot be read ends in an overrule too.
    let must_publish = next.makes_a_record() || project.policy().is_err();
    status.next = Some(if must_publish { Next::ThenPublish(Box::new(next)) } else { next });
    let why = match (untrusted, project.signers()) {
        (0, []) => format!("{POLICY_FILE} on the default branch lists no signers."),
        (0, _) => return,
        _ => format!(
            "Ignored {}, not signed by any of the signers in {POLICY_FILE} on the default branch.",
            text::count(untrusted, "published record")
        ),
    };
    let next = "have the reviewer run mergeseal enroll, and land its line in a change of its own";
    status.reasons.push(Reason::new(why, next));
}
