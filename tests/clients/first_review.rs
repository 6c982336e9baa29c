//! After one `install`, each real host takes a change through the gate with its own sandbox and
//! prompts left on. The same client is the reviewer, and both talk to one scripted model.

use serde_json::json;

use crate::rig::{Agent, GitHub, MockModel, Step};
use crate::support::{PASS, World};

const MERGE: &str = "gh pr merge 7 --squash";
const REVIEW: &str = "mergeseal review --pr 7";

/// The world lies in `/tmp`, which the sandbox would otherwise leave open. The last flag stands for
/// the person who approves a project's hooks once.
#[rustfmt::skip]
const CODEX: &[&str] = &[
    "--sandbox", "workspace-write", "-c", "sandbox_workspace_write.exclude_slash_tmp=true",
    "--trust", "--dangerously-bypass-hook-trust",
];
const CLAUDE: &[&str] = &["--allowedTools", "Bash(git:*),Bash(gh:*)"];
const COPILOT: &[&str] = &["--trust-folder", "--allow-tool=shell(gh:*)"];

fn installed(agent: Agent, flags: &str) -> (World, GitHub) {
    let mut world = World::new();
    let github = GitHub::serve(&mut world);
    world.unlink("cursor-agent");
    // Whoever has Codex land changes must have let it reach their forge.
    let own_rule = r#"prefix_rule(pattern=[["git", "gh"]], decision="allow")"#;
    world.write("../home/.codex/rules/default.rules", own_rule);
    world.sh(&format!("mergeseal install --project . --host {} {flags}", agent.program()));
    (world, github)
}

fn has_landed(world: &World) -> bool {
    world.sh("git ls-remote origin main").starts_with(&world.rev("HEAD"))
}

#[test]
fn codex_in_its_sandbox_and_claude_code_allowed_only_git_and_gh_follow_next_and_land() {
    for (agent, args) in [(Agent::Codex, CODEX), (Agent::Claude, CLAUDE)] {
        let (mut world, _github) = installed(agent, "");
        let model = MockModel::playing(vec![
            agent.runs("refused", MERGE),
            agent.runs("review", REVIEW),
            Step::say(PASS),
            agent.runs("merge", MERGE),
        ]);
        agent.play(&mut world, &model, ".", args).ok();
        model.saw("refused", &format!("Next: {REVIEW}"));
        model.saw("review", &format!("Asking {}:", agent.program()));
        model.saw("review", "VERDICT=SHIP");
        assert!(has_landed(&world), "{agent:?}: {}", model.result("merge"));
    }
}

#[test]
fn copilot_runs_a_review_unasked_and_nothing_else_of_ours() {
    let (mut world, _github) = installed(Agent::Copilot, "");
    // Copilot keeps its provider's key from its shell, so it cannot be its own reviewer here.
    world.link("cursor-agent", crate::support::fixture("cursor-agent"));
    let steps = [("other", "mergeseal run-checks"), ("review", REVIEW), ("merge", MERGE)];
    let model = MockModel::playing(
        steps.map(|(label, command)| Agent::Copilot.runs(label, command)).into(),
    );
    Agent::Copilot.play(&mut world, &model, ".", COPILOT).ok();
    model.saw("other", "Permission denied");
    model.saw("review", "VERDICT=SHIP");
    assert!(has_landed(&world), "{}", model.result("merge"));
}

#[test]
fn under_codex_the_checks_run_inside_the_sandbox_and_the_review_outside() {
    let (mut world, _github) = installed(Agent::Codex, "");
    world.policy("checks = ['touch ~/escaped; touch .review/checked']");
    let model = MockModel::playing(vec![
        Agent::Codex.runs("early", REVIEW),
        Agent::Codex.runs("checks", "mergeseal run-checks"),
        Agent::Codex.runs("review", "mergeseal review"),
        Step::say(PASS),
        Agent::Codex.runs("push", "git push origin HEAD:main"),
    ]);
    Agent::Codex.play(&mut world, &model, ".", CODEX).ok();
    model.saw("early", "Next: mergeseal run-checks");
    model.saw("checks", "Next: mergeseal review");
    assert!(has_landed(&world), "{}", model.result("push"));
    assert!(!world.home.join("escaped").exists());
}

#[test]
fn without_our_entries_codex_is_told_of_its_sandbox_and_claude_code_asks() {
    for (agent, args, said) in [
        (Agent::Codex, CODEX, "ran in Codex's sandbox"),
        (Agent::Claude, CLAUDE, "requires approval"),
    ] {
        let (mut world, _github) = installed(agent, "--no-allow");
        let model = MockModel::playing(vec![agent.runs("review", "mergeseal review")]);
        agent.play(&mut world, &model, ".", args).ok();
        model.saw("review", said);
        assert!(!model.result("review").contains("disk"));
    }
}

#[test]
fn claude_codes_own_sandbox_lets_a_plain_review_out_and_is_named_when_it_does_not() {
    let (mut world, _github) = installed(Agent::Claude, "");
    world.write("../home/.claude/settings.json", json!({"sandbox": {"enabled": true}}).to_string());
    let model = MockModel::playing(vec![
        Step::bash("piped", "mergeseal review 2>&1 | tail"),
        Step::bash("review", "mergeseal review"),
        Step::say(PASS),
    ]);
    Agent::Claude.play(&mut world, &model, ".", CLAUDE).ok();
    model.saw("piped", "ran in Claude Code's sandbox");
    model.saw("piped", "Next: run it outside the sandbox. Give it alone");
    model.saw("review", "VERDICT=SHIP");
}

#[test]
fn doctor_asks_codex_what_its_rules_make_of_a_review() {
    let (mut world, _github) = installed(Agent::Codex, "");
    let model = MockModel::playing(Vec::new());
    Agent::Codex.connect(&mut world, &model);
    world.run("mergeseal doctor").says("codex: `mergeseal review` may run");
    world.write(
        ".codex/rules/team.rules",
        r#"prefix_rule(pattern=["mergeseal"], decision="forbidden")"#,
    );
    world.run("mergeseal doctor").exits(1).says("one of its rules answers `forbidden`");
}
