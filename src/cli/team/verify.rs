//! `mergeseal verify`: the gate in CI, where the evidence is what trusted people have published.

use std::path::PathBuf;
use std::time::Duration;

use super::{ci, sarif};
use crate::cli::gate::status;
use crate::cli::ui::{self, Format};
use crate::forge::Forge;
use crate::gate::demands::Demands;
use crate::gate::{Facts, Status};
use crate::git::{Repo, Target};
use crate::landing::Update;
use crate::model::{Error, Exit, Oid, Reason, Receipt, Result, Verdict, text};
use crate::policy::POLICY_FILE;
use crate::project::Project;
use crate::review::{self, Job, Outcome, Quorum, Request};
use crate::store::Evidence;
use crate::team::{self, Shelf};
use crate::{file, process};

const FETCH_TIMEOUT: Duration = Duration::from_mins(10);
/// The longest run of commits in which to look for the pull requests of a merge queue.
const MOST_QUEUED_COMMITS: usize = 200;

#[derive(clap::Args)]
pub struct Args {
    /// The commit that would land [default: HEAD]
    commit: Option<String>,
    /// The branch to land on [default: the remote's default branch]
    #[arg(long, value_name = "BRANCH")]
    target: Option<String>,
    /// Judge the head of this pull request against its own base
    #[arg(long, value_name = "N")]
    pr: Option<u64>,
    /// Run the review here if no trusted receipt exists
    #[arg(long)]
    review: bool,
    /// Write the findings to this file as SARIF
    #[arg(long, value_name = "FILE")]
    sarif: Option<PathBuf>,
    #[command(flatten)]
    pub format: Format,
}

pub fn run(args: &Args) -> Result<Exit> {
    let commands_stopped = if args.format.json { None } else { ci::CommandsStopped::in_actions() };
    let repo = Repo::open(&std::env::current_dir()?)?;
    let remote = repo
        .main_remote()
        .ok_or_else(|| Error::usage("This repository has no remote to verify against"))?;
    let (commit, branch) = fetch_what_is_judged(&repo, remote, args)?;
    let project = Project::open(repo.root())?.ignoring_work_tree();
    let target = project.repo.named_target(branch.as_deref());
    let shelf = Shelf::fetch(&project.repo, remote, project.signers(), FETCH_TIMEOUT)?;
    let judge = Judge { project: &project, shelf: &shelf, pull_request: args.pr };

    let mut status = judge.status(&commit, &target, Evidence::default())?;
    if !status.can_land && status.reviews.is_empty() && args.pr.is_none() {
        status = judge.as_queue(&commit, &target)?.unwrap_or(status);
    }
    if args.review
        && !status.can_land
        && status.reviews.iter().all(|review| review.verdict == Verdict::Ship)
    {
        match review_here(&project, &commit, &target) {
            Ok(own) => status = judge.status(&commit, &target, own)?,
            Err(error) if project.only_warns() => ui::error(&error),
            Err(error) => return Err(error),
        }
    }
    advise(&mut status, &project, shelf.about(&commit)?.untrusted);

    if args.format.json {
        ui::json(&status);
    } else {
        status::print(&status);
    }
    if commands_stopped.map(drop).is_some() {
        ci::annotate(&status, !project.only_warns());
    }
    ci::write_summary(&status)?;
    if let Some(path) = &args.sarif {
        file::write_json(path, &sarif::log(&status))?;
    }
    Ok(if project.only_warns() { Exit::Done } else { status.exit() })
}

/// CI starts from one commit with no history. Returns the commit, and the target if one is named.
fn fetch_what_is_judged(repo: &Repo, remote: &str, args: &Args) -> Result<(Oid, Option<String>)> {
    let ask_forge = args.pr.filter(|_| args.commit.is_none() || args.target.is_none());
    let pull = ask_forge
        .map(|number| Forge::at(repo.root()).pull_request(Some(&number.to_string())))
        .transpose()?;
    let branch = args.target.clone().or_else(|| Some(pull.as_ref()?.base_branch.clone()));
    let commit = match (&args.commit, pull) {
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

struct Judge<'a> {
    project: &'a Project,
    shelf: &'a Shelf<'a>,
    pull_request: Option<u64>,
}

impl Judge<'_> {
    /// `own` is what was reviewed in this run.
    fn status(&self, commit: &Oid, target: &Target, own: Evidence) -> Result<Status> {
        let (project, change) = (self.project, self.project.repo.change(commit, target)?);
        let published = self.shelf.about(commit)?.trusted.into_iter().map(|vouched| vouched.record);
        let evidence = own.with(published);
        let fitting = evidence.receipts.iter().filter(|receipt| receipt.base == change.base);
        let carried = match fitting.map(Receipt::passed).min() {
            None => self.shelf.carried_to(&change, |_| true)?,
            // Rewording a blocked commit, and having it reviewed elsewhere, sheds no block.
            Some(true) => self.shelf.carried_to(&change, |receipt| !receipt.passed())?,
            Some(false) => Vec::new(),
        };
        let evidence = evidence.with(carried).with(self.shelf.overrules_merged_by(&change)?);
        let update = Update::Merge { commit: commit.clone(), pull_request: self.pull_request };
        let about =
            |asked: &Oid| Ok(if asked == commit { evidence.clone() } else { Evidence::default() });
        let facts = Facts::gather(project, target, &update, about, Demands::of_policy);
        Ok(Status::of(project, &facts, commit.clone()))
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
        let (mut landed, mut parts) = (target.clone(), Vec::new());
        while !stack.is_empty() {
            // The longest reviewed part counts, so that a pass cannot hide a later block.
            let tries =
                stack.iter().map(|top| self.status(top, &landed, Evidence::default())).enumerate();
            let mut reviewed = tries.filter(|(_, part)| {
                !part.as_ref().is_ok_and(|part| !part.can_land && part.reviews.is_empty())
            });
            let Some((height, part)) = reviewed.next() else { return Ok(None) };
            let part = part?;
            if !part.can_land {
                // A queue makes commits of its own. A block on a branch's own commit may have been
                // fixed by a later one, and a review of the whole will hear of it.
                let is_queued_block = part
                    .reviews
                    .iter()
                    .any(|review| review.verdict != Verdict::Ship && review.carried_from.is_some());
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
}

/// Has the commit reviewed in this process, and returns the receipts. A worker would run the
/// policy's checks first, and so the change's own code, in a job that holds the reviewer's key.
fn review_here(project: &Project, commit: &Oid, target: &Target) -> Result<Evidence> {
    // A review, unlike the gate above, reads the work tree's policy if the default branch has none.
    if Project::open(project.repo.root())?.settings().policy != project.settings().policy {
        return Err(Error::usage("A change cannot be reviewed in CI under its own policy")
            .hint(format!("Have a person land {POLICY_FILE} on the default branch first")));
    }
    let request = Request {
        commit: Some(commit.to_string()),
        target: Some(target.to_string()),
        ..Request::default()
    };
    let job = Job::new(project, &request)?;
    team::sync_work(project, &job.change)?;
    let models = Demands::of_policy(project, &job.change)?.models;
    process::interrupt::catch()?;
    let progress = |line: &str| ui::note(text::line(line));
    let report =
        review::perform(project, &job, &Quorum { models, ..Quorum::default() }, &progress)?;
    let evidence = project.store.evidence(commit)?;
    if report.outcome != Outcome::Passed && evidence.receipts.iter().all(Receipt::passed) {
        let error = Error::new(report.outcome.exit(), report.reasons.join(" "));
        return Err(report.next.into_iter().fold(error, Error::hint));
    }
    Ok(evidence)
}

/// Adds what differs from a laptop: a receipt counts only once a listed signer has published it.
fn advise(status: &mut Status, project: &Project, untrusted: usize) {
    let Some(next) = &mut status.next else { return };
    if next.contains("mergeseal review") || next.contains("mergeseal overrule") {
        next.push_str(" && mergeseal publish");
    }
    let why = match (untrusted, project.signers()) {
        (0, []) => format!("{POLICY_FILE} on the default branch lists no signers."),
        (0, _) => return,
        _ => format!(
            "Ignored {}, not signed by any of the signers in {POLICY_FILE} on the default branch.",
            text::count(untrusted, "published record")
        ),
    };
    status.reasons.push(Reason::new(
        why,
        "list the reviewer's SSH public key under signers, in a change of its own",
    ));
}
