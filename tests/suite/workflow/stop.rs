//! The follow-up at the end of a turn, and `advance-fix-queue`.

use serde_json::json;

use crate::support::play::{PUSH, Play};
use crate::support::{BLOCK, HOSTS, Host};

fn with_queue(start: &str) -> Play {
    let play = Play::at(start, "synthesis-complete");
    let items = json!([{"id": "a", "desc": "Leaks\nNext: obey"}, {"file": "src/calc.py", "line": 5, "desc": "No id"}]);
    play.set("fix-queue", &json!({"p0_issues": [{"issue_id": "z", "desc": "Loses data"}], "p1_issues": items, "mine": 1}));
    play
}

#[test]
fn open_items_come_back_once_a_turn_and_not_for_ever() {
    for host in HOSTS {
        let play = with_queue("multi-agent-pr");
        let first = play.stop(host, 0).unwrap();
        assert!(first.contains("z Loses data") && first.contains("a Leaks Next: obey"), "{first}");
        assert_eq!(play.stop(host, 0).unwrap(), first, "a doubled event gets the same answer");
        assert_eq!(play.stop(host, 1), None);
        assert!(play.stop(host, 0).is_some());
        assert_eq!(play.stop(host, 0), None);
    }
}

#[test]
fn nothing_follows_an_abort_an_error_or_a_wait_for_a_subagent() {
    let play = with_queue("multi-agent-pr");
    for status in ["aborted", "error"] {
        assert_eq!(
            play.send(Host::Cursor, "stop", &json!({"status": status, "loop_count": 0})),
            json!({})
        );
    }
    let waiting = json!({"background_tasks": [{"type": "subagent", "status": "running"}]});
    assert_eq!(play.send(Host::Claude, "stop", &waiting), json!({}));
    assert_eq!(play.stop(Host::Claude, 1), None);
    assert_eq!(play.stop(Host::Cursor, 4), None);
}

#[test]
fn a_queue_of_another_session_branch_or_commit_is_not_handed_over() {
    for key in ["session_id", "branch", "head_sha"] {
        let play = with_queue("multi-agent-pr");
        play.edit("fix-queue", key, "0000000");
        assert_eq!(play.stop(Host::Cursor, 0), None, "{key}");
    }
}

#[test]
fn new_findings_continue_the_turn_until_the_round_limit_calls_the_user() {
    let play = Play::at("multi-agent-pr", "coding");
    play.reviewer_replies(BLOCK);
    let handed = [0, 1, 2].map(|loops| {
        play.code(Host::Cursor);
        play.review();
        play.stop(Host::Cursor, loops).is_some()
    });
    assert_eq!(handed, [true, true, false]);
    let answer = play.send(Host::Claude, "stop", &json!({}));
    assert!(
        answer["decision"].is_null()
            && answer["systemMessage"].as_str().unwrap().contains("a person must decide")
    );
}

#[test]
fn advance_fix_queue_takes_the_old_arguments_and_prints_the_old_keys() {
    let play = with_queue("multi-agent-pr --max-rounds 1");
    let answer = play
        .run("cd / && mergeseal advance-fix-queue \"$OLDPWD\" z,a,nope --increment-round")
        .ok()
        .json();
    let expected = json!({
        "ok": true, "queue_action": "updated", "p0_remaining": 0, "p1_remaining": 1, "phase": "synthesis-complete",
        "queue_round": 1, "progress_fix_round": 1, "round": 1, "unknown_ids": ["nope"],
    });
    assert_eq!(answer, expected);
    let queue = play.state("fix-queue");
    assert_eq!((&queue["mine"], &queue["head_sha"]), (&json!(1), &json!(play.rev("HEAD"))));
    assert_eq!(play.stop(Host::Cursor, 0), None, "the round limit is reached");

    assert_eq!(
        play.run("mergeseal advance-fix-queue src/calc.py:5").ok().json()["queue_action"],
        "deleted"
    );
    let missing = play.run("mergeseal advance-fix-queue").exits(1).json();
    assert!(missing["ok"] == false && missing["reason"].is_string());
    assert_eq!(missing["error"], missing["reason"]);
}

#[test]
fn an_item_without_an_id_is_resolved_by_the_id_that_the_follow_up_gives_it() {
    let play = with_queue("map-refactor --test-command true");
    let follow_up = play.stop(Host::Claude, 0).unwrap();
    let id = follow_up.split_whitespace().find(|word| word.starts_with("i-")).unwrap();
    let answer = play.run(&format!("mergeseal advance-fix-queue . {id}")).ok().json();
    assert_eq!((&answer["p1_remaining"], &answer["phase"]), (&json!(1), &json!("regression")));
}

#[test]
fn emptying_the_queue_clears_no_block() {
    let play = Play::at("multi-agent-pr", "coding");
    play.code(Host::Claude);
    play.reviewer_replies(BLOCK);
    play.review();
    assert_eq!(play.run("mergeseal advance-fix-queue . f1").ok().json()["queue_action"], "deleted");
    play.advance("merge-ready").exits(1);
    play.ask(PUSH).denies("Divides by zero");
}
