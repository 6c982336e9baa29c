//! What only a person may do, and what does not stop one.

use crate::support::World;

const PUSH: &str = "git push origin HEAD:main";
const OVERRULE: &str = "mergeseal overrule --reason 'the release is today'";

#[test]
fn an_overrule_opens_the_gate_for_one_commit_and_one_target() {
    let world = World::new();
    world.policy("protected = ['release']");
    world.sh("git config core.sshCommand false");
    world.unlink("gh");
    world.at_terminal(OVERRULE).ok();
    world.ask(PUSH).passes();
    world.ask("git push origin HEAD:release").denies("has no review");
    world.ask("git push origin docs:main").denies("has no review");
    world.ask("git push origin :main").denies("would delete");
    world.run("mergeseal log").says("dev@example.com: the release is today");
    assert!(world.reviewer_calls().is_empty());
}

#[test]
fn an_agent_cannot_overrule() {
    let world = World::new();
    world.run(OVERRULE).exits(4).says("no terminal");
    for mark in ["CLAUDECODE", "CURSOR_AGENT"] {
        world.at_terminal(&format!("{mark}=1 {OVERRULE}")).exits(4).says(mark);
    }
    world.ask(&format!("env -u CLAUDECODE script -qc \"{OVERRULE}\" /dev/null")).denies("person");
    world.ask(&format!("MERGESEAL_SKIP=1 {PUSH}")).denies("has no review");
}

#[test]
fn an_overrule_needs_a_reason_and_its_seal() {
    let world = World::new();
    world.at_terminal("mergeseal overrule --reason ' '").exits(2);
    world.at_terminal(&format!("{OVERRULE} --target other")).ok();
    let file = &world.record_files("HEAD")[0];
    world.remove_users_records();
    world.write(file, world.read(file).replace("other", "main"));
    world.ask(PUSH).denies("the seal does not hold");
}

#[test]
fn a_person_can_allow_a_deletion() {
    let world = World::new();
    world.at_terminal(&format!("{OVERRULE} --delete --target main")).ok();
    world.ask("git push origin :main").passes();
    world.ask(PUSH).denies("has no review");
}

#[test]
fn overruling_the_last_blocking_finding_opens_the_gate_with_no_model_call() {
    let world = World::blocked();
    world.at_terminal(&format!("{OVERRULE} --finding f9")).exits(2);
    world.at_terminal(&format!("{OVERRULE} --finding f1")).ok();
    world.ask(PUSH).passes();
    assert_eq!(world.reviewer_calls().len(), 1);
}

#[test]
fn the_git_hook_stops_agents_and_stops_people_only_if_the_policy_says_so() {
    let world = World::new();
    world.sh("mergeseal install --project .");
    for mark in ["CLAUDECODE", "CURSOR_AGENT"] {
        world
            .run(&format!("{mark}=1 {PUSH}"))
            .exits(1)
            .says("has no review")
            .says("Nothing was pushed");
    }
    world.sh("CLAUDECODE=1 git push -q origin HEAD:topic");
    world.policy("gate_people = true");
    world.run(PUSH).exits(1).says("has no review");
    world.sh(&format!("mergeseal review; {PUSH}"));
    world.policy("");
    world.sh("git push -q origin docs:main");
}

#[test]
fn the_git_hook_uses_the_true_tip_and_not_the_remote_tracking_ref() {
    let world = World::new();
    world.sh("mergeseal install --project .; git update-ref refs/remotes/origin/main feature");
    world.run(&format!("CLAUDECODE=1 {PUSH}")).exits(1).says("has no review");
}
