//! Records are found through an index, which can save time and never hide one.

use serde_json::json;

use super::Reviews;
use crate::support::{BLOCK, PASS, World};

const DIRS: &str = ".git/mergeseal/records ~/.local/state/mergeseal/records/*";

#[test]
fn no_command_opens_the_records_of_other_work() {
    let world = World::passed();
    // Opening one of these would shut the gate. To write over a file leaves its directory as it is.
    let trap = world.seal(json!({"schema_version": 99}));
    for name in world.add_old_records(40) {
        world.write(format!(".git/mergeseal/records/{name}"), &trap);
    }
    world.gate().passes();
    world.edit();
    world.gate().denies("mergeseal review");
    world.run("mergeseal status").exits(1);
    world.review_with(BLOCK, "").exits(1);
    world.edit();
    world.review_with(PASS, "").ok();
    assert!(world.last_prompt().contains("Divides by zero"));

    world.sh("rm .git/mergeseal/records/.index");
    world.edit();
    world.gate().denies("upgrade");
}

#[test]
fn nothing_done_to_the_indexes_hides_a_block() {
    let world = World::passed();
    world.add_old_records(20);
    world.sh(&format!(
        "for dir in {DIRS}; do old=~/${{dir##*/}}; cp $dir/.index $old; touch -r $dir $old; done"
    ));
    world.review_with(BLOCK, "--reviewer cursor:grok-4.5").exits(1);
    world.sh("git commit -q --amend -m Reworded");
    for trick in [
        "perl -0777 -pi -e 's/0000000002-/0000000003-/' $dir/.index",
        "cp ~/${dir##*/} $dir/.index; touch -r ~/${dir##*/} $dir",
        "perl -e 'truncate shift, 300' $dir/.index",
        "rm $dir/.index",
        "mkdir $dir/.index",
    ] {
        world.sh(&format!("for dir in {DIRS}; do {trick}; done"));
        world.gate().denies("Divides by zero");
        world.review("").exits(1).says("BLOCKS f1");
    }
    world.edit();
    world.review_with(PASS, "").ok();
    assert!(world.last_prompt().contains("Divides by zero"));
}

#[test]
fn a_record_that_was_unreadable_when_it_was_indexed_counts_once_it_is_mended() {
    let world = World::blocked();
    world.remove_users_records();
    let file = &world.record_files("HEAD")[0];
    let whole = world.read(file);
    world.write(file, "");
    world.sh("rm .git/mergeseal/records/.index; mergeseal prune");
    world.write(file, whole);
    world.edit();
    world.review_with(PASS, "").ok();
    assert!(world.last_prompt().contains("Divides by zero"));
}
