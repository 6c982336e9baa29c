//! A model API that plays a script.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use super::dialects;
use crate::support::{Request, Response, Server};

/// What the model does next. When an agent's steps run out, it says "done".
#[derive(Debug, Clone)]
pub enum Step {
    Call {
        label: String,
        tool: String,
        input: Value,
        subagent: Vec<Step>,
    },
    /// Ends the turn. Later steps are played only if something continues it.
    Say(String),
    /// Fails this request and every later one.
    HttpError(u16),
}

impl Step {
    /// Calls a tool. `label` must be unique in the script, and finds the result afterwards.
    pub fn call(label: &str, tool: &str, input: Value) -> Self {
        Self::Call { label: label.into(), tool: tool.into(), input, subagent: Vec::new() }
    }

    /// Calls Claude Code's shell.
    pub fn bash(label: &str, command: &str) -> Self {
        Self::call(label, "Bash", json!({"command": command}))
    }

    /// Has Claude Code run a subagent in the foreground, which plays `steps`.
    pub fn agent(label: &str, agent_type: &str, steps: Vec<Self>) -> Self {
        let prompt = format!("Do your part. [[script:{label}]]");
        let input = json!({"subagent_type": agent_type, "description": label, "prompt": prompt, "run_in_background": false});
        Self::Call { label: label.into(), tool: "Agent".into(), input, subagent: steps }
    }

    pub fn say(text: &str) -> Self {
        Self::Say(text.into())
    }
}

#[derive(Default)]
struct Script {
    /// The leading agent's steps are under the empty name.
    queues: HashMap<String, VecDeque<Step>>,
    labels_by_id: HashMap<String, String>,
    results: HashMap<String, String>,
}

/// Speaks the APIs of Claude Code, Codex and Copilot CLI.
pub struct MockModel {
    pub server: Server,
    script: Arc<Mutex<Script>>,
}

impl MockModel {
    pub fn playing(steps: Vec<Step>) -> Self {
        let script = Arc::new(Mutex::new(Script::default()));
        script.lock().unwrap().queues.insert(String::new(), steps.into());
        let shared = Arc::clone(&script);
        Self {
            server: Server::start(move |request| shared.lock().unwrap().answer(request)),
            script,
        }
    }

    /// Returns what the client reported as the result of the call with this label.
    #[track_caller]
    pub fn result(&self, label: &str) -> String {
        let results = self.script.lock().unwrap().results.clone();
        results
            .get(label)
            .unwrap_or_else(|| panic!("{label} was never answered; these were: {results:#?}"))
            .clone()
    }

    /// Asserts that the result of the call with this label holds `text`.
    #[track_caller]
    pub fn saw(&self, label: &str, text: &str) {
        let result = self.result(label);
        assert!(result.contains(text), "no {text:?} in the result of {label}:\n{result}");
    }

    /// Returns whether any request held `text`, as JSON spells it.
    pub fn was_sent(&self, text: &str) -> bool {
        self.server.requests().iter().any(|request| request.text().contains(text))
    }
}

impl Script {
    fn answer(&mut self, request: &Request) -> Response {
        let Some(dialect) = dialects::at(&request.path) else { return dialects::error(404) };
        let body = request.json();
        let messages =
            body.get("messages").unwrap_or(&body["input"]).as_array().cloned().unwrap_or_default();
        for (id, result) in messages.iter().flat_map(dialects::tool_results) {
            if let Some(label) = self.labels_by_id.get(&id) {
                self.results.entry(label.clone()).or_insert(result);
            }
        }
        // A request with no tools is a client's aside, such as asking for a title.
        let offers_tools = [&body]
            .into_iter()
            .chain(&messages)
            .any(|part| part["tools"].as_array().is_some_and(|tools| !tools.is_empty()));
        let queue = self.queues.entry(agent_of(&messages)).or_default();
        let step = match queue.front() {
            Some(Step::HttpError(status)) => return dialects::error(*status),
            Some(_) if offers_tools => queue.pop_front(),
            _ => None,
        };
        // Random, so that results in a resumed session are never taken for new ones.
        let id = format!("toolu_{:024x}", fastrand::u64(..));
        if let Some(Step::Call { label, subagent, .. }) = &step {
            self.labels_by_id.insert(id.clone(), label.clone());
            self.queues.insert(label.clone(), subagent.clone().into());
        }
        dialect(&step.unwrap_or_else(|| Step::say("done")), &id, &body["model"])
    }
}

/// A subagent is known by the mark in its first prompt.
fn agent_of(messages: &[Value]) -> String {
    let opening: String = messages
        .iter()
        .take_while(|message| message["role"] != "assistant")
        .map(Value::to_string)
        .collect();
    let mark = opening.rsplit_once("[[script:").and_then(|(_, rest)| rest.split_once("]]"));
    mark.map_or_else(String::new, |(label, _)| label.into())
}
