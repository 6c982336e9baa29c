//! The Cursor CLI, in print mode.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use serde_json::{Value, json};

use super::call::{option, string, tokens};
use super::driver::{AUTO, Backend, Offered, Profile};
use super::{Answer, Call, Cause, Failure, launch, ranking, transport};
use crate::model::{Host, Result};
use crate::policy::UserConfig;
use crate::process::Command;
use crate::{env, file, process};

pub const INSTALL: &str = "Install the Cursor CLI (cursor-agent) from https://cursor.com/cli";
pub const LOGIN: &str = "cursor-agent login (or set CURSOR_API_KEY)";

/// Cursor's own variables. `CURSOR_BACKEND_URL` is left out, as it would choose who answers.
pub const VARIABLES: [&str; 5] = [
    "CURSOR_API_KEY",
    "CURSOR_AUTH_TOKEN",
    "CURSOR_CONFIG_DIR",
    "CURSOR_DATA_DIR",
    "AGENT_CLI_CREDENTIAL_STORE",
];

pub const SETTINGS: &str = "cli-config.json";
/// A relative pattern covers only the workspace, so writes are denied twice.
const DENIED: [&str; 5] = ["Write(**)", "Write(/**)", "Shell(*)", "Mcp(*:*)", "WebFetch(*)"];

/// Finds the CLI under either of its names.
pub fn program() -> Result<PathBuf, Failure> {
    static FOUND: OnceLock<Result<PathBuf, Failure>> = OnceLock::new();
    let find = || match (launch::find(&["cursor-agent"]), process::find("agent")) {
        (Err(_), Some(agent)) if is_cursors(&agent) => Ok(agent),
        (Err(missing), Some(agent)) => {
            let why = format!("{}, and {} is not Cursor's", missing.message, agent.display());
            Err(Failure::new(Cause::NotInstalled, why))
        }
        (found, _) => found,
    };
    FOUND.get_or_init(find).clone()
}

/// Other vendors also call their program `agent`, and must get neither the code nor the key.
fn is_cursors(agent: &Path) -> bool {
    // Cursor's installer links both names to a file called `cursor-agent`.
    let real = dunce::canonicalize(agent).unwrap_or_default();
    if real.file_stem().is_some_and(|name| name == "cursor-agent") {
        return true;
    }
    // Its version is a date and a commit, and nothing else: 2026.11.05-86047df.
    let version = regex_lite::Regex::new(r"^20\d\d\.\d\d\.\d\d(-\d\d)*-[0-9a-f]{7,}$");
    let said = launch::query(launch::scrubbed(agent, &[""; 0]).arg("--version"));
    said.is_ok_and(|said| version.is_ok_and(|version| version.is_match(said.trim())))
}

/// Keeps the CLI from running a repository's `.envrc` or opening a browser.
pub fn headless(command: Command) -> Command {
    command.env("DIRENV_DISABLE", "1").env("NO_OPEN_BROWSER", "1")
}

/// Asks `cursor` for its models. That is free, and fails without a login, so it is also the probe.
pub fn models(cursor: Command) -> Result<Vec<String>, Failure> {
    let listing = launch::query(cursor.arg("models"))?;
    let is_id = |id: &&str| id.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c));
    let ids = listing.lines().filter_map(|line| Some(line.split_once(" - ")?.0.trim()));
    match ids.filter(is_id).map(str::to_owned).collect::<Vec<_>>() {
        ids if ids.is_empty() => Err(Failure::classify(&format!("It lists no models. {listing}"))),
        ids => Ok(ids),
    }
}

/// What the CLI has streamed of one turn.
#[derive(Default)]
struct Stream {
    last_message: Option<String>,
    tool_calls: u64,
    refused_tool_calls: u64,
}

impl Stream {
    /// Takes in one event. Returns the outcome at the `result` event, which ends a run.
    fn read(&mut self, event: &Value) -> Option<Result<Answer, Failure>> {
        match event["type"].as_str() {
            Some("assistant") => {
                let message = transport::message_text(event);
                if !message.trim().is_empty() {
                    self.last_message = Some(message);
                }
            }
            Some("tool_call") if event["subtype"] == "started" => self.tool_calls += 1,
            Some("tool_call") => {
                let mut calls = event["tool_call"].as_object().into_iter().flatten();
                let was_refused = calls.any(|(_, call)| call["result"].get("rejected").is_some());
                self.refused_tool_calls += u64::from(was_refused);
            }
            Some("result") => return Some(self.outcome(event)),
            None if event.get("result").is_some() => return Some(self.outcome(event)),
            Some(_) | None => {}
        }
        None
    }

    fn outcome(&mut self, result: &Value) -> Result<Answer, Failure> {
        let whole = string(&result["result"]).unwrap_or_default();
        if result["is_error"] == true {
            return Err(Failure::classify(&format!("It reported an error (is_error): {whole}")));
        }
        let inputs = ["inputTokens", "cacheReadTokens", "cacheWriteTokens"];
        Ok(Answer {
            // `result` joins every message of the turn. An early one may say that a tool failed,
            // which would read as "I could not read the change".
            text: self.last_message.take().unwrap_or(whole),
            session_id: string(&result["session_id"]),
            tokens: tokens(&result["usage"], &inputs, "outputTokens"),
            tool_calls: Some(self.tool_calls),
            refused_tool_calls: Some(self.refused_tool_calls),
            ..Answer::default()
        })
    }
}

pub(super) struct Cursor<'a>(pub &'a UserConfig);

impl Backend for Cursor<'_> {
    fn profile(&self) -> Profile {
        Profile::new("cursor", INSTALL, LOGIN)
    }

    fn command(&self) -> Result<Command, Failure> {
        if self.transport().is_some() {
            return transport::review_program(&self.0.cursor);
        }
        let (program, args) = match &self.0.cursor.command {
            Some(argv) => (launch::find(&[argv.program()])?, argv.args()),
            None => (program()?, &[][..]),
        };
        Ok(headless(launch::reviewer(program, &VARIABLES, &self.0.pass_env)).args(args))
    }

    fn ask(&self, call: &Call) -> Result<Answer, Failure> {
        if self.transport().is_some() {
            return transport::review(&self.0.cursor, call);
        }
        let command = self
            .command()?
            .env("CURSOR_CONFIG_DIR", read_only_settings()?)
            .args(["-p", "--output-format", "stream-json", "--trust", "--mode", "ask"])
            .args(option("--model", call.model))
            .args(option("--resume", call.resume));
        let mut stream = Stream::default();
        launch::events(command, call, |event| stream.read(event))
    }

    fn offered(&self) -> Result<Vec<Offered>, Failure> {
        let mut names = match self.transport() {
            Some(_) => transport::review_models(&self.0.cursor)?,
            None => models(self.command()?)?,
        };
        if !names.iter().any(|name| name == AUTO) {
            names.push(AUTO.into());
        }
        Ok(names.into_iter().map(Offered::named).collect())
    }

    /// The user's own choice is left aside: under Cursor, it is the model that wrote the change.
    fn unnamed_models(&self, offered: Vec<String>) -> Vec<Option<String>> {
        ranking::best_models(&offered).into_iter().chain([AUTO.into()]).map(Some).collect()
    }

    /// The SDK lists `NAME`, and takes the CLI's `NAME-high` as that model with a parameter.
    fn takes_unlisted(&self, _model: &str) -> bool {
        self.transport().is_some()
    }

    fn transport(&self) -> Option<&'static str> {
        transport::for_review(&self.0.cursor)
    }

    fn free_probe(&self) -> Option<Result<(), Failure>> {
        Some(self.offered().map(drop))
    }
}

/// Returns the file of the user's CLI settings, whether or not it exists yet.
pub fn settings_file() -> Result<PathBuf> {
    let dir = match (env::path("CURSOR_CONFIG_DIR"), env::path("XDG_CONFIG_HOME")) {
        (Some(dir), _) => dir,
        (None, Some(base)) if base.join("cursor").join(SETTINGS).exists() => base.join("cursor"),
        (None, _) => env::host_dir(Host::Cursor)?,
    };
    Ok(dir.join(SETTINGS))
}

/// Returns a directory with a copy of the user's CLI settings in which nothing may be written, run
/// or fetched. The CLI saves `--model` as the default, which must not happen to the user's own file.
fn read_only_settings() -> Result<PathBuf> {
    let own: Option<Value> = file::read_json(&settings_file()?).ok().flatten();
    let mut settings = own
        .filter(Value::is_object)
        .unwrap_or_else(|| json!({"version": 1, "editor": {"vimMode": false}}));
    let mut deny = settings["permissions"]["deny"].as_array().cloned().unwrap_or_default();
    deny.extend(DENIED.map(Value::from));
    settings["permissions"] = json!({"allow": [], "deny": deny});
    settings["approvalMode"] = "allowlist".into();
    settings["autoAcceptWebSearch"] = false.into();
    let dir = env::cache_dir()?.join("cursor-settings");
    file::write_json(&dir.join(SETTINGS), &settings)?;
    Ok(dir)
}
