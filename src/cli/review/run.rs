//! `mergeseal review`

use std::path::{Path, PathBuf};

use clap::Subcommand;
use serde_json::Value;

use super::args::{Asks, Common, Deep, OfSpec, Plan, Validate};
use super::{check, print};
use crate::backend::Cause;
use crate::cli::{gate, team, ui};
use crate::confinement::Confinement;
use crate::model::{Error, Exit, ReceiptKind, Result, text};
use crate::project::Project;
use crate::review::{self, Job, Kind, Report, Request, Spec};
use crate::store::Key;
use crate::{file, sandbox};

#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Args {
    #[command(subcommand)]
    other: Option<Other>,
    /// The commit to review [default: HEAD]
    #[arg(conflicts_with = "pr")]
    commit: Option<String>,
    /// The id or path of the task or spec that the change is for
    #[arg(long, value_name = "ID")]
    task: Option<String>,
    /// What the reviewer should look at hardest
    #[arg(long, value_name = "TEXT")]
    focus: Option<String>,
    /// Have one finding judged again, once
    #[arg(long, num_args = 2, value_names = ["ID", "WHY"], action = clap::ArgAction::Set)]
    dispute: Option<Vec<String>>,
    #[command(flatten)]
    common: Common,
}

#[derive(Subcommand)]
enum Other {
    /// Review a spec before it is built. It does not open the gate
    Plan(Plan),
    /// Check the change against a spec's acceptance criteria. It does not open the gate
    Completion(OfSpec),
    /// Have findings of this commit's review judged again
    Validate(Validate),
    /// Read a reviewed change again for one kind of fault
    DeepPass(Deep),
    /// Check that a backend's program is there and logged in
    Check {
        /// The backend's name
        backend: String,
        #[command(flatten)]
        args: check::Args,
    },
}

impl Args {
    pub fn run(&self) -> Result<Exit> {
        match &self.other {
            None => review(self, None),
            Some(Other::Plan(args)) => review(args, None),
            Some(Other::Completion(args)) => review(args, None),
            Some(Other::Validate(args)) => review(args, None),
            Some(Other::DeepPass(args)) => review(args, None),
            Some(Other::Check { backend, args }) => check::run(args, backend),
        }
    }
}

impl Asks for Args {
    fn common(&self) -> &Common {
        &self.common
    }

    fn request(&self) -> Result<Request> {
        let kind = match self.dispute.as_deref() {
            Some([_, why]) if why.trim().is_empty() => {
                return Err(Error::usage("A dispute needs a reason")
                    .hint("Say what the code shows that the finding missed"));
            }
            Some([id, why]) => Kind::Dispute { id: id.clone(), why: why.clone() },
            _ => Kind::Implementation,
        };
        let (mut commit, mut task) = (self.commit.clone(), self.task.clone());
        // A word that names a spec and no commit is a task.
        if let (Some(word), None) = (&commit, &task) {
            let repo = Project::here()?.repo;
            if repo.find_commit(word).is_none() && Spec::find(repo.root(), word)?.is_some() {
                task = commit.take();
            }
        }
        Ok(Request { commit, task, focus: self.focus.clone(), ..self.common.request(kind) })
    }
}

/// Starts or joins the review that `args` ask for, waits for it, and prints how it ended.
pub fn review(args: &impl Asks, backend: Option<&str>) -> Result<Exit> {
    let common = args.common();
    let report = common.format.guard(|| {
        let request = Request { backend: backend.map(Into::into), ..args.request()? };
        let project = Project::here()?;
        if let Some(path) = &common.receipt {
            check_copy_path(&project, path)?;
        }
        let job = Job::new(&project, &request).or_else(|error| {
            let report = Report::from(error.clone());
            common.receipt.iter().try_for_each(|path| copy_receipt(&report, path)).and(Err(error))
        })?;
        // Making the job may have fetched history and a policy.
        let project = Project::here()?;
        if job.kind.receipt_kind() == ReceiptKind::Implementation {
            team::fetch_published_work(&project, &job.whole);
        }
        if args.restarts() {
            gate::require_person("Restarting the rounds")?;
            review::restart(&project, &job)?;
        }
        let started = review::start_job(&project, job)?;
        if started.joined {
            ui::note("Joining the review that is already running");
        }
        let is_head = project.repo.reference("HEAD").as_ref() == Some(&started.job.change.commit);
        if is_head && !matches!(request.kind, Kind::Plan) && project.repo.has_uncommitted_edits() {
            ui::note("Uncommitted changes are not part of the review");
        }
        let mut report = started.wait(|line| ui::note(line))?;
        name_sandbox(&mut report);
        if let Some(path) = &common.receipt {
            copy_receipt(&report, path)?;
        }
        Ok(report)
    })?;
    print::report(&report, common.format)?;
    Ok(report.outcome.exit())
}

/// If a sandbox is why the review did not run, leaving it comes before any other cure.
fn name_sandbox(report: &mut Report) {
    if report.outcome != review::Outcome::DidNotRun {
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
    let is_ours = [&project.store.receipts_dir(), project.store.ledger()]
        .iter()
        .any(|dir| real.starts_with(dir));
    let is_receipt = |bytes: Vec<u8>| {
        let json: Value = serde_json::from_slice(&bytes).unwrap_or_default();
        bytes.is_empty() || ["verdict", "session_id"].iter().any(|key| json.get(key).is_some())
    };
    if is_ours || path.is_dir() || !file::read(path)?.is_none_or(is_receipt) {
        return Err(Error::usage(format!("--receipt will not write to {}", path.display()))
            .hint("Name a new file, or an earlier copy of a receipt, outside .review/receipts/"));
    }
    Ok(())
}

/// With no verdict, an earlier copy is removed, lest a script read it as this review's. A mistake in
/// the command costs nothing.
fn copy_receipt(report: &Report, path: &Path) -> Result<()> {
    match report.receipt() {
        Some(receipt) => Key::load_or_create()?.write(path, receipt),
        None if report.outcome == review::Outcome::Invalid => Ok(()),
        None => file::remove(path),
    }
}
