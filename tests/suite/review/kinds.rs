//! Reviews of a plan, of completion and of a task.

use serde_json::json;

use super::{Reviews, finding, reply};
use crate::support::{PASS, World};

const SPEC: &str = "# Divide\n\n## Acceptance Criteria\n- R1: divides\n- R2: refuses zero\n";

fn with_spec() -> World {
    let world = World::new();
    world.write(".specs/div.md", SPEC);
    world
}

#[test]
fn a_plan_is_reviewed_with_its_files_before_anything_is_committed() {
    let world = with_spec();
    world.sh("git checkout -q main");
    let receipt = world
        .run("mergeseal cursor plan-review div --files 'src/calc.py, README.md' --json")
        .ok()
        .json();
    assert_eq!(
        json!([receipt["type"], receipt["id"], receipt["mode"]]),
        json!(["plan_review", "div", "cursor"])
    );
    for part in ["review a plan", "R2: refuses zero", "return a + b", "# widgets"] {
        assert!(world.last_prompt().contains(part), "{part}");
    }
}

#[test]
fn a_revised_plan_is_a_new_round_and_an_unchanged_one_is_not() {
    let world = with_spec();
    world.policy("max_rounds = 2");
    let block = json!({"findings": [finding("No error type", &json!({"file": ".specs/div.md"}))]});
    let ran = world.review_with(&reply(&block, "NEEDS_WORK"), "plan .specs/div.md");
    ran.exits(1).says(".specs/div.md:5  No error type\n").says("fix f1 in the spec");
    world.review("plan div --reviewer cursor:auto").exits(1);
    world.write(".specs/div.md", format!("{SPEC}- R3: raises\n"));
    world.review("plan div").exits(4);
    assert!(world.last_prompt().contains("f1 P1 .specs/div.md:5 No error type"));
    world.write(".specs/div.md", format!("{SPEC}- R3: raises ValueError\n"));
    world.review_with(PASS, "plan div").exits(4).says("mergeseal review plan div --restart");
    assert_eq!(world.calls(), 2);
    world.review("plan div --restart").exits(4);
    world.at_terminal("mergeseal review plan div --restart").ok();
    assert_eq!(world.calls(), 3);
}

#[test]
fn a_plan_or_completion_receipt_never_opens_or_shuts_the_gate() {
    let world = with_spec();
    world.review("plan div").ok();
    assert_eq!(world.review("completion div --json").ok().json()["type"], "completion_review");
    world.gate().denies("has no review");
    world.review("").ok();
    world.write(".specs/div.md", format!("{SPEC}- R3: logs\n"));
    world.reviewer_replies(&reply(
        &json!({"requirements": [{"id": "R3", "status": "not-addressed"}]}),
        "SHIP",
    ));
    let receipt =
        world.run("mergeseal cursor completion-review div --base main --json").exits(1).json();
    assert_eq!(receipt["unaddressed"], json!(["R3"]));
    assert!(
        world.last_prompt().contains("R3: logs")
            && world.last_prompt().contains("+    return a / b")
    );
    world.gate().passes();
}

#[test]
fn a_task_brings_its_spec() {
    let world = with_spec();
    assert_eq!(world.review("div.1 --json").ok().json()["id"], "div.1");
    assert!(world.last_prompt().contains("R2: refuses zero"));
}

#[test]
fn a_spec_or_file_that_cannot_be_sent_is_refused() {
    let world = with_spec();
    world.sh(
        "echo private > ~/notes; ln -s ~/notes link.md; touch empty.md; yes | head -c 500000 > big",
    );
    for (args, code, said) in [
        ("plan missing", 2, "`missing` was not found"),
        ("completion empty.md", 2, "is empty"),
        ("plan link.md", 2, "outside the repository"),
        ("plan div --files ../home/notes", 2, "outside the repository"),
        ("plan div --files gone.py", 2, "gone.py was not found"),
        ("plan div --files big", 3, "prompt too large"),
    ] {
        world.review(args).exits(code).says(said);
    }
    assert_eq!(world.calls(), 0);
}

#[test]
fn a_tasks_spec_comes_with_its_open_findings_though_it_is_not_named_again() {
    let world = with_spec();
    let missed = json!({"requirements": [{"id": "R2", "status": "not-addressed"}]});
    world.review_with(&reply(&missed, "NEEDS_WORK"), "div").exits(1).says("review --task div");
    for args in ["--dispute f1 why", ""] {
        world.edit();
        world.review(args).exits(1);
        assert!(world.last_prompt().contains("R2: refuses zero"), "{args}");
    }
}

#[test]
fn a_completion_verdict_is_carried_while_the_spec_is_the_same() {
    let world = with_spec();
    world.review("completion div").ok();
    world.sh("git commit -q --amend -m Reworded");
    world.review("completion div").ok().says("Carried over");
    world.write(".specs/div.md", format!("{SPEC}- R3: logs\n"));
    world.review("completion div").ok();
    assert_eq!(world.calls(), 2);
}
