//! Claude Code, in print mode.

use serde_json::Value;

use super::call::{option, string, tokens};
use super::{Answer, Backend, Call, Cause, Failure, Profile, launch};
use crate::env;
use crate::policy::UserConfig;
use crate::process::Command;

const VARIABLES: [&str; 4] = ["ANTHROPIC_*", "CLAUDE_CONFIG_DIR", "CLAUDE_CODE_*", "DISABLE_*"];

/// A cloud's credentials are passed on only when Claude Code is set to use that cloud.
const CLOUDS: [(&str, &[&str]); 3] = [
    ("CLAUDE_CODE_USE_BEDROCK", &["AWS_*"]),
    ("CLAUDE_CODE_USE_VERTEX", &["GOOGLE_*", "CLOUDSDK_*", "CLOUD_ML_REGION", "VERTEX_*"]),
    ("CLAUDE_CODE_USE_FOUNDRY", &["AZURE_*"]),
];

/// Only the reading tools, and nothing of the repository's: no settings, hooks or `CLAUDE.md`.
/// `--safe-mode --restricted` would do the same, but older releases reject it.
#[rustfmt::skip]
const READ_ONLY: &[&str] = &[
    "--tools", "Read,Grep,Glob", "--permission-mode", "dontAsk", "--strict-mcp-config",
    "--setting-sources", "user", "--settings", r#"{"disableAllHooks":true}"#,
];

pub(super) struct Claude<'a>(pub &'a UserConfig);

impl Backend for Claude<'_> {
    fn profile(&self) -> Profile {
        let install = "npm install -g @anthropic-ai/claude-code";
        let login = "claude auth login (or set ANTHROPIC_API_KEY)";
        Profile {
            efforts: &["low", "medium", "high", "xhigh", "max"],
            ..Profile::new("claude", &["opus", "sonnet", "haiku", "fable"], install, login)
        }
    }

    fn command(&self) -> Result<Command, Failure> {
        let used = CLOUDS.iter().filter(|(switch, _)| env::var(switch).is_some());
        let own: Vec<_> = used.flat_map(|(_, names)| *names).chain(&VARIABLES).copied().collect();
        Ok(launch::reviewer(launch::find(&["claude"])?, &own, &self.0.pass_env))
    }

    fn ask(&self, call: &Call) -> Result<Answer, Failure> {
        let command = self
            .command()?
            .args(["-p", "--output-format", "json"])
            .args(READ_ONLY)
            .args(option("--model", call.model))
            .args(option("--effort", call.effort))
            .args(option("--resume", call.resume));
        // With `verbose` in the user's settings, the result is the last of an array of events.
        launch::events(command, call, |event| {
            result(event.as_array().and_then(|events| events.last()).unwrap_or(event))
        })
    }

    /// Claude Code has no command that lists models, and its aliases stand for full names.
    fn takes_unlisted(&self, model: &str) -> bool {
        model.starts_with("claude-")
    }

    fn free_probe(&self) -> Option<Result<(), Failure>> {
        let status =
            self.command().and_then(|claude| launch::query(claude.args(["auth", "status"])));
        Some(status.map(drop).map_err(|_| Failure::new(Cause::Login, "Not logged in")))
    }
}

fn result(event: &Value) -> Option<Result<Answer, Failure>> {
    if event["type"] != "result" {
        return None;
    }
    let text = string(&event["result"]).unwrap_or_default();
    if event["is_error"] == true {
        let said = if text.is_empty() { event["errors"].to_string() } else { text };
        return Some(Err(Failure::classify(&said)));
    }
    // A small model may have done chores beside the one that wrote the review.
    let models = event["modelUsage"].as_object().into_iter().flatten();
    let main = models.max_by_key(|(_, usage)| usage["outputTokens"].as_u64());
    let inputs = ["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"];
    Some(Ok(Answer {
        text,
        session_id: string(&event["session_id"]),
        model: main.map(|(model, _)| model.clone()),
        tokens: tokens(&event["usage"], &inputs, "output_tokens"),
        // Each tool result starts a turn, as the prompt does.
        tool_calls: event["num_turns"].as_u64().map(|turns| turns.saturating_sub(1)),
        refused_tool_calls: event["permission_denials"].as_array().map(|all| all.len() as u64),
    }))
}
