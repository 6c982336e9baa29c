//! Runs a guardrail script written for Claude Code under Cursor, unchanged.

mod convert;
mod matcher;
mod script;
mod to_claude;
mod to_cursor;

use std::io::Read;

pub use convert::convert;
pub use script::Script;
use serde_json::{Value, json};
use to_cursor::Opinion;

use crate::debug_log;
use crate::hook::{Host, adapter, payload};
use crate::model::text;
use crate::process::Output;

/// A script, and how to treat it.
pub struct Adapter {
    pub script: Script,
    /// Whether a call is denied when the script cannot be asked.
    pub fail_closed: bool,
    /// A glob of the MCP servers whose calls the script is for. Cursor's matchers cannot say that.
    pub mcp_server: Option<String>,
}

impl Adapter {
    /// Reads one event, and returns what to print and the code to exit with.
    pub fn answer(&self, mut stream: impl Read) -> Output {
        let payload = match payload::read(&mut stream, &payload::Received::default()) {
            Ok(payload) => payload,
            Err(why) => return self.unasked(UNKNOWN, &format!("the event is unreadable: {why}")),
        };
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
        if self.mcp_server.as_ref().is_some_and(|glob| !fast_glob::glob_match(glob, server)) {
            return printing(&to_cursor::answer(&event, &Opinion::default()), "");
        }
        let asked =
            self.script.run(&event, &translated).and_then(|output| Opinion::of(&output, name));
        let opinion = match asked {
            Ok(opinion) => opinion,
            Err(why) => return self.unasked(name, &why),
        };
        let answer = to_cursor::answer(&event, &opinion);
        if let Some(objection) = opinion.objection
            && to_cursor::only_observes(name)
        {
            let line = format!("{name} can only observe; {} objected: {objection}", self.script);
            debug_log::ADAPT.always(&line);
            return printing(&answer, &line);
        }
        debug_log::ADAPT.if_asked(|| format!("{name}: {} -> {answer}", self.script));
        printing(&answer, "")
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

/// Stands for the name of an event that cannot be told. It is answered as one that asks permission.
const UNKNOWN: &str = "unknown event";

fn printing(answer: &Value, note: &str) -> Output {
    Output { code: Some(0), stdout: format!("{answer}\n").into(), stderr: text::line(note) }
}
