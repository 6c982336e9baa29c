//! Claude Code, in print mode.

use serde_json::{Value, json};

use super::driver::{Backend, Offered, Profile};
use super::{Answer, Call, Cause, Failure};
use crate::launch::call::{option, string, tokens};
use crate::launch::{self, AWS_VARIABLES, AZURE_VARIABLES, GOOGLE_VARIABLES};
use crate::model::Host;
use crate::policy::UserConfig;
use crate::process::Command;
use crate::{env, file};

const VARIABLES: [&str; 4] = ["ANTHROPIC_*", "CLAUDE_CONFIG_DIR", "CLAUDE_CODE_*", "DISABLE_*"];
/// It outranks `--effort`.
const EFFORT_VARIABLE: &str = "CLAUDE_CODE_EFFORT_LEVEL";
/// The starts of the variables that tie a process to the author's own session.
const SESSION_VARIABLES: [&str; 5] = [
    "CLAUDE_CODE_MESSAGING_",
    "CLAUDE_CODE_CHILD_",
    "CLAUDE_CODE_SESSION_ID",
    "CLAUDE_CODE_SSE_PORT",
    EFFORT_VARIABLE,
];

/// Claude Code has no command that lists models. These stand for the current one of each kind.
const ALIASES: [&str; 4] = ["opus", "sonnet", "haiku", "fable"];

/// A cloud through which Claude Code can reach its models.
struct Cloud {
    switches: &'static [&'static str],
    variables: &'static [&'static str],
    login: &'static str,
}

const CLOUDS: [Cloud; 3] = [
    Cloud {
        switches: &[
            "CLAUDE_CODE_USE_BEDROCK",
            "CLAUDE_CODE_USE_MANTLE",
            "CLAUDE_CODE_USE_ANTHROPIC_AWS",
        ],
        variables: AWS_VARIABLES,
        login: "Claude Code is set to use AWS. Renew those credentials, as with: aws sso login",
    },
    Cloud {
        switches: &["CLAUDE_CODE_USE_VERTEX", "CLAUDE_CODE_USE_ANTHROPIC_GOOGLE_CLOUD"],
        variables: GOOGLE_VARIABLES,
        login: "Claude Code is set to use Google Cloud. Renew those credentials, as with: gcloud auth application-default login",
    },
    Cloud {
        switches: &["CLAUDE_CODE_USE_FOUNDRY"],
        variables: AZURE_VARIABLES,
        login: "Claude Code is set to use Azure. Renew those credentials, as with: az login",
    },
];

/// Only the reading tools, and nothing of the repository's: no settings, hooks or `CLAUDE.md`.
/// `--safe-mode --restricted` would do the same, but older releases reject it.
#[rustfmt::skip]
const READ_ONLY: &[&str] = &[
    "--tools", "Read,Grep,Glob", "--permission-mode", "dontAsk", "--strict-mcp-config",
    "--setting-sources", "user",
];

pub(super) struct Claude<'a>(pub &'a UserConfig);

impl Backend for Claude<'_> {
    fn profile(&self) -> Profile {
        let install = "npm install -g @anthropic-ai/claude-code";
        Profile {
            efforts: &["low", "medium", "high", "xhigh", "max"],
            ..Profile::new("claude", install, Settings::load().login_advice())
        }
    }

    fn command(&self) -> Result<Command, Failure> {
        let settings = Settings::load();
        let of_clouds = settings.clouds().flat_map(|cloud| cloud.variables);
        let own: Vec<_> = of_clouds.chain(&VARIABLES).copied().collect();
        let claude = launch::reviewer(launch::find(&["claude"])?, &own, &self.0.pass_env);
        let is_of_session = |name: &str| SESSION_VARIABLES.iter().any(|it| name.starts_with(it));
        Ok(claude.inherit_only(|name| !is_of_session(name)))
    }

    fn ask(&self, call: &Call) -> Result<Answer, Failure> {
        let mut settings = json!({"disableAllHooks": true});
        if let Some(effort) = call.effort {
            // Given as a setting, the variable also outranks one in the user's own settings.
            settings["env"] = json!({EFFORT_VARIABLE: effort});
        }
        let command = self
            .command()?
            .args(["-p", "--output-format", "json"])
            .args(READ_ONLY)
            .args(["--settings", &settings.to_string()])
            .args(option("--model", call.model))
            .args(option("--effort", call.effort))
            .args(option("--resume", call.resume));
        // With `verbose` in the user's settings, the result is the last of an array of events.
        launch::events(command, call, |event| {
            result(event.as_array().and_then(|events| events.last()).unwrap_or(event))
        })
    }

    fn offered(&self) -> Result<Vec<Offered>, Failure> {
        Ok(ALIASES.map(Offered::named).into())
    }

    fn unnamed_models(&self, mut aliases: Vec<String>) -> Vec<Option<String>> {
        let own = Settings::load().model();
        if let Some(own) = &own {
            // Its own alias goes last: on a panel, that is most likely the same model again.
            aliases.sort_by_key(|alias| own.contains(alias));
        }
        own.into_iter().chain(aliases).map(Some).collect()
    }

    /// A full name, a cloud's own id or a gateway's model cannot be checked beforehand.
    fn takes_unlisted(&self, model: &str) -> bool {
        model.contains("claude-") || Settings::load().model().as_deref() == Some(model)
    }

    fn free_probe(&self) -> Option<Result<(), Failure>> {
        let status =
            self.command().and_then(|claude| launch::query(claude.args(["auth", "status"])));
        Some(status.map(drop).map_err(|_| Failure::new(Cause::Login, "Not logged in")))
    }
}

/// The user's own `settings.json`. One that cannot be read is one that Claude Code ignores too.
struct Settings(Value);

impl Settings {
    fn load() -> Self {
        let read =
            || file::read_json(&env::host_dir(Host::Claude).ok()?.join("settings.json")).ok()?;
        Self(read().unwrap_or_default())
    }

    /// Returns a variable as Claude Code will see it: its settings can set any.
    fn variable(&self, name: &str) -> Option<String> {
        match &self.0["env"][name] {
            Value::Null => env::var(name),
            Value::String(text) => Some(text.clone()).filter(|text| !text.is_empty()),
            other => Some(other.to_string()),
        }
    }

    fn model(&self) -> Option<String> {
        let model = self.variable("ANTHROPIC_MODEL").or_else(|| string(&self.0["model"]));
        model.filter(|model| model != "default")
    }

    fn clouds(&self) -> impl Iterator<Item = &'static Cloud> {
        let is_on = |switch: &&str| {
            self.variable(switch).is_some_and(|value| !["0", "false"].contains(&value.as_str()))
        };
        CLOUDS.iter().filter(move |cloud| cloud.switches.iter().any(is_on))
    }

    fn login_advice(&self) -> &'static str {
        if let Some(cloud) = self.clouds().next() {
            cloud.login
        } else if !self.0["apiKeyHelper"].is_null() {
            "Check Claude Code's apiKeyHelper, and list the variables that it needs under pass_env in mergeseal's config.toml"
        } else if env::calling_hosts().contains(&Host::Claude) {
            "Claude Code keeps CLAUDE_CODE_OAUTH_TOKEN out of its agent's shell, so that token alone cannot log a reviewer in. Ask a person to run: claude auth login (or set ANTHROPIC_API_KEY)"
        } else {
            "claude auth login (or set ANTHROPIC_API_KEY)"
        }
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
        effort: None,
        tokens: tokens(&event["usage"], &inputs, "output_tokens"),
        // Each tool result starts a turn, as the prompt does.
        tool_calls: event["num_turns"].as_u64().map(|turns| turns.saturating_sub(1)),
        refused_tool_calls: event["permission_denials"].as_array().map(|all| all.len() as u64),
    }))
}
