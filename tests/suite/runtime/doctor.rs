//! What `doctor` says of the transports.

use serde_json::{Value, json};

use super::sdk::with_bridge;
use super::stand_ins::Runtime;
use crate::support::World;

fn statuses(world: &World, flags: &str) -> Value {
    let report = world.run(&format!("mergeseal doctor --json {flags}")).json();
    let checks = report["checks"].as_array().unwrap();
    let status = |name| &checks.iter().find(|check| check["name"] == name).unwrap()["status"];
    json!(["transport sdk", "transport acp", "transport stream-json", "backchannel"].map(status))
}

#[test]
fn the_quick_level_calls_no_model_and_leaves_no_record() {
    let world = World::new();
    assert!(!world.run("mergeseal doctor").all().contains("transport"), "none is in use yet");
    world.cursor_config("transport = 'auto'");
    assert_eq!(statuses(&world, ""), json!(["note", "ok", "ok", "ok"]));
    world.cursor_config("transport = 'sdk'");
    assert_eq!(statuses(&world, "")[0], "fail");
    assert!(world.reviewer_calls().is_empty());
    assert_eq!(world.cursor("sessions list --all --json").json(), json!([]));
}

#[test]
fn the_live_level_tries_each_transport_and_records_a_row() {
    let (world, _bridge) = with_bridge(|_| None);
    world.speaks_acp(r"say '\n\nUpgrade your plan to continue'; finish");
    assert_eq!(statuses(&world, "--live"), json!(["ok", "note", "ok", "ok"]));
    world.cursor("compatibility").ok().says("| 2026.11.05-86047df | - | ok | quota | ok |");
}

#[test]
fn an_edit_is_tried_in_a_scratch_repository_and_judged_by_the_file() {
    let world = World::new();
    let claims = World::printing("Changed it.");
    world.run("mergeseal doctor --edit").exits(2).says("--live");
    world.run("mergeseal doctor --live --edit").says("FAIL edit over stream-json: Cursor did not");

    world.reviewer_runs(&format!("[ ! -f greeting.txt ] || echo goodbye > greeting.txt\n{claims}"));
    world.run("mergeseal doctor --live --edit").says("edit over stream-json: changed a file");
    let calls = world.reviewer_calls();
    let edit = calls.iter().rfind(|call| call.prompt.contains("greeting.txt")).unwrap();
    assert!(edit.option("--mode").is_none() && !edit.env.contains("MERGESEAL_IN_REVIEW"));
    assert!(!edit.dir.exists() && !edit.dir.starts_with(&world.repo));
}
