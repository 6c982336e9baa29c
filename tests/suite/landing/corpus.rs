//! Each labelled command gets its label.
//!
//! A landing that the hook leaves to git's own must be refused where that one is missing. The fault
//! run puts each of those through git's hook.

use std::sync::Mutex;

use crate::support::corpus::{Case, groups};
use crate::support::{Answer, HOSTS, World};

/// Returns the hook's answer to each case, asked as the two hosts in turn. Nothing is run.
fn ask_cases(world: &World, cases: &[&Case]) -> Vec<Answer> {
    let calls = cases.iter().zip(HOSTS.into_iter().cycle());
    world.answer_each(calls.map(|(case, host)| (host, world.shell_payload(host, &case.command))))
}

/// Returns what is wrong with the answers to `cases`, which share a state and a setup.
fn check_group(cases: &[&Case]) -> Vec<String> {
    let (mut wrong, mut left_to_git) = (Vec::new(), Vec::new());
    let mut report = |case: &Case, what| {
        wrong.push(format!("{} on {}: {:?} {what}", case.kind, case.state, case.command));
    };
    for (case, answer) in cases.iter().zip(ask_cases(&cases[0].world(true), cases)) {
        match (case.expect.as_str(), answer) {
            ("pass", Answer::Pass) | ("deny", Answer::Deny(_)) => {}
            ("deny", Answer::Pass) => left_to_git.push(*case),
            (_, answer) => report(case, format!("got {answer:?}")),
        }
    }
    if !left_to_git.is_empty() {
        let alone = ask_cases(&cases[0].world(false), &left_to_git);
        for (case, answer) in left_to_git.into_iter().zip(alone) {
            if answer == Answer::Pass {
                report(case, "passes without git's hook".into());
            }
        }
    }
    wrong
}

fn check_labels(file: &str) {
    let (groups, wrong) = (Mutex::new(groups(file)), Mutex::new(Vec::new()));
    let next = || groups.lock().unwrap().pop();
    let work = || {
        while let Some(cases) = next() {
            let found = check_group(&cases.iter().collect::<Vec<_>>());
            wrong.lock().unwrap().extend(found);
        }
    };
    std::thread::scope(|scope| (0..3).for_each(|_| drop(scope.spawn(work))));
    let wrong = wrong.into_inner().unwrap();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn each_spelling_gets_its_label() {
    check_labels("commands.jsonl");
}

#[test]
fn each_longer_command_gets_its_label() {
    check_labels("commands-messy.jsonl");
}
