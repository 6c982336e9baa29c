//! The detached worker: one model call however many ask, and nothing lost with the caller.

use std::process::{Child, Stdio};

use super::Reviews;
use crate::support::{BLOCK, PASS, Ran, World, wait_until};

/// Returns a world whose reviewer notes its worker's process id, and answers once `~/go` exists.
fn held() -> World {
    let world = World::new();
    let wait = "echo $PPID > ~/worker; until [ -e ~/go ] || [ ! -e ~/worker ]; do sleep 0.05; done";
    world.reviewer_runs(&format!("{wait}\n{}", World::printing(PASS)));
    world
}

fn start_review(world: &World) -> Child {
    let mut review = world.command(world.bin.join("mergeseal"));
    let review =
        review.arg("review").stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    wait_until("the reviewer is called", || world.run("test -s ~/worker").code == Some(0));
    review
}

fn finish(review: Child) -> Ran {
    review.wait_with_output().unwrap().into()
}

#[test]
fn eight_reviews_at_once_make_one_model_call() {
    let world = held();
    let all = "for n in 1 2 3 4 5 6 7 8; do mergeseal review > ~/out$n 2> ~/err$n & done
        until [ $(cat ~/err? | grep -c Asking) = 8 ]; do sleep 0.05; done; touch ~/go; wait; cat ~/out?";
    assert_eq!(world.sh(all), ["VERDICT=SHIP"; 8].join("\n"));
    assert_eq!(world.calls(), 1);
}

#[test]
fn different_requests_for_one_commit_do_not_call_one_model_twice() {
    let world = World::new();
    world.sh("for n in 1 2 3 4; do mergeseal review --focus $n & done; wait");
    assert_eq!(world.calls(), 1);
}

#[test]
fn killing_the_command_loses_nothing() {
    let world = held();
    let mut review = start_review(&world);
    review.kill().unwrap();
    review.wait().unwrap();
    world.write("../home/go", "");
    wait_until("the receipt is sealed", || !world.record_files("HEAD").is_empty());
    world.review("").ok();
    assert_eq!(world.calls(), 1);
}

#[test]
fn a_worker_that_dies_did_not_run_and_the_next_command_recovers() {
    for signal in ["KILL", "TERM"] {
        let world = held();
        let review = start_review(&world);
        world.sh(&format!("kill -{signal} $(cat ~/worker)"));
        finish(review).exits(3).says("did not run");
        world.gate().denies("has no review");
        world.write("../home/go", "");
        world.review("").ok();
    }
}

#[test]
fn the_commit_that_was_asked_for_is_sealed_though_head_moves_on() {
    let world = held();
    let review = start_review(&world);
    world.edit();
    world.write("../home/go", "");
    finish(review).ok();
    assert_eq!(world.record_files("HEAD^").len(), 1);
    world.gate().denies("has no review");
}

#[test]
fn two_changes_are_reviewed_at_once_each_in_its_own_checkout() {
    let world = World::new();
    world.reviewer_runs(&format!(
        "until [ -e ~/cursor/calls/101 ]; do sleep 0.05; done\n{}",
        World::printing(PASS)
    ));
    world.sh("mergeseal review --timeout 120 & mergeseal review docs --timeout 120; wait $!");
    let calls = world.reviewer_calls();
    assert_ne!(calls[0].dir, calls[1].dir);
}

#[test]
fn a_commit_that_is_reworded_during_its_review_waits_for_that_verdict() {
    let world = held();
    let first = start_review(&world);
    let second = "git commit -q --amend -m Reworded; mergeseal review > ~/out 2> ~/err &
        for _ in $(seq 2400); do grep -q 'Waiting for an earlier review' ~/err && break; sleep 0.05; done
        cat ~/err; touch ~/go; wait; cat ~/out";
    world.run(second).ok().says("Waiting for an earlier review").says("Carried over");
    finish(first).ok();
    assert_eq!(world.calls(), 1);
}

#[test]
fn a_commit_made_during_a_review_hears_of_its_findings() {
    let world = World::new();
    let wait = "until [ -e ~/go ] || [ ! -d ~/cursor ]; do sleep 0.05; done";
    world.reviewer_runs(&format!("{wait}\n{}", World::printing(BLOCK)));
    world.sh("mergeseal review > /dev/null 2>&1 &
        until [ -e ~/cursor/calls/100 ]; do sleep 0.05; done
        echo more >> README.md; git commit -qam More
        mergeseal review > ~/said 2>&1 &
        until grep -qs -e Waiting -e Asking ~/said; do sleep 0.05; done; touch ~/go; wait");
    assert!(world.last_prompt().contains("Divides by zero"));
}
