//! The records of runs.

use serde_json::{Value, json};

use super::stand_ins::{Mcp, Runtime};
use crate::support::World;

fn with_runs(prompts: &[&str]) -> World {
    let world = World::new();
    world.reviewer_replies("Fine.");
    for prompt in prompts {
        world.cursor(&format!("run --transport stream-json {prompt}")).ok();
    }
    world
}

fn listed(world: &World, flags: &str) -> Vec<Value> {
    let runs = world.cursor(&format!("sessions list --json {flags}")).ok().json();
    runs.as_array().unwrap().iter().map(|run| run["prompt"].clone()).collect()
}

#[test]
fn runs_are_listed_newest_first_for_their_own_project() {
    let world = with_runs(&["one", "two"]);
    world.cursor("run --project ../tmp elsewhere").ok();
    assert_eq!(listed(&world, ""), ["two", "one"]);
    assert_eq!(listed(&world, "--all --limit 2"), ["elsewhere", "two"]);
    world
        .run("cd src; mergeseal cursor sessions latest")
        .ok()
        .says("prompt     two")
        .says("\nFine.");
    assert_eq!(world.sh("git status --porcelain --ignored"), "");
    assert_eq!(
        world.sh("ls -l ~/.local/state/mergeseal/runs/*/*.json* | cut -c 1-10 | sort -u"),
        "-rw-------"
    );
}

#[test]
fn a_name_serves_as_an_id_and_tags_filter() {
    let world = with_runs(&["one"]);
    world.sh("mergeseal cursor sessions name latest 'the plan'; mergeseal cursor sessions tag 'the plan' a b");
    world.cursor("run --resume 'the plan' two").ok();
    assert_eq!(listed(&world, "--tag b"), ["one"]);
    assert_eq!(
        world.cursor("sessions tag 'the plan' b --remove --json").json()["tags"],
        json!(["a"])
    );
    world.cursor("sessions name latest 'the plan'").exits(2).says("already the name");
    world.cursor("sessions name latest latest").exits(2).says("mistaken for an id");
}

#[test]
fn the_latest_run_is_never_that_of_another_worktree() {
    let world = with_runs(&["here"]);
    world.sh("git worktree add -q .trees/docs docs; cd .trees/docs; mergeseal cursor run there");
    assert_eq!(world.latest_run()["prompt"], "here");
    world.sh("git worktree remove --force .trees/docs");
    let resumed = world.cursor("run --json --resume latest more").ok().json();
    assert_eq!(resumed["project"], json!(world.repo));
}

#[test]
fn one_session_has_one_run_at_a_time() {
    let world = with_runs(&["first"]);
    world.cursor("sessions name latest first").ok();
    world.reviewer_runs("exec sleep 600");
    world.cursor("run --background --resume first more").ok();
    world.cursor("run --resume first again").exits(2).says("is still running");
    world.cursor("sessions cancel").ok();
}

#[test]
fn a_run_cannot_remove_records() {
    let world = with_runs(&["first"]);
    world.reviewer_runs(&format!(
        "mergeseal cursor sessions prune --keep-last 0 2> ~/said || true\n{}",
        World::printing("Fine.")
    ));
    world.cursor("run second").ok();
    assert!(world.read("../home/said").contains("A delegated run cannot remove"));
    assert_eq!(listed(&world, "").len(), 2);
}

#[test]
fn an_id_is_never_a_path() {
    let world = with_runs(&[]);
    world.cursor("sessions latest").exits(2).says("no run for");
    for id in ["../../../../etc", "run-000000000000", "''"] {
        assert_eq!(
            world.cursor(&format!("sessions show {id} --json")).exits(2).json()["ok"],
            false
        );
    }
}

#[test]
fn an_export_holds_the_record_its_events_and_its_proposals() {
    let world = with_runs(&["one"]);
    Mcp::start(&world, &[]).propose("question", "Why?");
    world.cursor("sessions export --output ../bundle.json").ok();
    let bundle = world.read_json("../bundle.json");
    let types: Vec<_> =
        bundle["events"].as_array().unwrap().iter().map(|event| &event["type"]).collect();
    assert_eq!(types, ["started", "session", "text", "ended", "proposal"]);
    assert_eq!(
        (&bundle["run"], &bundle["inbox"][0]["text"]),
        (&world.latest_run(), &json!("Why?"))
    );
}

#[test]
fn prune_keeps_the_newest_and_what_awaits_a_decision() {
    let world = with_runs(&["waiting"]);
    Mcp::start(&world, &[]).propose("question", "Why?");
    world.sh("mergeseal cursor run old; mergeseal cursor run new");
    world.cursor("sessions prune").ok().says("Removed 0 runs");
    world.cursor("sessions prune --keep-last 1 --dry-run").ok().says("Would remove 1 run.");
    assert_eq!(listed(&world, "").len(), 3);
    world.cursor("sessions prune --keep-last 1").ok().says("Removed 1 run.");
    assert_eq!(listed(&world, ""), ["new", "waiting"]);
}

#[test]
fn a_run_trims_its_project_to_two_hundred_but_spares_a_named_one() {
    let world = with_runs(&["recent"]);
    let mut copy = world.latest_run();

    for number in 0..210 {
        let id = format!("run-{number:012}");
        (copy["id"], copy["name"]) = (json!(id), json!((number == 0).then_some("ancient")));
        copy["started_at"] = format!("2001-01-01T00:00:00.{number:03}Z").into();
        world.write(format!("../home/.local/state/mergeseal/runs/{id}/run.json"), copy.to_string());
    }
    world.cursor("run newest").ok();
    assert_eq!(listed(&world, "").len(), 201);
    world.cursor("sessions show ancient").ok();
    world.cursor("sessions prune --older-than 30").ok().says("Removed 199 runs");
}

#[test]
fn a_torn_log_or_record_costs_nothing_else() {
    let world = with_runs(&["one", "two"]);
    let dir =
        format!("~/.local/state/mergeseal/runs/{}", world.latest_run()["id"].as_str().unwrap());
    world.sh(&format!("perl -e '$_ = shift; truncate $_, (-s) - 5 or die' {dir}/events.jsonl"));
    Mcp::start(&world, &[]).call("append_event", &json!({"text": "later"}));
    assert_eq!(world.events_of_type("note")[0]["text"], "later");
    world.sh(&format!("perl -e 'truncate shift, 20 or die' {dir}/run.json"));
    assert_eq!(listed(&world, ""), ["one"]);
}
