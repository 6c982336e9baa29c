//! Asks the hook as each host would, and reads its answer as that host would.

use serde_json::{Value, json};

use super::{Ran, World};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Host {
    Claude,
    Cursor,
}

pub const HOSTS: [Host; 2] = [Host::Claude, Host::Cursor];

#[must_use]
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Answer {
    Pass,
    Deny(String),
}

impl Answer {
    /// Reads a hook's output, and asserts that it is in a form that `host` honours.
    #[track_caller]
    pub fn read(host: Host, ran: &Ran) -> Self {
        assert_no_panic(ran);
        Self::of(host, &ran.ok().json())
    }

    #[track_caller]
    pub fn of(host: Host, reply: &Value) -> Self {
        let reason = match host {
            Host::Cursor if reply["permission"] == "deny" => {
                assert_eq!(reply["user_message"], reply["agent_message"]);
                &reply["user_message"]
            }
            Host::Claude if !reply["hookSpecificOutput"]["permissionDecision"].is_null() => {
                assert_eq!(reply["hookSpecificOutput"]["permissionDecision"], "deny");
                assert_eq!(reply["hookSpecificOutput"]["hookEventName"], "PreToolUse");
                &reply["hookSpecificOutput"]["permissionDecisionReason"]
            }
            _ => return Self::Pass,
        };
        Self::Deny(reason.as_str().unwrap().into())
    }

    #[track_caller]
    pub fn passes(&self) {
        assert_eq!(*self, Self::Pass);
    }

    /// Returns what a denial says to do next.
    #[track_caller]
    pub fn next(&self) -> &str {
        let Self::Deny(why) = self else { panic!("it was not refused") };
        why.rsplit_once("\nNext: ").unwrap().1
    }

    /// Asserts a denial that mentions `text`.
    #[track_caller]
    pub fn denies(&self, text: &str) -> &Self {
        assert!(
            matches!(self, Self::Deny(why) if why.contains(text)),
            "no denial with {text:?}: {self:?}"
        );
        self
    }
}

/// A hook that panics fails open, with the same answer as for a pass. Only its stderr tells.
#[track_caller]
pub fn assert_no_panic(ran: &Ran) {
    assert!(!ran.stderr.contains("panicked at"), "the hook panicked:\n{}", ran.stderr);
}

impl World {
    /// Returns `event` as `host` sends it from the leading agent, with `fields` added.
    pub fn payload(&self, host: Host, event: &str, fields: &Value) -> Value {
        let mut payload = match host {
            Host::Claude => json!({
                "session_id": "s1", "transcript_path": self.home.join("s1.jsonl"), "cwd": self.repo,
            }),
            Host::Cursor => json!({
                "conversation_id": "c1", "session_id": "c1", "cursor_version": "3.27.0",
                "model": "default", "workspace_roots": [self.repo],
            }),
        };
        payload["hook_event_name"] = event.into();
        payload.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        payload
    }

    pub fn shell_payload(&self, host: Host, command: &str) -> Value {
        match host {
            Host::Claude => self.tool_payload(host, "Bash", &json!({"command": command})),
            Host::Cursor => {
                self.payload(host, "beforeShellExecution", &json!({"command": command, "cwd": ""}))
            }
        }
    }

    pub fn tool_payload(&self, host: Host, tool: &str, input: &Value) -> Value {
        let event = if host == Host::Claude { "PreToolUse" } else { "preToolUse" };
        self.payload(host, event, &json!({"tool_name": tool, "tool_input": input}))
    }

    /// Runs the hook from outside the repository, as Cursor does for a user's hooks.
    #[track_caller]
    pub fn hook(&self, payload: impl AsRef<[u8]>) -> Ran {
        let mut hook = self.command(self.bin.join("mergeseal"));
        hook.arg("hook").current_dir(&self.home);
        let ran = Ran::of(hook, payload.as_ref());
        assert_no_panic(&ran);
        ran
    }

    #[track_caller]
    pub fn answer(&self, host: Host, payload: &Value) -> Answer {
        Answer::read(host, &self.call_hook(payload.to_string()))
    }

    /// Asks about a shell command as both hosts, which must agree. The command is not run.
    #[track_caller]
    pub fn ask(&self, command: &str) -> Answer {
        self.agreed(|host| self.shell_payload(host, command))
    }

    /// Asks about a tool that has the same name and input on both hosts, which must agree.
    #[track_caller]
    pub fn ask_tool(&self, tool: &str, input: &Value) -> Answer {
        self.agreed(|host| self.tool_payload(host, tool, input))
    }

    #[track_caller]
    fn agreed(&self, payload: impl Fn(Host) -> Value) -> Answer {
        let claude = self.answer(Host::Claude, &payload(Host::Claude));
        assert_eq!(claude, self.answer(Host::Cursor, &payload(Host::Cursor)), "the hosts disagree");
        claude
    }
}
