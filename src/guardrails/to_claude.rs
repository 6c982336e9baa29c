//! Cursor's events, rewritten as Claude Code would send them.

use std::path::Path;

use serde_json::{Map, Value, json};

use crate::cursor::transport::message_text;
use crate::hook::Event;
use crate::model::text;

/// Returns `None` for an event that has no counterpart.
pub fn payload(event: &Event, cursor: &Value) -> Option<Value> {
    let field = |key: &str| cursor[key].clone();
    let own_tool = || tool(cursor["tool_name"].as_str().unwrap_or_default(), &cursor["tool_input"]);
    let shell = || call("Bash", json!({"command": field("command")}));
    let mcp = || {
        let [server, name] =
            ["mcp_server_name", "tool_name"].map(|key| cursor[key].as_str().unwrap_or("unknown"));
        call(&format!("mcp__{server}__{name}"), parsed(&cursor["tool_input"]))
    };
    let ended = |mut call: Value, key: &str, result: Value| {
        call[key] = result;
        call
    };
    let answered = |call, response| ended(call, "tool_response", response);
    let is_continued = cursor["loop_count"].as_u64().is_some_and(|count| count > 0);
    let (name, fields) = match event.name.as_str() {
        "sessionStart" => ("SessionStart", json!({"source": "startup"})),
        "sessionEnd" => ("SessionEnd", json!({"reason": "other"})),
        "beforeSubmitPrompt" => ("UserPromptSubmit", json!({"prompt": field("prompt")})),
        "preCompact" => ("PreCompact", json!({"trigger": field("trigger")})),
        "preToolUse" => ("PreToolUse", own_tool()),
        "beforeShellExecution" => ("PreToolUse", shell()),
        "beforeMCPExecution" => ("PreToolUse", mcp()),
        "beforeReadFile" | "beforeTabFileRead" => {
            ("PreToolUse", call("Read", json!({"file_path": field("file_path")})))
        }
        "postToolUse" => ("PostToolUse", answered(own_tool(), response(&cursor["tool_output"]))),
        "afterShellExecution" => {
            ("PostToolUse", answered(shell(), json!({"stdout": field("output"), "stderr": ""})))
        }
        "afterMCPExecution" => ("PostToolUse", answered(mcp(), parsed(&cursor["result_json"]))),
        "afterFileEdit" | "afterTabFileEdit" => {
            ("PostToolUse", answered(edit(cursor), json!({"filePath": field("file_path")})))
        }
        "postToolUseFailure" => {
            ("PostToolUseFailure", ended(own_tool(), "error", field("error_message")))
        }
        "subagentStart" => (
            "SubagentStart",
            json!({"agent_id": field("subagent_id"), "agent_type": field("subagent_type")}),
        ),
        "subagentStop" => (
            "SubagentStop",
            json!({
                "agent_id": field("subagent_id"), "agent_type": field("subagent_type"),
                "last_assistant_message": field("summary"), "stop_hook_active": is_continued,
            }),
        ),
        "stop" => {
            let said = event.caller.transcript.as_deref().and_then(last_reply).unwrap_or_default();
            ("Stop", json!({"stop_hook_active": is_continued, "last_assistant_message": said}))
        }
        "afterAgentResponse" => {
            ("Stop", json!({"stop_hook_active": false, "last_assistant_message": field("text")}))
        }
        _ => return None,
    };
    let mut claude = json!({
        "session_id": event.caller.session.as_deref().unwrap_or_default(),
        "transcript_path": event.caller.transcript.clone().unwrap_or_default(),
        "cwd": event.dir().map(ToOwned::to_owned).unwrap_or_default(),
        "permission_mode": "default",
        "hook_event_name": name,
    });
    let id = event.call_id.clone().map(|id| ("tool_use_id".to_owned(), id.into()));
    claude.as_object_mut()?.extend(fields.as_object()?.clone().into_iter().chain(id));
    Some(claude)
}

/// Cursor's `stop` has no reply in it, and a loop that waits for certain words would never end.
fn last_reply(transcript: &Path) -> Option<String> {
    let lines = transcript.is_file().then(|| std::fs::read(transcript).ok())??;
    let entries = lines.rsplit(|byte| *byte == b'\n').filter_map(|line| text::json(line).ok());
    let this_turn = entries.take_while(|entry| entry["role"] != "user");
    let replies = this_turn.filter(|entry| entry["role"] == "assistant");
    replies.map(|entry| message_text(&entry)).find(|said| !said.is_empty())
}

fn call(name: &str, input: Value) -> Value {
    Value::Object(Map::from_iter([("tool_name".into(), name.into()), ("tool_input".into(), input)]))
}

fn tool(name: &str, input: &Value) -> Value {
    if let Some(name) = name.strip_prefix("MCP:") {
        // Only `beforeMCPExecution` names the server.
        return call(&format!("mcp__unknown__{name}"), input.clone());
    }
    let (name, renamed): (_, &[(&str, &str)]) = match name {
        "Shell" => ("Bash", &[]),
        "Write" => ("Write", &[("path", "file_path"), ("contents", "content")]),
        "StrReplace" | "Edit" | "ApplyPatch" => ("Edit", &[("path", "file_path")]),
        // Claude Code has no such tool, and a script that guards a file wants to hear of it.
        "Delete" => return call("Write", json!({"file_path": input["file_path"], "content": ""})),
        "Read" => ("Read", &[("path", "file_path")]),
        "Grep" => ("Grep", &[("file_path", "path")]),
        "List" => ("Glob", &[("file_path", "path")]),
        "Fetch" => ("WebFetch", &[]),
        "Task" | "Subagent" | "mcp_task" => ("Agent", &[]),
        other => (other, &[]),
    };
    let mut input = input.as_object().cloned().unwrap_or_default();
    if name == "Bash" {
        input.retain(|key, _| !matches!(key.as_str(), "cwd" | "working_directory"));
    }
    for (from, to) in renamed {
        if let Some(value) = input.shift_remove(*from) {
            input.entry(*to).or_insert(value);
        }
    }
    call(name, input.into())
}

/// Claude Code reports one replacement at a time, so several are joined into one.
fn edit(cursor: &Value) -> Value {
    let edits = cursor["edits"].as_array().map(Vec::as_slice).unwrap_or_default();
    let joined =
        |key| edits.iter().filter_map(|edit| edit[key].as_str()).collect::<Vec<_>>().join("\n");
    let old = joined("old_string");
    let new = joined("new_string");
    call("Edit", json!({"file_path": cursor["file_path"], "old_string": old, "new_string": new}))
}

fn response(output: &Value) -> Value {
    let output = parsed(output);
    match output.get("output") {
        Some(printed) => json!({"stdout": printed, "stderr": ""}),
        None => output,
    }
}

/// Cursor gives some objects as strings of JSON.
fn parsed(value: &Value) -> Value {
    value.as_str().and_then(|json| serde_json::from_str(json).ok()).unwrap_or_else(|| value.clone())
}
