//! `mergeseal pause` and `mergeseal resume`

use serde_json::json;

use super::{PUSH, stuck};
use crate::support::World;

const PAUSE: &str = "mergeseal pause --for 2h --reason 'the reviewer is down'";
const FILE: &str = ".git/mergeseal/pauses/1.json";

#[test]
fn a_pause_lets_work_land_from_this_clone_and_logs_it_until_it_is_resumed() {
    let world = stuck();
    world.sh("mergeseal install --project . --gate-only; git clone -q ../remote.git ../second; cp .mergeseal.toml ../second");
    world.at_terminal(PAUSE).ok().says("Paused for 2h00m");
    world.ask(PUSH).passes();
    world.ask("gh pr merge 7").passes();
    world.run("mergeseal status").ok().says("the reviewer is down").says("mergeseal resume");
    world.run("mergeseal status --all").says("the gate is paused until");
    world.run("mergeseal doctor").says("pause: the gate is paused until");
    assert_eq!(world.run("mergeseal status --json").json()["standing"], "needs_person");
    world.run("mergeseal verify").exits(1);
    world.ask("git push origin :main").denies("would delete");
    world.ask("rm -r .git/mergeseal").denies("mergeseal");
    world.sh("cp -R .git/mergeseal ../second/.git");
    world.ask("git -C ../second push origin origin/feature:main").denies("Divides by zero");

    world.sh(&format!("CLAUDECODE=1 {PUSH}"));
    let landed =
        format!("{} is not cleared to land, but the gate is paused", &world.rev("HEAD")[..7]);
    world.run("mergeseal log -n 1").says("git: git push").says(&landed);
    world.ask("git push --force origin HEAD^:main").denies("would rewrite");

    let saved = world.read(FILE);
    world.at_terminal("mergeseal resume").ok().says("The gate is on again");
    world.ask("git push origin docs:main").denies("docs:main");
    for name in [FILE, ".git/mergeseal/pauses/3.json"] {
        world.write(name, &saved);
        world.ask("git push origin docs:main").denies("docs:main");
    }
    world.at_terminal("mergeseal resume").ok().says("was not paused");
}

#[test]
fn an_edited_pause_opens_nothing() {
    let world = World::new();
    world.at_terminal(PAUSE).ok();
    let mut record = world.read_json(FILE);
    record["pause"]["until"] = json!("2999-01-01T00:00:00Z");
    world.write(FILE, record.to_string());
    world.ask(PUSH).denies("has no review");
}

#[test]
fn a_pause_ends_by_itself() {
    let world = World::new();
    world.at_terminal("mergeseal pause --for 1s --reason brief; sleep 1").ok();
    world.ask(PUSH).denies("has no review");
}

#[test]
fn a_clock_that_was_set_back_ends_a_pause_for_good() {
    let world = World::new();
    world.at_terminal(PAUSE).ok();
    // As if the last entry had been logged before the clock went back by an hour.
    let log = std::fs::File::open(world.repo.join(".git/mergeseal/log.jsonl")).unwrap();
    log.set_modified(std::time::SystemTime::now() + std::time::Duration::from_hours(1)).unwrap();
    world.ask(PUSH).denies("has no review");
    world.ask(PUSH).denies("has no review");
}

#[test]
fn nobody_is_asked_to_decide_on_what_a_pause_lets_land() {
    let world = stuck();
    world.at_terminal(PAUSE).ok();
    world.run("mergeseal install --project . --gate-only").ok().says("not fully on").says("paused");
    assert!(!world.run("mergeseal status").ok().all().contains("Next:"));
    world.sh(PUSH);
    let shown = world.run("mergeseal show feature");
    shown.ok().says("landed on origin/main").says("It landed with its findings open");
    assert!(!shown.stdout.contains("needs you"), "{}", shown.stdout);
}
