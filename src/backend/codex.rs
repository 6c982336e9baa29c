//! Codex, through `codex exec`.

use serde_json::Value;

use super::call::{option, string, tokens};
use super::{Answer, Backend, Call, Failure, Profile, launch};
use crate::policy::UserConfig;
use crate::process::Command;
use crate::{env, file};

const VARIABLES: [&str; 4] = ["OPENAI_*", "CODEX_HOME", "CODEX_API_KEY", "CODEX_CA_CERTIFICATE"];

/// A trusted project is writable unless the sandbox is named, and `AGENTS.md` recasts the reviewer.
#[rustfmt::skip]
const READ_ONLY: &[&str] = &[
    "--sandbox", "read-only", "--disable", "hooks",
    "-c", r#"approval_policy="never""#, "-c", "project_doc_max_bytes=0",
];

pub(super) struct Codex<'a>(pub &'a UserConfig);

impl Backend for Codex<'_> {
    fn profile(&self) -> Profile {
        let models = ["gpt-5.5", "gpt-5.6-sol", "gpt-5.6-terra", "gpt-5.4", "gpt-5.3-codex"];
        let login = "codex login (or set CODEX_API_KEY)";
        Profile {
            efforts: &["none", "minimal", "low", "medium", "high", "xhigh", "max"],
            ..Profile::new("codex", &models, "npm install -g @openai/codex", login)
        }
    }

    fn command(&self) -> Result<Command, Failure> {
        let chosen = [provider_variables(), self.0.pass_env.clone()].concat();
        Ok(launch::reviewer(launch::find(&["codex"])?, &VARIABLES, &chosen))
    }

    fn ask(&self, call: &Call) -> Result<Answer, Failure> {
        let effort = call.effort.map(|effort| format!(r#"model_reasoning_effort="{effort}""#));
        let command = self
            .command()?
            .args(["exec", "--json", "--skip-git-repo-check"])
            .args(READ_ONLY)
            .args(option("-m", call.model))
            .args(option("-c", effort.as_deref()))
            .args(option("resume", call.resume))
            .arg("-");
        let mut answer = Answer::default();
        let mut tool_calls = 0;
        launch::events(command, call, |event| {
            let item = &event["item"];
            match (event["type"].as_str()?, item["type"].as_str()) {
                ("thread.started", _) => answer.session_id = string(&event["thread_id"]),
                ("item.completed", Some("agent_message")) => answer.text = string(&item["text"])?,
                // An `error` item may be a mere warning in a good run.
                ("item.completed", Some("error" | "reasoning")) => {}
                ("item.completed", _) => tool_calls += 1,
                ("turn.failed", _) => {
                    let said = event["error"]["message"].as_str().unwrap_or("The turn failed");
                    return Some(Err(Failure::classify(said)));
                }
                ("turn.completed", _) => {
                    answer.tokens = tokens(&event["usage"], &["input_tokens"], "output_tokens");
                    answer.tool_calls = Some(tool_calls);
                    return Some(Ok(answer.clone()));
                }
                _ => {}
            }
            None
        })
    }

    fn live_models(&self) -> Result<Vec<String>, Failure> {
        let listing = launch::query(self.command()?.args(["debug", "models"]))?;
        let listing: Value = serde_json::from_str(&listing).unwrap_or_default();
        let models = listing["models"].as_array().into_iter().flatten();
        let listed = models.filter(|model| model["visibility"] != "hide");
        Ok(listed.filter_map(|model| string(&model["slug"])).collect())
    }

    /// `login status` knows only of a stored login, so a key in a variable takes a real call.
    fn free_probe(&self) -> Option<Result<(), Failure>> {
        let mut keys = provider_variables().into_iter().chain(["CODEX_API_KEY".into()]);
        let status = || launch::query(self.command()?.args(["login", "status"])).map(drop);
        keys.all(|key| env::var(&key).is_none()).then(status)
    }
}

/// Returns the variables in which the user's own Codex providers keep their keys.
fn provider_variables() -> Vec<String> {
    let read = || {
        let home = env::path("CODEX_HOME").or_else(|| Some(env::home().ok()?.join(".codex")))?;
        let config: Value =
            toml::from_str(&file::read_text(&home.join("config.toml")).ok()??).ok()?;
        let providers = config["model_providers"].as_object()?.values();
        let names = providers.flat_map(|provider| {
            let headers = provider["env_http_headers"].as_object().into_iter().flatten();
            headers.map(|(_, name)| name).chain([&provider["env_key"]]).filter_map(string)
        });
        Some(names.collect())
    };
    read().unwrap_or_default()
}
