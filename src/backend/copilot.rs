//! GitHub's Copilot CLI.

use super::call::{option, string};
use super::{Answer, Backend, Call, Failure, Profile, launch};
use crate::policy::UserConfig;
use crate::process::Command;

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
        let models =
            ["gpt-5.5", "claude-opus-4.8", "gemini-3.8-flash", "grok-4.5", "gpt-5.4", "auto"];
        let login = "copilot login (or set COPILOT_GITHUB_TOKEN)";
        Profile {
            efforts: &["low", "medium", "high", "xhigh", "max"],
            ..Profile::new("copilot", &models, "npm install -g @github/copilot", login)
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

    fn live_models(&self) -> Result<Vec<String>, Failure> {
        let help = launch::query(self.command()?.args(["help", "config"]))?;
        let section = help.lines().map(str::trim).skip_while(|line| !line.starts_with("`model`"));
        let models = section.skip(1).map_while(|line| line.strip_prefix("- \"")?.strip_suffix('"'));
        Ok(models.map(str::to_owned).collect())
    }
}
