//! The state machine of `multi-agent-pr`, driven by commands and by hand.

use serde_json::json;

use crate::support::play::{PUSH, Play};
use crate::support::{BLOCK, HOSTS, Host, PASS, World, wait_until};

#[test]
fn multi_agent_pr_goes_from_spec_to_merge_with_one_fix_round() {
    for host in HOSTS {
        let play = Play::at("multi-agent-pr", "spec-writing");
        play.with_subagent(host, "architect", |architect| {
            architect.writes(".specs/div.md").passes();
        });
        play.sh("mergeseal flow advance; mergeseal flow advance adjudication; mergeseal flow advance coding");
        play.code(host);
        play.advance("testing").ok();
        play.with_subagent(host, "tester-writer", |_| {
            play.commit("tests/test_div.py", "pass\n");
        });

        play.reviewer_replies(BLOCK);
        play.review();
        assert_eq!(play.phase(), "synthesis-complete");
        let (verdict, queue) = (play.state("verdict"), play.state("fix-queue"));
        assert_eq!((&verdict["verdict"], &verdict["p1"]), (&json!("NEEDS_WORK"), &json!(1)));
        assert_eq!(queue["p1_issues"][0]["id"], "f1");
        assert!(play.stop(host, 0).unwrap().contains("f1 P1 src/calc.py:5 Divides by zero"));
        play.advance("merge-ready").exits(1).says("Divides by zero");

        play.advance("fix-round").ok().says("fix-round-1").says("Next: have a coder");
        play.code(host);
        play.reviewer_replies(&format!(
            "```json\n{}\n```\n{PASS}",
            json!({"prior": [{"id": "f1", "status": "fixed"}]})
        ));
        play.review();
        assert_eq!(play.phase(), "merge-ready");
        assert_eq!(play.state("verdict")["head_sha"], play.rev("HEAD"));
        assert!(!play.has("fix-queue"));
        assert_eq!(play.stop(host, 0), None);

        play.ask(PUSH).passes();
        play.sh(PUSH);
        play.sh(
            "mergeseal flow advance merged; mergeseal flow advance cleanup; mergeseal flow finish",
        );
        assert_eq!(play.state("config")["active"], false);
        assert!(play.job_files().is_empty(), "nothing is left to demand anything of");
    }
}

#[test]
fn status_shows_the_phases_the_current_one_and_what_it_lacks() {
    let play = Play::at("multi-agent-pr", "coding");
    play.run("mergeseal status")
        .says("adjudication > [coding] > testing")
        .says("No coder has finished");
    let status = play.run("mergeseal status --json").json();
    assert_eq!(status["workflow"]["phase"], "coding");
}

#[test]
fn illegal_moves_are_explained() {
    let play = Play::new();
    play.advance("coding").exits(2).says("mergeseal flow start");
    play.sh("mergeseal flow start multi-agent-pr; mergeseal flow advance testing");
    play.advance("spec-writing").exits(2).says("cannot go back from testing to spec-writing");
    play.advance("hunt")
        .exits(2)
        .says("has no phase `hunt`")
        .says("config-confirmed, spec-writing");
    play.run("mergeseal flow start map-security").exits(2).says("already active");
    assert_eq!(play.advance("hunt --json").json()["ok"], false);
    assert_eq!(play.phase(), "testing");
}

#[test]
fn skipping_forward_cannot_pass_the_gate() {
    let play = Play::at("multi-agent-pr", "coding");
    for phase in ["merge-ready", "merged", "cleanup"] {
        play.advance(phase).exits(1).says("has no review").says("coder marker");
    }
    play.sh("git checkout -q main");
    play.advance("merge-ready").exits(1).says("nothing to merge");
    assert_eq!(play.phase(), "coding");
}

#[test]
fn merge_ready_is_taken_back_if_written_by_hand_or_outdated_by_a_commit_or_a_tier() {
    let play = Play::at("multi-agent-pr", "coding");
    play.code(Host::Claude);
    play.edit("progress", "phase", "merge-ready");
    play.ask(PUSH).denies("has no review");
    assert_eq!(play.phase(), "synthesis-complete");

    play.review();
    assert_eq!(play.phase(), "merge-ready");
    play.commit("late.txt", "late\n");
    play.ask("ls").passes();
    assert_eq!(play.phase(), "synthesis-complete");

    play.review();
    play.edit("config", "tier", "large");
    play.ask("ls").passes();
    assert_eq!(play.phase(), "synthesis-complete");
}

#[test]
fn review_pending_written_by_hand_starts_one_review_at_any_event() {
    for event in ["stop", "postToolUse"] {
        let play = Play::new();
        play.write(
            ".review/config.json",
            "\u{feff}{\"Active\": \"true\", \"tier\": \"Hotfix\", \"mine\": [1]}\r\n",
        );
        play.set("progress", &json!({"phase": "Review_Pending", "notes": "keep"}));
        std::thread::scope(|scope| {
            for _ in 0..4 {
                scope.spawn(|| play.send(Host::Cursor, event, &json!({"tool_name": "Read"})));
            }
        });
        play.await_worker();
        assert_eq!(play.reviewer_calls().len(), 1);
        assert_eq!(play.phase(), "synthesis-complete", "no coder has worked on it");
        assert_eq!(play.state("progress")["notes"], "keep");
        play.sh("mergeseal flow finish");
        assert_eq!(play.state("config")["mine"], json!([1]));
    }
}

#[test]
fn a_review_that_did_not_run_is_not_started_again_by_events() {
    let play = Play::at("multi-agent-pr", "coding");
    play.code(Host::Cursor);
    play.reviewer_runs("echo 'You have hit your usage limit' >&2; exit 1");
    play.advance("review-pending").ok();
    play.await_workers();
    let calls = play.reviewer_calls().len();
    let notice = play.send(Host::Claude, "stop", &json!({}))["systemMessage"].to_string();
    assert!(calls > 0 && notice.contains("no verdict yet"), "{notice}");
    for host in HOSTS {
        assert_eq!(play.stop(host, 0), None);
    }
    assert_eq!((play.phase().as_str(), play.has("verdict")), ("review-pending", false));

    play.reviewer_replies(PASS);
    play.run("mergeseal review").ok();
    assert_eq!((play.phase().as_str(), play.reviewer_calls().len()), ("merge-ready", calls + 1));
}

#[test]
fn commits_made_during_a_review_get_one_more_review_and_not_one_each() {
    let play = Play::at("multi-agent-pr", "coding");
    play.code(Host::Claude);
    let wait = "for _ in $(seq 1200); do [ -f \"$HOME/go\" ] || sleep 0.1; done";
    play.reviewer_runs(&format!("{wait}\n{}", World::printing(PASS)));
    play.advance("review-pending").ok();
    for name in ["a", "b"] {
        play.commit(name, name);
        play.ask("ls").passes();
    }
    play.code(Host::Claude);
    play.write("../home/go", "");
    wait_until("the last commit has passed", || {
        play.ask("ls").passes();
        play.phase() == "merge-ready"
    });
    assert_eq!(play.reviewer_calls().len(), 2);
}

#[test]
fn a_reviewers_own_hooks_start_nothing_and_write_nothing() {
    let mut play = Play::new();
    play.set("config", &json!({"active": true}));
    play.set("progress", &json!({"phase": "review-pending"}));
    play.0.env.insert("MERGESEAL_IN_REVIEW".into(), "1".into());
    assert_eq!(play.stop(Host::Cursor, 0), None);
    play.send(Host::Cursor, "subagentStop", &Play::subagent(Host::Cursor, "a", "coder"));
    assert_eq!(play.sh("ls .review"), "config.json\nprogress.json");
    assert!(play.job_files().is_empty());
}

#[test]
fn a_broken_progress_file_is_named_and_set_aside_and_loses_no_phase() {
    let play = Play::at("multi-agent-pr", "testing");
    play.write(".review/progress.json", "{\"phase\": \"cod");
    play.ask("ls").passes();
    play.run("mergeseal status").says("progress.json is not valid").says("[testing]");
    play.code(Host::Claude);
    assert_eq!((play.phase().as_str(), play.markers().len()), ("testing", 1));
    assert_eq!(play.read(".review/progress.json.broken"), "{\"phase\": \"cod");
}

#[test]
fn each_worktree_has_its_own_workflow() {
    let play = Play::at("map-hyperplan", "draft");
    play.sh("git worktree add -q ../other -b other main; cd ../other; echo x > x; git add x; git commit -qm X");
    play.run("cd ../other && mergeseal review && mergeseal status").ok();
    play.run("cd ../other && mergeseal flow start map-security").ok();
    assert_eq!(play.state("config")["workflow"], "map-hyperplan");
}

#[test]
fn an_agents_own_notes_in_progress_do_not_cost_it_the_phase() {
    let play = Play::at("multi-agent-pr", "coding");
    let notes =
        json!({"phase": "testing", "blocked": false, "follow_up": "ask", "fix_round": "n/a"});
    play.set("progress", &notes);
    play.run("mergeseal status").says("[testing]");
}

#[test]
fn status_shows_a_phase_written_by_hand_and_sets_nothing_off() {
    let play = Play::at("multi-agent-pr", "coding");
    let files = || play.sh("find .review .git/mergeseal -type f -exec cksum {} + | sort");
    for (written, shown) in
        [("review-pending", "[review-pending]"), ("merge-ready", "[synthesis-complete]")]
    {
        play.edit("progress", "phase", written);
        let before = files();
        play.run("mergeseal status").says(shown);
        assert_eq!(files(), before);
    }
    assert!(play.reviewer_calls().is_empty());
}

#[test]
fn status_says_why_a_file_written_by_hand_had_no_effect() {
    let play = Play::new();
    play.set("config", &json!({"active": true, "session_id": "a"}));
    play.write(".review/progress.json", "{\"phase\": \"coding\",}");
    play.run("mergeseal status").says("progress.json is not valid: trailing comma");
    play.stop(Host::Claude, 0);
    play.run("mergeseal status").says("was set aside").says("trailing comma");
    play.set("progress", &json!({"session_id": "b", "phase": "coding"}));
    play.run("mergeseal status").says("[config-confirmed]").says("its session_id is not");
    play.edit("config", "max_rounds", "two");
    play.run("mergeseal status").says("config.json is not valid: `max_rounds`");
    let with_nothing_to_land = "git checkout -q origin/main; mergeseal status; git checkout -q -";
    play.run(with_nothing_to_land).says("OPEN").says("config.json is not valid");
}

#[test]
fn state_that_was_begun_by_hand_stays_out_of_git() {
    let play = Play::new();
    play.set("config", &json!({"active": true}));
    play.set("progress", &json!({"phase": "coding"}));
    play.ask("git add -A").passes();
    assert_eq!(play.sh("git status --porcelain"), "");
}
