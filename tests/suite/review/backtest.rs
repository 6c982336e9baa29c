//! `mergeseal backtest`

use serde_json::{Value, json};

use super::{Reviews, each, finding, reply};
use crate::support::{PASS, Ran, World};

/// Four changes have landed: a fault, a merge of two commits, the fault's fix, and a nit.
fn history() -> World {
    World::copy_of("four landed changes", || {
        let world = World::new();
        world.sh("git checkout -q main; git merge -q feature
        git checkout -qb side; echo 'a = 1' > a.py; git add .; git commit -qm A; echo 'b = 1' > b.py; git add .; git commit -qm B
        git checkout -q main; git merge -q --no-ff side -m 'Merge side'
        perl -pi -e 's,a / b,a / b if b else 0,' src/calc.py; git commit -qam 'Guard div'
        echo 'nit = 1' > nit.py; git add .; git commit -qm Nit; git push -q");
        let with =
            |finding: Value| World::printing(&reply(&json!({"findings": [finding]}), "NEEDS_WORK"));
        world.reviewer_runs(&format!(
        "if grep -q '^+def div' \"$call.prompt\"; then\n{}elif grep -q '^+nit' \"$call.prompt\"; then\n{}else\n{}fi",
        with(finding("Divides by zero", &json!({}))),
        with(finding("Odd name", &json!({"severity": "P3", "file": "nit.py", "line": 1}))),
        World::printing(PASS)
    ));
        world
    })
}

fn backtest(world: &World, args: &str) -> Ran {
    world.run(&format!("mergeseal backtest {args}"))
}

#[test]
fn it_reports_each_level_and_names_the_commit_that_changed_a_findings_line() {
    let world = history();
    let report = backtest(&world, "--yes --json").ok().json();
    assert_eq!(
        each(&report["changes"], "subject"),
        json!(["Nit", "Guard div", "Merge side", "Add div"])
    );
    let summary = &report["reviewers"][0];
    assert_eq!(summary["blocked_at"], json!({"P0": 0, "P1": 1, "P2": 1, "P3": 2}));
    assert_eq!(summary["tokens"], json!({"input": 3600, "output": 400}));
    let later = |change: usize| {
        report["changes"][change]["reviews"][0]["findings"][0]["changed_later_by"].clone()
    };
    assert_eq!(later(3), json!({"commit": world.rev("main~1"), "subject": "Guard div"}));
    assert!(later(0).is_null());
    let merge = &world.reviewer_calls()[2].prompt;
    assert!(merge.contains("+a = 1") && merge.contains("+b = 1"));

    backtest(&world, "")
        .ok()
        .says("block_at P1  █████···············   25%  1 of 4 blocked")
        .says("Guard div")
        .says("evidence that its finding was real, not proof");
    assert_eq!(world.calls(), 4);
}

#[test]
fn it_stores_no_verdict() {
    let world = history();
    world.reviewer_replies(PASS);
    backtest(&world, "--yes").ok();
    assert!(world.record_files("feature").is_empty());
    world.sh("git push -qf origin main~4:main; git checkout -q feature");
    world.gate().denies("no review");
    world.review("").ok();
    assert_eq!(world.calls(), 5);
}

#[test]
fn it_says_the_cost_and_asks_first() {
    let world = history();
    backtest(&world, "--last 2").exits(2).says("It will cost 2 calls and about").says("--yes");
    world.typing("mergeseal backtest --last 2", "\n").ok().says("Nothing was reviewed");
    assert_eq!(world.calls(), 0);
    world.typing("mergeseal backtest --last 2", "y\n").ok().says("0 of 2 blocked");
    backtest(&world, "--last 3").exits(2).says("2 answers from an earlier run").says("1 call ");
}

#[test]
fn it_goes_on_after_an_interrupt_without_paying_twice() {
    let world = history();
    let answering = world.read("../home/cursor/script");
    world.reviewer_runs(&format!(
        "if [ $number = 102 ]; then kill -INT $PPID; sleep 60; fi\n{answering}"
    ));
    let stopped = backtest(&world, "--yes --json");
    stopped.exits(3).says("Run the same command again");
    assert_eq!(stopped.json()["reviewers"][0]["reviewed"], 2);
    assert_eq!(backtest(&world, "--yes --json").ok().json()["reviewers"][0]["reviewed"], 4);
    assert_eq!(world.calls(), 5);
}

#[test]
fn reviewers_are_compared_and_one_that_cannot_run_is_not_taken_for_a_quiet_one() {
    let world = history();
    world.model_replies("grok-4.5", PASS);
    world.write("../home/cursor/script.composer-2.5", "echo 'Authentication required' >&2; exit 1");
    let three =
        "--reviewer cursor:gpt-5.5-high --reviewer cursor:grok-4.5 --reviewer cursor:composer-2.5";
    let reviewers =
        &backtest(&world, &format!("--yes --json {three}")).exits(3).json()["reviewers"];
    assert_eq!(each(reviewers, "reviewed"), json!([4, 4, 0]));
    assert_eq!(each(&each(reviewers, "blocked_at"), "P1"), json!([1, 0, null]));
    assert_eq!(world.models_called().iter().filter(|it| *it == "composer-2.5").count(), 1);
}

#[test]
fn it_keeps_to_the_budget() {
    let world = history();
    world.user_config("[budget]\ntokens_per_day = 4000");
    backtest(&world, "").exits(2).says("Your [budget] has only 4k tokens left");
    backtest(&world, "--yes").exits(4).says("tokens_per_day");
    assert!((1..4).contains(&world.calls()), "{}", world.calls());
}

#[test]
fn install_mentions_it_and_a_history_with_no_change_is_said() {
    let world = World::new();
    world.run("mergeseal install --project .").ok().says("mergeseal backtest");
    backtest(&world, "--yes").exits(2).says("no change that has landed");
}
