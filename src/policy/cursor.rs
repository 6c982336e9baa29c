//! The `[cursor]` table of the user's config.

use std::collections::BTreeMap;
use std::fmt;
use std::num::NonZeroU32;
use std::path::PathBuf;

use clap::ValueEnum;
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{UserConfig, some_any_case};
use crate::env;
use crate::model::{Error, Result};

/// How mergeseal drives Cursor. The variable `MERGESEAL_CURSOR_<KEY>` overrides each key.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct CursorConfig {
    /// The Cursor CLI, if it is not on `PATH`.
    pub command: Option<Argv>,
    /// The whole command of an ACP agent; by default the Cursor CLI with `acp`.
    pub acp_command: Option<Argv>,
    /// The SDK bridge, if neither `cursor sdk install` nor `PATH` provides it.
    pub bridge_command: Option<Argv>,
    /// Answers the permission requests that a mode leaves open, in place of the inbox.
    pub approval_command: Option<Argv>,
    /// The address of Cursor's API.
    pub api_url: Option<String>,
    /// The transport of reviews; by default the CLI's plain print mode.
    #[serde(deserialize_with = "some_any_case")]
    pub review_transport: Option<Route>,
    /// The profile of a run that names none.
    pub profile: Option<String>,
    #[serde(deserialize_with = "some_any_case")]
    pub transport: Option<Route>,
    pub model: Option<String>,
    /// Seconds that a whole run may take.
    pub timeout: Option<NonZeroU32>,
    /// Seconds that a run may stay silent.
    pub idle_timeout: Option<NonZeroU32>,
    /// Seconds after which an unanswered permission request is rejected.
    pub approval_timeout: Option<NonZeroU32>,
    /// Whether commands run in Cursor's sandbox; by default, wherever a transport has one.
    pub sandbox: Option<bool>,
    /// Whose rules, hooks and MCP servers the SDK loads for a run; never for a review.
    pub setting_sources: Vec<SettingSource>,
    /// Whether a run is offered `mergeseal mcp`; true by default.
    pub backchannel: Option<bool>,
    /// Read-only MCP tools that pass unasked, as `server:tool`; by default mergeseal's own.
    pub trusted_tools: Option<Vec<String>>,
    /// Names for `--project`.
    pub projects: BTreeMap<String, PathBuf>,
    pub mcp_servers: BTreeMap<String, McpServer>,
    pub profiles: BTreeMap<String, Profile>,
}

impl CursorConfig {
    /// Returns the table with the variables laid over it. Reviews do not use this: whoever starts
    /// a review could set a variable, and must not choose the program that judges.
    pub fn load() -> Result<Self> {
        let file = UserConfig::load()?.cursor;
        macro_rules! overlaid {
            ($($key:ident),*) => {
                Self { $($key: variable(stringify!($key))?.unwrap_or(file.$key)),* }
            };
        }
        Ok(overlaid! {
            command, acp_command, bridge_command, approval_command, api_url, review_transport,
            profile, transport, model, timeout, idle_timeout, approval_timeout, sandbox,
            setting_sources, backchannel, trusted_tools, projects, mcp_servers, profiles
        })
    }

    pub fn review_route(&self) -> Result<Option<Route>> {
        Ok(variable("review_transport")?.or(self.review_transport))
    }
}

/// Reads a variable as text or, for a number, a list or a table, as JSON.
fn variable<T: DeserializeOwned>(key: &str) -> Result<Option<T>> {
    let name = format!("MERGESEAL_CURSOR_{}", key.to_ascii_uppercase());
    let Some(text) = env::var(&name) else { return Ok(None) };
    let value = match serde_json::from_value(text.as_str().into()) {
        Err(_) if let Ok(json) = serde_json::from_str(&text) => serde_json::from_value(json),
        Ok(_) if text.starts_with('[') => serde_json::from_str(&text),
        as_text => as_text,
    };
    value.map(Some).map_err(|error| Error::usage(format!("{name}: {error}")))
}

/// Named settings for a run. What one leaves out comes from `[cursor]`.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Profile {
    pub description: Option<String>,
    #[serde(deserialize_with = "some_any_case")]
    pub mode: Option<RunMode>,
    pub model: Option<String>,
    #[serde(deserialize_with = "some_any_case")]
    pub transport: Option<Route>,
    /// Whether to reject at once what would otherwise be asked.
    pub unattended: Option<bool>,
    pub timeout: Option<NonZeroU32>,
    pub idle_timeout: Option<NonZeroU32>,
    pub approval_timeout: Option<NonZeroU32>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct McpServer {
    pub command: String,
    #[serde(default)]
    pub args: Vec<String>,
    #[serde(default)]
    pub env: BTreeMap<String, String>,
}

/// What a run may do, from the least to the most.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    JsonSchema,
    ValueEnum,
)]
#[serde(rename_all = "snake_case")]
#[value(rename_all = "snake_case")]
#[schemars(inline)]
pub enum RunMode {
    /// Refuse every request for permission
    Reject,
    /// Read, and answer
    Ask,
    /// Read, and draw up a plan
    Plan,
    /// Change files in the project; anything more needs approval
    Edit,
    /// Change files and run commands unasked
    #[serde(alias = "full-access")]
    #[value(alias = "full-access")]
    FullAccess,
}

impl RunMode {
    pub fn is_read_only(self) -> bool {
        self < Self::Edit
    }
}

/// Which transport to take.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema, ValueEnum)]
#[serde(rename_all = "kebab-case")]
#[schemars(inline)]
pub enum Route {
    /// The first of the others that can start
    Auto,
    /// Cursor's SDK bridge
    Sdk,
    /// The Cursor CLI, over the Agent Client Protocol
    Acp,
    /// The Cursor CLI in print mode
    #[serde(alias = "stream", alias = "stream_json")]
    #[value(alias = "stream", alias = "stream_json")]
    StreamJson,
}

/// One of the places in which Cursor keeps settings.
#[derive(Debug, Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(inline)]
pub enum SettingSource {
    Project,
    User,
    Team,
    Mdm,
    Plugins,
    All,
}

impl fmt::Display for SettingSource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl fmt::Display for RunMode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl fmt::Display for Route {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// A program and its arguments: a list, or one line that is split as a shell would split it.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(try_from = "Words")]
pub struct Argv(Vec<String>);

#[derive(Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a command line, or a list of a program and its arguments")]
enum Words {
    Line(String),
    List(Vec<String>),
}

impl Argv {
    pub fn program(&self) -> &str {
        &self.0[0]
    }

    pub fn args(&self) -> &[String] {
        &self.0[1..]
    }
}

impl TryFrom<Words> for Argv {
    type Error = &'static str;

    fn try_from(words: Words) -> Result<Self, Self::Error> {
        let words = match words {
            Words::Line(line) => shlex::split(&line).ok_or("the command has an unclosed quote")?,
            Words::List(words) => words,
        };
        // No shell reads the command, so the home is filled in here.
        let with_home = |word: String| match (word.strip_prefix("~/"), env::home()) {
            (Some(rest), Ok(home)) => home.join(rest).to_string_lossy().into(),
            _ => word,
        };
        if words.is_empty() {
            return Err("the command is empty");
        }
        Ok(Self(words.into_iter().map(with_home).collect()))
    }
}
