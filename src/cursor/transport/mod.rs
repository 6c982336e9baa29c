//! Three ways to hand Cursor a job, which all report the same [`RunEvent`]s.

mod acp;
mod event;
mod permission;
mod program;
mod review;
pub mod sdk;
mod stream;
mod turn;

use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;
use std::time::Duration;

pub use event::{RunEvent, ToolStatus, message_text};
pub use permission::{PermissionAnswer, PermissionRequest};
pub use program::{cli, named};
pub use review::{for_review, review, review_models, review_program};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use turn::Turn;

use super::cloud::{ApiKey, Repository};
use crate::launch::{Cause, Failure};
use crate::model::Tokens;
use crate::policy::{CursorConfig, McpServer, Route, RunMode, SettingSource};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Transport {
    Sdk,
    Acp,
    StreamJson,
}

impl Transport {
    /// In the order in which `auto` tries them.
    pub const ALL: [Self; 3] = [Self::Sdk, Self::Acp, Self::StreamJson];

    pub fn route(self) -> Route {
        match self {
            Self::Sdk => Route::Sdk,
            Self::Acp => Route::Acp,
            Self::StreamJson => Route::StreamJson,
        }
    }
}

impl fmt::Display for Transport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// One prompt, and the terms on which Cursor gets it.
pub struct TurnRequest<'a> {
    pub config: &'a CursorConfig,
    pub dir: &'a Path,
    pub prompt: &'a str,
    pub mode: RunMode,
    pub model: Option<&'a str>,
    pub resume: Option<Resume<'a>>,
    /// Has the SDK work on this repository in Cursor's cloud, not in `dir`.
    pub cloud: Option<&'a Repository>,
    /// Our own MCP server, whose tools change nothing by themselves.
    pub backchannel: Option<McpServer>,
    pub servers: BTreeMap<String, McpServer>,
    /// The settings that the SDK loads. A review has none, or a change could instruct its reviewer.
    pub setting_sources: &'a [SettingSource],
    /// The `server:tool` names that pass unasked.
    pub trusted_tools: &'a [String],
    /// The variable, with its value, that tells Cursor's own children who started it.
    pub mark: (&'a str, &'a str),
    pub timeout: Duration,
    pub idle_timeout: Duration,
}

#[derive(Clone, Copy)]
pub struct Resume<'a> {
    pub session_id: &'a str,
    /// What was said so far, for a new session in case Cursor has lost this one.
    pub recap: &'a str,
}

impl<'a> TurnRequest<'a> {
    /// Returns a job that may only read, and is offered no MCP server.
    pub fn new(
        config: &'a CursorConfig,
        dir: &'a Path,
        prompt: &'a str,
        timeout: Duration,
    ) -> Self {
        Self {
            config,
            dir,
            prompt,
            mode: RunMode::Ask,
            model: None,
            resume: None,
            cloud: None,
            backchannel: None,
            servers: BTreeMap::new(),
            setting_sources: &[],
            trusted_tools: &[],
            mark: (crate::env::IN_REVIEW, "1"),
            timeout,
            idle_timeout: timeout,
        }
    }

    /// Returns whether commands go in a sandbox, on a transport that has one.
    fn is_sandboxed(&self) -> bool {
        self.config.sandbox != Some(false)
    }

    /// Returns the MCP servers by name: ours, and if `with_theirs` the user's.
    fn mcp_servers(&self, with_theirs: bool) -> impl Iterator<Item = (&str, &McpServer)> {
        let theirs = self.servers.iter().filter(move |_| with_theirs);
        let own = self.backchannel.iter().map(|server| (BACKCHANNEL, server));
        own.chain(theirs.map(|(name, server)| (name.as_str(), server)))
    }
}

/// The name under which Cursor knows [`TurnRequest::backchannel`].
pub const BACKCHANNEL: &str = "mergeseal";

/// Whoever follows a job as it runs.
pub trait Observer {
    fn event(&mut self, event: RunEvent);

    /// Returns whether the job should stop. It is asked several times a second.
    fn is_cancelled(&self) -> bool {
        false
    }

    /// Rules on a request that the mode leaves open. While waiting it must keep calling `check`.
    fn approve(
        &mut self,
        _request: &PermissionRequest,
        _check: &dyn Fn() -> Result<(), Failure>,
    ) -> Result<PermissionAnswer, Failure> {
        Ok(PermissionAnswer::reject("nobody to ask"))
    }
}

pub struct TurnAnswer {
    pub text: String,
    pub tokens: Option<Tokens>,
}

/// Runs the job. Under `auto`, a transport gives way to the next only if it never got the prompt,
/// and each gets the same mode.
pub fn run(
    route: Route,
    job: &TurnRequest,
    observer: &mut dyn Observer,
) -> Result<TurnAnswer, Failure> {
    let mut turn = Turn::new(job, observer);
    let mut transports: Vec<_> = Transport::ALL.into();
    transports.retain(|transport| route == Route::Auto || route == transport.route());
    loop {
        let transport = transports.remove(0);
        let outcome = match transport {
            Transport::Sdk => sdk::run(&mut turn),
            Transport::Acp => acp::run(&mut turn),
            Transport::StreamJson => stream::run(&mut turn),
        };
        turn.flush();
        match outcome {
            Err(Failure { cause, message, .. })
                if !transports.is_empty()
                    && turn.may_fall_back()
                    && !matches!(cause, Cause::Timeout | Cause::Interrupted) =>
            {
                turn.emit(RunEvent::Fallback { transport, reason: message });
                // Whoever has set up the SDK counts on its sandbox, and ACP has none.
                if transport == Transport::Sdk
                    && job.mode == RunMode::FullAccess
                    && job.is_sandboxed()
                    && sdk::command(job.config).is_ok()
                    && ApiKey::find().is_ok()
                {
                    transports.retain(|next| *next != Transport::Acp);
                    let reason = "It would run commands with no sandbox".into();
                    turn.emit(RunEvent::Fallback { transport: Transport::Acp, reason });
                }
            }
            outcome => return outcome,
        }
    }
}

pub fn cancelled() -> Failure {
    Failure::new(Cause::Interrupted, "The run was cancelled")
}

fn failed(message: impl AsRef<str>) -> Failure {
    Failure::new(Cause::Other, message)
}

/// Returns a failure that quotes Cursor, whose words tell the cause.
fn explained(what: &str, said: &str) -> Failure {
    let said = ApiKey::hide(said);
    Failure::new(Failure::classify(&said).cause, format!("{what}: {said}"))
}
