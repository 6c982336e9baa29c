//! Disputes, `validate` and `deep-pass`.

use serde_json::{Value, json};

use super::{Reviews, blocking, finding, reply};
use crate::support::{BLOCK, PASS, World};

fn answering(status: &str, tag: &str) -> String {
    reply(&json!({"prior": [{"id": "f1", "status": status, "reason": "See line 4."}]}), tag)
}

fn findings_file(world: &World, findings: &[Value]) {
    let lines: Vec<_> = findings.iter().map(Value::to_string).collect();
    world.write("../findings", format!("\u{feff}{}\r\n\r\n", lines.join("\r\n")));
}

#[test]
fn a_refuted_finding_opens_the_gate() {
    for refutation in [&answering("withdrawn", "SHIP"), PASS] {
        let world = World::blocked();
        world
            .review_with(refutation, "--dispute f1 'b is checked' --reviewer cursor:auto")
            .ok()
            .says("f1 was refuted");
        assert!(
            world.last_prompt().contains("b is checked")
                && world.last_prompt().contains("b may be 0")
        );
        assert_eq!(world.models_called(), ["gpt-5.5-high"; 2]);
        world.gate().passes();
    }
}

#[test]
fn a_finding_is_disputed_once_and_an_outage_does_not_use_that_up() {
    let world = World::blocked();
    world.review("--dispute f7 why").exits(2).says("Open: f1");
    world.review("--dispute f1 ' '").exits(2).says("needs a reason");
    world.review_with("Hm.", "--dispute f1 why").exits(3);
    world
        .review_with(&answering("upheld", "SHIP"), "--dispute f1 why")
        .exits(1)
        .says("f1 was upheld. See line 4.");
    world.edit();
    world.review_with(BLOCK, "").exits(1);
    world.review_with(PASS, "--dispute f1 please").exits(1).says("disputed once already");
    findings_file(&world, &[json!({"id": "f1"})]);
    world.review("validate --findings-file ../findings").exits(1);
    assert_eq!(world.calls(), 4);
}

#[test]
fn refuting_one_finding_leaves_the_others() {
    let world = World::new();
    world.review_with(&blocking(&["One", "Two"]), "").exits(1);
    world.review_with(PASS, "--dispute f1 why").exits(1).says("Next: fix f2,");
    world.gate().denies("Two");
}

#[test]
fn validate_drops_what_is_refuted_and_reseals() {
    let world = World::new();
    world.review_with(&blocking(&["One", "Two"]), "").exits(1);
    findings_file(&world, &[finding("One", &json!({})), finding("Two", &json!({}))]);
    world.reviewer_replies("f1: validated: false -- guarded\nf2: validated: no -- dead code");
    world.run("mergeseal cursor validate --findings-file ../findings --receipt ../copy.json").ok();
    let receipt = world.read_json("../copy.json");
    let dropped =
        |id, reason| json!({"id": id, "reason": reason, "file": "src/calc.py", "line": 5});
    let reasons = [dropped("f1", "guarded"), dropped("f2", "dead code")];
    assert_eq!(
        receipt["validator"],
        json!({"dispatched": 2, "dropped": 2, "kept": 0, "reasons": reasons})
    );
    assert_eq!(
        json!([receipt["verdict_before_validate"], receipt["verdict"]]),
        json!(["NEEDS_WORK", "SHIP"])
    );
    assert!(receipt["validator_timestamp"].is_string());
    assert_eq!(world.reviewer_calls()[1].option("--resume"), Some("chat-1"));
    world.gate().passes();
}

#[test]
fn validate_clears_nothing_through_a_straw_man_or_by_silence() {
    let world = World::new();
    let validate = "validate --findings-file ../findings --json";
    world.review(validate).exits(2).says("was not found");
    findings_file(&world, &[json!({"id": "f1", "title": "The sky is green"})]);
    world.review(validate).exits(2).says("has no receipt");
    world.review_with(BLOCK, "").exits(1);
    assert_eq!(
        world.review_with("f1: validated: false", validate).exits(1).json()["validator"]["dropped"],
        1
    );
    findings_file(&world, &[json!({"id": "f1"})]);
    assert_eq!(world.review_with(PASS, validate).exits(1).json()["validator"]["kept"], 1);
    world.run(&format!("mergeseal codex {validate}")).exits(2).says("another backend");
    world.gate().denies("Divides by zero");
}

#[test]
fn a_deep_pass_can_block_but_never_clear() {
    let world = World::new();
    world.review("deep-pass --pass security").exits(2).says("has no receipt");
    world.review("").ok();
    world.review_with("Something unreadable", "deep-pass --pass security").exits(3);
    let receipt = world.review_with(BLOCK, "deep-pass --pass security --json").exits(1).json();
    assert!(world.last_prompt().contains("a security pass"));
    assert_eq!(receipt["verdict_before_deep"], "SHIP");
    world.gate().denies("Divides by zero");
    world.review_with(PASS, "deep-pass --pass security").exits(1).says("already");
    let receipt = world.review("deep-pass --pass performance --json").exits(1).json();
    assert_eq!(receipt["deep_passes"], json!(["security", "performance"]));
    assert_eq!(receipt["deep_findings_count"], json!({"security": 1, "performance": 0}));
    assert_eq!(world.calls(), 4);
}

#[test]
fn a_finding_that_two_passes_make_is_promoted() {
    let world = World::new();
    let unsure = finding("Races", &json!({"id": "p1", "confidence": 50}));
    world.review_with(&reply(&json!({"findings": [unsure]}), "SHIP"), "").ok();
    findings_file(&world, &[unsure]);
    let ran = world
        .run("mergeseal cursor deep-pass --pass adversarial --primary-findings ../findings --json");
    let promotions = json!([{"id": "p1", "from": 50, "to": 75, "pass": "adversarial"}]);
    assert_eq!(ran.exits(1).json()["cross_pass_promotions"], promotions);
}
