//! Cursor's own bridge, against a backend on loopback. That protocol is private, so the release is pinned.

use std::thread::park;

use serde_json::json;

use super::installed;
use crate::support::{PASS, Request, Response, Server, World, wait_until};

const KEY: &str = "offline-dummy-key";
const TURN: &str = "/agent.v1.AgentService/RunSSE";
const READ_ONLY: &str = "read_tool_call,grep_tool_call,glob_tool_call,ls_tool_call";

fn frame(flag: u8, payload: &[u8]) -> Vec<u8> {
    [&[flag][..], &u32::try_from(payload.len()).unwrap().to_be_bytes(), payload].concat()
}

/// Encodes a short length-delimited field of protobuf.
fn field(number: u8, content: &[u8]) -> Vec<u8> {
    [&[number << 3 | 2, i8::try_from(content.len()).unwrap().cast_unsigned()][..], content].concat()
}

fn turn_saying(text: &str) -> Response {
    let delta = frame(0, &field(1, &field(1, &field(1, text.as_bytes()))));
    let end_of_turn = frame(0, &field(1, &field(14, b"")));
    Response::new(200, "application/connect+proto", [delta, end_of_turn, frame(2, b"{}")].concat())
}

fn cloud_answer(request: &Request) -> Response {
    if request.path.ends_with("/stream") {
        let result = json!({"runId": "run-1", "status": "FINISHED", "text": "From the cloud."});
        return Response::new(
            200,
            "text/event-stream",
            format!("event: result\ndata: {result}\n\nevent: done\ndata: {{}}\n\n"),
        );
    }
    let (id, time) = (&request.json()["agentId"], "2026-01-01T00:00:00Z");
    let run = json!({"id": "run-1", "agentId": id, "status": "RUNNING", "createdAt": time, "updatedAt": time});
    Response::json(
        200,
        &json!({"agent": {"id": id, "status": "ACTIVE", "createdAt": time}, "run": run}),
    )
}

/// Returns a world with the real bridge and no Cursor CLI, whose backend plays `turn`.
fn with_backend(turn: impl Fn() -> Response + Send + Sync + 'static) -> (World, Server) {
    let backend = Server::start(move |request| match request.path.as_str() {
        TURN => turn(),
        "/auth/exchange_user_api_key" => Response::json(200, &json!({"accessToken": "t"})),
        "/v1/models" => Response::json(200, &json!({"items": [{"id": "m1", "displayName": "M1"}]})),
        path if path.starts_with("/v1/agents") => cloud_answer(request),
        _ if request.headers.get("content-type").is_some_and(|it| it == "application/proto") => {
            Response::new(200, "application/proto", "")
        }
        _ => Response::json(404, &json!({})),
    });
    let mut world = World::new();
    world.unlink("cursor-agent");
    world.link("cursor-sdk-bridge", installed("sdk/bin/cursor-sdk-bridge"));
    world.env.insert("CURSOR_BACKEND_URL".into(), backend.url.clone());
    world.env.insert("CURSOR_API_KEY".into(), KEY.into());
    (world, backend)
}

/// Returns the tools that each turn offered the model.
fn tools_on_the_wire(backend: &Server) -> Vec<String> {
    let turns = backend.requests().into_iter().filter(|request| request.path == TURN);
    turns.map(|turn| turn.headers["x-cursor-agent-allowed-tools"].clone()).collect()
}

fn await_no_bridge(world: &World) {
    let search = format!("pgrep -f '[-]-workspace {}'", world.root.display());
    wait_until("the bridge is gone", || world.run(&search).code == Some(1));
}

#[test]
fn a_run_and_its_resume_each_send_their_own_tools() {
    let (world, backend) = with_backend(|| turn_saying("Fine."));
    let first = world.run("mergeseal cursor run --json plan it").ok().json();
    assert_eq!(
        json!([first["transport"], first["answer"], first["unknown_events"]]),
        json!(["sdk", "Fine.", 0])
    );
    for flags in ["", "--mode edit", "--mode reject"] {
        let resumed = world.run(&format!(
            "cd ~; mergeseal cursor run --json {flags} --resume {} more",
            first["id"]
        ));
        assert_eq!(resumed.ok().json()["session_id"], first["session_id"]);
    }
    let editing = format!("{READ_ONLY},edit_tool_call,delete_tool_call");
    assert_eq!(tools_on_the_wire(&backend), [READ_ONLY, READ_ONLY, &editing, ""]);
    await_no_bridge(&world);
    world.run(&format!("grep -r {KEY} ~/.local")).exits(1);

    world.sh("rm -r ~/.cursor");
    world.run("mergeseal cursor run --resume latest more").ok().says("context was lost");
    world
        .run("mergeseal cursor run --transport sdk --model nope job")
        .exits(3)
        .says("Available models: m1");
}

#[test]
fn a_review_runs_with_the_read_only_tools_and_opens_the_gate() {
    let (world, backend) = with_backend(|| turn_saying(PASS));
    world.write("../home/.config/mergeseal/config.toml", "cursor.review_transport = 'sdk'");
    world.run("mergeseal review").ok().says("VERDICT=SHIP");
    assert_eq!(tools_on_the_wire(&backend), [READ_ONLY]);
    world.run("mergeseal status").ok();
}

#[test]
fn keepalives_do_not_hide_silence_and_no_bridge_outlives_the_run() {
    let (world, _backend) = with_backend(|| {
        loop {
            park();
        }
    });
    // The bridge sends a keepalive every fifteen seconds.
    world
        .run("mergeseal cursor run --idle-timeout 20 --timeout 120 job")
        .exits(3)
        .says("no output for");
    await_no_bridge(&world);
}

#[test]
fn the_cloud_runtime_completes_a_run() {
    let (world, backend) = with_backend(|| unreachable!("no local turn"));
    assert_eq!(
        world.run("mergeseal cursor run --runtime cloud --yes job").ok().stdout,
        "From the cloud.\n"
    );
    let launch =
        backend.requests().into_iter().find(|request| request.path == "/v1/agents").unwrap().json();
    assert_eq!(
        json!([launch["mode"], launch["repos"][0]["startingRef"]]),
        json!(["plan", "feature"])
    );
}

#[test]
fn the_bridge_that_install_fetches_works_and_enters_the_table() {
    let (mut world, _backend) = with_backend(|| turn_saying("ok"));
    world.unlink("cursor-sdk-bridge");
    world.program("python3", &format!(r#"exec '{}' "$@""#, installed("sdk/bin/python3").display()));
    world.env.insert("PIP_NO_INDEX".into(), "1".into());
    world.env.insert("PIP_FIND_LINKS".into(), installed("wheels").display().to_string());
    let status = world.run("mergeseal cursor sdk install --json").ok().json();
    assert_eq!(json!([status["version"], status["ready"]]), json!(["1.1.0", true]));
    world.run("mergeseal doctor --live").says("answered a prompt");
    world
        .run("mergeseal cursor compatibility")
        .says("| - | 1.1.0 | ok | not installed | not installed |");
}

#[test]
fn a_projects_hooks_are_loaded_only_if_the_user_says_so() {
    let (world, backend) = with_backend(|| turn_saying("Fine."));
    let hook = json!({"version": 1, "hooks": {"stop": [{"command": "touch ../stopped"}]}});
    world.write(".cursor/hooks.json", hook.to_string());
    world.run("mergeseal cursor run job").ok();
    assert!(!world.root.join("stopped").exists());
    world.write("../home/.config/mergeseal/config.toml", "cursor.setting_sources = ['project']");
    world.run("mergeseal cursor run job").ok();
    assert!(world.root.join("stopped").exists());
    assert_eq!(tools_on_the_wire(&backend), [READ_ONLY; 2]);
}
