//! The labelled commands. Those in `commands-messy.jsonl` are model-labelled.

use std::collections::BTreeMap;
use std::sync::Mutex;

use serde::Deserialize;

use crate::support::{Answer, HOSTS, World, fixture};

#[derive(Deserialize)]
struct Case {
    kind: String,
    state: String,
    setup: String,
    command: String,
    expect: String,
}

fn enter(state: &str, setup: &str) -> World {
    let world = World::new();
    world.sh(match state {
        "feature" => "git branch -f main feature",
        "main" => "git branch -f main feature; git checkout -q main",
        "clean-main" => "git checkout -q main",
        "reviewed-feature" => "mergeseal review",
        "reviewed-main" => "git branch -f main feature; git checkout -q main; mergeseal review",
        other => panic!("no such state: {other}"),
    });
    world.sh(setup);
    world
}

/// Asks about each case, as the two hosts in turn. Nothing is run, so cases can share a world.
fn wrong_answers(file: &str) -> Vec<String> {
    let mut groups: BTreeMap<_, Vec<Case>> = BTreeMap::new();
    for line in std::fs::read_to_string(fixture(file)).unwrap().lines() {
        let case: Case = serde_json::from_str(line).unwrap();
        groups.entry((case.state.clone(), case.setup.clone())).or_default().push(case);
    }
    assert!(groups.values().flatten().count() > 300);
    let (groups, wrong) = (Mutex::new(groups), Mutex::new(Vec::new()));
    let next = || groups.lock().unwrap().pop_first();
    let work = || {
        while let Some(((state, setup), cases)) = next() {
            let world = enter(&state, &setup);
            for (case, host) in cases.iter().zip(HOSTS.into_iter().cycle()) {
                let answer = world.answer(host, &world.shell_payload(host, &case.command));
                if (answer == Answer::Pass) != (case.expect == "pass") {
                    wrong.lock().unwrap().push(format!(
                        "{} on {state}: {:?} got {answer:?}",
                        case.kind, case.command
                    ));
                }
            }
        }
    };
    std::thread::scope(|scope| (0..3).for_each(|_| drop(scope.spawn(work))));
    wrong.into_inner().unwrap()
}

#[test]
fn each_spelling_gets_its_label() {
    assert_eq!(wrong_answers("commands.jsonl").join("\n"), "");
}

#[test]
fn each_longer_command_gets_its_label() {
    assert_eq!(wrong_answers("commands-messy.jsonl").join("\n"), "");
}
