//! The Cursor CLI, in print mode.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::call::{option, string, tokens};
use super::{Answer, Backend, Call, Failure, Profile, launch, transport};
use crate::model::Result;
use crate::policy::UserConfig;
use crate::process::Command;
use crate::{env, file};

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
            .args(["-p", "--output-format", "json", "--trust", "--mode", "ask"])
            .args(option("--model", call.model))
            .args(option("--resume", call.resume));
        launch::events(command, call, result)
    }

    fn live_models(&self) -> Result<Vec<String>, Failure> {
        match self.transport() {
            Some(_) => transport::review_models(&self.0.cursor),
            None => models(self.command()?),
        }
    }

    fn transport(&self) -> Option<&'static str> {
        transport::for_review(&self.0.cursor)
    }

    fn free_probe(&self) -> Option<Result<(), Failure>> {
        Some(self.live_models().map(drop))
    }
}

/// Returns a directory with a copy of the user's CLI settings in which nothing may be written or
/// run. The CLI saves `--model` as the default, which must not happen to the user's own file.
fn read_only_settings() -> Result<PathBuf> {
    const NAME: &str = "cli-config.json";
    let under_xdg = env::path("XDG_CONFIG_HOME").map(|dir| dir.join("cursor"));
    let dirs = [env::path("CURSOR_CONFIG_DIR"), under_xdg, Some(env::home()?.join(".cursor"))];
    let own = dirs.iter().flatten().find_map(|dir| file::read_json(&dir.join(NAME)).ok()?);
    let mut settings = own
        .filter(Value::is_object)
        .unwrap_or_else(|| json!({"version": 1, "editor": {"vimMode": false}}));
    let denied = settings["permissions"]["deny"].as_array().cloned().unwrap_or_default();
    let deny = [denied, ["Write(**)", "Shell(*)", "Mcp(*:*)"].map(Value::from).into()].concat();
    settings["permissions"] = json!({"allow": [], "deny": deny});
    let dir = env::cache_dir()?.join("cursor-settings");
    file::write_json(&dir.join(NAME), &settings)?;
    Ok(dir)
}
