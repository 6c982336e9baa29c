//! `map-hyperplan`

use serde_json::{Value, json};

use crate::support::HOSTS;
use crate::support::Host::Cursor;
use crate::support::play::{PUSH, Play};

fn report(play: &Play, round: u32, claims: &Value, unresolved: &Value) {
    let session = &play.state("config")["session_id"];
    let report = json!({
        "session_id": session, "round": round, "claims": claims, "counterclaims": [], "evidence": [],
        "unresolved": unresolved, "consensus_items": [],
    });
    play.set(&format!("reports/debate-round-{round}"), &report);
}

fn claims() -> Value {
    json!([{"id": "c1", "text": "It scales", "author": "cost"}])
}

#[test]
fn a_plan_is_debated_revised_and_accepted_and_only_then_can_anything_land() {
    let play = Play::at("map-hyperplan", "draft");
    play.sh("mergeseal review");
    play.ask(PUSH).denies("nothing lands until its plan is accepted");
    play.spawn(Cursor, "a", "coder").denies("no part for the coder");
    play.with_subagent(Cursor, "planner", |planner| planner.writes(".specs/plan.md").passes());
    play.advance("critics").ok();
    play.with_subagent(Cursor, "critic", |critic| {
        critic.writes(".specs/plan.md").denies("reads only");
    });
    play.advance("debate").ok();
    report(&play, 1, &claims(), &json!([{"severity": "P0", "desc": "Loses writes"}]));
    play.set("critic-queue", &json!({"pending_items": [{"id": "c1", "desc": "Slow"}, {"dimension": "cost", "desc": "Dear"}]}));
    play.advance("revise").ok();
    assert!(play.stop(Cursor, 0).unwrap().contains("cost Dear"));

    let answer = play.run("mergeseal advance-critic-queue . c1 --increment-round").ok().json();
    assert_eq!(
        answer,
        json!({"ok": true, "queue_action": "updated", "pending_remaining": 1, "phase": "revise", "unknown_ids": []})
    );
    play.run("mergeseal advance-critic-queue . cost")
        .exits(1)
        .says("debate-round-2.json is missing");
    play.advance("debate").ok();
    report(&play, 2, &claims(), &json!([{"severity": "P2", "desc": "Naming"}]));
    let answer = play.run("mergeseal advance-critic-queue . cost").ok().json();
    assert_eq!((&answer["phase"], &answer["deactivated"]), (&json!("accepted"), &json!(true)));

    assert!(play.state("config")["active"] == false && !play.has("critic-queue"));
    play.advance("merge-back-to-plan").ok();
    assert_eq!(play.phase(), "merge-back-to-plan");
    play.ask(PUSH).passes();
}

#[test]
fn acceptance_needs_a_valid_report_with_claims_no_open_item_and_no_p0() {
    let play = Play::at("map-hyperplan", "debate");
    play.advance("merge-back-to-plan").exits(1).says("is missing");
    play.write(".review/reports/debate-round-1.json", "{");
    play.advance("accepted").exits(1).says("is not valid");
    report(&play, 1, &json!([]), &json!([{"severity": "p0", "desc": "Loses writes"}]));
    play.set("critic-queue", &json!({"pending_items": [{"id": "c1"}]}));
    play.advance("accepted")
        .exits(1)
        .says("has no claims")
        .says("Loses writes")
        .says("1 open item: c1");
    play.run("mergeseal advance-critic-queue . c1").exits(1).says("Loses writes");

    play.edit("progress", "phase", "accepted");
    play.ask("ls").passes();
    assert_eq!((play.phase().as_str(), &play.state("config")["active"]), ("revise", &json!(true)));

    report(&play, 1, &claims(), &json!([]));
    play.sh("rm .review/critic-queue.json");
    play.advance("accepted").ok().says("switched itself off");
    assert_eq!(play.state("config")["active"], false);
}

#[test]
fn an_earlier_plans_report_accepts_no_later_plan() {
    let play = Play::at("map-hyperplan", "debate");
    report(&play, 1, &claims(), &json!([]));
    play.sh("mergeseal flow advance accepted; mergeseal flow start map-hyperplan");
    play.advance("accepted").exits(1).says("is missing");
    assert_eq!(play.sh("ls .review/reports/map-*/"), "debate-round-1.json");
}

#[test]
fn another_sessions_queue_does_not_switch_the_workflow_off() {
    let play = Play::at("map-hyperplan", "revise");
    report(&play, 1, &claims(), &json!([]));
    play.set("critic-queue", &json!({"session_id": "old", "pending_items": [{"id": "c1"}]}));
    assert_eq!(play.stop(Cursor, 0), None);
    assert!(
        play.run("mergeseal advance-critic-queue . c1").ok().json()["deactivate_skipped"]
            .is_string()
    );
    assert_eq!(play.state("config")["active"], true);
}

#[test]
fn a_p0_is_seen_however_it_is_written_and_null_is_an_empty_list() {
    let play = Play::at("map-hyperplan", "debate");
    for p0 in
        [json!({"severity": "P0 (blocker)", "desc": "Loses writes"}), json!("[P0] Loses writes")]
    {
        report(&play, 1, &claims(), &json!([p0]));
        play.advance("accepted")
            .exits(1)
            .says("Loses writes")
            .says("then write .review/reports/debate-round-2.json");
    }
    report(&play, 2, &claims(), &Value::Null);
    play.advance("accepted").ok();
}

#[test]
fn an_architect_cast_as_a_critic_reads_only_until_the_debate_is_over() {
    for host in HOSTS {
        let play = Play::at("map-hyperplan", "critics");
        play.edit("config", "roles", json!({"critic-architecture": "architect"}));
        play.with_subagent(host, "architect", |critic| {
            critic.writes(".specs/plan.md").denies("reads only");
        });
        play.advance("revise").ok();
        play.with_subagent(host, "architect", |itself| itself.writes(".specs/plan.md").passes());

        play.run("mergeseal flow finish; mergeseal flow start multi-agent-pr")
            .says("cannot be spawned: coder, tester");
    }
}

#[test]
fn no_report_from_before_the_start_accepts_a_plan() {
    let play = Play::new();
    play.set(
        "reports/debate-round-2",
        &json!({"session_id": "long-ago", "round": 2, "claims": claims()}),
    );
    play.sh("mergeseal flow start map-hyperplan; mergeseal flow advance debate");
    play.advance("accepted").exits(1).says("is missing");
    assert!(play.has("reports/long-ago/debate-round-2"));
}

#[test]
fn a_queue_that_keeps_the_examples_session_id_counts() {
    let play = Play::at("map-hyperplan", "revise");
    report(&play, 1, &claims(), &json!([]));
    play.set("critic-queue", &json!({"session_id": "...", "pending_items": [{"id": "c1"}]}));
    play.advance("accepted").exits(1).says("1 open item");
}

#[test]
fn resolved_items_are_dropped_while_a_p0_keeps_the_plan_open() {
    let play = Play::at("map-hyperplan", "revise");
    report(&play, 1, &claims(), &json!([{"severity": "P0", "desc": "Loses writes"}]));
    play.set("critic-queue", &json!({"pending_items": [{"id": "c1"}, {"id": "c2"}]}));
    let answer = play.run("mergeseal advance-critic-queue . c1,c2 --increment-round");
    assert!(answer.exits(1).json()["hints"][0].as_str().unwrap().contains("debate-round-2.json"));
    assert_eq!(play.state("critic-queue")["pending_items"], json!([]));
    assert_eq!(play.stop(Cursor, 0), None);

    report(&play, 2, &claims(), &json!([]));
    play.run("mergeseal advance-critic-queue")
        .ok()
        .says("Next: mergeseal flow advance merge-back-to-plan");
}

#[test]
fn an_item_that_remains_leads_to_the_next_rounds_report_until_the_rounds_are_spent() {
    let play = Play::at("map-hyperplan --max-rounds 2", "revise");
    report(&play, 1, &claims(), &json!([]));
    play.set("critic-queue", &json!({"pending_items": [{"id": "c1"}, {"id": "c2"}]}));
    let count_a_round = "mergeseal advance-critic-queue . c1 --increment-round";
    play.run(count_a_round).ok().says("Next: mergeseal flow advance debate");
    play.advance("debate").ok().says("Next: write .review/reports/debate-round-2.json");
    play.run(count_a_round).ok().says("Next: stop, and ask the user");
}
