//! The MCP server's tools.

use serde_json::{Value, json};

use super::stand_ins::{ASKS_TO_MAKE, Mcp, Runtime};
use crate::support::{Ran, World};

fn tools(mcp: &mut Mcp, read_only: bool) -> Vec<Value> {
    let listing = mcp.request("tools/list", &json!({}));
    let all = listing["result"]["tools"].as_array().unwrap().iter();
    let chosen = all.filter(|tool| (tool["annotations"]["readOnlyHint"] == true) == read_only);
    chosen.map(|tool| tool["name"].clone()).collect()
}

#[test]
fn only_the_outer_server_can_start_or_resolve_anything() {
    let world = World::new();
    let mut inner = Mcp::start(&world, &[]);
    assert_eq!(
        tools(&mut inner, true),
        ["events", "findings", "latest", "project_context", "sdk_status", "show", "status"]
    );
    assert_eq!(tools(&mut inner, false), ["append_event", "propose"]);
    inner.refusal("run", &json!({"prompt": "job"}));
    let acting = [
        "append_event",
        "cancel",
        "cloud_cancel",
        "cloud_delete",
        "cloud_followup",
        "cloud_launch",
        "doctor",
        "inbox_resolve",
        "propose",
        "review",
        "run",
        "session_name",
        "session_tag",
        "sessions_prune",
    ];
    assert_eq!(tools(&mut Mcp::start(&world, &["--outer"]), false), acting);
}

#[test]
fn the_read_only_tools_report_and_write_nothing() {
    let world = World::new();
    let mut mcp = Mcp::start(&world, &[]);
    let mut read = |tool| mcp.call(tool, &json!({}));
    assert_eq!(read("status")["reasons"], world.run("mergeseal status --json").json()["reasons"]);
    assert_eq!(read("findings"), json!({"findings": []}));
    assert_eq!(read("latest"), json!({"run": null}));
    assert_eq!(read("events")["events"], json!([]));
    assert_eq!(read("project_context")["branch"], "feature");
    assert_eq!(read("sdk_status")["installed"], false);
    world.run("mergeseal mcp < /dev/null").ok();
    assert!(!world.home.join(".local").exists());
    world.cursor("run job").ok();
    assert_eq!(read("latest")["run"], world.latest_run());
}

#[test]
fn events_are_paged_and_bad_calls_leave_the_server_running() {
    let world = World::new();
    let mut mcp = Mcp::start(&world, &[]);
    mcp.refusal("propose", &json!({"kind": "merge", "text": "now"}));
    mcp.refusal("propose", &json!({"kind": "question", "text": " "}));
    mcp.refusal("append_event", &json!({"text": "x".repeat(70_000)}));
    mcp.refusal("events", &json!({"run": "../../secret"}));
    for text in ["a", "b", "c"] {
        mcp.call("append_event", &json!({"text": text}));
    }
    let page = mcp.call("events", &json!({"after": 1, "limit": 1}));
    assert_eq!(json!([page["events"][0]["text"], page["next"]]), json!(["b", 2]));
}

#[test]
fn a_run_writes_only_to_itself_and_reads_only_its_project() {
    let mut world = World::new();
    let [own, other, foreign] = ["", "", "--project ../tmp"]
        .map(|flags| world.cursor(&format!("run --json {flags} job")).ok().json()["id"].clone());
    world.env.insert("MERGESEAL_RUN".into(), own.as_str().unwrap().into());
    let mut mcp = Mcp::start(&world, &[]);
    assert_eq!(mcp.call("append_event", &json!({"text": "hi"}))["run"], own);
    assert!(
        mcp.refusal("append_event", &json!({"text": "hi", "run": other})).contains("its own log")
    );
    assert!(mcp.refusal("events", &json!({"run": foreign})).contains("another project"));
}

#[test]
fn an_outer_runtime_starts_a_run_approves_it_and_collects_it() {
    let world = World::new();
    world.speaks_acp(ASKS_TO_MAKE);
    let mut mcp = Mcp::start(&world, &["--outer"]);
    let run = mcp.call("run", &json!({"prompt": "build", "mode": "edit", "wait": 120}));
    assert_eq!(mcp.call("inbox", &json!({}))["approvals"], run["approvals"]);
    mcp.call("inbox_resolve", &json!({"id": run["approvals"][0]["id"], "decision": "accept"}));
    assert_eq!(mcp.call("session", &json!({"run": run["id"], "wait": 120}))["answer"], "Done.");
    assert_eq!(world.acp_choices(), ["yes"]);
    assert_eq!(mcp.call("sessions", &json!({}))["sessions"][0]["id"], run["id"]);

    let run = mcp
        .call("run", &json!({"prompt": "again", "mode": "edit", "resume": run["id"], "wait": 120}));
    assert_eq!(mcp.call("cancel", &json!({"run": run["id"]}))["status"], "cancelled");
}

#[test]
fn an_outer_runtime_reviews_and_checks() {
    let world = World::new();
    let mut mcp = Mcp::start(&world, &["--outer"]);
    assert_eq!(mcp.call("models", &json!({}))["models"][0], "auto");
    assert_eq!(mcp.call("review", &json!({"wait": 120}))["verdict"], "SHIP");
    assert_eq!(mcp.call("status", &json!({}))["can_land"], true);
    assert!(mcp.call("doctor", &json!({})).to_string().contains("backchannel"));
}

#[test]
fn an_outer_runtime_labels_exports_and_prunes_runs() {
    let world = World::new();
    let [old, new] = ["--tag nightly", ""]
        .map(|flags| world.cursor(&format!("run --json {flags} job")).ok().json()["id"].clone());
    let mut mcp = Mcp::start(&world, &["--outer"]);
    mcp.call("session_name", &json!({"run": new, "name": "--cache"}));
    assert!(
        mcp.refusal("session_name", &json!({"run": old, "name": "--cache"})).contains("already")
    );
    let tagged = mcp.call("session_tag", &json!({"run": "--cache", "tags": ["a", "b"]}));
    assert_eq!(tagged["tags"], json!(["a", "b"]));
    let nightly = mcp.call("sessions", &json!({"tag": "nightly"}))["sessions"].clone();
    assert_eq!(json!([nightly[0]["id"], nightly[1]]), json!([old, null]));
    let exported = mcp.call("session_export", &json!({"run": "--cache"}));
    assert_eq!(exported, world.cursor("sessions export").json());
    assert!(mcp.refusal("session_export", &json!({"run": "none"})).contains("no run called"));

    assert!(
        mcp.refusal("sessions_prune", &json!({"keep_last": 0, "dryRun": true})).contains("dryRun")
    );
    for dry_run in [true, false] {
        let pruned = mcp.call("sessions_prune", &json!({"keep_last": 1, "dry_run": dry_run}));
        assert_eq!(pruned["removed"], json!([old]));
    }
    assert_eq!(mcp.call("sessions", &json!({}))["sessions"].as_array().unwrap().len(), 1);
}

#[test]
fn an_outer_runtime_gets_the_profiles_and_the_bundle() {
    let world = World::new();
    let mut mcp = Mcp::start(&world, &["--outer"]);
    assert_eq!(
        mcp.call("profiles", &json!({}))["profiles"],
        world.cursor("profiles --json").json()
    );
    let bundle = mcp.call("doctor_bundle", &json!({}));
    assert!(bundle["checks"].is_array() && bundle["version"].is_string(), "{bundle}");
    assert!(!bundle.to_string().contains(world.home.to_str().unwrap()));
    assert_eq!(world.sh("git status --porcelain"), "");
}

/// Sends the lines at once and closes the input. Returns the answers in the order that they came.
fn exchange(world: &World, lines: &[String]) -> Vec<Value> {
    let mut server = world.command("mergeseal");
    server.args(["mcp", "--outer"]);
    let ran = Ran::of(server, lines.join("\r\n").as_bytes());
    ran.ok().stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn request(id: &str, method: &str, params: &Value) -> String {
    json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params}).to_string()
}

#[test]
fn the_handshake_agrees_on_a_version_and_only_requests_are_answered() {
    let hello = |version| request(version, "initialize", &json!({"protocolVersion": version}));
    let lines = [
        format!("\u{feff}{}", hello("2024-11-05")),
        hello("2099-01-01"),
        json!({"jsonrpc": "2.0", "method": "notifications/initialized"}).to_string(),
        json!({"jsonrpc": "2.0", "id": 9, "result": {}}).to_string(),
        "not JSON".into(),
        String::new(),
        request("a", "ping", &json!({})),
        request("b", "resources/list", &json!({})),
        request("c", "tools/call", &json!({"name": "merge"})),
    ];
    let [old, future, ping, unknown_method, unknown_tool] =
        exchange(&World::new(), &lines).try_into().unwrap();
    assert_eq!(old["result"]["protocolVersion"], "2024-11-05");
    assert_eq!(future["result"]["protocolVersion"], "2025-11-25");
    assert_eq!(ping, json!({"jsonrpc": "2.0", "id": "a", "result": {}}));
    assert_eq!(unknown_method["error"]["code"], -32601);
    assert_eq!(unknown_tool["error"]["code"], -32602);
}

#[test]
fn a_client_with_no_handshake_names_its_version_in_each_request() {
    let meta = |version| json!({"io.modelcontextprotocol/protocolVersion": version});
    let lines = [
        request("a", "server/discover", &json!({"_meta": meta("2026-07-28")})),
        request("b", "tools/list", &json!({"_meta": meta("2026-07-28")})),
        request("c", "tools/call", &json!({"_meta": meta("2026-07-28"), "name": "latest"})),
        request("d", "tools/list", &json!({"_meta": meta("2099-01-01")})),
    ];
    let [discovered, listed, called, refused] = exchange(&World::new(), &lines).try_into().unwrap();
    assert_eq!(discovered["result"]["supportedVersions"][4], "2026-07-28");
    assert_eq!(listed["result"]["ttlMs"], 0);
    let expected = json!({
        "resultType": "complete", "isError": false, "structuredContent": {"run": null},
        "content": [{"type": "text", "text": r#"{"run":null}"#}],
    });
    assert_eq!(called["result"], expected);
    assert_eq!(refused["error"]["code"], -32022);
    assert_eq!(refused["error"]["data"]["supported"], discovered["result"]["supportedVersions"]);
}

#[test]
fn a_slow_call_holds_up_no_other_and_a_cancelled_one_is_not_waited_for() {
    let world = World::new();
    world.program("cursor-agent", "until [ ! -d ~ ]; do sleep 0.1; done");
    let cancel = json!({"method": "notifications/cancelled", "params": {"requestId": "slow"}});
    let lines = [
        request("slow", "tools/call", &json!({"name": "models"})),
        request("quick", "tools/call", &json!({"name": "latest"})),
        cancel.to_string(),
        request("last", "tools/call", &json!({"name": "session", "arguments": {"run": "none"}})),
    ];
    let answered: Vec<_> = exchange(&world, &lines).iter().map(|one| one["id"].clone()).collect();
    assert_eq!(answered, ["quick", "last"]);
}

#[test]
fn a_review_is_read_back_as_the_command_line_gives_it() {
    let world = World::new();
    world.policy("max_rounds = 1");
    world.reviewer_replies(crate::support::BLOCK);
    world.run("mergeseal review; git checkout -q main; git branch -D docs").ok();
    let mut mcp = Mcp::start(&world, &["--outer"]);
    let shown = mcp.call("show", &json!({"name": "feature"}));
    assert_eq!(shown, world.run("mergeseal show feature --json").json());
    assert_eq!(shown["findings"][0]["excerpt"]["lines"][2], "    return a / b");
    assert_eq!(mcp.call("status", &json!({"branch": "feature"}))["standing"], "needs_person");
    assert_eq!(mcp.call("inbox", &json!({}))["work"][0]["branch"], "feature");
}
