//! Stops reviews that are under way.
//!
//! Whatever a reviewer has answered is on record before anyone hears of it, and a cancel removes no
//! record. So nobody can use one to shed a verdict that they have seen.

use std::time::{Duration, Instant};

use super::Job;
use crate::file;
use crate::git::Change;
use crate::model::{Error, Fact, Oid, ReceiptKind, Record, Result, Time};
use crate::project::Project;
use crate::store::Key;
use crate::store::jobs::JobDir;
use crate::store::log::Logged;

const POLL: Duration = Duration::from_millis(20);
const STOP_TIMEOUT: Duration = Duration::from_mins(1);

/// Stops each running job that `is_meant`, waits for that, and returns their commits.
pub fn cancel(project: &Project, by: &str, is_meant: impl Fn(&Job) -> bool) -> Result<Vec<Oid>> {
    let cancelled = tell_to_stop(project, by, is_meant)?;
    let start = Instant::now();
    while cancelled.iter().any(|(dir, _)| dir.is_busy()) {
        if start.elapsed() > STOP_TIMEOUT {
            return Err(Error::failed("The review has been told to stop, but is still running")
                .hint("mergeseal status"));
        }
        std::thread::sleep(POLL);
    }
    let mut commits: Vec<_> = cancelled.into_iter().map(|(_, commit)| commit).collect();
    commits.sort();
    commits.dedup();
    Ok(commits)
}

/// Tells the reviews to stop whose commits the branch of `job` has left behind. Returns those.
pub(super) fn cancel_abandoned(project: &Project, job: &Job) -> Result<Vec<Oid>> {
    let by = format!("the review of {}", job.whole.commit.short());
    let cancelled = tell_to_stop(project, &by, |other| has_abandoned(project, job, other))?;
    Ok(cancelled.into_iter().map(|(_, commit)| commit).collect())
}

fn has_abandoned(project: &Project, job: &Job, other: &Job) -> bool {
    let (repo, commit) = (&project.repo, &job.whole.commit);
    let Some(branch) = &job.branch else { return false };
    // Only the branch's present commit can tell, or two reviews could cancel each other. That of a
    // pull request has just been fetched.
    let is_tip = job.pr.is_some()
        || repo.reference(&format!("refs/heads/{branch}")).as_ref() == Some(commit);
    let lines = |change: &Change| {
        repo.net_lines(&change.base, &change.commit, &[]).ok().map(|lines| lines.digest)
    };
    is_tip
        && other.branch == job.branch
        && other.pr == job.pr
        && other.kind.receipt_kind() == ReceiptKind::Implementation
        && !repo.contains(commit, &other.whole.commit)
        // After a reword or a rebase its verdict will carry, so it is worth the wait.
        && lines(&other.whole) != lines(&job.whole)
}

fn tell_to_stop(
    project: &Project,
    by: &str,
    is_meant: impl Fn(&Job) -> bool,
) -> Result<Vec<(JobDir, Oid)>> {
    let store = &project.store;
    let mut cancelled = Vec::new();
    for dir in store.job_dirs("").filter(JobDir::is_busy) {
        let Ok(Some(job)) = file::read_json::<Job>(&dir.job()) else { continue };
        if !is_meant(&job) {
            continue;
        }
        let commit = job.change.commit;
        if !dir.is_cancelled() {
            // The record comes first, so that no review is ever stopped without one.
            let fact =
                Fact::Cancelled { commit: commit.clone(), by: by.into(), timestamp: Time::now() };
            store.append(&Key::load_or_create()?, &Record::new(fact, Vec::new()))?;
            let logged = Logged::Cancelled { commit: commit.clone(), by: by.into() };
            store.log_on(job.branch.as_deref(), logged);
            dir.cancel()?;
        }
        cancelled.push((dir, commit));
    }
    Ok(cancelled)
}
