//! Several models, and reviewers that stand in for each other.

use serde_json::json;

use super::{Reviews, blocking, each};
use crate::support::{BLOCK, PASS, World};

fn needing(models: usize, reviewers: &str) -> World {
    let world = World::new();
    world.policy(&format!("reviewers = [{reviewers}]\n[tiers]\napply = 'always'\nhotfix = {models}\nstandard = {models}\nlarge = {models}"));
    world
}

fn called(world: &World) -> Vec<String> {
    let mut models = world.models_called();
    models.sort();
    models
}

#[test]
fn the_models_run_side_by_side_and_are_of_different_families() {
    let world = needing(
        3,
        "'cursor:gpt-5.5-high', 'cursor:gpt-5.3-codex', 'cursor:grok-4.5', 'cursor:composer-2.5'",
    );
    world.reviewer_runs(&format!(
        "until [ -e ~/cursor/calls/102 ]; do sleep 0.05; done\n{}",
        World::printing(PASS)
    ));
    world.review("--timeout 120").ok();
    assert_eq!(called(&world), ["composer-2.5", "gpt-5.5-high", "grok-4.5"]);
    world.gate().passes();
}

#[test]
fn the_authors_family_is_called_last() {
    let world = needing(2, "");
    world.sh(
        "git commit -q --amend -m 'Add div' -m 'Co-Authored-By: Claude <noreply@anthropic.com>'",
    );
    world.review("").ok();
    assert_eq!(called(&world), ["gemini-3.1-pro", "gpt-5.5-high"]);
}

#[test]
fn auto_and_the_efforts_of_one_model_count_once() {
    let world =
        needing(3, "'cursor:auto', 'copilot:auto', 'cursor:gpt-5.5-high', 'codex:gpt-5.5:low'");
    world.review("").exits(4).says("needs 3 distinct models to pass this change, and has 2");
    assert_eq!(called(&world), ["auto", "gpt-5.5-high"]);
    world.gate().denies("has 2");
}

#[test]
fn equal_findings_merge_and_one_block_outweighs_any_passes() {
    let world = needing(3, "");
    world.model_replies("gpt-5.5-high", BLOCK);
    world.model_replies("gemini-3.1-pro", &blocking(&["divides by zero!", "Leaks"]));
    let report = world.review("--json").exits(1).json();
    assert_eq!(each(&report["findings"], "id"), json!(["f1", "f2"]));
    assert_eq!(each(&report["receipts"], "round"), json!([1, 1, 1]));
    world.person_overrules("--finding f1").says("f2");
    world.person_overrules("--finding f2").ok();
    world.gate().passes();
}

#[test]
fn a_reviewer_that_cannot_run_gives_way_to_the_next_listed() {
    let world = needing(1, "'codex', 'cursor:gpt-5.5-high', 'cursor:grok-4.5', 'cursor:auto'");
    world.write(
        "../home/cursor/script.gpt-5.5-high",
        "echo 'You have hit your usage limit' >&2; exit 1",
    );
    world
        .review("")
        .ok()
        .says("did not run (not installed)")
        .says("cursor:gpt-5.5-high did not run (quota)");
    assert_eq!(called(&world), ["gpt-5.5-high", "grok-4.5"]);
    world.gate().passes();
    assert_eq!(
        world.read(".git/mergeseal/log.jsonl").matches(r#""event":"did_not_run""#).count(),
        2
    );
}

#[test]
fn after_an_outage_only_the_missing_model_is_called() {
    let world = needing(2, "'cursor:gpt-5.5-high', 'cursor:grok-4.5'");
    world.model_replies("grok-4.5", "");
    world.review("").exits(3).says("needs 2 distinct models");
    world.model_replies("grok-4.5", PASS);
    world.review("").ok();
    assert_eq!(called(&world), ["gpt-5.5-high", "grok-4.5", "grok-4.5"]);
}

#[test]
fn a_named_reviewer_runs_alone_and_says_what_the_gate_still_lacks() {
    let world = needing(2, "");
    world
        .review("--reviewer cursor:grok-4.5")
        .ok()
        .says("the gate stays shut")
        .says("needs 2 distinct models");
    world.review("").ok();
    assert_eq!(world.models_called(), ["grok-4.5", "gpt-5.5-high"]);
    world.gate().passes();
    world.review_with(BLOCK, "--reviewer cursor:auto").exits(1);
    world.gate().denies("Divides by zero");
}
