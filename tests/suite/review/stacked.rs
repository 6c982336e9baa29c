//! A branch whose pull request is into another branch is reviewed against that one.

use super::Reviews;
use crate::support::World;

fn on_top() -> World {
    let world = World::new();
    world.sh("git checkout -q docs");
    world
}

#[test]
fn the_branches_below_are_not_paid_for_again() {
    let world = on_top();
    world.review("").ok().says("against origin/feature");
    assert!(world.last_prompt().contains("+Usage") && !world.last_prompt().contains("+def div"));
    world.run("mergeseal status").ok().says("origin/feature");
    world.ask("gh pr merge 8").passes();
}

#[test]
fn that_pass_does_not_land_the_branches_below_and_next_leads_to_the_whole() {
    let world = on_top();
    world.review("").ok();
    let next = world.gate().next().to_owned();
    world.run(&next).ok();
    assert!(world.last_prompt().contains("+def div"));
    world.gate().passes();
}

#[test]
fn the_pass_holds_once_the_branch_below_has_landed() {
    let world = on_top();
    world.review("").ok();
    world.sh("git push -q origin feature:main; echo '8 docs main' > ~/pulls");
    world.review("").ok();
    world.gate().passes();
    assert_eq!(world.calls(), 1);
    world.run("git config --get-regexp mergeseal-base").exits(1);
}

#[test]
fn with_no_forge_in_reach_it_goes_by_what_it_last_heard() {
    let world = on_top();
    world.review("").ok();
    world.program("gh", "echo 'no network' >&2; exit 1");
    world.edit();
    world.review("").ok().says("against origin/feature");
    world.sh("git checkout -qb unknown; git push -q origin unknown");
    world.review("").ok().says("against origin/main");
}

#[test]
fn the_review_that_a_refused_push_asks_for_is_of_what_that_push_would_land() {
    let world = on_top();
    world.run(world.gate().next()).ok().says("against origin/main");
    world.gate().passes();
}
