//! The tools that `--outer` adds, for a runtime that is in charge of Cursor.
//!
//! Runs and reviews are left to workers. A call waits a while, and never holds them up.

use std::path::Path;
use std::thread::sleep;
use std::time::{Duration, Instant};

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::Server;
use super::tool::Tool;
use crate::briefing::overview::Overview;
use crate::cursor::runtime::inbox::{self, Decision, Inbox};
use crate::cursor::runtime::{self, Id, RunRecord, RunRequest, Wishes, project_dir, sessions};
use crate::model::{Error, Result};
use crate::policy::Route;
use crate::process::{Command, Next};

/// Clients commonly allow a call one minute.
const DEFAULT_WAIT: u32 = 45;
const DOCTOR_WAIT: u32 = 600;

#[derive(Clone, Deserialize, JsonSchema)]
struct RunArgs {
    prompt: String,
    /// A directory or an alias; by default the server's project.
    project: Option<String>,
    /// The id of a run to continue.
    resume: Option<String>,
    /// Seconds to wait for the answer, 45 by default. The run goes on regardless.
    wait: Option<u32>,
    #[serde(flatten)]
    wishes: Wishes,
}

#[derive(Deserialize, JsonSchema)]
struct ReviewArgs {
    /// A directory or an alias; by default the server's project.
    project: Option<String>,
    /// The commit to review; HEAD by default.
    commit: Option<String>,
    /// The branch that it is to land on.
    target: Option<String>,
    /// As in `codex` or `claude:opus`.
    reviewer: Option<String>,
    /// Seconds to wait for the verdict, 45 by default. The review goes on regardless.
    wait: Option<u32>,
}

#[derive(Deserialize, JsonSchema)]
struct SessionsArgs {
    /// A directory or an alias; by default all projects.
    project: Option<String>,
    /// The most to return; 20 by default.
    limit: Option<usize>,
}

#[derive(Deserialize, JsonSchema)]
struct SessionArgs {
    /// The id or the name of a run.
    run: String,
    /// Seconds to wait for it to end, or to need an approval.
    wait: Option<u32>,
}

#[derive(Deserialize, JsonSchema)]
struct ModelsArgs {
    transport: Option<Route>,
}

#[derive(Deserialize, JsonSchema)]
struct DoctorArgs {
    /// Also put a small prompt through each real transport, which costs model calls.
    #[serde(default)]
    live: bool,
}

#[derive(Deserialize, JsonSchema)]
struct InboxArgs {
    /// Include what is already resolved.
    #[serde(default)]
    all: bool,
}

#[derive(Deserialize, JsonSchema)]
struct ResolveArgs {
    id: String,
    decision: Decision,
    /// An answer or a reason, for the run to read.
    note: Option<String>,
}

pub fn tools() -> Vec<Tool> {
    vec![
        Tool::new(
            "run",
            "Hand Cursor a job. Returns its record once it ends, needs an approval, or the wait \
             is over; follow it from there with `session`.",
            run,
        )
        .slow(),
        Tool::new(
            "review",
            "Have a second model review a commit, or join the review that is under way.",
            review,
        )
        .slow(),
        Tool::new("sessions", "List runs, newest first.", list_sessions).read_only(),
        Tool::new(
            "session",
            "The record of one run, with its answer and the approvals that it waits for.",
            session,
        )
        .read_only()
        .slow(),
        Tool::new("cancel", "Stop a run.", cancel).slow(),
        Tool::new("models", "List Cursor's models.", models).read_only().slow(),
        Tool::new("doctor", "Check the hooks, the reviewers and the transports.", doctor).slow(),
        Tool::new(
            "inbox",
            "List the work that needs a person, the pending proposals with their events, and the \
             pending approvals.",
            list_inbox,
        )
        .read_only(),
        Tool::new(
            "inbox_resolve",
            "Resolve one item of the inbox. Only a person can accept an overrule.",
            inbox_resolve,
        ),
    ]
}

fn run(server: &Server, args: &RunArgs) -> Result<Value> {
    let RunArgs { prompt, project, resume, wait, wishes } = args.clone();
    let project = project.as_deref().map(project_dir).transpose()?;
    let request = RunRequest {
        prompt,
        wishes,
        project,
        here: server.project.clone(),
        resume,
        repository: None,
    };
    let run = request.prepare(&runtime::config()?)?.detach()?;
    await_run(&run.id, wait.unwrap_or(DEFAULT_WAIT))
}

fn review(server: &Server, args: &ReviewArgs) -> Result<Value> {
    let project = args.project.as_deref().map_or(Ok(server.project.clone()), project_dir)?;
    let mut words = vec!["review".to_owned(), "--json".into()];
    words.extend(args.target.as_ref().map(|target| format!("--target={target}")));
    words.extend(args.reviewer.as_ref().map(|reviewer| format!("--reviewer={reviewer}")));
    words.extend(args.commit.iter().flat_map(|commit| ["--".into(), commit.clone()]));
    let running = || json!({"running": true, "next": "Call review again for the verdict"});
    Ok(report(&project, &words, args.wait.unwrap_or(DEFAULT_WAIT))?.unwrap_or_else(running))
}

fn list_sessions(_: &Server, args: &SessionsArgs) -> Result<Value> {
    let project = args.project.as_deref().map(project_dir).transpose()?;
    let runs = sessions::list(project.as_deref())?.into_iter().take(args.limit.unwrap_or(20));
    Ok(json!({"sessions": runs.map(RunRecord::brief).collect::<Vec<_>>()}))
}

fn session(server: &Server, args: &SessionArgs) -> Result<Value> {
    await_run(&sessions::find(&args.run, &server.project)?.id, args.wait.unwrap_or(0))
}

fn cancel(server: &Server, args: &SessionArgs) -> Result<Value> {
    Ok(json!(sessions::cancel(&sessions::find(&args.run, &server.project)?)?))
}

fn models(_: &Server, args: &ModelsArgs) -> Result<Value> {
    Ok(json!({"models": runtime::models(&runtime::config()?, args.transport)?}))
}

fn doctor(server: &Server, args: &DoctorArgs) -> Result<Value> {
    let words = ["doctor", "--json"].into_iter().chain(args.live.then_some("--live"));
    let words: Vec<_> = words.map(Into::into).collect();
    report(&server.project, &words, DOCTOR_WAIT)?
        .ok_or_else(|| Error::failed("doctor did not finish"))
}

fn list_inbox(server: &Server, args: &InboxArgs) -> Result<Value> {
    let mut inbox = json!(Inbox::read(args.all)?);
    inbox["work"] = json!(Overview::of_all(&server.project)?.for_a_person().work);
    Ok(inbox)
}

fn inbox_resolve(_: &Server, args: &ResolveArgs) -> Result<Value> {
    let item = inbox::resolve(&args.id.parse()?, args.decision, args.note.clone(), |item| {
        Err(Error::needs_person("Accepting an overrule is a person's decision")
            .hint(format!("Ask a person to run `mergeseal inbox accept {}`", item.id)))
    })?;
    Ok(json!(item))
}

fn await_run(id: &Id, seconds: u32) -> Result<Value> {
    let since = Instant::now();
    loop {
        let run = RunRecord::load(id)?;
        let mut approvals = Inbox::read(false)?.approvals;
        approvals.retain(|approval| approval.run == *id);
        if !run.is_live() || !approvals.is_empty() || since.elapsed().as_secs() >= seconds.into() {
            let mut reply = json!(run);
            reply["approvals"] = json!(approvals);
            return Ok(reply);
        }
        sleep(Duration::from_millis(200));
    }
}

/// Runs one of our own commands, and returns its JSON report unless it takes too long.
fn report(project: &Path, words: &[String], seconds: u32) -> Result<Option<Value>> {
    let mut child =
        Command::new(std::env::current_exe()?).args(words).dir(project).input("").spawn()?;
    let deadline = Instant::now() + Duration::from_secs(seconds.max(5).into());
    let (mut stdout, mut stderr) = (Vec::new(), Vec::new());
    loop {
        match child.next(deadline) {
            Next::Stdout(line) => stdout.extend(line),
            Next::Stderr(line) => stderr.extend(line),
            Next::Exited(_) => break,
            Next::TimedOut | Next::Interrupted => return Ok(None),
        }
    }
    serde_json::from_slice(&stdout).map_err(|_| Error::failed(String::from_utf8_lossy(&stderr)))
}
