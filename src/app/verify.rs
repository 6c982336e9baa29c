//! The gate in CI, where the records are those that trusted people have published.

use std::time::Duration;

use crate::evidence::Records;
use crate::forge::Site;
use crate::gate::demands::Demands;
use crate::gate::{Facts, Status};
use crate::git::{Repo, Target};
use crate::landing::Update;
use crate::model::{Error, Next, Oid, Reason, Record, Result, Verdict, text};
use crate::policy::POLICY_FILE;
use crate::process;
use crate::project::Project;
use crate::review::{self, Job, Outcome, Quorum, Watch};
use crate::team::{self, Missing, PublishedRecords};

const FETCH_TIMEOUT: Duration = Duration::from_mins(10);
/// The longest run of commits in which to look for the pull requests of a merge queue.
const MOST_QUEUED_COMMITS: usize = 200;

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
    let remote = repo
        .main_remote()
        .ok_or_else(|| Error::usage("This repository has no remote to verify against"))?;
    let (commit, branch) = fetch_what_is_judged(&repo, remote, request)?;
    let project = &Project::open(repo.root())?.ignoring_work_tree();
    let target = project.repo.named_target(branch.as_deref());
    let published = PublishedRecords::fetch(project, remote, FETCH_TIMEOUT)?;
    let judge = Judge { project, published: &published, pull_request: request.pr };

    let mut status = judge.status(&commit, &target, Vec::new())?;
    if is_unknown(&status) && request.pr.is_none() {
        status = judge.as_queue(&commit, &target)?.unwrap_or(status);
    }
    let mut review_error = None;
    if request.may_review && !status.can_land && status.standing.awaits_review() {
        match review_here(project, &commit, &target, say) {
            Ok(own) => status = judge.status(&commit, &target, own)?,
            Err(error) => review_error = Some(error),
        }
    }
    advise(&mut status, project, published.untrusted(&commit)?);
    Ok((status, review_error))
}

/// CI starts from one commit with no history. Returns the commit, and the target if one is named.
fn fetch_what_is_judged(
    repo: &Repo,
    remote: &str,
    request: &Request,
) -> Result<(Oid, Option<String>)> {
    let pull = match request.pr {
        Some(number) if request.commit.is_none() || request.target.is_none() => {
            Some(Site::main(repo).forge()?.existing(Some(number))?)
        }
        _ => None,
    };
    let branch = request.target.clone().or_else(|| Some(pull.as_ref()?.base_branch.clone()));
    let commit = match (&request.commit, pull) {
        (None, Some(pull)) => pull.head,
        (revision, _) => repo.commit_or_full_id(revision.as_deref().unwrap_or("HEAD"))?,
    };
    if repo.is_shallow() {
        repo.unshallow(remote)?;
    }
    repo.fetch_default_branch(remote)?;
    if let Some(branch) = &branch {
        repo.fetch_branch(remote, &repo.named_target(Some(branch)).branch)?;
    }
    repo.fetch_commits(remote, [&commit])?;
    Ok((commit, branch))
}

/// Returns whether nobody has said anything about this very change.
fn is_unknown(status: &Status) -> bool {
    !status.can_land && status.reviews.is_empty()
}

struct Judge<'a> {
    project: &'a Project,
    published: &'a PublishedRecords<'a>,
    pull_request: Option<u64>,
}

impl Judge<'_> {
    /// `own` is what was reviewed in this run.
    fn status(&self, commit: &Oid, target: &Target, own: Vec<Record>) -> Result<Status> {
        let change = self.project.repo.change(commit, target)?;
        let mut records = self.published.about_work(&change, Missing::Fetch)?;
        records.extend(own);
        let update = Update::Merge { commit: commit.clone(), pull_request: self.pull_request };
        let facts = Facts::in_ci(self.project, target, &update, &Records::given(records, commit));
        Ok(Status::of(self.project, &facts, commit.clone()))
    }

    /// A merge queue stacks several pull requests. The stack may land if it splits into parts that
    /// could each land in turn.
    fn as_queue(&self, commit: &Oid, target: &Target) -> Result<Option<Status>> {
        let history = self.project.repo.first_parents(commit).take(MOST_QUEUED_COMMITS);
        let mut stack: Vec<_> = history.collect();
        let Some(height) = stack.iter().position(|commit| Some(commit) == target.tip.as_ref())
        else {
            return Ok(None);
        };
        stack.truncate(height);
        let mut landed = target.clone();
        let mut parts = Vec::new();
        while !stack.is_empty() {
            let Some((height, part)) = self.longest_known_part(&stack, &landed)? else {
                return Ok(None);
            };
            if !part.can_land {
                // A queue makes commits of its own. A block on a branch's own commit may have been
                // fixed by a later one, and a review of the whole will hear of it.
                let mut blocks =
                    part.reviews.iter().filter(|review| review.verdict != Verdict::Ship);
                let is_queued_block = blocks.any(|block| block.carried_from.is_some());
                return Ok(is_queued_block.then_some(part));
            }
            stack.truncate(height);
            landed.tip = Some(part.commit.clone());
            parts.push(part);
        }
        let grounds = format!("each of its {} can land in turn", text::count(parts.len(), "part"));
        Ok(parts.into_iter().reduce(|earlier, mut later| {
            later.reviews.splice(..0, earlier.reviews);
            Status { base: earlier.base, grounds: Some(grounds.clone()), ..later }
        }))
    }

    /// `stack` is newest first. The longest part counts, so that a pass cannot hide a later block.
    fn longest_known_part(
        &self,
        stack: &[Oid],
        landed: &Target,
    ) -> Result<Option<(usize, Status)>> {
        for (height, top) in stack.iter().enumerate() {
            let part = self.status(top, landed, Vec::new())?;
            if !is_unknown(&part) {
                return Ok(Some((height, part)));
            }
        }
        Ok(None)
    }
}

/// Has the commit reviewed in this process, and returns the records. A worker would run the
/// policy's checks first, and so the change's own code, in a job that holds the reviewer's key.
fn review_here(
    project: &Project,
    commit: &Oid,
    target: &Target,
    say: &dyn Fn(&str),
) -> Result<Vec<Record>> {
    // A review, unlike the gate above, reads the work tree's policy if the default branch has none.
    if Project::open(project.repo.root())?.settings().policy != project.settings().policy {
        return Err(Error::usage("A change cannot be reviewed in CI under its own policy")
            .hint(format!("Have a person land {POLICY_FILE} on the default branch first")));
    }
    let request = review::Request {
        commit: Some(commit.to_string()),
        target: Some(target.to_string()),
        ..review::Request::default()
    };
    let job = Job::new(project, &request)?;
    team::sync(project, commit, target)?;
    let models = Demands::of_policy(project, &job.change)?.models;
    process::interrupt::catch()?;
    let report = review::perform(
        project,
        &job,
        &Quorum { models, ..Quorum::default() },
        Watch { say, dir: None },
    )?;
    let has_blocked = report.receipts.iter().any(|receipt| !receipt.passed());
    if report.outcome != Outcome::Passed && !has_blocked {
        let error = Error::new(report.outcome.exit(), report.reasons.join(" "));
        return Err(report.next.into_iter().fold(error, Error::hint));
    }
    // An overrule counts in CI only once it has been signed.
    let mut records = review::load(project, &job, &job.change, models)?.records.all;
    records.retain(|record| record.signer.is_none() && record.review().is_some());
    Ok(records)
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
    let next = "list the reviewer's SSH public key under signers, in a change of its own";
    status.reasons.push(Reason::new(why, next));
}
