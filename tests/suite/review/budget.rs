//! A review that would exceed the user's `[budget]` does not start. Each stand-in's call costs 1,000.

use super::{Reviews, blocking};
use crate::support::{PASS, World};

fn with_budget(limits: &str) -> World {
    let world = World::new();
    world.user_config(&format!("[budget]\n{limits}"));
    world
}

fn spend(world: &World, tokens: u64) {
    world.reviewer_runs(&World::printing(PASS).replace("900", &(tokens - 100).to_string()));
    world.review("").ok();
    world.edit();
}

#[test]
fn it_says_what_was_spent_calls_the_person_and_leaves_the_gate_shut() {
    let world = World::new();
    world.program("tell", "cat >> ~/told");
    world.user_config("notify = ['tell']\n[budget]\ntokens_per_day = 50000");
    spend(&world, 49_000);
    world
        .review("")
        .exits(4)
        .says("tokens_per_day of 50000: 49k tokens spent in the last 24 hours");
    assert_eq!(world.calls(), 1);
    world.gate().denies("no review");
    world.run("mergeseal status --all").ok().says("needs you").says("[budget]");
    world.run("mergeseal status").exits(1).says("would have exceeded the user's [budget]");
    world.sh("git checkout -q main");
    world.run("mergeseal status").ok().says("Waiting for a person: feature");
    world.sh("git checkout -q feature");
    crate::support::wait_until("the person is told", || {
        world.run("grep needs_person ~/told").stdout.contains("budget")
    });

    world.user_config("[budget]\ntokens_per_day = 90000");
    world.review("").ok();
    assert!(!world.sh("mergeseal status --all").contains("needs you"));
}

#[test]
fn a_first_review_that_is_too_dear_does_not_start() {
    let world = with_budget("tokens_per_branch = 100");
    world.review("").exits(4).says("0 tokens spent on this work");
    assert_eq!(world.calls(), 0);
}

#[test]
fn the_day_counts_every_repository_and_ends() {
    let world = with_budget("tokens_per_day = 50000");
    spend(&world, 49_000);
    world.sh("git init -q ../other; cd ../other; git commit -q --allow-empty -m Start; git checkout -qb work
        echo x > x; git add x; git commit -qm Work");
    world.review("-C ../other").exits(4);
    let path = world.home.join(".local/state/mergeseal/spending.json");
    let mut spending = world.read_json(&path);
    let yesterday = world.sh("perl -MPOSIX -e 'print strftime(\"%FT%TZ\", gmtime(time - 90000))'");
    spending["expenses"][0]["time"] = yesterday.into();
    world.write(&path, spending.to_string());
    world.review("-C ../other").ok();
}

#[test]
fn a_new_name_frees_no_budget_but_new_work_has_its_own() {
    let world = with_budget("tokens_per_branch = 50000");
    spend(&world, 49_000);
    world.sh("git checkout -qb renamed; git reset -q --soft main; git commit -qm Squashed");
    world.review("").exits(4).says("49k tokens spent on this work");
    world.sh("git checkout -qb other main");
    world.commit("other.py", "x = 1\n");
    world.review("").ok();
}

#[test]
fn what_costs_nothing_goes_on_and_a_dispute_is_held_to_it_too() {
    let world = World::new();
    world.review_with(&blocking(&["One"]), "").exits(1);
    world.user_config("[budget]\ntokens_per_day = 0");
    world.review("--dispute f1 wrong").exits(4).says("budget");
    world.review("").exits(1).says("One");
    assert_eq!(world.calls(), 1);
}

#[test]
fn a_backend_that_reports_no_tokens_is_estimated_and_that_is_said() {
    let world = World::new();
    world.program("local", "cat > /dev/null; echo '<verdict>SHIP</verdict>'");
    let config = "reviewers = ['local']\n[commands.local]\ncommand = ['local']\n";
    world.user_config(config);
    world.review("").ok().says("tokens (estimated)");
    assert_eq!(world.receipts("HEAD")[0]["tokens"]["estimated"], true);
    world.run("mergeseal log --stats").ok().says("(estimated)");
    world.user_config(&format!("{config}[budget]\ntokens_per_day = 1000"));
    world.edit();
    world.review("").exits(4).says("(estimated) spent");
}

#[test]
fn a_damaged_account_stops_only_those_who_have_a_budget() {
    let world = with_budget("tokens_per_day = 50000");
    world.write(world.home.join(".local/state/mergeseal/spending.json"), "{");
    world.review("").exits(4).says("spending.json");
    world.user_config("");
    world.review("").ok();
}
