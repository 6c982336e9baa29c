//! GitHub's Copilot CLI.

use serde_json::Value;

use super::driver::{AUTO, Backend, Offered, Profile};
use super::{Answer, Call, Failure, ranking};
use crate::launch;
use crate::launch::call::{option, string};
use crate::model::Host;
use crate::policy::UserConfig;
use crate::process::Command;
use crate::{env, file};

/// `COPILOT_ALLOW_ALL` is left out: it would trust the checkout, and so run its hooks.
#[rustfmt::skip]
const VARIABLES: &[&str] = &[
    "COPILOT_GITHUB_TOKEN", "GH_TOKEN", "GITHUB_TOKEN", "GH_HOST", "GH_CONFIG_DIR",
    "COPILOT_GH_HOST", "COPILOT_HOME", "COPILOT_CACHE_HOME", "COPILOT_OFFLINE", "COPILOT_PROVIDER_*",
];

#[rustfmt::skip]
const READ_ONLY: &[&str] = &[
    "--available-tools=view,grep,glob", "--deny-tool=write", "--deny-tool=shell",
    "--disable-builtin-mcps", "--no-custom-instructions", "--no-ask-user", "--no-auto-update",
];

pub(super) struct Copilot<'a>(pub &'a UserConfig);

impl Backend for Copilot<'_> {
    fn profile(&self) -> Profile {
        let login = if env::calling_hosts().contains(&Host::Copilot) {
            "Copilot keeps COPILOT_GITHUB_TOKEN and COPILOT_PROVIDER_* out of its agent's shell, so those alone cannot log a reviewer in. Ask a person to run: copilot login"
        } else if has_own_provider() {
            "Copilot is set to use your own provider. Check COPILOT_PROVIDER_API_KEY"
        } else {
            "copilot login (or set COPILOT_GITHUB_TOKEN)"
        };
        Profile {
            efforts: &["none", "minimal", "low", "medium", "high", "xhigh", "max"],
            ..Profile::new("copilot", "npm install -g @github/copilot", login)
        }
    }

    fn command(&self) -> Result<Command, Failure> {
        Ok(launch::reviewer(launch::find(&["copilot"])?, VARIABLES, &self.0.pass_env))
    }

    fn ask(&self, call: &Call) -> Result<Answer, Failure> {
        // No `-p`: with it, stdin is dropped without a word.
        let command = self
            .command()?
            .args(["--output-format", "json"])
            .args(READ_ONLY)
            .args(users_servers().iter().map(|name| format!("--disable-mcp-server={name}")))
            .args(option("--model", call.model))
            .args(option("--reasoning-effort", call.effort))
            .args(call.resume.map(|id| format!("--resume={id}")));
        let mut answer = Answer::default();
        let (mut tool_calls, mut error) = (0, None);
        launch::events(command, call, |event| {
            let data = &event["data"];
            match event["type"].as_str()? {
                "assistant.message" => {
                    answer.text = string(&data["content"]).unwrap_or_default();
                    answer.model = string(&data["model"]);
                    tool_calls += data["toolRequests"].as_array().map_or(0, Vec::len) as u64;
                }
                "session.error" => error = string(&data["message"]),
                "result" if event["exitCode"] == 0 => {
                    answer.session_id = string(&event["sessionId"]);
                    answer.tool_calls = Some(tool_calls);
                    return Some(Ok(answer.clone()));
                }
                // With no error event the cause is on stderr, which the exit brings to light.
                "result" => return error.as_deref().map(|said| Err(Failure::classify(said))),
                _ => {}
            }
            None
        })
    }

    fn offered(&self) -> Result<Vec<Offered>, Failure> {
        if has_own_provider() {
            return Ok(Vec::new());
        }
        let help = launch::query(self.command()?.args(["help", "config"]))?;
        let section = help.lines().map(str::trim).skip_while(|line| !line.starts_with("`model`"));
        let models = section.skip(1).map_while(|line| line.strip_prefix("- \"")?.strip_suffix('"'));
        Ok(models.chain([AUTO]).map(Offered::named).collect())
    }

    /// Its list is built into the program, and holds models that are retired or beyond the user's
    /// plan. So Copilot picks first, by the user's own setting, and reports what it picked.
    fn unnamed_models(&self, offered: Vec<String>) -> Vec<Option<String>> {
        let mut models = vec![env::var("COPILOT_MODEL")];
        if !has_own_provider() {
            models.extend(ranking::best_models(&offered).into_iter().map(Some));
            models.push(Some(AUTO.into()));
        }
        models
    }

    fn takes_unlisted(&self, model: &str) -> bool {
        has_own_provider() || env::var("COPILOT_MODEL").as_deref() == Some(model)
    }
}

fn has_own_provider() -> bool {
    env::var("COPILOT_PROVIDER_BASE_URL").is_some()
}

/// Returns the names of the user's MCP servers. The reviewer is not offered their tools, but
/// Copilot would start them all the same.
fn users_servers() -> Vec<String> {
    let read = || {
        let path = env::host_dir(Host::Copilot).ok()?.join("mcp-config.json");
        let config: Value = file::read_json(&path).ok()??;
        Some(config["mcpServers"].as_object()?.keys().cloned().collect())
    };
    read().unwrap_or_default()
}
