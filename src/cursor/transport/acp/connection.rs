//! JSON-RPC with an ACP agent: our calls, its updates, and the answers that it waits for.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use serde_json::{Map, Value, json};

use crate::cursor::transport::program::{Line, Program};
use crate::cursor::transport::turn::{TICK, Turn};
use crate::cursor::transport::{
    Failure, PermissionAnswer, PermissionRequest, RunEvent, ToolStatus, failed,
};
use crate::model::redact;
use crate::process::Command;

/// How long a cancelled turn gets to wind down before the agent is stopped.
const CANCEL_GRACE: Duration = Duration::from_secs(1);

/// The `result` of a call, or its `error`.
pub type AcpReply = Result<Value, Value>;

pub struct Connection {
    program: Program,
    last_id: u64,
    /// The session whose turn is under way. Outside a turn, updates only replay history.
    prompted: Option<String>,
    /// All that has been said of each tool call.
    calls: HashMap<String, Map<String, Value>>,
    last_chunk: String,
}

impl Connection {
    pub fn start(command: Command, turn: &mut Turn) -> Result<Self, Failure> {
        let program = Program::start(command, turn)?;
        let (calls, last_chunk) = Default::default();
        Ok(Self { program, last_id: 0, prompted: None, calls, last_chunk })
    }

    pub fn call(
        &mut self,
        turn: &mut Turn,
        method: &str,
        params: &Value,
    ) -> Result<AcpReply, Failure> {
        self.last_id += 1;
        self.send(json!({"id": self.last_id, "method": method, "params": params}));
        loop {
            let mut message = self.program.next_value(turn)?;
            if self.is_reply(&message) {
                let result = message["result"].take();
                return Ok(message.get("error").cloned().map_or(Ok(result), Err));
            }
            match (message["method"].as_str(), message.get("id")) {
                (Some(_), Some(_)) => self.serve(turn, message)?,
                (Some("session/update"), None) if self.prompted.is_none() => {}
                (Some("session/update"), None) => {
                    self.update(turn, &message["params"]["update"])?;
                }
                _ => turn.emit(RunEvent::Unknown { raw: message }),
            }
        }
    }

    pub fn prompt(
        &mut self,
        turn: &mut Turn,
        session: &str,
        text: &str,
    ) -> Result<AcpReply, Failure> {
        self.prompted = Some(session.into());
        self.last_chunk.clear();
        let params = json!({"sessionId": session, "prompt": [{"type": "text", "text": text}]});
        self.call(turn, "session/prompt", &params).inspect_err(|_| {
            self.cancel();
            let asked = Instant::now();
            while asked.elapsed() < CANCEL_GRACE {
                match self.program.poll(TICK) {
                    Ok(Some(Line::Out(message))) if self.is_reply(&message) => break,
                    Ok(_) => {}
                    Err(_) => break,
                }
            }
        })
    }

    pub fn last_chunk(&self) -> &str {
        &self.last_chunk
    }

    /// The agent numbers its own requests too, so an id alone proves nothing.
    fn is_reply(&self, message: &Value) -> bool {
        message["id"] == self.last_id && message.get("method").is_none()
    }

    fn cancel(&mut self) {
        if let Some(session) = self.prompted.take() {
            self.send(json!({"method": "session/cancel", "params": {"sessionId": session}}));
        }
    }

    fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        self.program.child.send(format!("{message}\n"));
    }

    /// Answers a request. Cursor would wait for ever, so even an unknown one gets an answer.
    fn serve(&mut self, turn: &mut Turn, request: Value) -> Result<(), Failure> {
        let (id, params) = (request["id"].clone(), &request["params"]);
        let outcome = match request["method"].as_str().unwrap_or_default() {
            "session/request_permission" => self.rule(turn, params).inspect_err(|_| {
                self.cancel();
                self.send(json!({"id": id, "result": {"outcome": {"outcome": "cancelled"}}}));
            })?,
            "cursor/ask_question" => {
                for question in params["questions"].as_array().into_iter().flatten() {
                    let asked = question["prompt"].as_str().unwrap_or_default();
                    turn.emit(RunEvent::notice(format!("Cursor's question was skipped: {asked}")));
                }
                json!({"outcome": "skipped"})
            }
            // Accepting only ends the planning: a read-only run that then left its mode is stopped.
            "cursor/create_plan" => {
                turn.emit(RunEvent::Plan {
                    text: params["plan"].as_str().unwrap_or_default().into(),
                });
                json!({"outcome": "accepted"})
            }
            "cursor/update_todos" | "cursor/task" | "cursor/generate_image" => {
                self.send(json!({"id": id, "result": {}}));
                turn.emit(RunEvent::Status { raw: request });
                return Ok(());
            }
            _ => {
                self.send(
                    json!({"id": id, "error": {"code": -32601, "message": "Method not found"}}),
                );
                turn.emit(RunEvent::Unknown { raw: request });
                return Ok(());
            }
        };
        self.send(json!({"id": id, "result": {"outcome": outcome}}));
        Ok(())
    }

    fn rule(&mut self, turn: &mut Turn, params: &Value) -> Result<Value, Failure> {
        let request = PermissionRequest::new(self.merge(&params["toolCall"]), &params["options"]);
        let PermissionAnswer { allowed, reason } = match request.settle(turn.job) {
            Some(ruling) => ruling,
            None => turn.approve(&request)?,
        };
        turn.emit(RunEvent::Permission { title: redact(request.title()), allowed, reason });
        Ok(match request.option(allowed) {
            Some(option) => json!({"outcome": "selected", "optionId": option}),
            None => json!({"outcome": "cancelled"}),
        })
    }

    /// Returns what is known of a tool call once `news` is added.
    fn merge(&mut self, news: &Value) -> Value {
        let Some(id) = news["toolCallId"].as_str() else { return news.clone() };
        let known = self.calls.entry(id.into()).or_default();
        let fields = news.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null());
        known.extend(fields.map(|(key, value)| (key.clone(), value.clone())));
        known.remove("sessionUpdate");
        known.clone().into()
    }

    fn update(&mut self, turn: &mut Turn, update: &Value) -> Result<(), Failure> {
        let text = update["content"]["text"].as_str().unwrap_or_default();
        let mut leaves_mode = false;
        match update["sessionUpdate"].as_str().unwrap_or_default() {
            "agent_message_chunk" => {
                turn.say(text);
                text.clone_into(&mut self.last_chunk);
            }
            "agent_thought_chunk" => turn.think(text),
            kind @ ("tool_call" | "tool_call_update") => {
                let call = self.merge(update);
                leaves_mode = call["kind"] == "switch_mode";
                let started = (kind == "tool_call").then_some(ToolStatus::Started);
                let ended = match update["status"].as_str() {
                    Some("completed") => Some(ToolStatus::Ended),
                    Some("failed") => Some(ToolStatus::Failed),
                    _ => None,
                };
                let name =
                    redact(call["title"].as_str().or(call["kind"].as_str()).unwrap_or("tool"));
                for status in started.into_iter().chain(ended) {
                    turn.emit(RunEvent::tool(
                        &call["toolCallId"],
                        &name,
                        &call["rawInput"],
                        status,
                    ));
                }
            }
            "current_mode_update" => {
                leaves_mode = update["currentModeId"] == "agent";
                turn.emit(RunEvent::Status { raw: update.clone() });
            }
            "plan" | "session_info_update" | "available_commands_update" | "user_message_chunk" => {
                turn.emit(RunEvent::Status { raw: update.clone() });
            }
            _ => turn.emit(RunEvent::Unknown { raw: update.clone() }),
        }
        let mode = turn.job.mode;
        if leaves_mode && mode.is_read_only() {
            return Err(failed(format!("Cursor tried to leave {mode} mode, and was stopped")));
        }
        Ok(())
    }
}
