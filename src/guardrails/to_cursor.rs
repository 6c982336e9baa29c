//! What a Claude Code script said, rewritten as Cursor understands it.

use serde_json::{Value, json};

use super::UNKNOWN;
use crate::hook::{Event, EventKind, HookReply, Host, adapter};
use crate::model::text;
use crate::process::Output;

/// Keeps a script's flood out of the model's context.
const MOST_CHARACTERS: usize = 9_000;

#[derive(Debug, Default)]
pub struct Opinion {
    /// Why the call must not run, or the turn must not end.
    pub objection: Option<String>,
    context: Option<String>,
    /// What the script wants the user to read.
    message: Option<String>,
    /// The shell command to run in place of the agent's.
    rewritten_command: Option<String>,
}

impl Opinion {
    /// Reads the script's answer to Cursor's event `name`. An error says how the script failed.
    pub fn of(output: &Output, name: &str) -> Result<Self, String> {
        let stdout = output.text();
        let stderr = output.stderr.trim();
        let stdout = stdout.trim_start_matches('\u{feff}').trim();
        let said = last_object(stdout).unwrap_or_default();
        let specific = &said["hookSpecificOutput"];
        let text =
            |value: &Value| value.as_str().filter(|text| !text.is_empty()).map(str::to_owned);
        let ends_a_turn = matches!(name, "stop" | "subagentStop" | "afterAgentResponse");
        let reason = match specific["permissionDecision"].as_str() {
            // Cursor skips `ask` in some modes, which would turn a question into a yes.
            Some("deny" | "ask") => Some(&specific["permissionDecisionReason"]),
            _ if said["continue"] == false => (!ends_a_turn).then_some(&said["stopReason"]),
            _ if said["decision"] == "block" || said["decision"] == "deny" => Some(&said["reason"]),
            _ => None,
        };
        let objects = match output.code {
            _ if reason.is_some() => true,
            Some(0) => false,
            Some(2) => true,
            Some(1) if !stderr.is_empty() => true,
            Some(code) => return Err(format!("it exited with {code} {}", text::clip(stderr, 300))),
            None => return Err("it was killed".into()),
        };
        let rewritten_command =
            text(&specific["updatedInput"]["command"]).filter(|_| name == "preToolUse");
        let lost_rewrite = (specific["updatedInput"].is_object() && rewritten_command.is_none())
            .then(|| "A hook rewrote this call, but Cursor runs it as it was.".to_owned());
        let message = joined([text(&said["systemMessage"]), lost_rewrite.filter(|_| !objects)]);
        // On a denial the model reads the user's message, so one text has to serve both.
        let objection = objects.then(|| {
            let given = reason.and_then(text).or_else(|| text(&stderr.into()));
            joined([given, message.clone()]).unwrap_or("Blocked by a hook.".into())
        });
        let prints_context =
            matches!(name, "sessionStart" | "beforeSubmitPrompt") && said.is_null();
        let printed = if prints_context { text(&stdout.into()) } else { None };
        Ok(Self {
            objection,
            context: text(&specific["additionalContext"]).or(printed),
            message,
            rewritten_command,
        })
    }

    /// Fills what this opinion leaves unsaid from `other`.
    pub fn or(self, other: Self) -> Self {
        Self {
            objection: self.objection.or(other.objection),
            context: self.context.or(other.context),
            message: self.message.or(other.message),
            rewritten_command: self.rewritten_command.or(other.rewritten_command),
        }
    }

    /// Returns the objection or the message for which `answer` had no place.
    pub fn unheard_in(&self, answer: &Value) -> Option<&String> {
        self.objection.as_ref().or(self.message.as_ref()).filter(|_| *answer == json!({}))
    }
}

/// Returns the texts, one to a line, and only once if they are the same.
fn joined(texts: [Option<String>; 2]) -> Option<String> {
    let mut texts: Vec<_> = texts.into_iter().flatten().collect();
    texts.dedup();
    (!texts.is_empty()).then(|| text::clip(&texts.join("\n"), MOST_CHARACTERS).into())
}

pub fn answer(event: &Event, opinion: &Opinion) -> Value {
    let name = event.name.as_str();
    let reply = match (&event.kind, opinion.objection.clone()) {
        _ if only_observes(name) => HookReply::NoOpinion,
        (EventKind::Stop { completed: true, .. }, Some(why)) => HookReply::FollowUp(why),
        (EventKind::SubagentStop(subagent), Some(why)) if subagent.completed => {
            HookReply::FollowUp(why)
        }
        (EventKind::Stop { .. } | EventKind::SubagentStop(_), _) => HookReply::NoOpinion,
        // Claude Code lets none of these be blocked either.
        (
            EventKind::AfterTool { .. }
            | EventKind::SessionStart
            | EventKind::SubagentStart(_)
            | EventKind::PreCompact,
            Some(why),
        ) => HookReply::Context(why),
        (_, Some(why)) => return verdict(name, Some(&why)),
        // Cursor may show a `user_message` only with a denial, so the agent gets a warning too.
        (_, None) => joined([opinion.message.clone(), opinion.context.clone()])
            .map_or(HookReply::NoOpinion, HookReply::Context),
    };
    let mut answer = adapter::answer(Host::Cursor, name, &reply);
    if let Some(message) = &opinion.message
        && (answer.get("permission").is_some()
            || matches!(name, "beforeSubmitPrompt" | "sessionStart"))
    {
        answer["user_message"] = message.clone().into();
    }
    if let Some(command) = &opinion.rewritten_command {
        answer["updated_input"] = json!({"command": command});
    }
    answer
}

/// Returns the answer that blocks the event `name`, if it can be blocked; with `None`, the neutral one.
pub fn verdict(name: &str, objection: Option<&String>) -> Value {
    let neutral = adapter::answer(
        Host::Cursor,
        if name == UNKNOWN { "preToolUse" } else { name },
        &HookReply::NoOpinion,
    );
    match objection {
        Some(why) if name == "beforeSubmitPrompt" => {
            json!({"continue": false, "user_message": why})
        }
        Some(why) if neutral.get("permission").is_some() => {
            json!({"permission": "deny", "user_message": why, "agent_message": why})
        }
        _ => neutral,
    }
}

/// Returns whether Cursor ignores every answer to the event `name`.
fn only_observes(name: &str) -> bool {
    name.starts_with("after") || name == "sessionEnd"
}

/// Returns the JSON object that `stdout` ends with: a log line before a denial must not void it.
fn last_object(stdout: &str) -> Option<Value> {
    let starts = [0].into_iter().chain(stdout.match_indices("\n{").map(|(at, _)| at));
    starts.filter_map(|at| serde_json::from_str(&stdout[at..]).ok()).find(Value::is_object)
}
