//! Runs a guardrail script written for Claude Code under Cursor, unchanged.

mod convert;
mod edits;
mod matcher;
mod script;
mod slots;
mod to_claude;
mod to_cursor;

use std::io::Read;

pub use convert::convert;
pub use edits::FileTool;
pub use script::Script;
use serde_json::{Value, json};
use to_cursor::Opinion;

use crate::hook::{Event, EventKind, Host, adapter, payload};
use crate::model::text;
use crate::process::Output;
use crate::{debug_log, env};

/// A script, and how to treat it.
pub struct Adapter {
    pub script: Script,
    /// Whether a call is denied when the script cannot be asked.
    pub fail_closed: bool,
    /// A glob of the MCP servers whose calls the script is for. Cursor's matchers cannot say that.
    pub mcp_server: Option<String>,
    /// What Claude's name for an MCP tool must fit, for the script to be asked.
    pub mcp_tool: Option<regex_lite::Regex>,
    /// Which of Claude's `Edit` and `Write` the script is for; Cursor calls both `Write`.
    pub file_tools: Vec<FileTool>,
}

impl Adapter {
    /// Reads one event, and returns what to print and the code to exit with.
    pub fn answer(&self, mut stream: impl Read) -> Output {
        let mut payload = match payload::read(&mut stream, &payload::Received::default()) {
            Ok(payload) => payload,
            Err(why) => return self.unasked(UNKNOWN, &format!("the event is unreadable: {why}")),
        };
        supply_root(&mut payload);
        let event = adapter::event(&payload);
        let name = event.name.as_str();
        if name.is_empty() {
            return self.unasked(UNKNOWN, "the event has no hook_event_name");
        }
        if event.host != Host::Cursor {
            return match self.script.run(&event, &payload) {
                Ok(output) => output,
                Err(why) => self.unasked_by_claude(name, &why),
            };
        }
        let Some(translated) = to_claude::payload(&event, &payload) else {
            return self.unasked(UNKNOWN, &format!("Claude Code has no event like {name}"));
        };
        let server = payload["mcp_server_name"].as_str().unwrap_or_default();
        let tool = translated["tool_name"].as_str().unwrap_or_default();
        if self.mcp_server.as_ref().is_some_and(|glob| !fast_glob::glob_match(glob, server))
            || self.mcp_tool.as_ref().is_some_and(|regex| !regex.is_match(tool))
        {
            return printing(&to_cursor::answer(&event, &Opinion::default()), "");
        }
        let is_write =
            payload["tool_name"] == "Write" && matches!(name, "preToolUse" | "postToolUse");
        let calls = if is_write {
            edits::as_claude_would(translated, &self.file_tools)
        } else {
            vec![translated]
        };
        let opinion = match self.ask(&event, &calls) {
            Ok(opinion) => opinion,
            Err(why) => return self.unasked(name, &why),
        };
        let answer = to_cursor::answer(&event, &opinion);
        let is_aborted = matches!(event.kind, EventKind::Stop { completed: false, .. });
        if let Some(said) = opinion.unheard_in(&answer).filter(|_| !is_aborted) {
            let line = format!("{name} can pass nothing on; {} said: {said}", self.script);
            debug_log::ADAPT.always(&line);
            return printing(&answer, &line);
        }
        debug_log::ADAPT.if_asked(|| format!("{name}: {} -> {answer}", self.script));
        printing(&answer, "")
    }

    /// Puts each of `calls` to the script until it objects. An objection outweighs a failure, since
    /// a script may well crash on a tool that it was not written for.
    fn ask(&self, event: &Event, calls: &[Value]) -> Result<Opinion, String> {
        let mut outcome = Ok(Opinion::default());
        for call in calls {
            let output = self.script.run(event, call);
            match output.and_then(|output| Opinion::of(&output, &event.name)) {
                Ok(opinion) if opinion.objection.is_some() => return Ok(opinion),
                Ok(opinion) => outcome = outcome.map(|earlier| opinion.or(earlier)),
                Err(why) => outcome = Err(why),
            }
        }
        outcome
    }

    /// Answers Cursor's event `name` without the script's word.
    fn unasked(&self, name: &str, why: &str) -> Output {
        let why = self.complain(name, why);
        let mut answer = to_cursor::verdict(name, self.fail_closed.then_some(&why));
        if name == UNKNOWN && self.fail_closed {
            // The host may as well be Claude Code, which reads only this.
            answer["hookSpecificOutput"] = json!({
                "hookEventName": "PreToolUse", "permissionDecision": "deny",
                "permissionDecisionReason": why,
            });
        }
        printing(&answer, &why)
    }

    fn unasked_by_claude(&self, name: &str, why: &str) -> Output {
        let blocks = self.fail_closed && matches!(name, "PreToolUse" | "UserPromptSubmit");
        Output {
            code: Some(if blocks { 2 } else { 0 }),
            ..printing(&json!({}), &self.complain(name, why))
        }
    }

    fn complain(&self, name: &str, why: &str) -> String {
        let complaint = format!("mergeseal adapt could not ask {}: {why}", self.script);
        debug_log::ADAPT.if_asked(|| format!("{name}: {complaint}"));
        complaint
    }
}

/// Gives a payload of Cursor's that names no root the project from the environment. A root in the
/// payload comes first, because the CLI passes on whatever value it inherited.
fn supply_root(payload: &mut Value) {
    let mut roots = payload["workspace_roots"].as_array().into_iter().flatten();
    if !roots.any(|root| root.as_str().is_some_and(|root| !root.is_empty()))
        && payload.is_object()
        && adapter::event(payload).host == Host::Cursor
        && let Some(dir) = env::var("CURSOR_PROJECT_DIR").or_else(|| env::var("CLAUDE_PROJECT_DIR"))
    {
        payload["workspace_roots"] = json!([dir]);
    }
}

/// Stands for the name of an event that cannot be told. It is answered as one that asks permission.
const UNKNOWN: &str = "unknown event";

fn printing(answer: &Value, note: &str) -> Output {
    Output { code: Some(0), stdout: format!("{answer}\n").into(), stderr: text::line(note) }
}
