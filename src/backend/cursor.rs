//! Cursor as a reviewer: its CLI in print mode, or the transport that the user has chosen.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::driver::{AUTO, Backend, Offered, Profile};
use super::{Answer, Call, Failure, ranking};
use crate::cursor::cli::{
    INSTALL, LOGIN, SETTINGS, VARIABLES, headless, models, program, settings_file,
};
use crate::cursor::transport;
use crate::launch;
use crate::launch::call::{option, string, tokens};
use crate::model::Result;
use crate::policy::UserConfig;
use crate::process::Command;
use crate::{env, file};

/// A relative pattern covers only the workspace, so writes are denied twice.
const DENIED: [&str; 5] = ["Write(**)", "Write(/**)", "Shell(*)", "Mcp(*:*)", "WebFetch(*)"];

/// What the CLI has streamed of one turn.
#[derive(Default)]
struct Stream {
    messages: Vec<String>,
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
                    self.messages.push(message);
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

    /// Returns the messages from the last one with a verdict on, or else the last alone. Those before
    /// it only narrate the work, and "a tool failed" would read as "I could not read the change".
    fn review(&self) -> Option<String> {
        let has_verdict = |message: &String| {
            ["<verdict>", "verdict="].iter().any(|tag| message.to_lowercase().contains(tag))
        };
        let last = self.messages.len().checked_sub(1)?;
        let start = self.messages.iter().rposition(has_verdict).unwrap_or(last);
        Some(self.messages[start..].join("\n\n"))
    }

    fn outcome(&self, result: &Value) -> Result<Answer, Failure> {
        let whole = string(&result["result"]).unwrap_or_default();
        if result["is_error"] == true {
            return Err(Failure::classify(&format!("It reported an error (is_error): {whole}")));
        }
        let inputs = ["inputTokens", "cacheReadTokens", "cacheWriteTokens"];
        Ok(Answer {
            text: self.review().unwrap_or(whole),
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
