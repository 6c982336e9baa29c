//! What happens in a run, in the same words on every transport.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Transport;
use crate::model::{redact, text};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum RunEvent {
    /// A transport could not start, and the next was tried.
    Fallback {
        transport: Transport,
        reason: String,
    },
    /// Cursor was given the prompt.
    Started {
        transport: Transport,
        backchannel: bool,
    },
    /// Cursor's own id, by which the run can be resumed on the same transport.
    Session {
        session_id: String,
    },
    Text {
        text: String,
    },
    Thinking {
        text: String,
    },
    Plan {
        text: String,
    },
    Tool {
        id: String,
        name: String,
        detail: String,
        status: ToolStatus,
    },
    Permission {
        title: String,
        allowed: bool,
        reason: String,
    },
    /// Something from mergeseal that the user should know.
    Notice {
        text: String,
    },
    /// Progress that Cursor reports about itself, as it sent it.
    Status {
        raw: Value,
    },
    /// What this release cannot interpret, as it arrived.
    Unknown {
        raw: Value,
    },
    /// Cursor started mergeseal's MCP server.
    Connected,
    /// Left with the `append_event` tool.
    Note {
        kind: Option<String>,
        text: String,
    },
    /// A proposal, or a request for permission, was put in the inbox.
    Proposal {
        id: String,
        kind: String,
        text: String,
    },
    /// An item of the inbox was resolved.
    Decision {
        id: String,
        decision: String,
        note: Option<String>,
    },
    Ended {
        status: String,
        error: Option<String>,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ToolStatus {
    Started,
    /// The call is over. ACP says no more than that, even of a call that failed.
    Ended,
    Failed,
    Rejected,
}

impl RunEvent {
    /// Returns whether Cursor was kept from doing something.
    pub fn is_refusal(&self) -> bool {
        matches!(
            self,
            Self::Tool { status: ToolStatus::Rejected, .. }
                | Self::Permission { allowed: false, .. }
        )
    }

    pub fn notice(text: impl Into<String>) -> Self {
        Self::Notice { text: text.into() }
    }

    /// Returns a tool event whose detail is the gist of `arguments`.
    pub(super) fn tool(id: &Value, name: &str, arguments: &Value, status: ToolStatus) -> Self {
        let gist = ["command", "path", "pattern", "globPattern", "query", "url", "toolName"]
            .iter()
            .find_map(|key| arguments[key].as_str());
        Self::Tool {
            id: id.as_str().unwrap_or_default().into(),
            name: name.into(),
            detail: text::clip(&redact(gist.unwrap_or_default()), 500).into(),
            status,
        }
    }
}

/// Returns the text blocks of an assistant message, which print mode and the SDK shape alike.
pub fn message_text(event: &Value) -> String {
    let blocks = event["message"]["content"].as_array().into_iter().flatten();
    blocks.filter_map(|block| block["text"].as_str()).collect()
}
