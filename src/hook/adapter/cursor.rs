//! Cursor's events and answers.

use std::path::Path;

use serde_json::{Value, json};

use super::{native_path, path, text, tool};
use crate::hook::{Caller, Event, EventKind, HookReply, Host, Subagent, Tool, ToolOutcome};
use crate::landing::Dialect;
use crate::model::text::clip;
use crate::project::Workspace;

/// Cursor drops a longer `additional_context` whole.
const MOST_CONTEXT: usize = 9_000;

pub fn event(name: String, payload: &Value) -> Event {
    let input = &payload["tool_input"];
    let tool_name = text(payload, &["tool_name"]).unwrap_or_default();
    let mut kind = match name.as_str() {
        "preToolUse" => EventKind::BeforeTool(tool::read(&tool_name, input)),
        "beforeShellExecution" => EventKind::BeforeTool(tool::read("Shell", payload)),
        "beforeMCPExecution" => {
            let server = text(payload, &["mcp_server_name"]).unwrap_or_default();
            EventKind::BeforeTool(tool::mcp(&server, &tool_name, input))
        }
        "beforeReadFile" => EventKind::BeforeTool(Tool::Read(path(payload, &["file_path"]))),
        "postToolUse" | "postToolUseFailure" => EventKind::AfterTool {
            tool: tool::read(&tool_name, input),
            outcome: outcome(&name, payload),
        },
        "subagentStart" => EventKind::SubagentStart(subagent(payload)),
        "subagentStop" => EventKind::SubagentStop(subagent(payload)),
        "stop" => EventKind::Stop {
            completed: completed(payload),
            follow_ups: payload["loop_count"].as_u64().unwrap_or(0),
            waiting: false,
        },
        "sessionStart" => EventKind::SessionStart,
        "beforeSubmitPrompt" => {
            EventKind::PromptSubmit(text(payload, &["prompt"]).unwrap_or_default())
        }
        "preCompact" => EventKind::PreCompact,
        _ => EventKind::Other,
    };
    let roots = payload["workspace_roots"].as_array().into_iter().flatten();
    let roots: Vec<_> =
        roots.filter_map(Value::as_str).filter(|root| !root.is_empty()).map(native_path).collect();
    let own_dir = path(input, &["cwd", "working_directory"]).filter(|_| tool_name == "Shell");
    let cwd = own_dir.or_else(|| path(payload, &["cwd"]));
    let cwd = cwd.map(|cwd| roots.first().map_or_else(|| cwd.clone(), |root| root.join(&cwd)));
    // The tool has one name everywhere, but on Windows it runs PowerShell.
    if let EventKind::BeforeTool(tool) | EventKind::AfterTool { tool, .. } = &mut kind
        && let Tool::Shell { dialect, .. } = tool
        && (cfg!(target_os = "windows") || roots.iter().any(|root| has_drive(root)))
    {
        *dialect = Dialect::PowerShell;
    }
    Event {
        host: Host::Cursor,
        kind,
        // With no folder open, the directory of the call is all the workspace there is.
        workspace: Workspace {
            roots: if roots.is_empty() { cwd.iter().cloned().collect() } else { roots },
        },
        cwd,
        caller: Caller {
            session: text(payload, &["conversation_id", "session_id"]),
            transcript: path(payload, &["transcript_path"]),
            parent_call_id: text(payload, &["parent_tool_call_id"]),
            ..Caller::default()
        },
        call_id: text(payload, &["tool_use_id", "tool_call_id"]),
        name,
    }
}

fn outcome(event: &str, payload: &Value) -> ToolOutcome {
    if event != "postToolUse" {
        return match payload["failure_type"].as_str() {
            Some("permission_denied") => ToolOutcome::Refused,
            Some("timeout") => ToolOutcome::Unfinished,
            _ if payload["is_interrupt"] == true => ToolOutcome::Unfinished,
            _ => ToolOutcome::Failed,
        };
    }
    // The shell's report is JSON in a string. Any other tool's may be large, and tells us nothing.
    let report = payload["tool_output"].as_str().filter(|_| payload["tool_name"] == "Shell");
    let report: Value = report.and_then(|json| serde_json::from_str(json).ok()).unwrap_or_default();
    match report["exitCode"].as_i64() {
        None if report.get("shell_id").is_some() => ToolOutcome::Unfinished,
        None | Some(0) => ToolOutcome::Succeeded,
        Some(_) => ToolOutcome::Failed,
    }
}

fn has_drive(path: &Path) -> bool {
    matches!(path.as_os_str().as_encoded_bytes(), [_, b':', b'/' | b'\\', ..])
}

fn subagent(payload: &Value) -> Subagent {
    Subagent {
        id: text(payload, &["subagent_id", "tool_call_id"]),
        agent_type: text(payload, &["subagent_type"]),
        model: text(payload, &["subagent_model"]),
        task: text(payload, &["task"]),
        conversation: text(payload, &["child_conversation_id"]),
        report: text(payload, &["summary"]),
        completed: completed(payload),
    }
}

fn completed(payload: &Value) -> bool {
    text(payload, &["status"]).is_none_or(|status| status == "completed")
}

pub fn answer(name: &str, reply: &HookReply) -> Value {
    let asks_permission = matches!(
        name,
        "preToolUse"
            | "beforeShellExecution"
            | "beforeMCPExecution"
            | "beforeReadFile"
            | "beforeTabFileRead"
            | "subagentStart"
    );
    // Cursor's `allow` skips no prompt, and is the neutral answer that is known to work.
    let mut answer = if asks_permission { json!({"permission": "allow"}) } else { json!({}) };
    match reply {
        // The model is shown one or the other, depending on the version.
        HookReply::Deny(denial) if asks_permission => {
            let why = denial.to_string();
            answer = json!({"permission": "deny", "user_message": why, "agent_message": why});
        }
        HookReply::Warn(denial) if asks_permission => {
            let warning = clip(&denial.as_warning(), MOST_CONTEXT).into_owned();
            for key in ["user_message", "agent_message", "additional_context"] {
                answer[key] = warning.clone().into();
            }
        }
        HookReply::FollowUp(message) if matches!(name, "stop" | "subagentStop") => {
            answer["followup_message"] = message.clone().into();
        }
        HookReply::Context(context) => {
            let key = if name == "preCompact" { "user_message" } else { "additional_context" };
            answer[key] = clip(context, MOST_CONTEXT).into();
        }
        HookReply::NoOpinion
        | HookReply::Deny(_)
        | HookReply::Warn(_)
        | HookReply::FollowUp(_)
        | HookReply::Notice(_) => {}
    }
    answer
}
