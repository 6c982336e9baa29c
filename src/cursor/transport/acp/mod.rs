//! The Cursor CLI as an agent of the Agent Client Protocol.
//!
//! Cursor strays from the protocol in small ways, so messages are read as loose JSON.

mod connection;

use connection::{AcpReply, Connection};
use serde_json::{Value, json};

use super::program;
use super::{Failure, RunEvent, Transport, Turn, TurnAnswer, TurnRequest, explained, failed};
use crate::cursor::cli;
use crate::policy::RunMode;

const SIGNED_OUT: i64 = -32000;
const INTERNAL_ERROR: i64 = -32603;

/// Cursor reports a failed turn as a last piece of prose that starts like one of these.
const ERRORS_IN_PROSE: [&str; 8] = [
    RETRIABLE,
    "Error: NonRetriableError",
    "Error: ActionRequiredError",
    "Error: ConnectError",
    "Upgrade your plan to continue",
    "Request blocked",
    "Please sign in to continue",
    "Something went wrong communicating with the server",
];
const RETRIABLE: &str = "Error: RetriableError";

pub fn run(turn: &mut Turn) -> Result<TurnAnswer, Failure> {
    let job = turn.job;
    // Commands that Cursor runs over ACP are never sandboxed.
    let is_unconfined = job.mode == RunMode::FullAccess;
    if is_unconfined && job.config.sandbox == Some(true) {
        return Err(failed("ACP has no sandbox, which your config demands for full_access mode"));
    }
    let mut session = Session::open(turn, None)?;
    if let Some(model) = job.model
        && !session.select_model(turn, model)?
    {
        // A session offers one variant of each model. The others can be had only at launch.
        session.ensure_listed(job, model)?;
        drop(session);
        session = Session::open(turn, Some(model))?;
    }
    let mode = match job.mode {
        RunMode::Plan => "plan",
        RunMode::Ask | RunMode::Reject => "ask",
        RunMode::Edit | RunMode::FullAccess => "agent",
    };
    let set_mode = json!({"sessionId": session.id, "modeId": mode});
    // Sessions start in the widest mode, so only a read-only run cannot do without this.
    if let Err(refusal) = session.agent.call(turn, "session/set_mode", &set_mode)?
        && job.mode.is_read_only()
    {
        return Err(refused(&format!("{mode} mode"), &refusal));
    }

    turn.begin(Transport::Acp, job.backchannel.is_some());
    turn.emit(RunEvent::Session { session_id: session.id.clone() });
    if is_unconfined && job.config.sandbox.is_none() {
        turn.emit(RunEvent::notice(
            "ACP has no sandbox. To insist on one, set `sandbox = true` under [cursor].",
        ));
    }
    let prompt = if session.is_substitute { turn.start_afresh() } else { job.prompt.into() };
    let mut complaint = session.prompt(turn, &prompt)?;
    if complaint.as_ref().is_some_and(|said| said.starts_with(RETRIABLE)) && !turn.has_used_tools()
    {
        turn.end_message();
        turn.emit(RunEvent::notice(
            "Cursor lost its connection before any tool ran; trying once more.",
        ));
        complaint = session.prompt(turn, &prompt)?;
    }
    match complaint {
        Some(said) => Err(explained("Cursor reported an error", &said)),
        None => turn.answer(&Value::Null, &Value::Null),
    }
}

/// Starts the agent, and returns it with its capabilities.
fn connect(turn: &mut Turn, model: Option<&str>) -> Result<(Connection, Value), Failure> {
    let job = turn.job;
    let command = match &job.config.acp_command {
        Some(argv) => program::named(argv)?,
        None => {
            program::cli(job.config)?.args(model.iter().flat_map(|id| ["--model", id])).arg("acp")
        }
    };
    // `authenticate` is never called: it is needless with a login, and opens a browser without.
    let mut agent = Connection::start(command, turn)?;
    let hello = json!({
        "protocolVersion": 1,
        "clientCapabilities": {"fs": {"readTextFile": false, "writeTextFile": false}, "terminal": false},
        "clientInfo": {"name": "mergeseal", "version": env!("CARGO_PKG_VERSION")},
    });
    let reply = agent.call(turn, "initialize", &hello)?;
    let mut reply = reply.map_err(|refusal| refused("the handshake", &refusal))?;
    Ok((agent, reply.get_mut("agentCapabilities").map(Value::take).unwrap_or_default()))
}

struct Session {
    agent: Connection,
    id: String,
    /// The values that the session's `model` option takes.
    models: Vec<String>,
    /// Whether this is a new session in place of one that could not be loaded.
    is_substitute: bool,
}

impl Session {
    fn open(turn: &mut Turn, model: Option<&str>) -> Result<Self, Failure> {
        let job = turn.job;
        let (mut agent, capabilities) = connect(turn, model)?;
        let place = json!({"cwd": job.dir.to_string_lossy(), "mcpServers": servers(job)});
        if let Some(resume) = job.resume.filter(|_| capabilities["loadSession"] == true) {
            let mut load = place.clone();
            load["sessionId"] = resume.session_id.into();
            if let Ok(loaded) = call_twice(&mut agent, turn, "session/load", &load)? {
                let (id, models) = (resume.session_id.into(), offered_models(&loaded));
                return Ok(Self { agent, id, models, is_substitute: false });
            }
        }
        let made = call_twice(&mut agent, turn, "session/new", &place)?;
        let made = made.map_err(|refusal| refused("a new session", &refusal))?;
        let id = made["sessionId"].as_str().ok_or_else(|| failed("Cursor named no session"))?;
        let (id, models) = (id.into(), offered_models(&made));
        Ok(Self { agent, id, models, is_substitute: job.resume.is_some() })
    }

    /// Returns whether the session offers `model`, which it writes as in `gpt-5.5[fast=false]`.
    fn select_model(&mut self, turn: &mut Turn, model: &str) -> Result<bool, Failure> {
        let name = if model == "auto" { "default" } else { model };
        let fits = |value: &&String| *value == model || value.split('[').next() == Some(name);
        let Some(value) = self.models.iter().find(fits) else { return Ok(model == "auto") };
        let choice = json!({"sessionId": self.id, "configId": "model", "value": value});
        let reply = self.agent.call(turn, "session/set_config_option", &choice)?;
        reply.map(|_| true).map_err(|refusal| refused(&format!("the model {model}"), &refusal))
    }

    fn ensure_listed(&self, job: &TurnRequest, model: &str) -> Result<(), Failure> {
        let available = match job.config.acp_command {
            Some(_) => self.models.clone(),
            None => cli::models(program::cli(job.config)?)?,
        };
        if available.iter().any(|listed| listed == model) {
            return Ok(());
        }
        let said =
            format!("Cannot use this model: {model}. Available models: {}", available.join(", "));
        Err(explained("Cursor refused the model", &said))
    }

    /// Plays one turn. Returns Cursor's complaint, if it ended with one.
    fn prompt(&mut self, turn: &mut Turn, text: &str) -> Result<Option<String>, Failure> {
        let reply = self.agent.prompt(turn, &self.id, text)?;
        let ended = reply.map_err(|refusal| refused("the prompt", &refusal))?;
        match ended["stopReason"].as_str().unwrap_or("no reason given") {
            "end_turn" => {}
            reason => return Err(failed(format!("Cursor stopped early: {reason}"))),
        }
        // The two line breaks tell it from an answer that merely quotes such words.
        let complaint = self.agent.last_chunk().strip_prefix("\n\n").map(str::trim);
        let is_error = |said: &&str| ERRORS_IN_PROSE.iter().any(|start| said.starts_with(start));
        Ok(complaint.filter(is_error).map(Into::into))
    }
}

/// Opening a session fails now and then for no reason that lasts.
fn call_twice(
    agent: &mut Connection,
    turn: &mut Turn,
    method: &str,
    params: &Value,
) -> Result<AcpReply, Failure> {
    match agent.call(turn, method, params)? {
        Err(refusal) if refusal["code"] == INTERNAL_ERROR => agent.call(turn, method, params),
        reply => Ok(reply),
    }
}

fn servers(job: &TurnRequest) -> Vec<Value> {
    job.mcp_servers(true)
        .map(|(name, server)| {
            let env: Vec<_> = server
                .env
                .iter()
                .map(|(name, value)| json!({"name": name, "value": value}))
                .collect();
            json!({"name": name, "command": server.command, "args": server.args, "env": env})
        })
        .collect()
}

fn offered_models(session: &Value) -> Vec<String> {
    let options = session["configOptions"].as_array().into_iter().flatten();
    let choices = options.filter(|option| option["id"] == "model");
    let values = choices.filter_map(|option| option["options"].as_array()).flatten();
    values.filter_map(|choice| choice["value"].as_str()).map(Into::into).collect()
}

fn refused(what: &str, refusal: &Value) -> Failure {
    let signed_out = (refusal["code"] == SIGNED_OUT).then_some("Authentication required");
    let mut said: Vec<_> = signed_out.into_iter().collect();
    said.extend(
        [&refusal["message"], &refusal["data"]["message"]].map(Value::as_str).iter().flatten(),
    );
    said.dedup();
    explained(&format!("Cursor refused {what}"), &said.join(": "))
}
