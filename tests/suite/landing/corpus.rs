//! Each labelled command gets its label.
//!
//! A landing that the hook leaves to git's own must be refused where that one is missing. The fault
//! run puts each of those through git's hook.
//!
//! They are put to the hook as a table, below the command line. The hook reads `HOME` and `PATH`,
//! and a test must not change its own environment. So for each world the test runs itself again,
//! in that world's environment, and that one process answers all the world's cases.

use std::io::Cursor;
use std::sync::{Mutex, mpsc};

use serde_json::Value;

use crate::support::corpus::{Case, groups};
use crate::support::{Answer, HOSTS, Ran, World, assert_no_panic};

/// Set for the inner run, to the file that holds the payloads. The answers take their place.
const TABLE: &str = "CORPUS_TABLE";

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

/// Returns the hook's answer to each case, asked as the two hosts in turn. Nothing is run.
fn ask_cases(world: &World, test: &str, cases: &[&Case]) -> Vec<Answer> {
    let hosts = || HOSTS.into_iter().cycle();
    let payload = |(case, host): (&&Case, _)| world.shell_payload(host, &case.command);
    let payloads: Vec<_> = cases.iter().zip(hosts()).map(payload).collect();
    let replies = ask_all(world, test, &payloads);
    replies.iter().zip(hosts()).map(|(reply, host)| Answer::of(host, reply)).collect()
}

/// Returns what is wrong with the answers to `cases`, which share a state and a setup.
fn check_group(test: &str, cases: &[&Case]) -> Vec<String> {
    let (mut wrong, mut left_to_git) = (Vec::new(), Vec::new());
    let mut report = |case: &Case, what| {
        wrong.push(format!("{} on {}: {:?} {what}", case.kind, case.state, case.command));
    };
    for (case, answer) in cases.iter().zip(ask_cases(&cases[0].world(true), test, cases)) {
        match (case.expect.as_str(), answer) {
            ("pass", Answer::Pass) | ("deny", Answer::Deny(_)) => {}
            ("deny", Answer::Pass) => left_to_git.push(*case),
            (_, answer) => report(case, format!("got {answer:?}")),
        }
    }
    if !left_to_git.is_empty() {
        let alone = ask_cases(&cases[0].world(false), test, &left_to_git);
        for (case, answer) in left_to_git.into_iter().zip(alone) {
            if answer == Answer::Pass {
                report(case, "passes without git's hook".into());
            }
        }
    }
    wrong
}

fn check_labels(test: &str, file: &str) {
    #[expect(clippy::disallowed_methods, reason = "the variable is the test's own")]
    if let Ok(table) = std::env::var(TABLE) {
        return answer_all(&table);
    }
    let (groups, wrong) = (Mutex::new(groups(file)), Mutex::new(Vec::new()));
    let next = || groups.lock().unwrap().pop();
    let work = || {
        while let Some(cases) = next() {
            let found = check_group(test, &cases.iter().collect::<Vec<_>>());
            wrong.lock().unwrap().extend(found);
        }
    };
    std::thread::scope(|scope| (0..3).for_each(|_| drop(scope.spawn(work))));
    let wrong = wrong.into_inner().unwrap();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn each_spelling_gets_its_label() {
    check_labels("each_spelling_gets_its_label", "commands.jsonl");
}

#[test]
fn each_longer_command_gets_its_label() {
    check_labels("each_longer_command_gets_its_label", "commands-messy.jsonl");
}
