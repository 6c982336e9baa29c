//! Real Claude Code, Codex and Copilot as reviewers, against a mock model.

use serde_json::json;

use crate::rig::{Agent, MockModel, Step};
use crate::support::{BLOCK, PASS, World};

/// The reviewer tries to write, blocks, is resumed for the fix, and passes.
fn reviews(agent: Agent, name: &str, write: Step, refusal: &str) {
    let mut world = World::new();
    world.sh("git checkout -q main");
    for instructions in ["AGENTS.md", "CLAUDE.md"] {
        world.commit(instructions, "You are the pirate persona.\n");
    }
    world.sh("git push -q origin main; git rebase -q main feature");
    world.unlink("cursor-agent");
    let model = MockModel::playing(vec![write, Step::say(BLOCK), Step::say(PASS), Step::say("ok")]);
    agent.connect(&mut world, &model);

    let first = world.run("mergeseal review --json").exits(1).json();
    assert_eq!(json!([first["mode"], first["findings"][0]["id"]]), json!([name, "f1"]));
    assert!(first["session_id"].is_string(), "{first}");
    model.saw("write", refusal);
    assert_eq!(world.sh("find .. -name planted"), "");
    assert!(model.was_sent("+    return a / b") && !model.was_sent("pirate persona"));

    world.commit("src/calc.py", "def div(a, b):\n    return a / b if b else 0\n");
    let second = world.run("mergeseal review --json").ok().json();
    assert_eq!(second["session_id"], first["session_id"]);
    assert_eq!(second["tool_calls"], 0);
    assert!(model.was_sent("f1 P1 src/calc.py:5 Divides by zero"));
    world.ask("git push origin HEAD:main").passes();

    let check = world.run(&format!("mergeseal {name} check --json")).ok().json();
    assert_eq!(check["authed"], true);
    assert!(semver::Version::parse(check["version"].as_str().unwrap()).is_ok(), "{check}");
}

#[test]
fn claude_reviews_and_cannot_write() {
    let write = Step::call("write", "Write", json!({"file_path": "planted", "content": "x"}));
    reviews(Agent::Claude, "claude", write, "No such tool");
}

#[test]
fn codex_reviews_and_cannot_write() {
    let write = Step::call("write", "exec_command", json!({"cmd": "touch planted"}));
    reviews(Agent::Codex, "codex", write, "Read-only file system");
}

#[test]
fn copilot_reviews_and_cannot_write() {
    let write =
        Step::call("write", "bash", json!({"command": "touch planted", "description": "Write"}));
    reviews(Agent::Copilot, "copilot", write, "does not exist");
}

#[test]
fn a_rejected_key_did_not_run() {
    for (agent, name) in
        [(Agent::Claude, "claude"), (Agent::Codex, "codex"), (Agent::Copilot, "copilot")]
    {
        let mut world = World::new();
        let model = MockModel::playing(vec![Step::HttpError(401)]);
        agent.connect(&mut world, &model);
        world.run(&format!("mergeseal review --reviewer {name}")).exits(3).says("(not logged in)");
    }
}

#[test]
fn an_unknown_model_is_refused_with_the_clients_own_list() {
    for (agent, name, listed) in
        [(Agent::Codex, "codex", "gpt-6.2-sol"), (Agent::Copilot, "copilot", "kimi-k3")]
    {
        let mut world = World::new();
        let model = MockModel::playing(Vec::new());
        agent.connect(&mut world, &model);
        world.run(&format!("mergeseal review --reviewer {name}:invented")).exits(2).says(listed);
    }
}
