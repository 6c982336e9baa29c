//! What a receipt holds, what its seal withstands, and the key.

use serde_json::json;

use super::Reviews;
use crate::support::{BLOCK, PASS, World};

#[test]
fn a_receipt_names_the_review_and_the_change() {
    let world = World::new();
    world.write(".git/info/exclude", ".flow/\n");
    world.write(".flow/tasks/fn-1.2.md", "Round the result");
    world.run("mergeseal cursor impl-review fn-1.2 --base main --focus rounding --receipt ../out/copy.json").ok();
    let mut receipt = world.receipts("HEAD").remove(0);
    let mut copy = world.read_json("../out/copy.json");
    copy.as_object_mut().unwrap().remove("seal").unwrap();
    assert_eq!(receipt, copy);
    for varying in ["timestamp", "duration_ms"] {
        receipt.as_object_mut().unwrap().remove(varying).unwrap();
    }
    let expected = json!({
        "schema_version": 1, "type": "impl_review", "id": "fn-1.2", "mode": "cursor", "verdict": "SHIP",
        "reviewer_verdict": "SHIP", "session_id": "chat-1", "model": "gpt-5.5-high", "spec": "cursor:gpt-5.5-high",
        "commit": world.rev("HEAD"), "tree": world.rev("HEAD^{tree}"), "base": world.rev("main"), "target": "main",
        "focus": "rounding", "round": 1, "findings": [], "suppressed_count": {}, "introduced_count": 0,
        "pre_existing_count": 0, "protected_path_count": 0, "unaddressed": [], "omitted_files": [], "calls": 1,
        "tool_calls": 0, "refused_tool_calls": 0, "tokens": {"input": 900, "output": 100}, "review": PASS,
    });
    assert_eq!(receipt, expected);
    assert!(world.last_prompt().contains("\nrounding\n"));
    assert_eq!(world.sh("git status --porcelain"), "");
}

#[test]
fn an_edited_receipt_leaves_the_gate_shut() {
    let world = World::blocked();
    world.remove_users_records();
    world.sh("perl -pi -e s/NEEDS_WORK/SHIP/g .git/mergeseal/records/*.json");
    world.gate().denies("seal does not hold");
}

#[test]
fn a_receipt_copied_to_another_commit_leaves_the_gate_shut() {
    let world = World::passed();
    world.edit();
    world.sh("cd .git/mergeseal/records; f=$(ls); cp $f ${f/$(git rev-parse HEAD^)/$(git rev-parse HEAD)}");
    world.gate().denies("seal does not hold");
}

#[test]
fn a_receipt_sealed_with_another_key_leaves_the_gate_shut() {
    let world = World::new();
    world.run("MERGESEAL_SECRET_FILE=~/other mergeseal review").ok();
    world.gate().denies("has no review");
    world.review("").ok();
    world.gate().passes();
}

#[test]
fn the_key_is_made_private_and_an_unsafe_one_is_refused_before_any_call() {
    let world = World::passed();
    assert_eq!(world.sh("find ~/.config/mergeseal/secret -perm 600 -size 32c | wc -l"), "1");
    world.edit();
    world.sh("chmod 644 ~/.config/mergeseal/secret");
    world.review("").exits(2).says("can be read by other users").says("chmod 600");
    world.sh("cd ~/.config/mergeseal; chmod 600 secret; mv secret real; ln -s real secret");
    world.review("").exits(2).says("is a symlink");
    assert_eq!(world.calls(), 1);
}

#[test]
fn a_copy_replaces_only_a_copy_and_goes_when_a_review_did_not_run() {
    let world = World::new();
    world.review_with(BLOCK, "--receipt ../copy.json").exits(1);
    for path in [
        "README.md",
        "src",
        "~/.config/mergeseal/secret",
        ".git/mergeseal/records/*.json",
        "~/.local/state/mergeseal/records/*/*.json",
        ".review/receipts/x/y.json",
    ] {
        world.review(&format!("--receipt {path}")).exits(2).says("will not write");
    }
    world.edit();
    world.reviewer_replies("");
    let copy = world.read("../copy.json");
    for (args, code) in [("", 3), ("--pr 99", 3), ("--reviewer none", 4)] {
        world.write("../copy.json", &copy);
        world.review(&format!("--receipt ../copy.json {args}")).exits(code);
        assert!(!world.root.join("copy.json").exists(), "{args}");
    }
}
