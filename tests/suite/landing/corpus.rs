//! The labelled commands. Those in `commands-messy.jsonl` are model-labelled.
//!
//! They are put to the hook as a table, below the command line. The hook reads `HOME` and `PATH`,
//! and a test must not change its own environment. So for each world the test runs itself again,
//! in that world's environment, and that one process answers all the world's cases.

use std::collections::BTreeMap;
use std::io::Cursor;
use std::sync::{Mutex, mpsc};

use serde::Deserialize;
use serde_json::Value;

use crate::support::{Answer, HOSTS, Ran, World, assert_no_panic, fixture};

/// Set for the inner run, to the file that holds the payloads. The answers take their place.
const TABLE: &str = "CORPUS_TABLE";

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

/// Returns the hook's answer to each payload, from an inner run of the test called `test`.
fn ask_all(world: &World, test: &str, payloads: &[Value]) -> Vec<Value> {
    let table = world.root.join("table.json");
    world.write(&table, Value::from(payloads).to_string());
    let mut inner = world.command(std::env::current_exe().unwrap());
    inner
        .args(["--exact", &format!("landing::corpus::{test}"), "--nocapture"])
        .env(TABLE, &table)
        .current_dir(&world.home);
    assert_no_panic(Ran::of(inner, b"").ok().says("1 passed"));
    let answers: Vec<_> = serde_json::from_value(world.read_json(&table)).unwrap();
    assert_eq!(answers.len(), payloads.len());
    answers
}

fn answer_all(table: &str) {
    let payloads: Vec<Value> = serde_json::from_slice(&std::fs::read(table).unwrap()).unwrap();
    let (deliver, delivered) = mpsc::channel();
    for payload in payloads {
        let deliver = deliver.clone();
        mergeseal::answer_hook(Cursor::new(payload.to_string()), move |answer| {
            deliver.send(answer.clone()).unwrap();
        });
    }
    std::fs::write(table, delivered.try_iter().collect::<Value>().to_string()).unwrap();
}

/// Asks about each case, as the two hosts in turn. Nothing is run, so cases can share a world.
fn check_labels(test: &str, file: &str) {
    #[expect(clippy::disallowed_methods, reason = "the variable is the test's own")]
    if let Ok(table) = std::env::var(TABLE) {
        return answer_all(&table);
    }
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
            let asked: Vec<_> = cases.iter().zip(HOSTS.into_iter().cycle()).collect();
            let payloads: Vec<_> = asked
                .iter()
                .map(|(case, host)| world.shell_payload(*host, &case.command))
                .collect();
            for ((case, host), reply) in asked.into_iter().zip(ask_all(&world, test, &payloads)) {
                let answer = Answer::of(host, &reply);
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
    assert_eq!(wrong.into_inner().unwrap().join("\n"), "");
}

#[test]
fn each_spelling_gets_its_label() {
    check_labels("each_spelling_gets_its_label", "commands.jsonl");
}

#[test]
fn each_longer_command_gets_its_label() {
    check_labels("each_longer_command_gets_its_label", "commands-messy.jsonl");
}
