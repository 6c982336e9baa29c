//! Scripts the stand-ins for Cursor, and talks to the MCP server as a client would.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};

use crate::support::{Ran, World, fixture, wait_until};

pub const KEY: &str = "a-dummy-cursor-credential";

/// A request for permission to run `make`, then an answer.
pub const ASKS_TO_MAKE: &str =
    r#"permit '{"toolCallId":"c","title":"make","kind":"execute"}'; say Done.; finish"#;

pub trait Runtime {
    /// Gives the Cursor CLI's stand-in an ACP mode, which plays `prompt` for each prompt.
    fn speaks_acp(&self, prompt: &str);
    fn acp_plays(&self, method: &str, script: &str);
    fn acp_received(&self) -> Vec<Value>;
    fn acp_params(&self, method: &str) -> Vec<Value>;
    /// Returns the options that were picked in answer to requests for permission.
    fn acp_choices(&self) -> Vec<String>;
    /// Makes print mode emit these events, then run `then`.
    fn streams(&self, events: &[Value], then: &str);
    fn cursor_config(&self, toml: &str);
    /// Runs `mergeseal cursor ARGS`.
    fn cursor(&self, args: &str) -> Ran;
    /// Like [`Self::cursor`], running `kill` with its `$pid` once a stand-in has written `~/pids`.
    fn signalled(&self, args: &str, kill: &str) -> Ran;
    fn latest_run(&self) -> Value;
    fn events_of_type(&self, kind: &str) -> Vec<Value>;
    /// Waits until a stand-in has written its process ids to `~/pids`, and returns them.
    fn await_pids(&self) -> String;
    fn await_end_of(&self, pids: &str);
}

impl Runtime for World {
    fn speaks_acp(&self, prompt: &str) {
        let [acp, print] =
            ["acp-agent", "cursor-agent"].map(|name| fixture(name).display().to_string());
        let dispatch =
            format!(r#"case " $* " in *" acp "*) exec '{acp}' "$@";; esac; exec '{print}' "$@""#);
        self.program("cursor-agent", &dispatch);
        self.acp_plays("session_prompt", prompt);
    }

    fn acp_plays(&self, method: &str, script: &str) {
        self.write(self.home.join("acp").join(method), script);
    }

    fn acp_received(&self) -> Vec<Value> {
        let log = self.read(self.home.join("acp/received"));
        log.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    fn acp_params(&self, method: &str) -> Vec<Value> {
        let calls = self.acp_received().into_iter().filter(|message| message["method"] == method);
        calls.map(|call| call["params"].clone()).collect()
    }

    fn acp_choices(&self) -> Vec<String> {
        let chosen =
            |answer: &Value| Some(answer["result"]["outcome"]["optionId"].as_str()?.to_owned());
        self.acp_received().iter().filter_map(chosen).collect()
    }

    fn streams(&self, events: &[Value], then: &str) {
        let lines: Vec<_> = events.iter().map(Value::to_string).collect();
        self.reviewer_runs(&format!("cat <<'END'\n{}\nEND\n{then}\n", lines.join("\n")));
    }

    fn cursor_config(&self, toml: &str) {
        self.write(self.home.join(".config/mergeseal/config.toml"), format!("[cursor]\n{toml}\n"));
    }

    fn cursor(&self, args: &str) -> Ran {
        self.run(&format!("mergeseal cursor {args}"))
    }

    fn signalled(&self, args: &str, kill: &str) -> Ran {
        let mut command = self.command("mergeseal");
        command.arg("cursor").args(args.split(' ')).stderr(Stdio::piped());
        let running = command.spawn().unwrap();
        self.await_pids();
        self.sh(&format!("pid={}; {kill}", running.id()));
        running.wait_with_output().unwrap().into()
    }

    fn latest_run(&self) -> Value {
        self.cursor("sessions latest --json").ok().json()
    }

    fn events_of_type(&self, kind: &str) -> Vec<Value> {
        let events = self.cursor("sessions events --json").ok().json();
        events.as_array().unwrap().iter().filter(|event| event["type"] == kind).cloned().collect()
    }

    fn await_pids(&self) -> String {
        let read = || std::fs::read_to_string(self.home.join("pids")).unwrap_or_default();
        wait_until("the stand-in has started", || read().ends_with('\n'));
        read()
    }

    fn await_end_of(&self, pids: &str) {
        let is_gone = |pid| {
            let state = self.run(&format!("ps -o stat= -p {pid}")).stdout;
            state.trim().is_empty() || state.contains('Z')
        };
        wait_until("the stand-in and its children are gone", || {
            pids.split_whitespace().all(is_gone)
        });
    }
}

pub fn assistant(text: &str) -> Value {
    json!({"type": "assistant", "session_id": "chat-1", "message": {"content": [{"type": "text", "text": text}]}})
}

pub fn result(text: &str) -> Value {
    json!({"type": "result", "is_error": false, "result": text, "session_id": "chat-1"})
}

/// A session with `mergeseal mcp`.
pub struct Mcp {
    server: Child,
    replies: BufReader<ChildStdout>,
}

impl Mcp {
    pub fn start(world: &World, args: &[&str]) -> Self {
        let mut command = world.command("mergeseal");
        command.arg("mcp").args(args).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut server = command.spawn().unwrap();
        let mut mcp = Self { replies: BufReader::new(server.stdout.take().unwrap()), server };
        let client = json!({"name": "test", "version": "1"});
        mcp.request(
            "initialize",
            &json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client}),
        );
        mcp.send(&json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
        mcp
    }

    fn send(&mut self, message: &Value) {
        writeln!(self.server.stdin.as_ref().unwrap(), "{message}").unwrap();
    }

    pub fn request(&mut self, method: &str, params: &Value) -> Value {
        self.send(&json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}));
        let mut line = String::new();
        self.replies.read_line(&mut line).unwrap();
        serde_json::from_str(&line).unwrap()
    }

    #[track_caller]
    pub fn call(&mut self, tool: &str, arguments: &Value) -> Value {
        let reply = self.request("tools/call", &json!({"name": tool, "arguments": arguments}));
        assert_eq!(reply["result"]["isError"], false, "{reply}");
        reply["result"]["structuredContent"].clone()
    }

    /// Returns the whole reply, as text, to a call that must fail.
    #[track_caller]
    pub fn refusal(&mut self, tool: &str, arguments: &Value) -> String {
        let reply = self.request("tools/call", &json!({"name": tool, "arguments": arguments}));
        assert!(reply["result"]["isError"] == true || reply["error"].is_object(), "{reply}");
        reply.to_string()
    }

    /// Returns the id of the new proposal.
    pub fn propose(&mut self, kind: &str, text: &str) -> String {
        self.call("propose", &json!({"kind": kind, "text": text}))["id"].as_str().unwrap().into()
    }
}

impl Drop for Mcp {
    fn drop(&mut self) {
        // Waiting closes its input first, on which it must end.
        self.server.wait().unwrap();
    }
}
