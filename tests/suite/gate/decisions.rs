//! What the gate answers, and how it says so.

use crate::support::{Answer, World};

const PUSH: &str = "git push origin HEAD:main";

#[test]
fn a_refusal_names_the_commit_the_stale_review_and_one_next_step() {
    let world = World::passed();
    let reviewed = world.rev("HEAD");
    world.ask("gh pr merge 7").passes();
    let head = world.commit("late.txt", "late");
    world.sh("git push -q");
    let expected = format!(
        "mergeseal refused `gh pr merge 7`. No part of this command ran.\n  \
         Pull request 7 is at {}, which has no review ({} passed; 1 commit since).\n\
         Next: mergeseal review --pr 7",
        &head[..7],
        &reviewed[..7]
    );
    assert_eq!(world.ask("gh pr merge 7"), Answer::Deny(expected));
}

#[test]
fn the_next_step_of_a_refusal_opens_the_gate() {
    let world = World::new();
    world.policy("protected = ['release/*']");
    world.sh("git push -q origin main:release/1; git remote add mirror git@github.com:acme/mirror.git; git fetch -q mirror");
    for push in [
        PUSH,
        "git push origin docs:main",
        "git push origin docs:release/1",
        "git push mirror docs~1:release/1",
    ] {
        world.sh("rm -rf .git/mergeseal ~/.local/state/mergeseal/records");
        let Answer::Deny(why) = world.ask(push) else { panic!("{push} passed") };
        world.sh(why.rsplit_once("Next: ").unwrap().1);
        world.ask(push).passes();
    }
}

#[test]
fn a_block_is_quoted_with_its_findings() {
    let world = World::blocked();
    world
        .ask(PUSH)
        .denies("f1 P1 src/calc.py:5 Divides by zero")
        .denies("Next: fix f1, commit, and run mergeseal review");
}

#[test]
fn every_reason_is_given_with_one_next_step() {
    let world = World::new();
    let Answer::Deny(why) = world.ask("git push origin docs:main :master; gh pr merge 7") else {
        panic!()
    };
    assert!(why.contains(&world.rev("docs")[..7]) && why.contains("Pull request 7"), "{why}");
    assert_eq!(why.matches("Next: ").count(), 1);
}

#[test]
fn a_review_never_allows_a_rewrite_or_a_deletion() {
    let world = World::new();
    world.sh("git checkout -q main");
    world.commit("NEWS", "news");
    world.sh("git push -q; git checkout -q feature; mergeseal review");
    world
        .ask("git push -f origin HEAD:main")
        .denies("would rewrite origin/main")
        .denies("mergeseal overrule");
    world.ask("git push -f origin main~1:main").denies("would rewrite origin/main");
    world.ask("git push origin :main").denies("would delete origin/main");
    world.ask("gh pr merge 7").passes();
}

#[test]
fn a_first_push_needs_a_review_of_everything() {
    let world = World::empty();
    world.sh("git init -q --bare ../remote.git; git init -q; git remote add origin git@github.com:acme/widgets.git");
    world.commit("first.txt", "the very first line");
    world.commit("second.txt", "more");
    world.ask("git push -u origin main").denies("has no review");
    world.sh("mergeseal review");
    assert!(world.reviewer_calls()[0].prompt.contains("the very first line"));
    world.ask("git push -u origin main").passes();
}

#[test]
fn a_hung_forge_denies_a_merge_and_no_other_command_waits_for_it() {
    let world = World::passed();
    world.program("gh", "touch ~/asked; exec sleep 600");
    world.ask("ls; gh pr view 7").passes();
    assert!(!world.home.join("asked").exists());
    let host = crate::support::Host::Claude;
    world.answer(host, &world.shell_payload(host, "gh pr merge 7")).denies("--match-head-commit");
}

#[test]
fn neither_an_unrelated_command_nor_a_push_decision_starts_a_child() {
    let world = World::passed();
    for program in ["git", "gh"] {
        world.program(program, "echo $0 >> ~/started");
    }
    world.ask("cargo test 2>&1 | tail; git status").passes();
    world.ask(PUSH).passes();
    world.ask("git push origin docs:main").denies("has no review");
    assert!(!world.home.join("started").exists());
}

#[test]
fn a_reviewer_that_calls_the_hook_can_only_read() {
    let mut world = World::new();
    world.env.insert("MERGESEAL_IN_REVIEW".into(), "1".into());
    world.ask("git diff main | head").passes();
    world.ask("echo x > src/calc.py").denies("reads only");
    world.ask(PUSH).denies("has no review");
}
