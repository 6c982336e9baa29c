//! The tools that `--outer` adds, for a runtime that is in charge of Cursor.
//!
//! Runs and reviews are left to workers. A call waits a while, and never holds them up.

use std::thread::sleep;
use std::time::{Duration, Instant};

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::Server;
use super::own_command::OwnCommand;
use super::tool::{NoArgs, Tool};
use crate::briefing::overview::Overview;
use crate::cursor::runtime::inbox::{self, Decision, Inbox};
use crate::cursor::runtime::{self, Id, RunRecord, RunRequest, Wishes, project_dir, sessions};
use crate::file;
use crate::model::{Error, Result};
use crate::policy::Route;

/// Clients commonly allow a call one minute.
const DEFAULT_WAIT: u32 = 45;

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
    /// As `live`, and also have each transport edit a file in a scratch repository.
    #[serde(default)]
    edit: bool,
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
        Tool::new(
            "session",
            "The record of one run, with its answer and the approvals that it waits for.",
            session,
        )
        .read_only()
        .slow(),
        Tool::new("cancel", "Stop a run.", cancel).slow(),
        Tool::new("models", "List Cursor's models.", models).read_only().slow(),
        Tool::new("profiles", "List the profiles that a run can take.", profiles).read_only(),
        Tool::new(
            "doctor_bundle",
            "The checks and versions, without code or credentials, for whoever is asked to help.",
            bundle,
        )
        .read_only()
        .slow(),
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
        tags: Vec::new(),
    };
    let run = request.prepare(&runtime::config()?)?.detach()?;
    await_run(&run.id, wait.unwrap_or(DEFAULT_WAIT))
}

fn review(server: &Server, args: &ReviewArgs) -> Result<Value> {
    let printed = OwnCommand::new("review")
        .option("target", args.target.as_ref())
        .option("reviewer", args.reviewer.as_ref())
        .operands(&args.commit)
        .within(&server.project_or(args.project.as_deref())?, args.wait.unwrap_or(DEFAULT_WAIT))?;
    let running = || json!({"running": true, "next": "Call review again for the verdict"});
    Ok(printed.map_or_else(running, |printed| printed.json))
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

fn profiles(_: &Server, _: &NoArgs) -> Result<Value> {
    Ok(json!({"profiles": runtime::profiles(&runtime::config()?)}))
}

fn doctor(server: &Server, args: &DoctorArgs) -> Result<Value> {
    let command = OwnCommand::new("doctor").flag("live", args.live || args.edit);
    Ok(command.flag("edit", args.edit).run(&server.project)?.json)
}

/// The bundle is returned, not kept: a tool that took a path could write over any file.
fn bundle(server: &Server, _: &NoArgs) -> Result<Value> {
    let scratch = tempfile::tempdir()?;
    let path = scratch.path().join("bundle.json");
    OwnCommand::new("doctor").option("bundle", Some(path.display())).run(&server.project)?;
    file::read_json(&path)?.ok_or_else(|| Error::failed("doctor wrote no bundle"))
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
