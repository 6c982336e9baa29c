//! Codex, through `codex exec`.

use serde_json::Value;

use super::driver::{Backend, Offered, Profile};
use super::{Answer, Call, Failure};
use crate::launch::call::{option, string, tokens};
use crate::launch::{self, AWS_VARIABLES, GOOGLE_VARIABLES};
use crate::model::Host;
use crate::policy::UserConfig;
use crate::process::Command;
use crate::{env, file};

/// The variables that log Codex in with no stored login.
const KEY_VARIABLES: [&str; 2] = ["CODEX_API_KEY", "CODEX_ACCESS_TOKEN"];
const VARIABLES: [&str; 5] =
    ["OPENAI_*", "CODEX_HOME", "CODEX_SQLITE_HOME", "CODEX_OSS_*", "CODEX_CA_CERTIFICATE"];

/// A trusted project is writable unless the sandbox is named, and the user's rules would let
/// commands out of it. The sandbox covers only the shell, so all else that can act is turned off.
/// `AGENTS.md` would recast the reviewer.
#[rustfmt::skip]
const READ_ONLY: &[&str] = &[
    "--sandbox", "read-only", "--disable", "hooks", "--disable", "apps", "--disable", "plugins",
    "--ignore-rules", "-c", r#"approval_policy="never""#, "-c", r#"web_search="disabled""#,
    "-c", "notify=[]", "-c", "project_doc_max_bytes=0",
];

pub(super) struct Codex<'a>(pub &'a UserConfig);

impl Backend for Codex<'_> {
    fn profile(&self) -> Profile {
        let login = match Config::load().provider() {
            Some(provider) => format!(
                "Codex is set to use the provider `{provider}`. Check its key, or use: codex login"
            ),
            None => "codex login (or set CODEX_API_KEY)".into(),
        };
        Profile {
            efforts: &["none", "minimal", "low", "medium", "high", "xhigh", "max", "ultra"],
            ..Profile::new("codex", "npm install -g @openai/codex", &login)
        }
    }

    fn command(&self) -> Result<Command, Failure> {
        let chosen = [Config::load().login_variables(), self.0.pass_env.clone()].concat();
        Ok(launch::reviewer(launch::find(&["codex"])?, &VARIABLES, &chosen))
    }

    fn ask(&self, call: &Call) -> Result<Answer, Failure> {
        let effort = call.effort.map(|effort| format!(r#"model_reasoning_effort="{effort}""#));
        let command = self
            .command()?
            .args(["exec", "--json", "--skip-git-repo-check"])
            .args(READ_ONLY)
            .args(option("-c", Config::load().servers_off().as_deref()))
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

    fn offered(&self) -> Result<Vec<Offered>, Failure> {
        let listing = launch::query(self.command()?.args(["debug", "models"]))?;
        let listing: Value = serde_json::from_str(&listing).map_err(crate::model::Error::from)?;
        let mut models: Vec<_> = listing["models"].as_array().into_iter().flatten().collect();
        models.retain(|model| model["visibility"] != "hide");
        // The lowest is the one that Codex itself would use.
        models.sort_by_key(|model| model["priority"].as_i64());
        let offered = |model: &Value| {
            let levels = model["supported_reasoning_levels"].as_array().into_iter().flatten();
            let efforts = levels.filter_map(|level| string(&level["effort"])).collect();
            Some(Offered { name: string(&model["slug"])?, efforts })
        };
        Ok(models.into_iter().filter_map(offered).collect())
    }

    /// Codex does not report which model ran, so the user's choice is named to it like any other.
    fn unnamed_models(&self, offered: Vec<String>) -> Vec<Option<String>> {
        Config::load().setting("model").into_iter().chain(offered).map(Some).collect()
    }

    /// Codex's list is OpenAI's, and says nothing about another provider's models.
    fn takes_unlisted(&self, model: &str) -> bool {
        let config = Config::load();
        config.setting("model").as_deref() == Some(model)
            || (config.provider().is_some() && config.setting("model").is_some())
    }

    /// `login status` knows only of a stored login, so any other kind takes a real call.
    fn free_probe(&self) -> Option<Result<(), Failure>> {
        let has_key = KEY_VARIABLES.iter().any(|key| env::var(key).is_some());
        if has_key || Config::load().provider().is_some() {
            return None;
        }
        let status =
            self.command().and_then(|codex| launch::query(codex.args(["login", "status"])));
        Some(status.map(drop))
    }
}

/// The user's own `config.toml`. If it cannot be read, Codex will say why when it is called.
struct Config(Value);

impl Config {
    fn load() -> Self {
        let read = || {
            let path = env::host_dir(Host::Codex).ok()?.join("config.toml");
            toml::from_str(&file::read_text(&path).ok()??).ok()
        };
        Self(read().unwrap_or_default())
    }

    fn setting(&self, key: &str) -> Option<String> {
        let profile = &self.0["profiles"][self.0["profile"].as_str().unwrap_or_default()];
        string(&profile[key]).or_else(|| string(&self.0[key]))
    }

    /// Returns who serves the models, unless that is OpenAI.
    fn provider(&self) -> Option<String> {
        self.setting("model_provider").filter(|provider| provider != "openai")
    }

    /// Returns the variables from which Codex, as it is set up, may take its login.
    fn login_variables(&self) -> Vec<String> {
        let provider = self.provider().unwrap_or_default();
        let of_cloud = if provider.contains("bedrock") {
            AWS_VARIABLES
        } else if ["gcp", "google", "vertex"].iter().any(|word| provider.contains(word)) {
            GOOGLE_VARIABLES
        } else {
            &[]
        };
        let mut names: Vec<_> =
            of_cloud.iter().chain(&KEY_VARIABLES).map(|&it| it.into()).collect();
        for (_, provider) in self.0["model_providers"].as_object().into_iter().flatten() {
            let headers = provider["env_http_headers"].as_object().into_iter().flatten();
            names.extend(headers.filter_map(|(_, name)| string(name)));
            names.extend(string(&provider["env_key"]));
        }
        names
    }

    /// Returns the setting that turns the user's MCP servers off. Tables are merged, so an empty
    /// one would not do it: each server must be named.
    fn servers_off(&self) -> Option<String> {
        let off = toml::Value::from(toml::Table::from_iter([("enabled".into(), false.into())]));
        let names = self.0["mcp_servers"].as_object()?.keys();
        let servers: toml::Table = names.map(|name| (name.clone(), off.clone())).collect();
        Some(format!("mcp_servers={}", toml::Value::from(servers)))
    }
}
