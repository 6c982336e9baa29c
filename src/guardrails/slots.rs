//! Where in Cursor's hooks one of Claude Code's goes, and what is lost on the way.

use super::{FileTool, matcher};
use crate::model::text;

const ONLY_OBSERVES: &str = "Cursor ignores the answer, so an objection is only logged";

/// One of Cursor's entries, before it has a command.
pub struct Slot {
    pub event: &'static str,
    pub matcher: Option<String>,
    pub mcp_server: Option<String>,
    pub mcp_tool: Option<String>,
    pub file_tools: Vec<FileTool>,
}

impl Slot {
    fn new(event: &'static str, matcher: Option<String>) -> Self {
        Self { event, matcher, mcp_server: None, mcp_tool: None, file_tools: Vec::new() }
    }
}

pub fn slots(event: &str, matcher: Option<&str>, note: &mut impl FnMut(&str)) -> Vec<Slot> {
    let agents = || matcher.map(|names| format!("^(?:{names})$"));
    let (event, matcher) = match event {
        "PreToolUse" => return tool_slots("preToolUse", Some("beforeMCPExecution"), matcher, note),
        "PostToolUse" => {
            return tool_slots("postToolUse", Some("afterMCPExecution"), matcher, note);
        }
        "PostToolUseFailure" => return tool_slots("postToolUseFailure", None, matcher, note),
        "SubagentStart" | "SubagentStop" => {
            if matcher.is_some() {
                note("Cursor's own subagents are called explore, shell and generalPurpose");
            }
            (if event == "SubagentStart" { "subagentStart" } else { "subagentStop" }, agents())
        }
        "UserPromptSubmit" | "Stop" => {
            note("the Cursor CLI does not raise this event in print mode");
            (if event == "Stop" { "stop" } else { "beforeSubmitPrompt" }, None)
        }
        "SessionStart" if matcher.is_none_or(|sources| sources.contains("startup")) => {
            if matcher != Some("startup") {
                note("Cursor will not run it again after a compaction");
            }
            ("sessionStart", None)
        }
        "SessionEnd" | "PreCompact" => {
            if matcher.is_some() {
                note("Cursor has no matcher for this event, so the hook will always run");
            }
            (if event == "SessionEnd" { "sessionEnd" } else { "preCompact" }, None)
        }
        _ => {
            note("left out, as Cursor has no such event");
            return Vec::new();
        }
    };
    vec![Slot::new(event, matcher)]
}

/// `mcp_event` is the one that names the server, where Cursor has such an event.
fn tool_slots(
    event: &'static str,
    mcp_event: Option<&'static str>,
    matcher: Option<&str>,
    note: &mut impl FnMut(&str),
) -> Vec<Slot> {
    let Some(matcher) = matcher else {
        note("here Cursor does not name an MCP call's server, so it is given as `unknown`");
        return vec![file_slot(event, None, FileTool::ALL.into(), note)];
    };
    let tools = matcher::tools(matcher);
    for lost in &tools.lost {
        note(&format!("no tool of Cursor's fits `{lost}`"));
    }
    for regex in &tools.untranslated {
        note(&format!("left out, as `{regex}` cannot be translated; list the tools by name"));
    }
    if event == "preToolUse" && tools.for_files == [FileTool::Write] {
        note(
            "Cursor does not tell a rewrite from an edit, so it is asked about new files and those that lose half their lines",
        );
    }
    match mcp_event.filter(|_| !tools.mcp.is_empty()) {
        Some("afterMCPExecution") => note(&format!("after an MCP call {ONLY_OBSERVES}")),
        None if !tools.mcp.is_empty() => {
            note("here Cursor does not name an MCP call's server, so it will run for all");
        }
        Some(_) | None => {}
    }
    let names = format!("^(?:{})$", tools.built_in.join("|"));
    let built_in =
        (!tools.built_in.is_empty()).then(|| file_slot(event, Some(names), tools.for_files, note));
    let mcp = tools.mcp.into_iter().map(|tools| Slot {
        mcp_server: mcp_event.and(tools.server),
        mcp_tool: mcp_event.and(tools.name),
        ..Slot::new(mcp_event.unwrap_or(event), Some(tools.matcher))
    });
    built_in.into_iter().chain(mcp).collect()
}

/// Returns a slot that may hear of changes to files, as `file_tools`.
fn file_slot(
    event: &'static str,
    matcher: Option<String>,
    file_tools: Vec<FileTool>,
    note: &mut impl FnMut(&str),
) -> Slot {
    if event != "preToolUse" && !file_tools.is_empty() {
        note("once a file has changed Cursor has only its new text, so the hook gets all of that");
    }
    let tells_them_apart = event != "postToolUseFailure";
    let file_tools = if tells_them_apart { file_tools } else { Vec::new() };
    Slot { file_tools, ..Slot::new(event, matcher) }
}

/// Cursor can match only a shell command's text. Run unconditionally, such a hook might deny all.
pub fn conditional_slot(event: &str, condition: &str, note: &mut impl FnMut(&str)) -> Option<Slot> {
    let pattern = condition.strip_prefix("Bash(").and_then(|rest| rest.strip_suffix(')'));
    let (event, pattern) = match (event, pattern) {
        ("PreToolUse", Some(pattern)) => ("beforeShellExecution", pattern),
        ("PostToolUse", Some(pattern)) => {
            note(&format!("with an `if`, {ONLY_OBSERVES}"));
            ("afterShellExecution", pattern)
        }
        _ => {
            note(&format!("left out, as Cursor cannot test `{}`", text::line(condition)));
            return None;
        }
    };
    let translate = |c| match c {
        '*' => ".*".into(),
        c if r"\^$.|?+()[]{}".contains(c) => format!("\\{c}"),
        c => String::from(c),
    };
    let start = pattern.trim_end_matches(":*").trim_end_matches(" *");
    let regex: String = start.chars().map(translate).collect();
    Some(Slot::new(event, Some(format!(r"(?:^|[\s;&|(]){regex}(?:$|[\s;&|)])"))))
}
