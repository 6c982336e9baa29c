//! Who reviews: the grammar, and the order of the places that can say.

use serde_json::json;

use super::Reviews;
use crate::support::{World, fixture};

#[test]
fn each_source_outranks_the_next_and_is_named() {
    let mut world = World::new();
    let chosen = |world: &World, args: &str| world.sh(&format!("mergeseal review-backend {args}"));
    assert_eq!(chosen(&world, ""), "cursor:gpt-5.5-high (from what is installed)");
    world.policy("reviewers = ['cursor:grok-4.5', 'cursor']");
    assert_eq!(chosen(&world, ""), "cursor:grok-4.5 (from the policy)\nthen cursor");
    world.user_config("reviewers = ['cursor:composer-2.5']");
    assert_eq!(chosen(&world, ""), "cursor:composer-2.5 (from the user config)");
    world.write(
        ".specs/div.md",
        "\u{feff}---\r\nDefault_Review: \"cursor:auto\" # cheap\r\n---\r\n# Divide\r\n",
    );
    assert_eq!(chosen(&world, "div.1"), "cursor:auto (from the spec's default_review)");
    world.env.insert("MERGESEAL_CURSOR_MODEL".into(), "gpt-5.3-codex".into());
    assert_eq!(chosen(&world, "div"), "cursor:gpt-5.3-codex (from MERGESEAL_CURSOR_MODEL)");
    world.env.insert("MERGESEAL_REVIEWER".into(), "cursor:gemini-3.1-pro".into());
    assert_eq!(chosen(&world, "div"), "cursor:gemini-3.1-pro (from MERGESEAL_REVIEWER)");
    assert_eq!(
        world.run("mergeseal review-backend div --spec ' Codex::LOW' --json").ok().json(),
        json!({"backend": "codex", "model": null, "effort": "low", "spec": "codex::low",
               "source": "flag", "available": false, "fallbacks": []})
    );
    world.review("--task div").ok();
    assert_eq!(world.models_called(), ["gemini-3.1-pro"]);
}

#[test]
fn a_bad_spec_is_refused_with_what_is_valid() {
    let world = World::new();
    for (args, said) in [
        ("review --spec cursor:gpt-5.5-high:high", "does not accept an effort"),
        ("review --spec cursor:gpt-9", "Valid models: auto, gpt-5.5-high"),
        ("review --spec claude:gpt-9", "Valid models: opus, sonnet"),
        ("review --spec codex:--yolo", "is not the name of a model"),
        ("review --spec codex::extreme", "Valid efforts: none, minimal"),
        ("review --spec rp:gpt-5.5", "does not accept a model"),
        ("review --spec none:gpt-5.5", "does not accept a model"),
        ("review --spec gemini", "Valid backends: cursor, codex, claude, copilot, rp, none"),
        ("review --spec a:b:c:d", "backend[:model[:effort]]"),
        ("cursor impl-review --spec codex", "not a cursor reviewer"),
    ] {
        world.run(&format!("mergeseal {args}")).exits(2).says(said);
    }
    assert_eq!(world.review("--spec gemini --json").exits(2).json()["ok"], false);
    assert_eq!(world.calls(), 0);
}

#[test]
fn a_model_that_only_the_live_cli_knows_is_accepted() {
    let world = World::new();
    world.program(
        "cursor-agent",
        &world.read(fixture("cursor-agent")).replace("grok-4.5", "grok-9"),
    );
    world.review("--reviewer cursor:GROK-9").ok();
    assert_eq!(world.models_called(), ["grok-9"]);
}

#[test]
fn a_pass_that_the_policy_does_not_count_says_who_would() {
    let mut world = World::new();
    world.policy("reviewers = ['cursor:grok-4.5']");
    world.env.insert("MERGESEAL_REVIEWER".into(), "cursor:auto".into());
    world
        .review("")
        .ok()
        .says("the gate stays shut")
        .says("Next: mergeseal review --reviewer cursor:grok-4.5");
    world.review("--reviewer cursor:grok-4.5").ok();
    world.gate().passes();
}

#[test]
fn a_standing_preference_that_the_policy_does_not_count_is_passed_over() {
    let world = World::new();
    world.policy("reviewers = ['teammates-own', 'cursor:grok-4.5']");
    world.user_config("reviewers = ['cursor:auto']");
    world.review("").ok().says("Passing over a listed reviewer");
    assert_eq!(world.models_called(), ["grok-4.5"]);
}

#[test]
fn a_backends_own_command_ignores_a_choice_of_another_backend() {
    let world = World::new();
    world.run("MERGESEAL_REVIEWER=codex mergeseal cursor impl-review").ok();
    assert_eq!(world.models_called(), ["gpt-5.5-high"]);
}
