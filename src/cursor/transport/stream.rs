//! The Cursor CLI in print mode. It asks nothing: what would need approval is rejected.

use serde_json::Value;

use super::event::message_text;
use super::program::{self, Program};
use super::{Failure, RunEvent, ToolStatus, Transport, Turn, TurnAnswer, TurnRequest, explained};
use crate::policy::RunMode;

pub fn run(turn: &mut Turn) -> Result<TurnAnswer, Failure> {
    let job = turn.job;
    let command = program::cli(job.config)?.args(arguments(job)).input(job.prompt);
    let mut cursor = Program::start(command, turn)?;
    turn.begin(Transport::StreamJson, false);
    let mut session = None;
    loop {
        let event = cursor.next_value(turn)?;
        if let Some(id) = event["session_id"].as_str().filter(|_| session.is_none()) {
            session = Some(id.to_owned());
            turn.emit(RunEvent::Session { session_id: id.into() });
        }
        match event["type"].as_str().unwrap_or_default() {
            "result" if event["is_error"] == true || event["subtype"] == "error" => {
                let said = event["result"].as_str().unwrap_or("no reason given");
                return Err(explained("Cursor reported an error", said));
            }
            // A worker can hold stdout open for ever, so the run ends here and not at its end.
            "result" => {
                cursor.let_finish();
                return turn.answer(&event["result"], &event["usage"]);
            }
            "assistant" => {
                turn.say(&message_text(&event));
                turn.end_message();
            }
            "thinking" => turn.think(event["text"].as_str().unwrap_or_default()),
            "tool_call" => report_tool(turn, event),
            "system" => turn.emit(RunEvent::Status { raw: event }),
            // Our own prompt, echoed.
            "user" => {}
            _ => turn.emit(RunEvent::Unknown { raw: event }),
        }
    }
}

fn arguments<'a>(job: &TurnRequest<'a>) -> Vec<&'a str> {
    let mut arguments = vec!["-p", "--output-format", "stream-json", "--trust"];
    arguments.extend::<&[&str]>(match job.mode {
        RunMode::Plan => &["--mode", "plan"],
        RunMode::Ask | RunMode::Reject => &["--mode", "ask"],
        // Turning the sandbox on would let commands run unasked, so only `--force` gets it.
        RunMode::Edit => &[],
        RunMode::FullAccess if !job.is_sandboxed() => &["--force"],
        RunMode::FullAccess => &["--force", "--sandbox", "enabled"],
    });
    arguments.extend(job.model.into_iter().flat_map(|model| ["--model", model]));
    arguments.extend(job.resume.into_iter().flat_map(|resume| ["--resume", resume.session_id]));
    arguments
}

fn report_tool(turn: &mut Turn, event: Value) {
    let mut entries = event["tool_call"].as_object().into_iter().flatten();
    let found = entries.find_map(|(key, call)| Some((key.strip_suffix("ToolCall")?, call)));
    let Some((name, call)) = found else { return turn.emit(RunEvent::Unknown { raw: event }) };
    let holds = |key| call["result"].get(key).is_some();
    let status = match event["subtype"].as_str() {
        Some("started") => ToolStatus::Started,
        _ if holds("rejected") => ToolStatus::Rejected,
        _ if holds("error") || holds("failure") => ToolStatus::Failed,
        _ => ToolStatus::Ended,
    };
    turn.emit(RunEvent::tool(&event["call_id"], name, &call["args"], status));
    if let Some(plan) = call["args"]["plan"].as_str().filter(|_| status == ToolStatus::Started) {
        turn.emit(RunEvent::Plan { text: plan.into() });
    }
}
