//! `map-refactor`, and the running of tests.

use serde_json::{Value, json};

use crate::support::Host::Cursor;
use crate::support::play::{PUSH, Play};

const START: &str = "map-refactor --test-command 'sh test.sh'";

/// Writes JUnit XML in which the tests named in the file `failing` fail.
const RUNNER: &str = r#"mkdir -p out; { echo '<testsuite><testcase classname="calc" name="adds"/>'
for name in $(cat failing); do echo "<testcase classname=\"calc\" name=\"$name\"><failure/></testcase>"; done
echo '</testsuite>'; } > out/junit.xml; test ! -s failing"#;

fn with_tests(script: &str) -> Play {
    let play = Play::new();
    play.write(".git/info/exclude", "out/\ndeps/\n");
    play.commit("test.sh", script);
    play.sh(&format!("mergeseal flow start {START}"));
    play
}

fn report(play: &Play, kind: &str) -> Value {
    play.state(&format!("reports/{kind}-{}", play.rev("HEAD")))
}

#[test]
fn a_refactor_lands_only_with_a_passing_regression_run_at_its_commit() {
    let play = with_tests("test ! -f broken");
    play.advance("analysis").ok();
    play.with_subagent(Cursor, "architect", |_| {});
    play.advance("baseline").ok().says("PASSED baseline");
    assert!(report(&play, "baseline")["seal"].is_string());
    play.advance("implement").ok();
    play.code(Cursor);
    play.commit("broken", "yes\n");
    play.advance("regression").exits(1).says("FAILED regression");
    assert_eq!(report(&play, "regression")["attempts"], 3);
    play.edit(&format!("reports/regression-{}", play.rev("HEAD")), "passed", true);
    play.edit("config", "baseline_test_cmd", "true");
    play.ask(PUSH).denies("The regression command `sh test.sh` has not been run");

    play.review();
    assert!(play.stop(Cursor, 0).unwrap().contains("`sh test.sh` fails: exit code 1"));
    assert!(play.reviewer_calls().is_empty());
    play.advance("fix-round").ok();
    play.sh("git rm -q broken; git commit -qm Mend");
    play.advance("regression").ok();
    play.review();
    assert_eq!(play.phase(), "merge-ready");
    play.ask(PUSH).passes();

    play.sh(
        "mergeseal flow advance cleanup; mergeseal flow finish; git commit -q --amend -m Reworded",
    );
    play.ask(PUSH).denies("has not been run");
    play.sh("mergeseal review");
    play.ask(PUSH).passes();
}

#[test]
fn a_refactor_needs_a_test_command() {
    let play = Play::new();
    play.run("mergeseal flow start map-refactor").exits(2).says("--test-command");
    play.set("config", &json!({"active": true, "workflow": "map-refactor"}));
    play.ask(PUSH).denies("has no test command");
}

#[test]
fn a_flaky_run_is_retried() {
    let play = with_tests("echo >> ~/tries; test $(wc -l < ~/tries) = 2");
    play.advance("regression").ok().says("2 attempts");
    play.edit("config", "regression_retries", "0");
    play.advance("regression").exits(1).says("1 attempt:");
}

#[test]
fn quarantine_excuses_exactly_its_tests() {
    let play = with_tests(RUNNER);
    play.set("quarantine-tests", &json!({"tests": ["calc.flaky"]}));
    play.commit("failing", "flaky\n");
    play.advance("baseline").ok().says("Failed in quarantine: calc.flaky");
    play.commit("failing", "flaky divides\n");
    play.advance("regression").exits(1).says("calc.divides");

    play.commit("failing", "flaky\n");
    play.advance("regression").ok();
    play.commit("test.sh", "exit 1");
    play.advance("regression").exits(1).says("exit code 1");
}

#[test]
fn quarantine_excuses_nothing_from_the_policys_checks() {
    let play = with_tests(RUNNER);
    play.policy("checks = [\"sh ./test.sh\"]");
    play.set("quarantine-tests", &json!({"quarantined": ["flaky"]}));
    play.commit("failing", "flaky\n");
    play.run("mergeseal review").exits(1).says("`sh ./test.sh` failed");
    assert_eq!(report(&play, "regression")["passed"], true);
}

#[test]
fn tests_see_installed_dependencies_but_never_uncommitted_work() {
    let play = with_tests("test -f deps/lib");
    play.write("deps/lib", "installed");
    play.advance("baseline").ok();
    play.write("test.sh", "true");
    play.advance("regression").exits(1).says("in a clean checkout");

    play.commit("test.sh", "echo edit >> README.md");
    play.advance("regression").exits(3).says("Tracked files changed");
    play.ask(PUSH).denies("has not been run");
}

#[test]
fn a_spec_and_the_last_runs_report_do_not_cost_the_tests_their_dependencies() {
    let play = with_tests("echo '<testsuite/>' > junit.xml; test -f deps/lib");
    for path in ["deps/lib", ".specs/plan.md", ".claude/agents/coder.md"] {
        play.write(path, "x");
    }
    play.advance("baseline").ok();
    play.advance("regression").ok();
    play.write("src/new.xml", "<layout/>");
    play.advance("regression").exits(1).says("neither committed nor ignored: src/new.xml\n");
}

#[test]
fn each_phase_says_what_to_do_about_failing_tests() {
    let play = with_tests("test -f mended");
    play.edit("progress", "phase", "baseline");
    play.run("mergeseal status").says("Next: mergeseal flow advance baseline");
    play.advance("baseline").exits(1).says("Next: show the user what fails");
    let again =
        "Next: have a coder fix what fails and commit, then mergeseal flow advance regression";
    play.advance("regression").exits(1).says(again);
    play.advance("fix-round").ok().says("Next: have a coder fix what fails");
    assert_eq!(play.state("progress")["fix_round"], 0, "a failed run uses no round");
    play.with_subagent(Cursor, "coder", |_| drop(play.commit("mended", "yes\n")));
    play.run("mergeseal status").says("Next: mergeseal flow advance regression");
}

#[test]
fn a_mistyped_command_of_an_earlier_refactor_is_named_with_the_way_out() {
    let play = Play::new();
    play.sh("mergeseal flow start map-refactor --test-command pytset; mergeseal flow finish");
    play.sh("mergeseal flow start map-refactor --test-command true");
    play.run("mergeseal review").exits(1).says("an earlier refactor").says("--drop-demands");
}

#[test]
fn failing_tests_spend_no_round_even_where_a_review_ran_them() {
    let play = with_tests("false");
    play.edit("config", "max_rounds", 1);
    play.advance("implement").ok();
    for _ in 0..3 {
        play.code(Cursor);
        play.review();
        assert!(play.stop(Cursor, 0).unwrap().contains("(round 1 of 1)"));
        play.advance("fix-round").ok();
    }
}
