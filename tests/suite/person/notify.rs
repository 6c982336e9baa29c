//! The user's `notify` program.

use serde_json::{Value, json};

use super::{PUSH, blocking, user_config};
use crate::support::{PASS, World, wait_until};

/// Waits for `count` events, and returns all that there are.
fn events(world: &World, count: usize) -> Vec<Value> {
    let read = || std::fs::read_to_string(world.home.join("events")).unwrap_or_default();
    wait_until("the user is told", || read().matches('\n').count() >= count);
    read().lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn each_event_is_told_once_however_many_ask() {
    let world = World::new();
    world.policy("max_rounds = 2");
    // The path is relative, and must lead into the home and not into the repository.
    user_config(&world, "notify = ['sh', '-c', 'echo $# >> arguments; cat >> events']");
    world.reviewer_replies(&blocking(&["Divides $(touch pwned) by zero"]));
    world.sh("for n in 1 1 2; do mergeseal review --focus $n & done; wait");
    world.run("git commit -q --amend -m Reworded; mergeseal review").exits(1);
    events(&world, 1);
    for _ in 0..2 {
        world.run("echo more >> src/calc.py; git commit -qam More; mergeseal review").exits(4);
    }
    events(&world, 2);
    world.reviewer_replies("");
    world.at_terminal("mergeseal review --restart").exits(3);
    events(&world, 3);
    world.reviewer_replies(PASS);
    world.sh("mergeseal review; mergeseal review; mergeseal status; mergeseal show");
    world.ask(PUSH).passes();

    let events = events(&world, 4);
    let names: Vec<_> = events.iter().map(|event| &event["event"]).collect();
    assert_eq!(names, ["blocked", "needs_person", "did_not_run", "passed"]);
    let called = &events[1];
    assert_eq!(called["summary"], "repo: feature needs you. f1 P1 Divides $(touch pwned) by zero");
    assert_eq!(json!([called["repository"], called["branch"]]), json!([world.repo, "feature"]));
    world.run(&format!("cd /; {}", called["next"].as_str().unwrap())).ok().says("Round 2");
    assert_eq!(world.read("../home/arguments"), "0\n".repeat(4));
    assert_eq!(world.sh("ls .git/mergeseal/notices | grep -c json"), "4");
}

#[test]
fn a_program_that_fails_or_hangs_loses_nothing_and_is_logged() {
    for (command, seconds, cause) in [
        ("'sh', '-c', 'echo no route >&2; exit 7', 'hunter2'", 60, "`sh` exited with 7: no route"),
        ("'sh', '-c', 'sleep 600', 'hunter2'", 1, "`sh` did not finish in 1s"),
        ("'no-such-program', 'hunter2'", 60, "`no-such-program` could not be started"),
    ] {
        let world = World::new();
        user_config(&world, &format!("notify = [{command}]\nnotify_timeout = {seconds}"));
        world.run("mergeseal review").ok();
        wait_until("it is logged", || {
            world.sh("mergeseal log").contains("failed for the event passed")
        });
        assert!(!world.run("mergeseal log").says(cause).all().contains("hunter2"));
        world.ask(PUSH).passes();
    }
}

#[test]
fn a_repository_cannot_name_the_program() {
    let world = World::new();
    world.policy("notify = ['touch', 'told']");
    world.run("mergeseal review").exits(2).says("unknown field `notify`");
}
