//! Real Claude Code, Codex and Copilot CLI, pointed at a mock model.

use serde_json::json;

use super::{MockModel, Step, clients_dir};
use crate::support::{Ran, World};

const DUMMY_KEY: &str = "offline-dummy-key";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Agent {
    Claude,
    Codex,
    Copilot,
}

impl Agent {
    pub fn program(self) -> &'static str {
        match self {
            Self::Claude => "claude",
            Self::Codex => "codex",
            Self::Copilot => "copilot",
        }
    }

    /// Returns the step in which this client's model runs `command` in its shell.
    pub fn runs(self, label: &str, command: &str) -> Step {
        match self {
            Self::Claude => Step::bash(label, command),
            // Sooner than this, Codex would hand back a command that is still running.
            Self::Codex => {
                Step::call(label, "exec_command", json!({"cmd": command, "yield_time_ms": 30_000}))
            }
            Self::Copilot => {
                Step::call(label, "bash", json!({"command": command, "description": "Work"}))
            }
        }
    }

    /// Puts the client on the world's `PATH`, and sets the world so that it talks to `model`.
    pub fn connect(self, world: &mut World, model: &MockModel) {
        world
            .link(self.program(), clients_dir().join("npm/node_modules/.bin").join(self.program()));
        world.link("node", which::which("node").unwrap());
        let (url, versioned_url) = (&model.server.url, format!("{}/v1", model.server.url));
        let variables: &[(&str, &str)] = match self {
            Self::Claude => &[
                ("ANTHROPIC_BASE_URL", url),
                ("ANTHROPIC_API_KEY", DUMMY_KEY),
                ("CLAUDE_CODE_MAX_RETRIES", "0"),
                ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"),
                ("DISABLE_AUTOUPDATER", "1"),
            ],
            Self::Codex => {
                let config = format!(
                    "model_provider = 'mock'\ncheck_for_update_on_startup = false\nanalytics.enabled = false\n\
                     [model_providers.mock]\nname = 'mock'\nbase_url = '{versioned_url}'\nenv_key = 'OPENAI_API_KEY'\n\
                     wire_api = 'responses'\nrequest_max_retries = 0\nstream_max_retries = 0\n"
                );
                world.write(world.home.join(".codex/config.toml"), config);
                &[("OPENAI_API_KEY", DUMMY_KEY)]
            }
            Self::Copilot => &[
                ("COPILOT_OFFLINE", "true"),
                ("COPILOT_AUTO_UPDATE", "false"),
                ("COPILOT_PROVIDER_BASE_URL", &versioned_url),
                ("COPILOT_PROVIDER_API_KEY", DUMMY_KEY),
                ("COPILOT_MODEL", "mock-model"),
            ],
        };
        world.env.extend(variables.iter().map(|(name, value)| ((*name).into(), (*value).into())));
    }

    /// Has the client play `model`'s script in the repository, or in `dir` below it.
    ///
    /// Approve tools in `args`, or the client's own refusal will look like the hook's.
    pub fn play(self, world: &mut World, model: &MockModel, dir: &str, args: &[&str]) -> Ran {
        self.connect(world, model);
        let headless: &[&str] = match self {
            Self::Claude => &["-p", "--output-format", "json"],
            Self::Codex => &["exec", "--json"],
            Self::Copilot => &["--output-format", "json"],
        };
        let mut client = world.command("timeout");
        client
            .args(["-k", "5", "600", self.program()])
            .args(headless)
            .args(args)
            .current_dir(world.repo.join(dir));
        Ran::of(client, b"Go.")
    }
}
