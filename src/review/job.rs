//! A request with every name resolved.

use std::path::PathBuf;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::spec::{Spec, read_inside};
use super::{Choice, Kind, Request, pull_request};
use crate::env;
use crate::evidence::branch_at;
use crate::git::{Change, Repo, Target};
use crate::model::{Error, Oid, ReceiptKind, Result, SCHEMA_VERSION, text};
use crate::policy::UserConfig;
use crate::project::Project;
use crate::verdict::Topic;

/// The id of a review that names no task.
pub const NO_TASK: &str = "branch";

const DEFAULT_TIMEOUT: Duration = Duration::from_mins(30);
/// How long to wait for a target that this clone has, if an older state of it.
const REFRESH_TIMEOUT: Duration = Duration::from_secs(30);
const TIMEOUT_VARIABLE: &str = "MERGESEAL_REVIEW_TIMEOUT";

/// All that a worker needs. Equal jobs share one worker.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Job {
    pub schema_version: u32,
    pub kind: Kind,
    /// The change to review, measured from `--base` if that was given.
    pub change: Change,
    /// The change that the gate will judge.
    pub whole: Change,
    pub branch: Option<String>,
    pub pr: Option<u64>,
    /// The title and the description of its pull request, where one is known.
    #[serde(default)]
    pub pull_request_text: Option<String>,
    /// Whether the commit is a snapshot of the work tree.
    #[serde(default)]
    pub is_uncommitted: bool,
    /// Whether all of it is to be read, even where a delta would do.
    #[serde(default)]
    pub is_full: bool,
    /// The task or spec id, or `branch`.
    pub id: String,
    pub spec: Option<Spec>,
    /// The path and the text of each file that a plan is about.
    pub files: Vec<(String, String)>,
    pub focus: Option<String>,
    pub choice: Choice,
    pub timeout: Duration,
    /// The command that reviews the next commit of this work.
    pub again: String,
}

impl Job {
    pub fn new(project: &Project, request: &Request) -> Result<Self> {
        let mut request = request.clone();
        let is_of_head =
            |name: &String| project.repo.find_commit(name) == project.repo.reference("HEAD");
        let is_of_head = request.pr.is_none() && request.commit.as_ref().is_none_or(is_of_head);
        let pull = match request.pr {
            Some(number) => Some(pull_request::named(project, number, &mut request)?),
            None if is_of_head && request.fetch => pull_request::of_head(project, &mut request),
            None => None,
        };
        if request.fetch {
            fetch_missing(&Project::open(project.repo.root())?, &request)?;
        }
        // A fetch may have brought history and a policy that `project` has not seen.
        let project = &Project::open(project.repo.root())?;
        let (repo, user) = (&project.repo, UserConfig::load()?);
        let commit = if request.uncommitted {
            repo.snapshot()?
        } else {
            repo.commit(request.commit.as_deref().unwrap_or("HEAD"))?
        };
        let is_uncommitted =
            request.uncommitted && repo.reference("HEAD").as_ref() != Some(&commit);
        let target = target_of(project, &request);
        if request.target.is_some()
            && target.tip.is_none()
            && !project.protected().contains(&target.branch)
        {
            return Err(Error::usage(format!("There is no branch {target} to review against")));
        }
        let whole = repo.change(&commit, &target)?;
        let base = request.base.as_deref().map(|base| base_of(repo, &commit, base)).transpose()?;
        let change = Change { base: base.unwrap_or_else(|| whole.base.clone()), ..whole.clone() };
        if change.is_empty() && !matches!(request.kind, Kind::Plan) {
            let there = request.base.unwrap_or_else(|| target.to_string());
            let why = format!("There is nothing to review: {there} already has {}", commit.short());
            if request.uncommitted {
                return Err(Error::usage(format!("{why}, and the work tree is clean")));
            }
            return Err(Error::usage(why).hint("Commit the work first, or name another commit"));
        }
        let spec = match (request.task.as_deref(), request.kind.receipt_kind()) {
            (None, _) => None,
            (Some(task), ReceiptKind::Implementation) => Spec::find(repo.root(), task)?,
            (Some(spec), _) => Some(Spec::open(repo.root(), spec)?),
        };
        let read = |path: &PathBuf| {
            let from_top = repo.root().join(path);
            read_inside(repo.root(), if path.exists() { path } else { &from_top })
        };
        let id = spec.as_ref().map(|spec| &spec.id);
        Ok(Self {
            schema_version: SCHEMA_VERSION,
            branch: match &pull {
                Some(pull) if request.pr.is_some() => Some(pull.head_branch.clone()),
                _ if is_uncommitted => repo.head_branch(),
                _ => branch_at(repo, &commit),
            },
            pull_request_text: pull.map(|pull| pull.text).filter(|text| !text.is_empty()),
            is_uncommitted,
            is_full: request.full,
            id: id.map_or(NO_TASK.into(), |id| text::line(id)),
            files: request.files.iter().map(read).collect::<Result<_>>()?,
            choice: Choice::of(project.policy()?, &user, &request, spec.as_ref())?,
            timeout: timeout(&request, &user)?,
            again: again(&request),
            focus: request.focus.filter(|focus| !focus.trim().is_empty()),
            kind: request.kind,
            pr: request.pr,
            change,
            whole,
            spec,
        })
    }

    /// Returns the review that `change` would have had before it landed.
    pub fn of_landed(project: &Project, change: Change) -> Result<Self> {
        let (request, user) = (Request::default(), UserConfig::load()?);
        Ok(Self {
            schema_version: SCHEMA_VERSION,
            kind: Kind::Implementation,
            whole: change.clone(),
            change,
            branch: None,
            pr: None,
            pull_request_text: None,
            is_uncommitted: false,
            is_full: true,
            id: NO_TASK.into(),
            spec: None,
            files: Vec::new(),
            focus: None,
            choice: Choice::of(project.policy()?, &user, &request, None)?,
            timeout: timeout(&request, &user)?,
            again: "the backtest again".into(),
        })
    }

    /// Returns whether a pass could open the gate.
    pub fn is_for_the_gate(&self) -> bool {
        self.kind.receipt_kind() == ReceiptKind::Implementation && self.change == self.whole
    }

    /// Returns whether `--base` makes it a review of some other range than the one that would land.
    pub(super) fn is_narrowed(&self) -> bool {
        self.kind.receipt_kind() == ReceiptKind::Implementation && self.change != self.whole
    }

    /// Returns which earlier reviews have a bearing on this one.
    pub fn topic(&self) -> Topic {
        let spec_digest = self.spec_digest();
        let spec = spec_digest.is_some().then(|| self.id.clone());
        Topic { kind: self.kind.receipt_kind(), spec, spec_digest }
    }

    /// Returns a digest of the text that a plan or completion review judges beside the commit.
    pub(super) fn spec_digest(&self) -> Option<String> {
        let spec = self
            .spec
            .as_ref()
            .filter(|_| self.kind.receipt_kind() != ReceiptKind::Implementation)?;
        Some(text::digest(&format!("{:?} {:?}", spec.text, self.files)))
    }
}

fn target_of(project: &Project, request: &Request) -> Target {
    let name = request.target.as_deref();
    match project.repo.find_commit(request.commit.as_deref().unwrap_or("HEAD")) {
        Some(commit) => project.target_for(&commit, name),
        None => project.target(name),
    }
}

/// Fetches the target as the remote has it now, and whatever else the clone lacks.
fn fetch_missing(project: &Project, request: &Request) -> Result<()> {
    let repo = &project.repo;
    let Some(remote) = project.target(request.target.as_deref()).remote else { return Ok(()) };
    let revision = request.commit.as_deref().unwrap_or("HEAD");
    if let Ok(id) = revision.parse::<Oid>() {
        repo.fetch_commits(&remote, [&id])?;
    }
    // None of these fetches has to work. Offline, the review is against what is here, and before a
    // first push the whole history is the change. The gate looks at the true target for itself.
    let target = if repo.remote_default_branch(&remote).is_some() {
        target_of(project, request)
    } else {
        // A clone of one branch does not know which is the default, and so has no policy either.
        let _ = repo.fetch_default_branch(&remote);
        target_of(&Project::open(repo.root())?, request)
    };
    if target.tip.is_none() {
        let _ = repo.fetch_branch(&remote, &target.branch);
    } else if request.pr.is_none() && !matches!(request.kind, Kind::Plan) {
        let _ = repo.fetch_branch_within(&remote, &target.branch, REFRESH_TIMEOUT);
    }

    if repo.is_shallow() {
        let fetched = Project::open(repo.root())?;
        let target = target_of(&fetched, request);
        if fetched.repo.change(&repo.commit(revision)?, &target).is_err() {
            repo.unshallow(&remote)?;
        }
    }
    Ok(())
}

fn base_of(repo: &Repo, commit: &Oid, name: &str) -> Result<Oid> {
    let remote_branch = || repo.named_target(Some(name)).tip;
    let tip = repo.commit(name).or_else(|error| remote_branch().ok_or(error))?;
    repo.merge_base(commit, &tip)?
        .ok_or_else(|| Error::usage(format!("`{name}` shares no history with {}", commit.short())))
}

fn timeout(request: &Request, user: &UserConfig) -> Result<Duration> {
    let invalid =
        |_| Error::usage(format!("{TIMEOUT_VARIABLE} must be a positive number of seconds"));
    let set =
        env::var(TIMEOUT_VARIABLE).map(|text| text.trim().parse().map_err(invalid)).transpose()?;
    let seconds = request.timeout.or(set).or(user.timeout);
    Ok(seconds.map_or(DEFAULT_TIMEOUT, |seconds| Duration::from_secs(seconds.get().into())))
}

fn again(request: &Request) -> String {
    let spec = text::shell_word(request.task.as_deref().unwrap_or_default());
    let files: Vec<_> = request.files.iter().map(|path| path.to_string_lossy()).collect();
    let kind = match request.kind {
        Kind::Plan if files.is_empty() => format!(" plan {spec}"),
        Kind::Plan => format!(" plan {spec} --files {}", text::shell_word(&files.join(","))),
        Kind::Completion => format!(" completion {spec}"),
        _ if request.task.is_some() => format!(" --task {spec}"),
        _ => String::new(),
    };
    let kind = if request.uncommitted { format!("{kind} --uncommitted") } else { kind };
    match (request.pr, &request.target) {
        (Some(number), _) => format!("mergeseal review{kind} --pr {number}"),
        (None, Some(target)) => {
            format!("mergeseal review{kind} --target {}", text::shell_word(target))
        }
        (None, None) => format!("mergeseal review{kind}"),
    }
}
