//! Tool calls. The hosts' names for tools do not clash, so one table serves them all.

use serde_json::Value;

use super::{path, text};
use crate::command::{McpAction, McpCall};
use crate::hook::{Spawn, Tool};
use crate::landing::Dialect;
use crate::permissions::{Content, FileEdit, Replacement};

const PATH_KEYS: &[&str] = &["file_path", "path", "notebook_path", "target_file"];

pub fn read(name: &str, input: &Value) -> Tool {
    if let Some((server, name)) = server_and_tool(name) {
        return mcp(server, name, input);
    }
    let edit =
        |keys, content| Some(Tool::Edit(vec![FileEdit { path: path(input, keys)?, content }]));
    let shell = |dialect| Some(Tool::Shell { command: command(input)?, dialect });
    let tool = match name.to_ascii_lowercase().as_str() {
        "bash" | "shell" | "monitor" | "exec_command" => shell(Dialect::Bash),
        "powershell" => shell(Dialect::PowerShell),
        "apply_patch" | "applypatch" if path(input, PATH_KEYS).is_none() => {
            let patch = input
                .as_str()
                .map(str::to_owned)
                .or_else(|| text(input, &["command", "patch", "input"]));
            patch.map(|patch| Tool::Edit(FileEdit::of_patch(&patch)))
        }
        "write" | "create" | "edit" | "multiedit" | "strreplace" | "notebookedit"
        | "apply_patch" | "applypatch" => edit(PATH_KEYS, content(input)),
        "delete" => edit(PATH_KEYS, Content::Deleted),
        "fetchmcpresource" => edit(&["download_path"], Content::Unknown).or(Some(Tool::Read(None))),
        "read" | "view" | "grep" | "rg" => Some(Tool::Read(path(input, PATH_KEYS))),
        // These show names, never content.
        "glob" | "list" | "ls" | "readlints" => Some(Tool::Read(None)),
        "task" | "agent" | "subagent" | "mcp_task" => Some(Tool::Spawn(Spawn {
            agent_type: text(input, &["subagent_type"]),
            prompt: text(input, &["prompt"]).unwrap_or_default(),
            model: text(input, &["model"]),
            readonly: input["readonly"] == true,
            background: input["run_in_background"] == true,
        })),
        _ => None,
    };
    tool.unwrap_or_else(|| {
        // A host that we do not know may give the tool of a server under its bare name.
        let tool = mcp("", name, input);
        let Tool::Mcp { input, .. } = &tool else { return tool };
        let is_to_a_forge = |call: &McpCall| matches!(call.action(), Some(McpAction::Forge(_)));
        let reaches_a_forge = McpCall::each(name, input).iter().any(is_to_a_forge);
        if reaches_a_forge { tool } else { Tool::Other(name.into()) }
    })
}

/// Splits the name of an MCP tool. No host's own tool has one of these marks in its name.
fn server_and_tool(name: &str) -> Option<(&str, &str)> {
    if let Some(name) = name.strip_prefix("MCP:") {
        return Some(("", name));
    }
    // Copilot joins the two with a hyphen, which either may hold too. A tool whose words are
    // joined in some other way starts after the last.
    let by_hyphen = || {
        let last = name
            .rsplit_once('-')
            .filter(|(_, tool)| tool.contains(|c: char| c == '_' || c.is_uppercase()));
        last.or_else(|| name.split_once('-'))
    };
    name.rsplit_once("__").or_else(|| name.rsplit_once('/')).or_else(by_hyphen)
}

/// Cursor's MCP events carry the input as a string of JSON.
pub fn mcp(server: &str, name: &str, input: &Value) -> Tool {
    let parsed = input.as_str().and_then(|json| serde_json::from_str(json).ok());
    Tool::Mcp {
        server: server.into(),
        name: name.into(),
        input: parsed.unwrap_or_else(|| input.clone()),
    }
}

/// Codex may give a command as a list of words.
fn command(input: &Value) -> Option<String> {
    match input.get("command").or_else(|| input.get("cmd")).unwrap_or(input) {
        Value::String(command) => Some(command.clone()),
        Value::Array(words) => shlex::try_join(words.iter().filter_map(Value::as_str)).ok(),
        _ => None,
    }
}

fn content(input: &Value) -> Content {
    let string = |object: &Value, keys: &[&str]| {
        keys.iter().find_map(|key| Some(object.get(key)?.as_str()?.to_owned()))
    };
    if let Some(whole) = string(input, &["content", "contents", "file_text"]) {
        return Content::Whole(whole);
    }
    let edits = input["edits"].as_array().map_or(std::slice::from_ref(input), Vec::as_slice);
    let replacements = edits.iter().map(|edit| {
        Some(Replacement {
            old: string(edit, &["old_string", "old_str"])?,
            new: string(edit, &["new_string", "new_str"])?,
            all: edit["replace_all"] == true,
        })
    });
    replacements.collect::<Option<_>>().map_or(Content::Unknown, Content::Replaced)
}
