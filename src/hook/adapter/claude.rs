//! Claude Code's events and answers, whose shape Codex and Copilot CLI borrow.

use serde_json::{Value, json};

use super::{path, text, tool};
use crate::env;
use crate::hook::{Caller, Event, EventKind, HookReply, Host, Subagent, ToolOutcome};
use crate::project::Workspace;

pub fn event(mut name: String, payload: &Value) -> Event {
    // Copilot's own hook files get a payload with other keys and no event name.
    if name.is_empty() && payload.get("toolName").is_some() {
        name =
            if payload.get("toolResult").is_some() { "PostToolUse" } else { "PreToolUse" }.into();
    }
    let input = payload.get("tool_input").unwrap_or(&payload["toolArgs"]);
    let tool = || tool::read(&text(payload, &["tool_name", "toolName"]).unwrap_or_default(), input);
    let kind = match name.as_str() {
        "PreToolUse" => EventKind::BeforeTool(tool()),
        "PostToolUse" | "PostToolUseFailure" => {
            let outcome =
                if name == "PostToolUse" { ToolOutcome::Succeeded } else { ToolOutcome::Failed };
            EventKind::AfterTool { tool: tool(), outcome }
        }
        "SubagentStart" => EventKind::SubagentStart(subagent(payload)),
        "SubagentStop" => EventKind::SubagentStop(subagent(payload)),
        "Stop" => EventKind::Stop {
            completed: true,
            follow_ups: (payload["stop_hook_active"] == true).into(),
            waiting: payload["background_tasks"]
                .as_array()
                .into_iter()
                .flatten()
                .any(|task| task["type"] == "subagent" && task["status"] == "running"),
        },
        "SessionStart" => EventKind::SessionStart,
        "UserPromptSubmit" => {
            EventKind::PromptSubmit(text(payload, &["prompt"]).unwrap_or_default())
        }
        "PreCompact" => EventKind::PreCompact,
        "ConfigChange" => {
            path(payload, &["file_path"]).map_or(EventKind::Other, EventKind::ConfigChange)
        }
        _ => EventKind::Other,
    };
    let host = match (payload.get("turn_id"), payload.get("timestamp")) {
        (Some(_), _) => Host::Codex,
        (None, Some(_)) => Host::Copilot,
        (None, None) => Host::Claude,
    };
    let session_dir = path(payload, &["cwd"]);
    let project_dir = env::path("CLAUDE_PROJECT_DIR");
    let own_dir = path(input, &["workdir"]).filter(|_| host == Host::Codex);
    Event {
        host,
        kind,
        cwd: session_dir
            .as_ref()
            .map(|dir| own_dir.map_or_else(|| dir.clone(), |own| dir.join(own))),
        workspace: Workspace { roots: session_dir.into_iter().chain(project_dir).collect() },
        caller: Caller {
            session: text(payload, &["session_id", "sessionId"]),
            agent_id: text(payload, &["agent_id"]),
            agent_type: text(payload, &["agent_type"]),
            transcript: path(payload, &["transcript_path"]),
            parent_call_id: None,
        },
        call_id: text(payload, &["tool_use_id"]),
        name,
    }
}

fn subagent(payload: &Value) -> Subagent {
    Subagent {
        id: text(payload, &["agent_id"]),
        agent_type: text(payload, &["agent_type"]),
        model: text(payload, &["model"]),
        report: text(payload, &["last_assistant_message"]),
        completed: true,
        ..Subagent::default()
    }
}

/// Never answers `allow`, which would skip the user's own permission prompt.
pub fn answer(host: Host, name: &str, reply: &HookReply) -> Value {
    let takes_context = matches!(
        name,
        "SessionStart" | "UserPromptSubmit" | "PreToolUse" | "PostToolUse" | "SubagentStart"
    );
    let context = |text: &str| json!({"hookSpecificOutput": {"hookEventName": name, "additionalContext": text}});
    match reply {
        HookReply::Deny(denial) if name == "PreToolUse" => {
            let decision = json!({"permissionDecision": "deny", "permissionDecisionReason": denial.to_string()});
            // Copilot reads the top level for its own hook files, and Claude's form for Claude's.
            let mut answer = if host == Host::Copilot { decision.clone() } else { json!({}) };
            answer["hookSpecificOutput"] = decision;
            answer["hookSpecificOutput"]["hookEventName"] = name.into();
            answer
        }
        HookReply::Deny(denial) if name == "ConfigChange" => {
            json!({"decision": "block", "reason": denial.to_string()})
        }
        HookReply::Warn(denial) => {
            let mut answer = if takes_context { context(&denial.as_warning()) } else { json!({}) };
            answer["systemMessage"] = denial.as_warning().into();
            answer
        }
        HookReply::FollowUp(message) if matches!(name, "Stop" | "SubagentStop") => {
            json!({"decision": "block", "reason": message})
        }
        HookReply::Notice(message) => json!({"systemMessage": message}),
        HookReply::Context(text) if takes_context => context(text),
        HookReply::NoOpinion
        | HookReply::Deny(_)
        | HookReply::FollowUp(_)
        | HookReply::Context(_) => json!({}),
    }
}
