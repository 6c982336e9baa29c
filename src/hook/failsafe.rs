//! Makes sure of an answer, whatever goes wrong: landings fail closed, and all else fails open.

use std::io::Read;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Once, OnceLock};
use std::time::{Duration, Instant};

use serde_json::Value;

use super::payload::{self, Received};
use super::{Event, EventKind, HookReply, Host, Tool, adapter, trace};
use crate::command::{McpAction, McpCall, could_land};
use crate::model::{Denial, Reason, text};

/// The parser recurses, and an overflow cannot be caught. Only pages that are used cost anything.
pub const STACK_BYTES: usize = 256 << 20;

#[derive(Clone, Copy)]
pub struct Deadlines {
    pub payload: Duration,
    pub answer: Duration,
}

/// One call, as the thread that works on it and the thread that watches the time both see it.
struct SharedCall<D> {
    received: Received,
    event: OnceLock<Event>,
    answered: Once,
    deliver: D,
}

/// Reads one event from `stream`, and gives `deliver` the answer of `rules` in its host's form.
///
/// The thread that finds the answer delivers it: waking another would add a fifth to a call's time.
pub fn answer(
    stream: impl Read + Send + 'static,
    deadlines: Deadlines,
    rules: fn(&Event) -> HookReply,
    deliver: impl Fn(&Value) + Send + Sync + 'static,
) {
    let start = Instant::now();
    let call = Arc::new(SharedCall {
        received: Received::default(),
        event: OnceLock::new(),
        answered: Once::new(),
        deliver,
    });
    let (working, stopped) = mpsc::channel::<()>();
    let shared = Arc::clone(&call);
    // Whether the thread ends, panics or cannot start, the channel closes.
    let _ = std::thread::Builder::new().stack_size(STACK_BYTES).spawn(move || {
        let _working = working;
        let answer = shared.work(stream, rules);
        shared.answered.call_once(|| (shared.deliver)(&answer));
    });
    let is_late = |wait| stopped.recv_timeout(wait) == Err(RecvTimeoutError::Timeout);
    let mut timed_out = is_late(deadlines.payload);
    if timed_out && (call.event.get().is_some() || call.received.is_large()) {
        timed_out = is_late(deadlines.answer.saturating_sub(start.elapsed()));
    }
    let trouble = if timed_out {
        format!("could not be judged in {}", text::duration(deadlines.answer))
    } else {
        "hit a fault in mergeseal".into()
    };
    call.answered.call_once(|| (call.deliver)(&call.given_up(&trouble)));
}

impl<D> SharedCall<D> {
    fn work(&self, mut stream: impl Read, rules: fn(&Event) -> HookReply) -> Value {
        match payload::read(&mut stream, &self.received) {
            Ok(payload) => {
                let event = self.event.get_or_init(|| adapter::event(&payload));
                trace::event(event);
                let reply = rules(event);
                trace::reply(&reply);
                adapter::answer(event.host, &event.name, &reply)
            }
            Err(cause) => unread(&self.received.text(), &cause, rest_could_land(stream)),
        }
    }

    fn given_up(&self, trouble: &str) -> Value {
        match self.event.get() {
            Some(event) => {
                trace::trouble("gave up", &format!("the call {trouble}"));
                let reply = undecided(event, trouble);
                trace::reply(&reply);
                adapter::answer(event.host, &event.name, &reply)
            }
            // What has not been read of a large payload could be anything.
            None => unread(&self.received.text(), "it never ended", self.received.is_large()),
        }
    }
}

fn undecided(event: &Event, trouble: &str) -> HookReply {
    let is_a_risk = match &event.kind {
        EventKind::BeforeTool(Tool::Shell { command, .. }) => could_land(command),
        EventKind::BeforeTool(Tool::Mcp { name, input, .. }) => {
            McpCall::each(name, input).iter().any(|call| match call.action() {
                Some(McpAction::Shell(line)) => could_land(&line),
                Some(McpAction::Forge(_)) => true,
                None => false,
            })
        }
        _ => false,
    };
    if is_a_risk {
        refusal(&format!("It could be a push or a merge, and {trouble}."))
    } else {
        HookReply::NoOpinion
    }
}

/// Answers a payload that could not be parsed, from what can be seen in its text.
fn unread(raw: &str, cause: &str, rest_could_land: bool) -> Value {
    let name = string_after(raw, "\"hook_event_name\"");
    let could_land = rest_could_land || raw_could_land(raw);
    let reply = if could_land {
        refusal(&format!(
            "It could be a push or a merge, and the host's payload cannot be parsed: {cause}."
        ))
    } else {
        HookReply::NoOpinion
    };
    trace::trouble("the payload cannot be parsed", cause);
    trace::reply(&reply);
    match name {
        Some(name) if name.starts_with(char::is_lowercase) => {
            adapter::answer(Host::Cursor, name, &reply)
        }
        Some(name) => adapter::answer(Host::Claude, name, &reply),
        None if !could_land && !raw.contains("\"cursor_version\"") => {
            adapter::answer(Host::Claude, "", &reply)
        }
        // Each host ignores the other's keys.
        None => {
            let mut answer = adapter::answer(Host::Cursor, "preToolUse", &reply);
            if let Some(denial) =
                adapter::answer(Host::Claude, "PreToolUse", &reply).get("hookSpecificOutput")
            {
                answer["hookSpecificOutput"] = denial.clone();
            }
            answer
        }
    }
}

fn refusal(why: &str) -> HookReply {
    let next = "run the push or merge as a short command of its own; if that fails too, run mergeseal doctor";
    HookReply::Deny(Denial::new("this call", Reason::new(why, next)))
}

fn string_after<'a>(raw: &'a str, key: &str) -> Option<&'a str> {
    let value =
        raw.split_once(key)?.1.trim_start().strip_prefix(':')?.trim_start().strip_prefix('"')?;
    Some(value.split_once('"')?.0)
}

fn raw_could_land(json: &str) -> bool {
    could_land(&json.replace("\\n", "\n").replace("\\t", " ").replace("\\\"", "\""))
}

/// Searches what lies past the size limit, a piece at a time, without keeping it.
fn rest_could_land(mut stream: impl Read) -> bool {
    const PIECE: u64 = 1 << 20;
    const OVERLAP: usize = 4 << 10;
    let mut piece = Vec::new();
    while stream.by_ref().take(PIECE).read_to_end(&mut piece).is_ok_and(|length| length > 0) {
        if raw_could_land(&String::from_utf8_lossy(&piece)) {
            return true;
        }
        piece.drain(..piece.len().saturating_sub(OVERLAP));
    }
    false
}

#[cfg(test)]
mod tests {
    use std::io::Cursor;

    use serde_json::json;

    use super::*;

    const PATIENT: Deadlines =
        Deadlines { payload: Duration::from_mins(1), answer: Duration::from_mins(1) };

    fn answer(
        stream: impl Read + Send + 'static,
        deadlines: Deadlines,
        rules: fn(&Event) -> HookReply,
    ) -> Value {
        let (deliver, delivered) = mpsc::channel();
        super::answer(stream, deadlines, rules, move |answer| {
            deliver.send(answer.clone()).unwrap();
        });
        let [answer] = delivered.try_iter().collect::<Vec<_>>().try_into().unwrap();
        answer
    }

    fn shell(command: &str) -> Cursor<String> {
        Cursor::new(
            json!({"hook_event_name": "beforeShellExecution", "command": command}).to_string(),
        )
    }

    #[test]
    fn a_panic_denies_a_landing_and_nothing_else() {
        let ask = |command| answer(shell(command), PATIENT, |_| panic!("on purpose"));
        assert_eq!(ask("git push origin main")["permission"], "deny");
        assert_eq!(ask("ls"), json!({"permission": "allow"}));
    }

    #[test]
    fn a_hang_denies_a_landing_and_nothing_else() {
        let hang = |_: &Event| loop {
            std::thread::park();
        };
        let deadlines = Deadlines { payload: Duration::from_secs(1), answer: Duration::ZERO };
        let ask = |command| answer(shell(command), deadlines, hang);
        std::thread::scope(|scope| {
            scope.spawn(|| assert_eq!(ask("gh pr merge 7")["permission"], "deny"));
            assert_eq!(ask("ls"), json!({"permission": "allow"}));
        });
    }

    #[test]
    fn text_from_no_known_host_is_denied_in_both_forms() {
        let answer = answer(Cursor::new("git push origin main"), PATIENT, |_| HookReply::NoOpinion);
        assert_eq!(answer["permission"], "deny");
        assert_eq!(answer["hookSpecificOutput"]["permissionDecision"], "deny");
    }
}
