//! Starts or joins a review, and waits for it.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::backend::Cause;
use crate::briefing::Work;
use crate::confinement::Confinement;
use crate::model::{Error, Oid, ReceiptKind, Result, text};
use crate::project::Project;
use crate::review::{self, Job, Kind, Outcome, Report, Request, ShowLive};
use crate::store::Key;
use crate::{env, file, sandbox};

pub struct Options<'a> {
    /// Whether a person has granted more rounds.
    pub restart: bool,
    /// Where to write a copy of the receipt.
    pub copy_to: Option<&'a Path>,
    pub show_live: Option<ShowLive<'a>>,
}

pub fn run(request: &Request, options: &Options, say: &dyn Fn(&str)) -> Result<Report> {
    let project = Project::here()?;
    if let Some(path) = options.copy_to {
        check_copy_path(&project, path)?;
    }
    let restarted = options.restart.then(|| as_it_was_reviewed(&project, request)).flatten();
    let request = restarted.as_ref().unwrap_or(request);
    let job = match Job::new(&project, request) {
        Ok(job) => job,
        Err(error) => {
            copy_receipt(&Report::from(error.clone()), options.copy_to)?;
            return Err(error);
        }
    };
    // Making the job may have fetched history and a policy.
    let project = Project::here()?;
    if job.kind.receipt_kind() == ReceiptKind::Implementation {
        super::fetch_published(&project, &job.whole.commit, &job.whole.target, say);
    }
    if let Some(task) = &request.task {
        let not_found = review::Spec::not_found(task);
        match &job.spec {
            None => say(&format!("Warning: {not_found}. The review goes on without one.")),
            Some(spec) if spec.stands_in_for(task) => {
                say(&format!("Warning: {not_found}. The review goes on with {}.", spec.path));
            }
            Some(_) => {}
        }
    }
    if options.restart {
        say(&super::overrule::restart_job(&project, &job)?);
    }
    let started = review::start_job(&project, job)?;
    if started.joined {
        say("Joining the review that is already running");
    }
    let is_head = project.repo.reference("HEAD").as_ref() == Some(&started.job.change.commit);
    if is_head && !matches!(request.kind, Kind::Plan) && project.repo.has_uncommitted_edits() {
        say("Uncommitted changes are not part of the review");
    }
    let mut report = started.wait(say, options.show_live)?;
    name_sandbox(&mut report);
    super::steps::after_review(&project, &started.job, &mut report);
    copy_receipt(&report, options.copy_to)?;
    Ok(report)
}

/// A person who grants more rounds means the work that `show` gives them, and need not know with
/// which flags the agent had it reviewed.
fn as_it_was_reviewed(project: &Project, request: &Request) -> Option<Request> {
    if request.pr.is_some() || !matches!(request.kind, Kind::Implementation) {
        return None;
    }
    let name = request.commit.as_deref();
    let work = Work::to_read(project, name, request.target.as_deref()).ok()?;
    let is_of_the_work_tree = name.is_none() && project.repo.is_snapshot(&work.commit);
    let is_usual = work.target == project.target_for(&work.commit, None);
    Some(Request {
        uncommitted: request.uncommitted || is_of_the_work_tree,
        target: request.target.clone().or_else(|| (!is_usual).then(|| work.target.to_string())),
        ..request.clone()
    })
}

/// Stops the reviews of a pull request, a branch or a commit; by default of the checked-out branch.
/// Returns their commits.
pub fn cancel(name: Option<&str>, pull_request: Option<u64>) -> Result<Vec<Oid>> {
    let project = &Project::here()?;
    let by = if env::agent_mark().is_some() { "an agent".into() } else { project.repo.user() };
    if pull_request.is_some() {
        return review::cancel(project, &by, |job| job.pr == pull_request);
    }
    let work = Work::named(project, name, None)?;
    review::cancel(project, &by, |job| {
        job.change.commit == work.commit || (job.branch.is_some() && job.branch == work.branch)
    })
}

/// If a sandbox is why the review did not run, leaving it comes before any other cure.
fn name_sandbox(report: &mut Report) {
    if report.outcome != Outcome::DidNotRun {
        return;
    }
    let was_cut_off = report.failures.iter().any(|failure| failure.cause == Cause::Network);
    let mut stop = sandbox::refuses_writes();
    if stop.is_none() && was_cut_off {
        stop = sandbox::may_refuse_network();
    }
    if let Some(stop) = stop {
        report.next = None;
        report.add(stop);
    }
}

/// A copy may replace only an earlier copy, or `--receipt` would be a way to overwrite anything.
fn check_copy_path(project: &Project, path: &Path) -> Result<()> {
    if let Some(confinement) = Confinement::current() {
        confinement.require_set_up()?;
        // Hosts keep an agent from git's directory and from their own settings, too.
        let is_plain = |inside: PathBuf| {
            let inside = inside.to_string_lossy().replace('\\', "/").to_lowercase();
            !review::steers(&inside) && !inside.split('/').any(|name| name == ".git")
        };
        if !confinement.inside(path).is_some_and(is_plain) {
            let (copy, wanted) =
                (".review/receipt.json", text::shell_word(&path.to_string_lossy()));
            return Err(Error::usage(format!(
                "Our permission entry lets --receipt write only among the repository's ordinary files, and not to {wanted}"
            ))
            .next(format!("run the review with --receipt {copy}, and then: cp {copy} {wanted}")));
        }
    }
    let absolute = std::path::absolute(path)?;
    let real =
        absolute.ancestors().find_map(|dir| dunce::canonicalize(dir).ok()).unwrap_or_default();
    let store = &project.store;
    let mut ours = store.record_dirs().chain(store.version1_dirs()).chain([store.private().into()]);
    let is_ours = ours.any(|dir| real.starts_with(&dir) || absolute.starts_with(&dir));
    let is_receipt = |bytes: Vec<u8>| {
        let json: Value = serde_json::from_slice(&bytes).unwrap_or_default();
        bytes.is_empty() || ["verdict", "session_id"].iter().any(|key| json.get(key).is_some())
    };
    if is_ours || path.is_dir() || !file::read(path)?.is_none_or(is_receipt) {
        return Err(Error::usage(format!("--receipt will not write to {}", path.display())).hint(
            "Name a new file, or an earlier copy of a receipt, outside mergeseal's own directories",
        ));
    }
    Ok(())
}

/// With no verdict, an earlier copy is removed, lest a script read it as this review's. A mistake in
/// the command costs nothing.
fn copy_receipt(report: &Report, path: Option<&Path>) -> Result<()> {
    let Some(path) = path else { return Ok(()) };
    match report.receipt() {
        Some(receipt) => Key::load_or_create()?.write(path, receipt),
        None if report.outcome == Outcome::Invalid => Ok(()),
        None => file::remove(path),
    }
}
