//! One event and one reply, whichever host is calling.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::landing::Dialect;
use crate::model::Denial;
pub use crate::model::Host;
use crate::permissions::FileEdit;
use crate::project::Workspace;

#[derive(Debug, Clone)]
pub struct Event {
    pub host: Host,
    /// The host's own name for the event.
    pub name: String,
    pub kind: EventKind,
    /// The directory of the call, where the host gave one.
    pub cwd: Option<PathBuf>,
    pub workspace: Workspace,
    pub caller: Caller,
    /// The host's id for the tool call. Ids are opaque, and may hold a line break.
    pub call_id: Option<String>,
}

impl Event {
    /// Returns the directory that the event is most likely about.
    pub fn dir(&self) -> Option<&Path> {
        self.cwd.as_deref().or(self.workspace.roots.first().map(PathBuf::as_path))
    }
}

/// What the host says about the agent that raised the event.
#[derive(Debug, Clone, Default)]
pub struct Caller {
    /// Claude's session, which subagents share; Cursor's conversation, which they do not.
    pub session: Option<String>,
    /// Claude only: set inside a subagent.
    pub agent_id: Option<String>,
    /// Claude only: also set for a main thread started with `--agent`.
    pub agent_type: Option<String>,
    pub transcript: Option<PathBuf>,
    /// Cursor only, and rare: the call that spawned this agent.
    pub parent_call_id: Option<String>,
}

#[derive(Debug, Clone)]
pub enum EventKind {
    BeforeTool(Tool),
    AfterTool {
        tool: Tool,
        outcome: ToolOutcome,
    },
    SubagentStart(Subagent),
    SubagentStop(Subagent),
    Stop {
        /// False if the user aborted the turn or it failed.
        completed: bool,
        /// How often a hook has continued this turn. Claude says only whether one has.
        follow_ups: u64,
        /// Claude only: a subagent is still running in the background.
        waiting: bool,
    },
    SessionStart,
    PromptSubmit(String),
    PreCompact,
    /// A settings file has changed on disk, and can still be kept from taking effect.
    ConfigChange(PathBuf),
    Other,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ToolOutcome {
    Succeeded,
    Failed,
    /// Cursor only: a hook or the user did not let it run.
    Refused,
    /// Cursor only: it was cut short, or goes on in the background.
    Unfinished,
}

#[derive(Debug, Clone)]
pub enum Tool {
    Shell {
        command: String,
        dialect: Dialect,
    },
    Edit(Vec<FileEdit>),
    /// A read or a search of a file or directory, where one is named.
    Read(Option<PathBuf>),
    /// The name has no server prefix.
    Mcp {
        /// Empty if the host does not say.
        server: String,
        name: String,
        input: Value,
    },
    Spawn(Spawn),
    Other(String),
}

/// A request to start a subagent.
#[derive(Debug, Clone, Default)]
pub struct Spawn {
    pub agent_type: Option<String>,
    pub prompt: String,
    pub model: Option<String>,
    pub readonly: bool,
    pub background: bool,
}

#[derive(Debug, Clone, Default)]
pub struct Subagent {
    pub id: Option<String>,
    pub agent_type: Option<String>,
    pub model: Option<String>,
    /// Cursor only: what it was asked.
    pub task: Option<String>,
    /// Cursor only, and only at its stop: the subagent's own conversation.
    pub conversation: Option<String>,
    /// Its last message.
    pub report: Option<String>,
    /// False if it was aborted or failed.
    pub completed: bool,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum HookReply {
    NoOpinion,
    Deny(Denial),
    /// Lets the call through, and tells the agent and the user what would have been refused.
    Warn(Denial),
    /// Continues a turn that was about to end.
    FollowUp(String),
    /// Adds to what the agent knows, where the host has a channel for that.
    Context(String),
    /// Tells the user, where the host has a channel for that, and continues nothing.
    Notice(String),
}
