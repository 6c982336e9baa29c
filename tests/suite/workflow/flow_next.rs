//! The specs and tasks of flow-next's users.

use crate::support::World;

fn with_specs() -> World {
    let world = World::new();
    world.write(".flow/specs/fn-1-div.md", "The spec of one");
    world.write(".flow/tasks/fn-1-div.1.md", "\u{feff}Its first task\r\n");
    world.write(".flow/tasks/fn-1-div.1.json", "{}");
    world.write(".flow/specs/fn-12-mod.md", "The spec of twelve");
    world
}

#[test]
fn a_task_or_a_spec_is_found_by_its_id_with_or_without_the_title() {
    for (command, id, text) in [
        ("cursor impl-review fn-1-div.1 --base main", "fn-1-div.1", "Its first task"),
        ("review fn-1.1", "fn-1-div.1", "Its first task"),
        ("review --task fn-1-div.2", "fn-1-div", "The spec of one"),
        ("cursor plan-review fn-1", "fn-1-div", "The spec of one"),
        ("review completion fn-12-mod", "fn-12-mod", "The spec of twelve"),
    ] {
        let world = with_specs();
        assert_eq!(world.run(&format!("mergeseal {command} --json")).ok().json()["id"], id);
        assert!(world.reviewer_calls()[0].prompt.contains(text), "{command}");
    }
}

#[test]
fn a_short_id_that_fits_two_specs_is_not_guessed_at() {
    let world = with_specs();
    world.write(".flow/specs/fn-1-add.md", "From another branch");
    world.run("mergeseal review --task fn-1").exits(2).says("fn-1-add, fn-1-div");
    assert!(world.reviewer_calls().is_empty());
}

#[test]
fn a_task_that_is_not_found_is_said_and_the_receipt_does_not_claim_it() {
    let world = with_specs();
    world
        .run("mergeseal cursor impl-review fn-7.1 --base main")
        .ok()
        .says("Warning: The spec `fn-7.1` was not found");
    assert_eq!(world.receipts("HEAD")[0]["id"], "branch");
    world.commit("more.py", "more = 1\n");
    world.run("mergeseal review --task fn-1.99").ok().says("The spec `fn-1.99` was not found");
    assert_eq!(world.receipts("HEAD")[0]["id"], "fn-1-div");
}
