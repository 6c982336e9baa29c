//! Runs each job in a detached worker, which whoever asks for the same job joins.

use std::io::Write;
use std::time::{Duration, Instant};

use super::{Job, Outcome, Report, Request, Watch, tell_user};
use crate::model::{Error, Result, text};
use crate::project::Project;
use crate::store::jobs::{Asked, JobDir};
use crate::{env, file, process};

/// The hidden subcommand that calls [`work`].
pub const WORKER_COMMAND: &str = "review-worker";

const POLL: Duration = Duration::from_millis(10);
const START_TIMEOUT: Duration = Duration::from_mins(1);
const HEARTBEAT: Duration = Duration::from_secs(30);
/// How many finished jobs' files are kept. By age, a jump of the clock could take an unread report.
const KEPT: usize = 50;

pub type ShowLive<'a> = &'a dyn Fn(&[Asked]);

/// A job that a worker has taken up.
pub struct Started {
    pub job: Job,
    /// Whether the worker was running already.
    pub joined: bool,
    dir: JobDir,
}

/// Starts a worker for `request`, or joins the one that is at it. It does not wait for the review.
pub fn start(project: &Project, request: &Request) -> Result<Started> {
    start_job(project, Job::new(project, request)?)
}

pub fn start_job(project: &Project, job: Job) -> Result<Started> {
    if env::in_review() {
        return Err(Error::usage(
            "This is a reviewer's own shell, and a nested review cannot be started from it",
        )
        .hint("Review the change directly"));
    }
    // A worker serves one worktree, whose workflow it moves on.
    let what = format!("{} {}", project.repo.root().display(), serde_json::to_string(&job)?);
    let name = format!("{}-{}", job.change.commit, text::digest(&what));
    let dir = project.store.job_dir(&name);
    let _turn = dir.turn()?;
    let joined = dir.is_taken()?;
    if !joined {
        dir.clear()?;
        project.store.enlist();
        file::write_json(&dir.job(), &job)?;
        process::detach(project.repo.root(), [WORKER_COMMAND, &name])?;
        let start = Instant::now();
        while !dir.progress().exists() {
            if start.elapsed() > START_TIMEOUT {
                return Err(
                    Error::failed("The review's worker did not start").hint("mergeseal doctor")
                );
            }
            std::thread::sleep(POLL / 5);
        }
    }
    Ok(Started { job, joined, dir })
}

impl Started {
    /// Waits for the worker to end, handing each line of its progress to `show`. Many times a
    /// second, `show_live` is told who is at work.
    pub fn wait(&self, show: impl Fn(&str), show_live: Option<ShowLive>) -> Result<Report> {
        let (start, mut shown, mut quiet_since) = (Instant::now(), 0, Instant::now());
        loop {
            let turn = self.dir.turn()?;
            let is_over = !self.dir.is_taken()?;
            let report = if is_over { file::read_json(&self.dir.report())? } else { None };
            let progress = file::read(&self.dir.progress())?.unwrap_or_default();
            drop(turn);
            let progress = String::from_utf8_lossy(&progress);
            for line in
                progress.split_inclusive('\n').skip(shown).filter_map(|it| it.strip_suffix('\n'))
            {
                show(line);
                (shown, quiet_since) = (shown + 1, Instant::now());
            }
            if is_over {
                let why = "The review did not run to its end: its worker was stopped, or could not write to the disk";
                return report.ok_or_else(|| Error::failed(why).hint(&self.job.again));
            }
            if let Some(show_live) = show_live {
                show_live(&self.dir.asked());
            } else if quiet_since.elapsed() > HEARTBEAT {
                let waited = text::duration(start.elapsed());
                show(&format!(
                    "Still reviewing after {waited}. If this command is cut off, run it again to rejoin."
                ));
                quiet_since = Instant::now();
            }
            std::thread::sleep(if start.elapsed() < HEARTBEAT { POLL } else { POLL * 20 });
        }
    }
}

/// The worker's whole life: `perform` the job called `name`, and call `then` once its report is in.
pub fn work(
    project: &Project,
    name: &str,
    perform: impl FnOnce(&Job, Watch) -> Result<Report>,
    then: impl FnOnce() -> Result<()>,
) -> Result<()> {
    let dir = project.store.job_dir(name);
    let job: Job = file::read_json(&dir.job())?
        .ok_or_else(|| Error::usage(format!("There is no job `{name}`")))?;
    let _running = dir.take()?;
    let log = fs_err::OpenOptions::new().create(true).append(true).open(dir.progress())?;
    // Progress that cannot be written is no reason to give up a review.
    let progress =
        |line: &str| drop(log.file().write_all(format!("{}\n", text::line(line)).as_bytes()));
    process::interrupt::catch()?;
    watch_for_cancel(project.store.job_dir(name));
    let watch = Watch { say: &progress, dir: Some(&dir) };
    let mut report = perform(&job, watch).unwrap_or_else(Report::from);
    // A verdict that came in time stands. Short of one, the report tells nothing of how it went.
    if process::interrupt::is_cancelled() && report.outcome == Outcome::DidNotRun {
        let why = "The review was cancelled, so no round was used.";
        report = Error::failed(why).hint(&job.again).into();
    } else if job.is_for_the_gate() || report.outcome != Outcome::Passed {
        tell_user(project, &job.change.commit, job.branch.as_deref(), &report);
    }
    file::write_json(&dir.report(), &report)?;
    if let Err(error) = then() {
        progress(&format!("The workflow could not be moved on: {error}"));
    }
    let mut others: Vec<_> = project.store.job_dirs("").filter(|other| *other != dir).collect();
    others.sort_by_cached_key(JobDir::last_used);
    let mut old = others.into_iter().rev().skip(KEPT).filter(|dir| !dir.is_busy());
    old.try_for_each(JobDir::remove)
}

fn watch_for_cancel(dir: JobDir) {
    std::thread::spawn(move || {
        while !dir.is_cancelled() {
            std::thread::sleep(POLL * 5);
        }
        process::interrupt::cancel();
    });
}
