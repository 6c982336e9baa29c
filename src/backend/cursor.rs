//! The Cursor CLI, in print mode.

use std::path::PathBuf;

use serde_json::Value;

use super::call::{option, string, tokens};
use super::{Answer, Backend, Call, Failure, Profile, launch};
use crate::policy::UserConfig;
use crate::process::Command;

pub const DEFAULT_MODEL: &str = "gpt-5.5-high";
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

const MODELS: [&str; 7] = [
    DEFAULT_MODEL,
    "claude-opus-4-8-thinking-high",
    "gemini-3.1-pro",
    "grok-4.5",
    "composer-2.5",
    "gpt-5.3-codex",
    "auto",
];

/// Finds the CLI under either of its names.
pub fn program() -> Result<PathBuf, Failure> {
    launch::find(&["cursor-agent", "agent"])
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

/// Reads the `result` event, which ends a run.
pub fn result(event: &Value) -> Option<Result<Answer, Failure>> {
    let is_bare_result = event["type"].is_null() && event.get("result").is_some();
    if event["type"] != "result" && !is_bare_result {
        return None;
    }
    let text = string(&event["result"]).unwrap_or_default();
    if event["is_error"] == true {
        return Some(Err(Failure::classify(&format!("It reported an error (is_error): {text}"))));
    }
    let inputs = ["inputTokens", "cacheReadTokens", "cacheWriteTokens"];
    Some(Ok(Answer {
        text,
        session_id: string(&event["session_id"]),
        tokens: tokens(&event["usage"], &inputs, "outputTokens"),
        ..Answer::default()
    }))
}

pub(super) struct Cursor<'a>(pub &'a UserConfig);

impl Backend for Cursor<'_> {
    fn profile(&self) -> Profile {
        Profile::new("cursor", &MODELS, INSTALL, LOGIN)
    }

    fn command(&self) -> Result<Command, Failure> {
        let (program, args) = match &self.0.cursor.command {
            Some(argv) => (launch::find(&[argv.program()])?, argv.args()),
            None => (program()?, &[][..]),
        };
        Ok(headless(launch::reviewer(program, &VARIABLES, &self.0.pass_env)).args(args))
    }

    fn ask(&self, call: &Call) -> Result<Answer, Failure> {
        let command = self
            .command()?
            .args(["-p", "--output-format", "json", "--trust", "--mode", "ask"])
            .args(option("--model", call.model))
            .args(option("--resume", call.resume));
        launch::events(command, call, result)
    }

    fn live_models(&self) -> Result<Vec<String>, Failure> {
        models(self.command()?)
    }

    fn free_probe(&self) -> Option<Result<(), Failure>> {
        Some(self.live_models().map(drop))
    }
}
