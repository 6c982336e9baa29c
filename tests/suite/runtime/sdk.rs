//! The SDK transport against a stand-in bridge, for what the real one cannot be made to do.

use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};

use super::stand_ins::{KEY, Runtime};
use crate::support::{Request, Response, Server, World};

/// Stands for what no Rust string can hold.
const HALF_AN_EMOJI: &str = "<half>";

fn frames(messages: &[Value], last: &Value) -> Response {
    let flagged = messages.iter().map(|message| (0, message)).chain([(2, last)]);
    let bytes = flagged.flat_map(|(flag, message)| {
        let json = message.to_string().replace(HALF_AN_EMOJI, "\\ud83d");
        [&[flag][..], &u32::try_from(json.len()).unwrap().to_be_bytes(), json.as_bytes()].concat()
    });
    Response::new(200, "application/connect+json", bytes.collect::<Vec<_>>())
}

fn ending(status: &str, result: &Value) -> Value {
    json!({"result": {"status": format!("RUN_LIFECYCLE_STATUS_{status}"), "result": result}})
}

fn says(text: &str) -> Value {
    let message =
        json!({"type": "assistant", "message": {"content": [{"type": "text", "text": text}]}});
    json!({"sdkMessage": {"type": "assistant", "message": message}})
}

fn fine() -> Response {
    let usage = json!({"usage": {"inputTokens": "8", "outputTokens": "2"}});
    frames(
        &[json!({}), says("Fi"), says("ne."), json!({"novel": 1}), ending("FINISHED", &usage)],
        &json!({}),
    )
}

/// Puts a bridge on `PATH` whose calls are answered by `special` or, failing that, in the usual way.
pub fn with_bridge(
    special: impl Fn(&str) -> Option<Response> + Send + Sync + 'static,
) -> (World, Server) {
    let bridge = Server::start(move |request| {
        assert_eq!(request.headers["authorization"], "Bearer bridge-token");
        let method = request.path.rsplit('/').next().unwrap();
        special(method).unwrap_or_else(|| match method {
            "Send" => fine(),
            "ListModels" => Response::json(200, &json!({"items": [{"id": "m1"}]})),
            _ => Response::json(200, &json!({"agentId": "agent-1"})),
        })
    });
    let mut world = World::new();
    let ready = format!(
        r#"cursor-sdk-bridge ready {{\"url\":\"{}\",\"authTokenFile\":\"$token\"}}"#,
        bridge.url
    );
    let script = format!(
        "token=$(mktemp -d)/t; echo bridge-token > $token; echo \"{ready}\" >&2; exec sleep 600"
    );
    world.program("cursor-sdk-bridge", &script);
    world.env.insert("CURSOR_API_KEY".into(), KEY.into());
    world.env.insert("CURSOR_BACKEND_URL".into(), bridge.url.clone());
    (world, bridge)
}

fn calls(bridge: &Server, method: &str) -> Vec<Request> {
    bridge.requests().into_iter().filter(|request| request.path.ends_with(method)).collect()
}

#[test]
fn a_mode_is_a_list_of_tools_in_a_sandbox() {
    let (world, bridge) = with_bridge(|_| None);
    for (mode, tools) in [
        ("plan", json!(["read", "grep", "glob", "ls"])),
        ("ask", json!(["read", "grep", "glob", "ls"])),
        ("edit", json!(["read", "grep", "glob", "ls", "edit", "delete"])),
        ("reject", json!([])),
        ("full_access", json!(null)),
    ] {
        let run = world.cursor(&format!("run --json --mode {mode} job")).ok().json();
        let kept =
            json!([run["transport"], run["answer"], run["unknown_events"], run["tokens"]["input"]]);
        assert_eq!(kept, json!(["sdk", "Fine.", 1, 8]));
        let options = &calls(&bridge, "CreateAgent").pop().unwrap().json()["options"];
        assert_eq!(options["tools"]["names"], tools);
        assert_eq!(
            options["local"],
            json!({"cwd": [world.repo], "sandboxOptions": {"enabled": true}})
        );
    }
    assert_eq!(world.sh("ls $TMPDIR"), "", "the bridge's token is removed");
}

#[test]
fn without_the_sandbox_only_full_access_gets_the_users_servers() {
    let (world, bridge) = with_bridge(|_| None);
    world.cursor_config("sandbox = false\nmcp_servers.tracker.command = 'tracker'");
    for (mode, servers) in
        [("plan", vec!["mergeseal"]), ("full_access", vec!["mergeseal", "tracker"])]
    {
        world.cursor(&format!("run --mode {mode} job")).ok();
        let request = calls(&bridge, "CreateAgent").pop().unwrap().json();
        assert_eq!(
            request["options"]["mcpServers"].as_object().unwrap().keys().collect::<Vec<_>>(),
            servers
        );
    }
}

#[test]
fn a_resume_from_elsewhere_sends_every_option_again() {
    let (world, bridge) = with_bridge(|_| None);
    world.cursor("run first").ok();
    world.sh("cd ~; mergeseal cursor run --resume agent-1 second");
    let created = calls(&bridge, "CreateAgent")[0].json();
    assert_eq!(
        calls(&bridge, "ResumeAgent")[0].json(),
        json!({"agentId": "agent-1", "options": created["options"]})
    );
}

#[test]
fn an_expired_session_is_tried_once_more_with_its_context() {
    let sends = AtomicUsize::new(0);
    let (world, bridge) = with_bridge(move |method| {
        let is_second = method == "Send" && sends.fetch_add(1, Ordering::Relaxed) == 1;
        is_second.then(|| frames(&[ending("ERROR", &json!({}))], &json!({})))
    });
    world.cursor("run first").ok();
    world.cursor("run --resume latest second").ok().says("context was lost");
    let retried = calls(&bridge, "Send")[2].text();
    assert!(["first", "Fine.", "second"].iter().all(|part| retried.contains(part)), "{retried}");
}

#[test]
fn a_resume_that_runs_out_of_quota_keeps_its_session() {
    let sends = AtomicUsize::new(0);
    let (world, bridge) = with_bridge(move |method| {
        let is_second = method == "Send" && sends.fetch_add(1, Ordering::Relaxed) == 1;
        let limit = json!({"errorMessage": "You've hit your usage limit"});
        is_second.then(|| frames(&[ending("ERROR", &limit)], &json!({})))
    });
    world.cursor("run first").ok();
    world.cursor("run --resume latest second").exits(3).says("usage limit");
    assert_eq!(calls(&bridge, "CreateAgent").len(), 1);
}

#[test]
fn half_an_emoji_does_not_break_the_stream() {
    let messages = [says(HALF_AN_EMOJI), ending("FINISHED", &json!({}))];
    let (world, _bridge) =
        with_bridge(move |method| (method == "Send").then(|| frames(&messages, &json!({}))));
    assert_eq!(world.cursor("run job").ok().stdout, "\u{fffd}\n");
}

#[test]
fn only_a_finished_run_is_a_success_and_none_falls_back() {
    for (messages, last, said) in [
        (
            vec![says("Hm"), ending("ERROR", &json!({"errorMessage": "Out of credit"}))],
            json!({}),
            "Out of credit",
        ),
        (vec![says("Hm"), ending("CANCELLED", &json!({}))], json!({}), "ended as CANCELLED"),
        (vec![], json!({"error": {"code": "internal", "message": "Broke"}}), "Broke"),
        (vec![says("Hm")], json!({}), "ended without a result"),
    ] {
        let (world, _bridge) =
            with_bridge(move |method| (method == "Send").then(|| frames(&messages, &last)));
        world.cursor("run job").exits(3).says(said);
        assert!(world.reviewer_calls().is_empty());
    }
}

#[test]
fn a_bridge_that_cannot_start_an_agent_gives_way() {
    let refusal = json!({"code": "unauthenticated", "message": "Invalid API key"});
    let (mut world, _bridge) =
        with_bridge(move |method| (method == "CreateAgent").then(|| Response::json(401, &refusal)));
    world.cursor("run job").ok().says("[skipped sdk] The SDK refused: Invalid API key");
    world.env.remove("CURSOR_API_KEY");
    world.cursor("run --transport sdk job").exits(3).says("needs a Cursor API key");
}

#[test]
fn the_cloud_runtime_needs_consent_and_a_mode_that_it_can_honour() {
    let (world, bridge) = with_bridge(|_| None);
    world.cursor("run --runtime cloud job").exits(4).says("--yes");
    world
        .cursor("run --runtime cloud --yes --mode edit job")
        .exits(2)
        .says("cannot honour edit mode");
    world.cursor("run --runtime cloud --yes --transport acp job").exits(2);
    assert!(bridge.requests().is_empty());
    world.cursor("run --runtime cloud --yes job").ok();
    let options = &calls(&bridge, "CreateAgent")[0].json()["options"];
    let repos = json!([{"url": "https://github.com/acme/widgets", "startingRef": "feature"}]);
    assert_eq!((&options["cloud"]["repos"], &options["local"]), (&repos, &Value::Null));
}

#[test]
fn a_failed_install_keeps_the_copy_that_works() {
    let world = World::new();
    assert_eq!(world.cursor("sdk status --json").ok().json()["installed"], false);
    let unpack = r#"while [ "$1" != --target ]; do shift; done; bin=$2/cursor_sdk/_vendor/bridge/bin
        mkdir -p "$bin"; echo '#!/bin/sh' > "$bin/cursor-sdk-bridge"; chmod +x "$bin"/*"#;
    world.program("python3", unpack);
    world.cursor("sdk install").ok().says("installed at");
    world.program("python3", "echo 'No matching distribution' >&2; exit 1");
    world.cursor("sdk install --release 9.9.9").exits(3).says("No matching distribution");
    assert_eq!(world.cursor("sdk status --json").ok().json()["installed"], true);
}

#[test]
fn full_access_does_not_fall_from_the_sandbox_to_none() {
    for why in
        ["sandboxing is not supported in this environment", "The provided API key is invalid"]
    {
        let refusal = json!({"message": why});
        let (world, _bridge) = with_bridge(move |method| {
            (method == "CreateAgent").then(|| Response::json(400, &refusal))
        });
        let ran = world.cursor("run --mode full_access job");
        ran.ok()
            .says("[skipped acp] It would run commands with no sandbox")
            .says("over stream-json");
        assert_eq!(world.events_of_type("fallback").len(), 2);
    }
}

#[test]
fn setting_sources_reach_a_run_and_never_a_review() {
    let (world, bridge) = with_bridge(|_| None);
    world.cursor_config(
        "setting_sources = ['project', 'user']\nreview_transport = 'sdk'\nsandbox = false",
    );
    let options = || calls(&bridge, "CreateAgent").pop().unwrap().json()["options"].clone();
    world.cursor("run job").ok();
    let sources = json!(["SETTING_SOURCE_PROJECT", "SETTING_SOURCE_USER"]);
    assert_eq!(options()["local"]["settingSources"], sources);
    let no_mcp = json!(["read", "grep", "glob", "ls"]);
    assert_eq!(options()["tools"]["names"], no_mcp, "the project's servers would run unasked");

    // "Fine." is no verdict, but the reviewer has been asked.
    world.run("mergeseal review").exits(3);
    assert!(calls(&bridge, "CreateAgent").len() > 1);
    assert_eq!(options()["local"].get("settingSources"), None);

    world.cursor_config("setting_sources = ['projects']");
    world.cursor("run job").exits(2).says("expected one of `project`");
}
