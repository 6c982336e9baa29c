//! Tells the user of an event, through the program that their own config names.
//!
//! A detached worker runs that program, so no hook and no review waits for it. Each event has a
//! file, and only the process that makes the file starts a worker. So an event is told once.

use std::path::PathBuf;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::model::{Error, Finding, Oid, Result, SCHEMA_VERSION, Time, redact, text};
use crate::policy::UserConfig;
use crate::process::{self, Command};
use crate::project::Project;
use crate::store::log::Logged;
use crate::{env, file};

/// The hidden subcommand that calls [`work`].
pub const WORKER_COMMAND: &str = "notify-worker";

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Event {
    NeedsPerson,
    Blocked,
    Passed,
    DidNotRun,
    /// A run has put a proposal, or a request for approval, in the inbox.
    Inbox,
}

/// What the `notify` program reads on its standard input.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Notice {
    pub schema_version: u32,
    pub event: Event,
    pub time: Time,
    /// The top of the worktree.
    pub repository: PathBuf,
    pub branch: Option<String>,
    pub commit: Option<Oid>,
    /// One line for a person to read. It may hold a model's words.
    pub summary: String,
    /// The findings that block.
    pub findings: Vec<Finding>,
    /// The command that shows more, from anywhere.
    pub next: String,
}

impl Notice {
    /// `command` is one of ours with its arguments, and `what` is the rest of the summary.
    pub fn new(project: &Project, event: Event, what: &str, command: &str) -> Self {
        let root = project.repo.root();
        let name = root.file_name().unwrap_or_default().to_string_lossy();
        Self {
            schema_version: SCHEMA_VERSION,
            event,
            time: Time::now(),
            repository: root.into(),
            branch: None,
            commit: None,
            summary: text::line(&text::clip(&redact(&format!("{name}: {what}")), 300)),
            findings: Vec::new(),
            next: format!("mergeseal -C {} {command}", text::shell_word(&root.to_string_lossy())),
        }
    }
}

/// Has `notice` told, unless the event that `key` stands for has been. A failure is only logged.
pub fn send(project: &Project, key: &str, notice: &Notice) {
    let start = || -> Result<()> {
        if UserConfig::load()?.notify.is_empty() {
            return Ok(());
        }
        let name = text::digest(key);
        let content = serde_json::to_string(notice)? + "\n";
        if file::create(&path(project, &name, "json"), content, 0o600)? {
            process::detach(project.repo.root(), [WORKER_COMMAND, &name])?;
        }
        Ok(())
    };
    if let Err(error) = start() {
        log_failure(project, notice, error);
    }
}

/// The worker's whole life: gives the notice called `name` to the user's program.
pub fn work(name: &str) -> Result<()> {
    let project = &Project::here()?;
    let notice: Notice = file::read_json(&path(project, name, "json"))?
        .ok_or_else(|| Error::usage(format!("There is no notice `{name}`")))?;
    // Anyone can start a worker, but only the first one tells.
    if file::create(&path(project, name, "taken"), "", 0o600)?
        && let Err(error) = tell(&notice)
    {
        log_failure(project, &notice, error);
    }
    Ok(())
}

fn tell(notice: &Notice) -> Result<()> {
    let user = UserConfig::load()?;
    let Some((program, args)) = user.notify.split_first() else { return Ok(()) };
    // In the repository, a relative path in the command would lead to a file of the author's.
    let home = env::home()?;
    std::env::set_current_dir(&home)?;
    let program = program.strip_prefix("~/").map_or_else(|| program.into(), |rest| home.join(rest));
    let timeout =
        user.notify_timeout.map_or(DEFAULT_TIMEOUT, |secs| Duration::from_secs(secs.get().into()));
    let input = text::plain_json(&serde_json::to_string(notice)?) + "\n";
    let output = Command::new(&program).args(args).input(input).timeout(timeout).output();
    // Its arguments stay out of the log, which agents read: a chat's address is a secret.
    let name = program.file_name().unwrap_or_default().to_string_lossy();
    match output {
        Ok(output) if output.succeeded() => Ok(()),
        Ok(output) => {
            let how = output.code.map_or("was killed".into(), |code| format!("exited with {code}"));
            Err(Error::failed(format!("`{name}` {how}: {}", output.stderr.trim())))
        }
        Err(error) if error.source.is_some() => Err(error),
        Err(_) => {
            Err(Error::failed(format!("`{name}` did not finish in {}", text::duration(timeout))))
        }
    }
}

fn log_failure(project: &Project, notice: &Notice, error: Error) {
    let about = serde_json::json!(notice.event).as_str().unwrap_or_default().into();
    let failure = Logged::NotifyFailed { about, cause: error.message };
    project.store.log_on(notice.branch.as_deref(), failure);
}

fn path(project: &Project, name: &str, extension: &str) -> PathBuf {
    project.store.notices_dir().join(format!("{}.{extension}", text::slug(name)))
}
