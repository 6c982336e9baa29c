//! The person's side: seeing what waits, reading a review, and deciding.

mod cancel;
mod decide;
mod notify;
mod overview;
mod pause;
mod show;

use serde_json::{Value, json};

use crate::support::{PASS, World, wait_until};

const PUSH: &str = "git push origin HEAD:main";

/// Returns a reply that blocks with a finding at line 5 for each of `titles`.
fn blocking(titles: &[&str]) -> String {
    let finding = |title| {
        json!({"severity": "P1", "confidence": 100, "classification": "introduced",
            "file": "src/calc.py", "line": 5, "title": title, "detail": "b may be 0"})
    };
    let findings: Vec<_> = titles.iter().map(finding).collect();
    format!(
        "Not yet.\n```json\n{}\n```\n<verdict>NEEDS_WORK</verdict>",
        json!({"findings": findings})
    )
}

/// Returns a world in which `feature` has used up its one round, with `f1` and `f2` open.
fn stuck() -> World {
    World::copy_of("stuck", || {
        let world = World::new();
        world.policy("max_rounds = 1");
        world.reviewer_replies(&blocking(&["Divides by zero", "Has no test"]));
        world.run("mergeseal review").exits(4);
        world
    })
}

/// Makes the reviewer pass once `~/go` exists.
fn hold_reviewer(world: &World) {
    let wait = ": > ~/held; until [ -e ~/go ] || [ ! -d ~/cursor ]; do sleep 0.05; done";
    world.reviewer_runs(&format!("{wait}\n{}", World::printing(PASS)));
}

/// Starts a review, whose output and exit code go to `~/said`, and waits for its first call.
fn start_review(world: &World, arguments: &str) {
    let calls = world.reviewer_calls().len();
    world.sh(&format!("(set +e; mergeseal review {arguments}; echo \"exit $?\") > ~/said 2>&1 &"));
    wait_until("the reviewer is called", || world.reviewer_calls().len() > calls);
}

/// Returns what the review that [`start_review`] started has said by its end.
fn said(world: &World) -> String {
    wait_until("the review ends", || world.read("../home/said").contains("exit "));
    world.read("../home/said")
}

/// Returns the branch and the standing of each piece of work in a list, in order.
fn standings(list: &Value) -> Vec<String> {
    let word = |value: &Value| value.as_str().unwrap_or("-").to_owned();
    let items = list["work"].as_array().unwrap().iter();
    items.map(|it| format!("{} {}", word(&it["branch"]), word(&it["standing"]))).collect()
}

fn all_work(world: &World) -> Vec<String> {
    standings(&world.run("cd /; mergeseal status --all --json").ok().json())
}

fn user_config(world: &World, toml: &str) {
    world.write(world.home.join(".config/mergeseal/config.toml"), toml);
}

#[test]
fn the_help_starts_with_the_daily_commands_and_the_hidden_ones_still_work() {
    let world = World::new();
    let help = world.run("mergeseal --help").ok().stdout.clone();
    assert!(help.contains("Every day:\n  status ") && !help.contains("pre-push"), "{help}");
    world.run("mergeseal review-backend && mergeseal codex --help").ok();
    assert!(!world.run("mergeseal").exits(2).says("Every day:").all().contains("Here,"));
    world.policy("");
    world.run("mergeseal").exits(2).says("Here, feature cannot yet land on origin/main.");
}

#[test]
fn the_log_names_branches_and_disputes_and_counts_a_push_once() {
    let world = World::gated();
    world.reviewer_replies(&blocking(&["Divides by zero"]));
    world.run("mergeseal review; mergeseal review --dispute f1 'b is checked'").exits(1);
    world.at_terminal("mergeseal overrule --finding f1 --reason fine").ok();
    let push = world.shell_payload(crate::support::Host::Claude, PUSH);
    world.answer(crate::support::Host::Claude, &push).passes();
    world.sh(&format!("CLAUDECODE=1 {PUSH}"));
    let log = world.run("mergeseal log");
    log.says("reviewed  [feature] ").says("disputed  [feature] ").says("f1 upheld, by cursor");
    log.says("overruled [feature] f1").says("allowed   [feature] claude: git push");
    assert!(!log.stdout.contains("passed"), "{}", log.stdout);
    let stats = world.run("mergeseal log --stats --json").json();
    assert_eq!(json!([stats["reviews"], stats["disputes"], stats["passes"]]), json!([1, 1, 1]));
}
