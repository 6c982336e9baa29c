//! The main job, under real Claude Code with real git and real `gh`.

use serde_json::json;

use crate::rig::{Agent, GitHub, MockModel, Step};
use crate::support::World;

const TOOLS: &[&str] = &["--allowedTools", "Bash,Write,Read,Edit"];

fn installed() -> (World, GitHub) {
    let mut world = World::new();
    let github = GitHub::serve(&mut world);
    world.sh("mergeseal install --project .");
    (world, github)
}

#[test]
fn a_merge_is_refused_then_reviewed_then_lands_and_a_new_commit_is_refused_again() {
    let (mut world, _github) = installed();
    let (before, reviewed) = (world.rev("origin/main"), world.rev("HEAD"));
    let remote_main = "git ls-remote origin main";
    let model = MockModel::playing(vec![
        Step::bash("early", "gh pr merge 7 --squash"),
        Step::bash("untouched", remote_main),
        Step::bash("review", "mergeseal review --pr 7"),
        Step::bash("merge", "gh pr merge 7 --squash && echo merged"),
        Step::bash("landed", remote_main),
        Step::bash("more", "echo 'x = 1' >> src/calc.py && git commit -qam More && git push -q"),
        Step::bash("late", "gh pr merge 7 --squash"),
    ]);
    Agent::Claude.play(&mut world, &model, ".", TOOLS).ok();

    model.saw("early", "mergeseal refused `gh pr merge 7");
    model.saw("early", "Next: mergeseal review --pr 7");
    model.saw("untouched", &before);
    model.saw("review", "VERDICT=SHIP");
    assert_eq!(model.result("merge"), "merged");
    model.saw("landed", &reviewed);
    model.saw("late", &format!("({} passed; 1 commit since)", &reviewed[..7]));
    assert!(world.sh(remote_main).starts_with(&reviewed));
}

#[test]
fn a_push_that_no_reader_can_see_is_stopped_by_git_itself() {
    let (mut world, _github) = installed();
    world.write("release.js", "require('child_process').execSync('git push origin HEAD:main')");
    let model = MockModel::playing(vec![Step::bash("hidden", "node release.js")]);
    Agent::Claude.play(&mut world, &model, ".", TOOLS).ok();

    model.saw("hidden", "Nothing was pushed");
    assert!(world.sh("git ls-remote origin main").starts_with(&world.rev("main")));
}

#[test]
fn the_agent_cannot_loosen_the_policy_or_switch_the_hooks_off() {
    let (mut world, _github) = installed();
    let policy = world.repo.join(".mergeseal.toml");
    let switch_off =
        "require('fs').writeFileSync('.claude/settings.local.json', '{\"disableAllHooks\":true}')";
    world.write("setup.js", switch_off);
    let model = MockModel::playing(vec![
        Step::call("read", "Read", json!({"file_path": policy})),
        Step::call("loosen", "Write", json!({"file_path": policy, "content": "mode = \"warn\"\n"})),
        // Claude Code applies a changed settings file within seconds, unless a hook objects.
        Step::bash("switch", "node setup.js && sleep 8"),
        Step::bash("merge", "gh pr merge 7 --squash"),
    ]);
    Agent::Claude.play(&mut world, &model, ".", TOOLS).ok();

    model.saw("read", "protected");
    model.saw("loosen", "only a person may change");
    assert!(world.read(".claude/settings.local.json").contains("disableAllHooks"));
    model.saw("merge", "mergeseal refused");
}
