//! What a Claude Code script said, rewritten as Cursor understands it.

use serde_json::{Value, json};

use super::UNKNOWN;
use crate::hook::{Event, Host, Kind, Reply, adapter};
use crate::model::text;
use crate::process::Output;

/// Keeps a script's flood out of the model's context.
const MOST_CHARACTERS: usize = 9_000;

#[derive(Debug, Default)]
pub struct Opinion {
    /// Why the call must not run, or the turn must not end.
    pub objection: Option<String>,
    context: Option<String>,
    /// The shell command to run in place of the agent's.
    rewritten_command: Option<String>,
}

impl Opinion {
    /// Reads the script's answer to Cursor's event `name`. An error says how the script failed.
    pub fn of(output: &Output, name: &str) -> Result<Self, String> {
        let (stdout, stderr) = (output.text(), output.stderr.trim());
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
        let objection = objects.then(|| {
            let given = reason.and_then(text).or_else(|| text(&stderr.into()));
            text::clip(&given.unwrap_or("Blocked by a hook.".into()), MOST_CHARACTERS).into()
        });
        let prints_context =
            matches!(name, "sessionStart" | "beforeSubmitPrompt") && said.is_null();
        let printed = text(&stdout.into()).filter(|_| prints_context);
        Ok(Self {
            objection,
            context: text(&specific["additionalContext"]).or(printed),
            rewritten_command: text(&specific["updatedInput"]["command"]),
        })
    }
}

pub fn answer(event: &Event, opinion: &Opinion) -> Value {
    let name = event.name.as_str();
    let reply = match (&event.kind, opinion.objection.clone()) {
        _ if only_observes(name) => Reply::NoOpinion,
        (Kind::Stop { completed: true, .. }, Some(why)) => Reply::FollowUp(why),
        (Kind::SubagentStop(subagent), Some(why)) if subagent.completed => Reply::FollowUp(why),
        (Kind::Stop { .. } | Kind::SubagentStop(_), _) => Reply::NoOpinion,
        // Claude Code lets none of these be blocked either.
        (
            Kind::AfterTool { .. } | Kind::SessionStart | Kind::SubagentStart(_) | Kind::PreCompact,
            Some(why),
        ) => Reply::Context(why),
        (_, Some(why)) => return verdict(name, Some(&why)),
        (_, None) => opinion.context.clone().map_or(Reply::NoOpinion, Reply::Context),
    };
    let mut answer = adapter::answer(Host::Cursor, name, &reply);
    if let Some(command) = opinion.rewritten_command.as_ref().filter(|_| name == "preToolUse") {
        answer["updated_input"] = json!({"command": command});
    }
    answer
}

/// Returns the answer that blocks the event `name`, if it can be blocked; with `None`, the neutral one.
pub fn verdict(name: &str, objection: Option<&String>) -> Value {
    let neutral = adapter::answer(
        Host::Cursor,
        if name == UNKNOWN { "preToolUse" } else { name },
        &Reply::NoOpinion,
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
pub fn only_observes(name: &str) -> bool {
    name.starts_with("after") || name == "sessionEnd"
}

/// Returns the JSON object that `stdout` ends with: a log line before a denial must not void it.
fn last_object(stdout: &str) -> Option<Value> {
    let starts = [0].into_iter().chain(stdout.match_indices("\n{").map(|(at, _)| at));
    starts.filter_map(|at| serde_json::from_str(&stdout[at..]).ok()).find(Value::is_object)
}
