//! Cursor's SDK, through the bridge that its makers offer to other languages.
//!
//! The SDK asks no permission. A mode is the list of tools that the model is offered.

mod bridge;
mod package;

use bridge::{Bridge, BridgeReply};
pub use package::{SdkStatus, VERSION, command, install};
use serde_json::{Map, Value, json};

use super::event::message_text;
use super::{
    Cause, Failure, RunEvent, ToolStatus, Transport, Turn, TurnAnswer, TurnRequest, explained,
    failed,
};
use crate::cursor::cloud::{ApiKey, listed};
use crate::policy::RunMode;

/// `task` is never listed, because subagents escape the list.
const READING_TOOLS: [&str; 4] = ["read", "grep", "glob", "ls"];
const EDITING_TOOLS: [&str; 2] = ["edit", "delete"];

pub fn run(turn: &mut Turn) -> Result<TurnAnswer, Failure> {
    let job = turn.job;
    let command = package::command(job.config)?.arg("--workspace").arg(job.dir);
    let key = if job.cloud.is_some() { ApiKey::for_agents() } else { ApiKey::find() };
    let key = key.map_err(|_| {
        Failure::new(Cause::Login, "The SDK needs a Cursor API key, and none is set")
    })?;
    let mut bridge = Bridge::start(command, turn)?;
    // Everything is sent on a resume too: an agent remembers neither its tools nor its directory.
    let mut options = options(job);
    options["apiKey"] = key.reveal().into();
    let listing = json!({"options": {"apiKey": key.reveal()}});
    let models = bridge.call(turn, "SdkCursorService/ListModels", &listing)?;
    options["model"] = select_model(job.model, &models.map_err(|refusal| refused(&refusal))?);

    let mut outcome = None;
    if let Some(resume) = job.resume {
        let request = json!({"agentId": resume.session_id, "options": options});
        match bridge.call(turn, "SdkAgentService/ResumeAgent", &request)? {
            Ok(_) => outcome = Some(send(&mut bridge, turn, resume.session_id, job.prompt)?),
            Err(refusal) if refusal["code"] == "not_found" => {}
            Err(refusal) => return Err(refused(&refusal)),
        }
    }
    // A session that has expired on the server resumes well, and then fails before any output.
    let has_expired = |end: &Value| {
        let cause =
            Failure::classify(end["result"]["errorMessage"].as_str().unwrap_or_default()).cause;
        matches!(status(end), "ERROR" | "EXPIRED")
            && !matches!(cause, Cause::Quota | Cause::Network | Cause::UnknownModel)
            && !turn.has_spoken()
            && !turn.has_used_tools()
    };
    let end = match outcome {
        Some(end) if job.cloud.is_some() || !has_expired(&end) => end,
        _ => {
            let made =
                bridge.call(turn, "SdkAgentService/CreateAgent", &json!({"options": options}))?;
            let made = made.map_err(|refusal| refused(&refusal))?;
            let agent = made["agentId"].as_str().ok_or_else(|| failed("The SDK named no agent"))?;
            let prompt = if job.resume.is_some() { turn.start_afresh() } else { job.prompt.into() };
            send(&mut bridge, turn, agent, &prompt)?
        }
    };
    bridge.shut_down();
    let result = &end["result"];
    match status(&end) {
        "FINISHED" => turn.answer(&result["result"], &result["usage"]),
        status => {
            let said = result["errorMessage"].as_str().unwrap_or("no reason given");
            Err(complaint(&format!("Cursor's run ended as {status}"), said))
        }
    }
}

fn status(end: &Value) -> &str {
    end["status"].as_str().unwrap_or("UNKNOWN").trim_start_matches("RUN_LIFECYCLE_STATUS_")
}

/// The sandbox refuses every MCP call, and the cloud cannot reach a local server. Settings may
/// bring servers of their own, whose tools would run unasked beside ours.
fn has_mcp(job: &TurnRequest) -> bool {
    let allows_all_on_offer = job.setting_sources.is_empty() || job.mode == RunMode::FullAccess;
    !job.is_sandboxed() && job.cloud.is_none() && job.mode != RunMode::Reject && allows_all_on_offer
}

fn options(job: &TurnRequest) -> Value {
    let mode = if job.mode == RunMode::Plan { "PLAN" } else { "AGENT" };
    let mut options = json!({"mode": format!("AGENT_MODE_OPTION_{mode}")});
    if let Some(repository) = job.cloud {
        options["cloud"] = json!({"repos": [repository], "autoCreatePr": false});
        return options;
    }
    let sandbox = json!({"enabled": job.is_sandboxed()});
    options["local"] = json!({"cwd": [job.dir.to_string_lossy()], "sandboxOptions": sandbox});
    if !job.setting_sources.is_empty() {
        let name = |source| format!("SETTING_SOURCE_{source}").to_ascii_uppercase();
        options["local"]["settingSources"] = job.setting_sources.iter().map(name).collect();
    }
    let mut servers = Map::new();
    if has_mcp(job) {
        // Any tool of any server would run unasked, so only full access gets the user's servers.
        let all = job.mcp_servers(job.mode == RunMode::FullAccess);
        servers.extend(all.map(|(name, server)| (name.into(), json!({"stdio": server}))));
    }
    let mcp = (!servers.is_empty()).then_some("mcp");
    options["mcpServers"] = servers.into();
    let tools: Vec<_> = match job.mode {
        RunMode::Reject => Vec::new(),
        RunMode::Plan | RunMode::Ask => READING_TOOLS.into_iter().chain(mcp).collect(),
        RunMode::Edit => READING_TOOLS.into_iter().chain(EDITING_TOOLS).chain(mcp).collect(),
        RunMode::FullAccess => return options,
    };
    options["tools"] = json!({"names": tools});
    options
}

/// A local agent must be given a model. The CLI's `gpt-5.5-high` is `gpt-5.5` with a parameter here.
fn select_model(wanted: Option<&str>, models: &Value) -> Value {
    let ids = listed(models, "id");
    let wanted = wanted.unwrap_or("auto");
    if ids.iter().any(|id| id == wanted) {
        return json!({"id": wanted});
    }
    if wanted == "auto" {
        let default = ids.iter().find(|id| *id == "default").or(ids.first());
        return json!({"id": default.map_or("default", String::as_str)});
    }
    let as_variant = || {
        let (id, value) = wanted.rsplit_once('-')?;
        let model = models["items"].as_array()?.iter().find(|model| model["id"] == id)?;
        let parameter = model["parameters"].as_array()?.iter().find(|parameter| {
            parameter["values"]
                .as_array()
                .is_some_and(|all| all.iter().any(|one| one["value"] == value))
        })?;
        Some(json!({"id": id, "params": [{"id": parameter["id"], "value": value}]}))
    };
    as_variant().unwrap_or_else(|| json!({"id": wanted}))
}

/// Plays one turn, and returns the frame that tells how it ended.
fn send(bridge: &mut Bridge, turn: &mut Turn, agent: &str, prompt: &str) -> Result<Value, Failure> {
    turn.begin(Transport::Sdk, has_mcp(turn.job) && turn.job.backchannel.is_some());
    turn.emit(RunEvent::Session { session_id: agent.into() });
    let frames = bridge
        .stream("SdkAgentService/Send", &json!({"agentId": agent, "message": {"text": prompt}}));
    let mut run_id = Value::Null;
    loop {
        let mut frame = match bridge.next(turn, &frames) {
            Ok(BridgeReply::Ok(frame)) => frame,
            Ok(BridgeReply::Err(refusal)) => return Err(refused(&refusal)),
            Err(failure) => {
                // Stopping the bridge would not stop a run in the cloud.
                if !run_id.is_null() {
                    bridge.tell(
                        "SdkAgentService/CancelRun",
                        &json!({"runId": run_id, "agentId": agent}),
                    );
                }
                return Err(failure);
            }
        };
        if let Some(end) = frame.get_mut("result") {
            bridge.tell("SdkAgentService/CloseAgent", &json!({"agentId": agent}));
            return Ok(end.take());
        }
        let Some(message) = frame.pointer_mut("/sdkMessage/message").map(Value::take) else {
            turn.emit(RunEvent::Unknown { raw: frame });
            continue;
        };
        if let Some(id) = message.get("run_id") {
            run_id = id.clone();
        }
        report(turn, message);
    }
}

fn report(turn: &mut Turn, message: Value) {
    match message["type"].as_str().unwrap_or_default() {
        "assistant" => turn.say(&message_text(&message)),
        "thinking" => turn.think(message["text"].as_str().unwrap_or_default()),
        "tool_call" => {
            let status = match message["status"].as_str() {
                Some("running") => ToolStatus::Started,
                Some("error") => ToolStatus::Failed,
                _ => ToolStatus::Ended,
            };
            let name = message["name"].as_str().unwrap_or("tool");
            turn.emit(RunEvent::tool(&message["call_id"], name, &message["args"], status));
            if let Some(plan) =
                message["args"]["plan"].as_str().filter(|_| status == ToolStatus::Ended)
            {
                turn.emit(RunEvent::Plan { text: plan.into() });
            }
        }
        "status" | "system" | "task" | "request" | "usage" => {
            turn.emit(RunEvent::Status { raw: message });
        }
        "user" => {}
        _ => turn.emit(RunEvent::Unknown { raw: message }),
    }
}

fn refused(refusal: &Value) -> Failure {
    let said = refusal["message"].as_str().or(refusal["code"].as_str());
    complaint("The SDK refused", said.unwrap_or("no reason given"))
}

fn complaint(what: &str, said: &str) -> Failure {
    if said.contains("sandboxing is not supported") {
        return failed(
            "The SDK's sandbox is not supported on this machine. Choose another transport, \
             or set `sandbox = false` under [cursor] in your config",
        );
    }
    explained(what, said)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_model_is_named_as_the_sdk_knows_it() {
        let effort = json!({"id": "reasoning", "values": [{"value": "low"}, {"value": "high"}]});
        let models =
            json!({"items": [{"id": "gpt-5.5", "parameters": [effort]}, {"id": "default"}]});
        for (wanted, expected) in [
            (None, json!({"id": "default"})),
            (Some("gpt-5.5"), json!({"id": "gpt-5.5"})),
            (
                Some("gpt-5.5-high"),
                json!({"id": "gpt-5.5", "params": [{"id": "reasoning", "value": "high"}]}),
            ),
            (Some("gpt-5.5-mini"), json!({"id": "gpt-5.5-mini"})),
        ] {
            assert_eq!(select_model(wanted, &models), expected);
        }
    }
}
