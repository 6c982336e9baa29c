//! The ACP transport, with the ways in which Cursor strays from the protocol.

use serde_json::json;

use super::stand_ins::Runtime;
use crate::support::World;

fn world(prompt: &str) -> World {
    let world = World::new();
    world.speaks_acp(prompt);
    world
}

fn answering() -> World {
    world("say 'All '; say done.; finish")
}

#[test]
fn a_turn_sets_its_mode_first_and_offers_the_backchannel() {
    let world = answering();
    world.cursor_config("[cursor.mcp_servers.docs]\ncommand = 'docs-server'\nenv = { A = 'b' }");
    let ran = world.cursor("run job");
    assert_eq!(ran.ok().says("Cursor did not start the backchannel").stdout, "All done.\n");
    let methods: Vec<_> = world.acp_received().iter().map(|call| call["method"].clone()).collect();
    assert_eq!(methods, ["initialize", "session/new", "session/set_mode", "session/prompt"]);
    assert_eq!(world.acp_params("session/set_mode")[0]["modeId"], "plan");
    let servers = &world.acp_params("session/new")[0]["mcpServers"];
    assert_eq!(
        servers[0]["env"],
        json!([{"name": "MERGESEAL_RUN", "value": world.latest_run()["id"]}])
    );
    let docs = json!({"name": "docs", "command": "docs-server", "args": [], "env": [{"name": "A", "value": "b"}]});
    assert_eq!(servers[1], docs);
}

#[test]
fn a_backchannel_started_without_our_variables_still_finds_its_run() {
    let world = world(
        r#"env -i HOME="$HOME" PATH="$PATH" mergeseal mcp < /dev/null 2> /dev/null; say Done.; finish"#,
    );
    assert!(!world.cursor("run job").ok().all().contains("did not start the backchannel"));
    assert_eq!(world.events_of_type("connected").len(), 1);
}

#[test]
fn a_resume_stays_on_its_transport_and_skips_the_replay() {
    let world = answering();
    world.cursor("run --mode edit first").ok();
    let ran = world.cursor("run --resume acp-1 second");
    assert!(!ran.ok().all().contains("Replayed"));
    assert_eq!(world.acp_params("session/load")[0]["sessionId"], "acp-1");
    assert_eq!(world.acp_params("session/set_mode")[1]["modeId"], "plan");
    world
        .cursor("run --resume latest --transport stream-json third")
        .exits(2)
        .says("only on the acp transport");
    world.cursor("run --resume never-issued third").exits(2).says("no run called `never-issued`");
}

#[test]
fn a_lost_session_is_replaced_and_told_what_went_before() {
    let world = answering();
    world.cursor("run first").ok();
    world.acp_plays("session_load", "refuse -32602 'Invalid params'");
    world.cursor("run --resume latest second").ok().says("context was lost");
    let prompt = world.acp_params("session/prompt")[1]["prompt"][0]["text"].to_string();
    assert!(["first", "All done.", "second"].iter().all(|part| prompt.contains(part)), "{prompt}");
}

#[test]
fn an_internal_error_in_session_new_is_retried_once() {
    let world = answering();
    let flaky = r#"if mkdir ~/once 2> /dev/null; then refuse -32603 Flaky; else reply '{"sessionId":"s"}'; fi"#;
    world.acp_plays("session_new", flaky);
    world.cursor("run --transport acp job").ok();
    world.acp_plays("session_new", "refuse -32603 Broken");
    world.cursor("run --transport acp job").exits(3).says("Broken");
    assert_eq!(world.acp_params("session/new").len(), 4);
}

#[test]
fn errors_in_prose_fail_the_turn_and_are_retried_only_if_no_tool_ran() {
    let tool = r#"update '{"sessionUpdate":"tool_call","toolCallId":"c","title":"Read"}';"#;
    for (before, said, prompts) in [
        ("", "Upgrade your plan to continue", 1),
        ("", "Error: RetriableError: lost", 2),
        (tool, "Error: RetriableError: lost", 1),
    ] {
        let world = world(&format!(r"{before} say Working.; say '\n\n{said}'; finish"));
        assert_eq!(world.cursor("run job").exits(3).says(said).stdout, "");
        assert_eq!(
            (world.acp_params("session/prompt").len(), world.reviewer_calls().len()),
            (prompts, 0)
        );
    }
    world("say 'Request blocked is what the proxy logs.'; finish").cursor("run job").ok();
}

#[test]
fn auto_falls_back_before_the_prompt_in_the_same_mode() {
    for (method, script) in [
        ("initialize", "exit 1"),
        ("session_new", "refuse -32000 'Signed out'"),
        ("session_set_mode", "refuse -32601 'No modes'"),
    ] {
        let world = answering();
        world.acp_plays(method, script);
        world.cursor("run job").ok().says("[skipped sdk]").says("[skipped acp]");
        assert!(world.acp_params("session/prompt").is_empty());
        assert!(world.reviewer_calls()[0].args.ends_with(&["--mode".into(), "plan".into()]));
        world.cursor("run --transport acp job").exits(3);
        assert_eq!(world.reviewer_calls().len(), 1);
    }
}

#[test]
fn auto_never_falls_back_once_cursor_has_the_prompt() {
    let world = world("echo crashed >&2; exit 9");
    world.cursor("run job").exits(3).says("exited with 9: crashed");
    assert!(world.reviewer_calls().is_empty());
}

#[test]
fn full_access_says_that_it_has_no_sandbox_and_gives_way_if_one_is_demanded() {
    let world = answering();
    world.cursor("run --mode full_access job").ok().says("ACP has no sandbox");
    world.cursor_config("sandbox = true");
    world.cursor("run --mode full_access job").ok().says("[skipped acp]");
    assert!(world.reviewer_calls()[0].args.ends_with(&["--sandbox".into(), "enabled".into()]));
}

#[test]
fn the_handshake_has_a_deadline() {
    let world = answering();
    world.acp_plays("initialize", "sleep 600");
    world.cursor("run --transport acp --idle-timeout 1 job").exits(3).says("handshake timed out");
}

#[test]
fn a_model_is_chosen_from_what_is_on_offer() {
    let world = answering();
    world.cursor("run --transport acp --model gpt-5.5 job").ok();
    assert_eq!(
        world.acp_params("session/set_config_option")[0]["value"],
        "gpt-5.5[reasoning=medium]"
    );
    world.cursor("run --transport acp --model grok-4.5 job").ok();
    assert!(world.read(world.home.join("acp/launches")).ends_with("--model grok-4.5 acp\n"));
    world.cursor("run --transport acp --model stale job").exits(3).says("Available models: auto,");
}

#[test]
fn leaving_a_read_only_mode_cancels_the_turn() {
    let switch = r#"update '{"sessionUpdate":"tool_call","toolCallId":"c","kind":"switch_mode"}'"#;
    let world = world(switch);
    world.cursor("run job").exits(3).says("tried to leave plan mode");
    assert_eq!(world.acp_params("session/cancel"), [json!({"sessionId": "acp-1"})]);
}

#[test]
fn every_request_is_answered_and_the_plan_is_kept() {
    let world = world(
        r#"ask cursor/ask_question '{"questions":[{"prompt":"Which?"}]}'; ask cursor/update_todos '{}'
        ask cursor/novel '{}'; ask cursor/create_plan '{"plan":"1. Think"}'
        update '{"sessionUpdate":"novel"}'; echo not json; finish"#,
    );
    assert_eq!(
        world.cursor("run job").ok().says("3 unknown events").says("Which?").stdout,
        "1. Think\n"
    );
    let answers = &world.acp_received()[4..];
    assert_eq!(answers[0]["result"], json!({"outcome": {"outcome": "skipped"}}));
    assert_eq!(answers[1]["result"], json!({}));
    assert_eq!(answers[2]["error"]["code"], -32601);
    assert_eq!(answers[3]["result"], json!({"outcome": {"outcome": "accepted"}}));
}

#[test]
fn half_an_emoji_costs_neither_a_request_nor_the_answer() {
    let world =
        world(r#"permit '{"kind":"execute","title":"echo \ud83d"}'; say 'Cut \ud83d'; finish"#);
    assert_eq!(world.cursor("run job").ok().stdout, "Cut \u{fffd}\n");
    assert_eq!(world.acp_choices(), ["no"]);
}

#[test]
fn a_turn_that_stops_early_is_no_success() {
    world(r#"say Half; reply '{"stopReason":"max_tokens"}'"#)
        .cursor("run job")
        .exits(3)
        .says("max_tokens");
}
