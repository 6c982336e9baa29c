//! The MCP server under the official client, Claude Code and Hermes.

use serde_json::json;

use super::installed;
use crate::rig::{Agent, MockModel, Step};
use crate::support::{World, fixture};

fn proposed(world: &World) -> String {
    world.run("mergeseal inbox --json").ok().json()["proposals"][0]["text"].to_string()
}

#[test]
fn the_official_client_lists_and_calls_the_tools() {
    let world = World::new();
    world.link("node", which::which("node").unwrap());
    let calls =
        json!([["status", {}], ["propose", {"kind": "question", "text": "Why?"}], ["inbox", {}]]);
    let (client, modules) = (fixture("mcp-client.cjs"), installed("node/node_modules"));
    let script = format!("NODE_PATH={} node {} '{calls}'", modules.display(), client.display());
    let seen = world.run(&script).ok().json();
    assert_eq!(seen["tools"].as_array().unwrap().len(), 31);
    assert_eq!(seen["results"][0]["structuredContent"]["can_land"], false);
    assert_eq!(seen["results"][2]["structuredContent"]["proposals"][0]["text"], "Why?");
}

#[test]
fn claude_code_calls_the_server_that_install_registers() {
    let mut world = World::new();
    world.sh("mergeseal install --project . --mcp");
    let model = MockModel::playing(vec![
        Step::call("status", "mcp__mergeseal__status", json!({})),
        Step::call(
            "ask",
            "mcp__mergeseal__propose",
            json!({"kind": "handoff", "text": "Over to you"}),
        ),
    ]);
    Agent::Claude.play(&mut world, &model, ".", &["--allowedTools", "mcp__mergeseal"]).ok();
    model.saw("status", "mergeseal review");
    assert_eq!(proposed(&world), r#""Over to you""#);
}

#[test]
fn hermes_hands_cursor_a_job_through_the_lines_in_the_docs() {
    let world = World::new();
    world.link("hermes", installed("hermes/bin/hermes"));
    world.reviewer_replies("Three steps.");
    let model = MockModel::playing(vec![
        Step::call("run", "mcp__mergeseal__run", json!({"prompt": "Plan it", "wait": 120})),
        Step::call("ask", "mcp__mergeseal__propose", json!({"kind": "task", "text": "Step one"})),
    ]);
    let docs = include_str!("../../../docs/hermes.md");
    let lines = docs.split("```yaml\n").nth(2).unwrap().split("```").next().unwrap();
    let provider = json!({"provider": "custom", "default": "mock-model", "api_key": "dummy", "base_url": format!("{}/v1", model.server.url)});
    world.write("../home/.hermes/config.yaml", format!("{lines}model: {provider}\n"));
    world.run("hermes mcp test mergeseal").ok().says("Tools discovered: 31");
    world.run("timeout 300 hermes chat --quiet --query Go.").ok();
    model.saw("run", "Three steps.");
    assert_eq!(proposed(&world), r#""Step one""#);
}
