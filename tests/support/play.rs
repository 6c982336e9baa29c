//! A world in which an agent leads a workflow.

use std::ops::Deref;
use std::path::PathBuf;

use serde_json::{Value, json};

use super::{Answer, Host, Ran, World, assert_each, wait_until};

pub const PUSH: &str = "git push origin HEAD:main";

pub struct Play(pub World);

impl Deref for Play {
    type Target = World;

    fn deref(&self) -> &World {
        &self.0
    }
}

impl Play {
    pub fn new() -> Self {
        Self(World::new())
    }

    /// Starts a workflow with these arguments, and moves to `phase`.
    pub fn at(start: &str, phase: &str) -> Self {
        Self(World::after(&format!("mergeseal flow start {start}; mergeseal flow advance {phase}")))
    }

    pub fn advance(&self, phase: &str) -> Ran {
        self.run(&format!("mergeseal flow advance {phase}"))
    }

    pub fn phase(&self) -> String {
        self.state("progress")["phase"].as_str().unwrap().into()
    }

    pub fn state(&self, name: &str) -> Value {
        self.read_json(format!(".review/{name}.json"))
    }

    pub fn has(&self, name: &str) -> bool {
        self.repo.join(format!(".review/{name}.json")).exists()
    }

    /// Writes a state file by hand.
    pub fn set(&self, name: &str, value: &Value) {
        self.write(format!(".review/{name}.json"), value.to_string());
    }

    pub fn edit(&self, name: &str, key: &str, value: impl Into<Value>) {
        let mut state = self.state(name);
        state[key] = value.into();
        self.set(name, &state);
    }

    /// Moves to `review-pending`, and waits for the worker to move on.
    pub fn review(&self) {
        self.advance("review-pending").ok();
        self.await_worker();
    }

    pub fn await_worker(&self) {
        wait_until("the worker moves the phase on", || self.phase() != "review-pending");
        self.await_workers();
    }

    /// Sends a lifecycle event, named as Cursor names it, and returns the answer.
    pub fn send(&self, host: Host, event: &str, fields: &Value) -> Value {
        let name = match (host, event) {
            (Host::Cursor, _) => event.into(),
            (Host::Claude, "beforeSubmitPrompt") => "UserPromptSubmit".into(),
            (Host::Claude, _) => event[..1].to_uppercase() + &event[1..],
        };
        self.call_hook(self.payload(host, &name, fields).to_string()).ok().json()
    }

    /// Returns what an event adds to the agent's context.
    pub fn context(&self, host: Host, event: &str, fields: &Value) -> String {
        let answer = self.send(host, event, fields);
        let said = answer
            .get("additional_context")
            .unwrap_or(&answer["hookSpecificOutput"]["additionalContext"]);
        said.as_str().unwrap_or_default().into()
    }

    /// Ends a turn that has been continued `loops` times, and returns any follow-up.
    pub fn stop(&self, host: Host, loops: u64) -> Option<String> {
        let fields =
            json!({"status": "completed", "loop_count": loops, "stop_hook_active": loops > 0});
        let answer = self.send(host, "stop", &fields);
        answer
            .get("followup_message")
            .or(answer.get("reason"))
            .map(|text| text.as_str().unwrap().into())
    }

    /// Asks to spawn a subagent, as the call `id`.
    pub fn spawn(&self, host: Host, id: &str, agent_type: &str) -> Answer {
        self.spawn_with(host, id, &json!({"subagent_type": agent_type, "prompt": "Go"}))
    }

    pub fn spawn_with(&self, host: Host, id: &str, input: &Value) -> Answer {
        let mut payload =
            self.tool_payload(host, if host == Host::Cursor { "Task" } else { "Agent" }, input);
        payload["tool_use_id"] = id.into();
        self.answer(host, &payload)
    }

    pub fn subagent(host: Host, id: &str, agent_type: &str) -> Value {
        match host {
            Host::Claude => json!({"agent_id": id, "agent_type": agent_type}),
            Host::Cursor => {
                json!({"subagent_id": id, "subagent_type": agent_type, "task": "Go", "status": "completed"})
            }
        }
    }

    /// Plays a subagent from its spawn to its stop, doing `work` in between.
    pub fn with_subagent(&self, host: Host, agent_type: &str, work: impl FnOnce(&Caller)) {
        let id = format!("{agent_type}-{}\nfc", fastrand::u64(..));
        self.spawn(host, &id, agent_type).passes();
        let fields = Self::subagent(host, &id, agent_type);
        self.send(host, "subagentStart", &fields);
        work(&match host {
            Host::Claude => Caller { play: self, host, identity: fields.clone() },
            Host::Cursor => self.conversation(&format!("child of {id}")),
        });
        self.send(host, "subagentStop", &fields);
    }

    /// Has a coder commit a change.
    pub fn code(&self, host: Host) {
        self.with_subagent(host, "coder", |coder| {
            coder.writes("src/calc.py").passes();
            self.sh("echo '# more' >> src/calc.py; git commit -qam \"Edit $(git rev-parse HEAD)\"");
        });
    }

    /// Returns a Cursor caller that says nothing of itself but its conversation.
    pub fn conversation(&self, id: &str) -> Caller<'_> {
        Caller {
            play: self,
            host: Host::Cursor,
            identity: json!({"conversation_id": id, "session_id": id}),
        }
    }

    pub fn markers(&self) -> Vec<PathBuf> {
        self.run("find .review/session -name '*.json' | sort")
            .stdout
            .lines()
            .map(|path| self.repo.join(path))
            .collect()
    }

    pub fn job_files(&self) -> Vec<PathBuf> {
        self.run("ls .git/mergeseal/demands/*.json")
            .stdout
            .lines()
            .map(|path| self.repo.join(path))
            .collect()
    }
}

/// An agent, as its host identifies it.
pub struct Caller<'a> {
    pub play: &'a Play,
    pub host: Host,
    pub identity: Value,
}

impl Caller<'_> {
    pub fn writes(&self, path: &str) -> Answer {
        self.play.answer(self.host, &self.write_call(path))
    }

    pub fn runs(&self, command: &str) -> Answer {
        self.play.answer(self.host, &self.shell_call(command))
    }

    pub fn uses(&self, tool: &str, input: &Value) -> Answer {
        self.play.answer(self.host, &self.as_itself(self.play.tool_payload(self.host, tool, input)))
    }

    /// Returns the answer to each of `calls`, which are put to the hook as one table.
    pub fn makes(&self, calls: impl IntoIterator<Item = Value>) -> Vec<Answer> {
        self.play.answer_each(calls.into_iter().map(|call| (self.host, call)))
    }

    #[track_caller]
    pub fn each_passes(&self, commands: &[&str]) {
        assert_each(commands, self.makes(commands.iter().map(|it| self.shell_call(it))), None);
    }

    #[track_caller]
    pub fn each_is_denied(&self, commands: &[&str], text: &str) {
        assert_each(
            commands,
            self.makes(commands.iter().map(|it| self.shell_call(it))),
            Some(text),
        );
    }

    pub fn write_call(&self, path: &str) -> Value {
        let input = json!({"file_path": self.play.repo.join(path), "content": "x"});
        self.as_itself(self.play.tool_payload(self.host, "Write", &input))
    }

    pub fn shell_call(&self, command: &str) -> Value {
        self.as_itself(self.play.shell_payload(self.host, command))
    }

    fn as_itself(&self, mut payload: Value) -> Value {
        payload.as_object_mut().unwrap().extend(self.identity.as_object().unwrap().clone());
        payload
    }
}
