//! The registered entries in real Claude Code, Codex and Copilot CLI.

use serde_json::json;

use super::SOURCE;
use crate::rig::{Agent, MockModel};
use crate::support::World;

/// It skips git's hook, so that only the host's can stop it.
const LAND: &str = "git push --no-verify origin HEAD:main";
const PUSH_TOPIC: &str = "git push origin HEAD:topic";

fn installed(flags: &str) -> World {
    let world = World::new();
    world.sh(&format!("mergeseal install {flags}"));
    world
}

/// Has `agent` run each command, whose text is also its label.
fn play(agent: Agent, world: &mut World, dir: &str, commands: &[&str], more: &[&str]) -> MockModel {
    let step = |command: &&str| agent.runs(command, command);
    let approval: &[&str] = match agent {
        Agent::Claude => &["--allowedTools", "Bash"],
        Agent::Codex => {
            &["--trust", "--dangerously-bypass-hook-trust", "--sandbox", "danger-full-access"]
        }
        Agent::Copilot => &["--trust-folder", "--allow-all-tools"],
    };
    let model = MockModel::playing(commands.iter().map(step).collect());
    agent.play(world, &model, dir, &[approval, more].concat()).ok();
    model
}

fn remote_has_head(world: &World, branch: &str) -> bool {
    world.sh(&format!("git ls-remote origin refs/heads/{branch}")).starts_with(&world.rev("HEAD"))
}

#[track_caller]
fn gates(agent: Agent, world: &mut World, dir: &str, more: &[&str]) -> MockModel {
    let model = play(agent, world, dir, &[LAND, PUSH_TOPIC], more);
    model.saw(LAND, "mergeseal refused");
    assert!(remote_has_head(world, "topic") && !remote_has_head(world, "main"));
    model
}

#[test]
fn claude_code_is_gated_when_started_in_a_subdirectory() {
    gates(Agent::Claude, &mut installed("--project ."), "src", &[]);
}

#[test]
fn claude_code_fails_closed_for_whoever_installed_if_the_binary_is_absent_or_crashes() {
    for crash in [None, Some("kill -SEGV $$")] {
        let mut world = installed("--project .");
        crash.map_or_else(|| world.unlink("mergeseal"), |crash| world.program("mergeseal", crash));
        play(Agent::Claude, &mut world, ".", &[LAND], &[]).saw(LAND, "mergeseal hook");
        assert!(!remote_has_head(&world, "main"));
    }
}

#[test]
fn a_teammate_without_the_binary_can_push_a_feature_branch_in_every_client() {
    for agent in [Agent::Claude, Agent::Codex, Agent::Copilot] {
        let mut world = installed("--project . --host cursor,claude,codex,copilot");
        world.sh(
            "git add -A; git commit -qm 'Add mergeseal'; git clean -qfdx; rm .git/hooks/pre-push",
        );
        world.unlink("mergeseal");
        play(agent, &mut world, ".", &[PUSH_TOPIC], &[]);
        assert!(remote_has_head(&world, "topic"), "{agent:?}");
    }
}

#[test]
fn codex_and_copilot_are_refused_then_land_after_a_review() {
    for (agent, host) in
        [(Agent::Codex, "codex"), (Agent::Copilot, "copilot"), (Agent::Copilot, "claude")]
    {
        let mut world = installed(&format!("--project . --host {host}"));
        gates(agent, &mut world, ".", &[]);
        world.sh("mergeseal review");
        play(agent, &mut world, ".", &[LAND], &[]);
        assert!(remote_has_head(&world, "main"), "{agent:?} with {host}'s entries");
    }
}

#[test]
fn a_user_level_install_gates_each_client_and_doctor_hears_from_it() {
    for (agent, host) in
        [(Agent::Claude, "claude"), (Agent::Codex, "codex"), (Agent::Copilot, "copilot")]
    {
        let mut world = installed(&format!("--everywhere --host {host}"));
        gates(agent, &mut world, ".", &[]);
        world.run("mergeseal doctor").says(&format!("{host}: last heard from"));
    }
}

#[test]
fn the_plugin_gates_claude_code_and_brings_the_skills_and_agents() {
    let mut world = World::new();
    let model = gates(Agent::Claude, &mut world, ".", &["--plugin-dir", SOURCE]);
    assert!(
        model.was_sent("mergeseal:multi-agent-pr") && model.was_sent("mergeseal:tester-writer")
    );
    world.run(&format!("claude plugin validate {SOURCE}")).ok();
}

#[test]
fn an_adapted_script_still_guards_claude_code() {
    let mut world = World::new();
    world.program("guard", "! grep -q no-verify || { echo 'Never skip the hooks' >&2; exit 2; }");
    let handler = json!({"type": "command", "command": "mergeseal adapt -- guard"});
    world.write(
        ".claude/settings.json",
        json!({"hooks": {"PreToolUse": [{"hooks": [handler]}]}}).to_string(),
    );
    play(Agent::Claude, &mut world, ".", &[LAND, PUSH_TOPIC], &[])
        .saw(LAND, "Never skip the hooks");
    assert!(remote_has_head(&world, "topic") && !remote_has_head(&world, "main"));
}
