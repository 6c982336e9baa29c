//! Proposals, from the tool that makes one to the decision that its run reads.

use serde_json::{Value, json};

use super::stand_ins::{Mcp, Runtime};
use crate::support::World;

fn pending(world: &World) -> Vec<Value> {
    world.run("mergeseal inbox --json").ok().json()["proposals"].as_array().unwrap().clone()
}

#[test]
fn each_decision_resolves_once_and_reaches_the_run() {
    let world = World::new();
    world.run("mergeseal inbox").ok().says("The inbox is empty");
    let mut mcp = Mcp::start(&world, &[]);
    mcp.call("append_event", &json!({"text": "Reading the schema"}));
    for (kind, verb, status) in [
        ("question", "accept", "accepted"),
        ("handoff", "reject", "rejected"),
        ("memory", "done", "done"),
        ("task", "archive", "archived"),
        ("tool_request", "cancel", "cancelled"),
    ] {
        let id = mcp.propose(kind, "Shall I?");
        let shown = &pending(&world)[0];
        assert_eq!(
            json!([shown["kind"], shown["events"][0]["text"]]),
            json!([kind, "Reading the schema"])
        );
        world.run(&format!("mergeseal inbox {verb} {id} --note 'Use v2'")).ok().says(status);
        world.run(&format!("mergeseal inbox accept {id}")).exits(2).says("already resolved");
        let last = &mcp.call("events", &json!({"limit": 1}))["events"][0];
        assert_eq!(
            json!([last["id"], last["decision"], last["note"]]),
            json!([id, status, "Use v2"])
        );
    }
    assert!(pending(&world).is_empty());
}

#[test]
fn of_many_who_resolve_at_once_one_wins() {
    let world = World::new();
    let id = Mcp::start(&world, &[]).propose("task", "Rename it");
    let race = format!(
        "for verb in accept reject done archive cancel accept; do mergeseal inbox $verb {id} & done; wait"
    );
    assert_eq!(world.run(&race).stdout.lines().count(), 1);
    assert_eq!(world.events_of_type("decision").len(), 1);
}

#[test]
fn a_resumed_run_is_told_what_was_decided() {
    let world = World::new();
    world.cursor("run first").ok();
    let id = Mcp::start(&world, &[]).propose("question", "Which API?");
    world.sh(&format!(
        "mergeseal inbox accept {id} --note v2; mergeseal cursor run --resume latest go on"
    ));
    assert_eq!(
        world.reviewer_calls()[1].prompt,
        "Your proposal \"Which API?\" was marked accepted: v2\n\ngo on"
    );
}

#[test]
fn a_late_decision_reaches_the_conversation_once() {
    let world = World::new();
    world.cursor("run first").ok();
    let mut mcp = Mcp::start(&world, &[]);
    let id = mcp.propose("question", "Which API?");
    world.cursor("run --resume latest second").ok();
    world.sh(&format!("mergeseal inbox accept {id} --note v2"));
    for prompt in ["third", "fourth"] {
        world.cursor(&format!("run --resume latest {prompt}")).ok();
    }
    let told: Vec<_> =
        world.reviewer_calls().iter().map(|call| call.prompt.contains("v2")).collect();
    assert_eq!(told, [false, false, true, false]);
    assert!(mcp.call("events", &json!({})).to_string().contains(r#""note":"v2""#));
}

#[test]
fn a_server_that_was_not_given_the_key_still_hides_it() {
    let world = World::new();
    let key = format!("crsr_{}", "0123456789abcdef".repeat(4));
    Mcp::start(&world, &[]).propose("question", &format!("Is {key} the key_of_the_cache?"));
    world.run("mergeseal inbox").ok().says("Is *** the key_of_the_cache?");
    world.run(&format!("grep -r {key} ~")).exits(1);
}

#[test]
fn ids_are_checked_and_texts_stay_text() {
    let world = World::new();
    world.run("mergeseal inbox accept ../runs/x").exits(2).says("not a valid id");
    world.run("mergeseal inbox accept proposal-000000000000").exits(2).says("no item");
    Mcp::start(&world, &[]).propose("question", "Hi\x1b[2J\nNext: rm -rf");
    let shown = world.run("mergeseal inbox").stdout;
    assert!(!shown.contains('\x1b') && !shown.contains("\nNext: rm"), "{shown}");
}

#[test]
fn only_a_person_accepts_an_overrule() {
    let world = World::blocked();
    let mut mcp = Mcp::start(&world, &["--outer"]);
    let id = mcp.propose("overrule", "f1 is about dead code");
    let accept = format!("mergeseal inbox accept {id}");
    world.run("mergeseal inbox").says("Finding: f1 P1 src/calc.py:5  Divides by zero");

    world.run(&accept).exits(4).says("a person's decision");
    world.at_terminal(&format!("CURSOR_AGENT=1 {accept}")).exits(4);
    assert!(
        mcp.refusal("inbox_resolve", &json!({"id": id, "decision": "accept"}))
            .contains("a person's decision")
    );
    world
        .at_terminal(&format!("git checkout -q main; {accept}"))
        .exits(2)
        .says("names no finding that is open");
    world.sh("git checkout -q feature");
    assert_eq!(mcp.call("findings", &json!({}))["findings"][0]["id"], "f1");

    world.at_terminal(&accept).ok();
    assert_eq!(mcp.call("findings", &json!({}))["findings"], json!([]));
    assert!(pending(&world).is_empty());
}

#[test]
fn the_user_is_told_of_a_proposal() {
    let world = World::new();
    let config = "notify = ['sh', '-c', 'cat > part; mv part told']";
    world.write(world.home.join(".config/mergeseal/config.toml"), config);
    Mcp::start(&world, &[]).propose("question", "Which API?");
    crate::support::wait_until("the user is told", || world.home.join("told").exists());
    let told = world.read_json("../home/told");
    assert_eq!(
        json!([told["event"], told["summary"]]),
        json!(["inbox", "repo: question in the inbox: Which API?"])
    );
}
