//! `review --cancel`, and reviews that a branch has left behind.

use serde_json::json;

use super::{PUSH, blocking, hold_reviewer, said, start_review};
use crate::support::{PASS, World, wait_until};

#[test]
fn a_cancel_uses_no_round_reveals_nothing_and_is_on_record() {
    let world = World::new();
    world.run("mergeseal review --cancel").ok().says("No review of this work is under way");
    hold_reviewer(&world);
    start_review(&world, "");
    world.run("mergeseal review docs --cancel").ok().says("No review");
    let commit = world.rev("HEAD");
    let cancelled = world.run("CLAUDECODE=1 mergeseal review --cancel");
    assert_eq!(cancelled.ok().all(), format!("Cancelled the review of {}.\n", &commit[..7]));
    assert!(said(&world).ends_with("so no round was used.\nNext: mergeseal review\nexit 3\n"));
    world.ask(PUSH).denies("has no review");
    world.run("mergeseal log").says("cancelled [feature] ").says("by an agent");
    world.run("mergeseal show").says("was cancelled by an agent");
    assert_eq!(world.reviewer_calls().len(), 1, "no other reviewer takes over");

    world.reviewer_replies(PASS);
    assert_eq!(world.run("mergeseal review --json").ok().json()["round"], 1);
}

#[test]
fn a_cancel_stops_a_whole_panel_and_keeps_the_block_that_has_arrived() {
    let world = World::new();
    world.policy("reviewers = ['cursor:gpt-5.5-high', 'cursor:composer-2.5', 'cursor:grok-4.5']\n[tiers]\napply = 'always'\nhotfix = 3\nstandard = 3\nlarge = 3");
    hold_reviewer(&world);
    world.model_replies("gpt-5.5-high", &blocking(&["Divides by zero"]));
    start_review(&world, "");
    wait_until("the block arrives", || {
        !world.record_files("HEAD").is_empty() && world.reviewer_calls().len() == 3
    });
    let cancelled = world.run("mergeseal review --cancel --json").ok().json();
    assert_eq!(cancelled, json!({"cancelled": [world.rev("HEAD")]}));
    assert!(said(&world).ends_with("exit 1\n"));
    world.ask(PUSH).denies("Divides by zero");
}

#[test]
fn the_review_of_a_commit_that_the_branch_has_abandoned_is_not_waited_for() {
    let world = World::new();
    hold_reviewer(&world);
    start_review(&world, "");
    wait_until("it has read its script", || world.home.join("held").exists());
    world.write("../home/cursor/next", World::printing(PASS));
    world.sh("mv ~/cursor/next ~/cursor/script; git reset -q --hard main");
    world.commit("other.py", "x = 1\n");
    world.run("mergeseal review").ok().says("which this branch has left");
    assert!(said(&world).contains("was cancelled"));
}
