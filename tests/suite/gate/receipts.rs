//! Only a receipt that mergeseal sealed, for this very change, opens the gate.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use crate::support::{World, skipped};

const PUSH: &str = "git push origin HEAD:main";
const KEY: &str = "~/.config/mergeseal/secret";

fn reviewed() -> World {
    let world = World::passed();
    world.ask(PUSH).passes();
    world
}

#[test]
fn an_edited_receipt_leaves_the_gate_shut() {
    let world = World::blocked();
    let file = &world.record_files("HEAD")[0];
    world.write(file, world.read(file).replace("NEEDS_WORK", "SHIP"));
    world.ask(PUSH).denies("is blocked");
    world.remove_users_records();
    world.ask(PUSH).denies("the seal does not hold");
}

#[test]
fn a_receipt_copied_to_another_commit_leaves_the_gate_shut() {
    let world = reviewed();
    let (reviewed, file) = (world.rev("HEAD"), world.record_files("HEAD").remove(0));
    let late = world.commit("late.txt", "late");
    let copy = file.to_str().unwrap().replace(&reviewed, &late);
    for content in [world.read(&file), world.read(&file).replace(&reviewed, &late)] {
        world.write(&copy, content);
        world.ask(PUSH).denies("has no review");
    }
}

#[test]
fn a_receipt_sealed_with_another_key_leaves_the_gate_shut() {
    let world = World::new();
    world.sh("MERGESEAL_SECRET_FILE=~/other-key mergeseal review");
    world.ask(PUSH).denies("the seal does not hold");
    world
        .sh(&format!("mkdir -p ~/.config/mergeseal; (umask 077; head -c 32 /dev/urandom > {KEY})"));
    world.ask(PUSH).denies("the seal does not hold");
}

#[test]
fn a_receipt_for_part_of_the_range_leaves_the_gate_shut() {
    let world = World::new();
    world.sh("git checkout -q docs; mergeseal review --target feature");
    world.ask(PUSH).denies("was reviewed against");
}

#[test]
fn a_block_survives_git_clean() {
    let world = World::blocked();
    world.sh("git clean -qfdx; test ! -e .review");
    world.ask(PUSH).denies("is blocked");
}

#[test]
fn a_review_in_one_worktree_counts_in_all_and_leaves_git_clean() {
    let world = World::new();
    world.sh("git worktree add -q ../linked docs; cd ../linked; mergeseal review --target main");
    assert_eq!(world.record_files("docs").len(), 1);
    world.ask("git push origin docs:main").passes();
    assert_eq!(world.sh("git status --porcelain; git -C ../linked status --porcelain"), "");
}

#[test]
fn the_key_is_32_private_bytes_outside_the_repository() {
    let world = reviewed();
    let key = fs::metadata(world.home.join(".config/mergeseal/secret")).unwrap();
    assert_eq!((key.len(), key.permissions().mode() & 0o777), (32, 0o600));
}

#[test]
fn an_unsafe_key_shuts_the_gate_with_the_cure_and_blocks_nothing_else() {
    let mut faults = vec![
        (format!("chmod 644 {KEY}"), "chmod 600"),
        (format!("mv {KEY} ~/real; ln -s ~/real {KEY}"), "is a symlink"),
        (format!("printf short > {KEY}"), "is cut short"),
    ];
    if rustix::process::geteuid().is_root() {
        faults.push((format!("chown 12345 {KEY}"), "another user"));
    } else {
        skipped("a key of another user's: only root can give a file away");
    }
    for (fault, cure) in faults {
        let world = reviewed();
        world.sh(&fault);
        world.ask(PUSH).denies(cure);
        world.ask("ls; git push origin feature").passes();
        world.run("mergeseal review docs").exits(2).says(cure);
    }
}
