//! Which change is reviewed, in clones of every shape.

use super::Reviews;
use crate::support::World;

const URL: &str = "git@github.com:acme/widgets.git";

#[test]
fn all_commits_of_the_branch_are_reviewed_and_nothing_that_the_target_gained() {
    let world = World::new();
    world.commit("b.py", "second\n");
    world.commit("c.py", "third\n");
    world.main_gains("theirs.py", "theirs\n");
    world.review("--base origin/main").ok();
    let prompt = world.last_prompt();
    assert!(
        ["+def div", "+second", "+third"].iter().all(|it| prompt.contains(it))
            && !prompt.contains("theirs")
    );
}

#[test]
fn an_empty_range_or_a_wrong_name_is_a_usage_error() {
    let world = World::new();
    for (args, said) in [
        ("main", "nothing to review"),
        ("--base HEAD", "nothing to review"),
        ("nowhere", "does not name a commit"),
        ("--base nowhere", "does not name a commit"),
        ("--target nowhere", "no branch origin/nowhere"),
    ] {
        world.review(args).exits(2).says(said);
    }
    assert_eq!(world.calls(), 0);
}

#[test]
fn a_receipt_for_part_of_the_range_leaves_the_gate_shut() {
    let world = World::new();
    world.edit();
    world.review("--base HEAD^").ok().says("the gate stays shut").says("Next: mergeseal review\n");
    world.gate().denies("was reviewed against");
}

#[test]
fn a_pull_request_that_is_not_here_is_fetched_and_reviewed_against_its_own_base() {
    let world = World::new();
    world.sh(&format!("git -C ../remote.git update-ref refs/pull/8/head docs; git clone -q --depth 1 {URL} ../clone"));
    let receipt = world.run("cd ../clone; mergeseal review --pr 8 --json").ok().json();
    assert_eq!([&receipt["commit"], &receipt["base"]], [&world.rev("docs"), &world.rev("feature")]);
    assert!(world.last_prompt().contains("+Usage") && !world.last_prompt().contains("def div"));
    assert_eq!(world.sh("git -C ../clone branch --show-current"), "main");
    world.review("--pr 99").exits(3).says("no pull requests found");
}

#[test]
fn a_commit_whose_fetch_was_cut_short_is_fetched_again() {
    for by_number in [true, false] {
        let world = World::new();
        world.sh(&format!("git clone -q --single-branch -b feature {URL} ../clone"));
        world.half_fetch("../clone", "docs");
        let what = if by_number { "--pr 8".into() } else { world.rev("docs") };
        world.run(&format!("cd ../clone; mergeseal review {what}")).ok();
        assert!(world.last_prompt().contains("+Usage"));
    }
}

#[test]
fn a_shallow_single_branch_clone_is_deepened() {
    let world = World::new();
    world.main_gains("theirs.py", "theirs\n");
    world.sh(&format!("git clone -q --depth 1 -b docs {URL} ../clone"));
    let receipt = world.run("cd ../clone; mergeseal review --target main --json").ok().json();
    assert_eq!(receipt["base"], world.rev("main^"));
}

#[test]
fn a_partial_clone_fetches_the_files() {
    let world = World::new();
    world.sh(&format!("git -C ../remote.git config uploadpack.allowFilter true
         git -C ../remote.git config uploadpack.allowAnySHA1InWant true; git clone -qn --filter=blob:none {URL} ../clone"));
    world.run("cd ../clone; mergeseal review origin/feature").ok();
    assert!(world.last_prompt().contains("+    return a / b"));
    assert!(world.reviewer_calls()[0].dir.join("README.md").exists());
}

#[test]
fn a_first_push_is_reviewed_whole_even_in_a_sha256_repository() {
    let world = World::empty();
    world.sh(&format!("git init -q --bare --object-format=sha256 ../remote.git; git init -q --object-format=sha256; git remote add origin {URL}"));
    world.commit("a.py", "first\n");
    world.review("").ok();
    assert!(world.last_prompt().contains("+first"));
    world.gate().passes();
    world.sh("git push -q origin main; git checkout -qb feature");
    world.commit("b.py", "second\n");
    world.review("").ok();
    world.main_gains("c.py", "theirs\n");
    world.sh("git rebase -q main");
    world.review("").ok().says("Carried over");
}

#[test]
fn a_review_in_a_linked_worktree_counts_in_the_main_one() {
    let world = World::new();
    world.run("git worktree add -q --detach ../linked && cd ../linked && mergeseal review").ok();
    world.gate().passes();
}
