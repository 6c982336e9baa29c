//! What `Next:` says off the usual path, and what the lead is told before a review is paid for.

use serde_json::json;

use crate::support::play::{PUSH, Play};
use crate::support::{BLOCK, Host};

#[test]
fn no_refusal_asks_for_a_review_that_could_not_open_the_gate() {
    for (start, phase, next) in [
        ("map-hyperplan", "config-confirmed", "mergeseal flow advance draft"),
        ("map-hyperplan", "debate", "write .review/reports/debate-round-1.json"),
        ("multi-agent-pr", "testing", "have a coder make or check the change, then have a tester"),
        ("multi-agent-pr", "synthesis-complete", "have a coder make or check the change, then"),
        ("map-security", "report", "write .review/reports/security-20"),
    ] {
        let play = Play::at(start, phase);
        for landing in [PUSH, "gh pr merge 7"] {
            let refusal = play.ask(landing);
            assert!(refusal.next().starts_with(next), "{start} {phase}: {refusal:?}");
        }
        for command in ["status", "show", "explain 'gh pr merge 7'", "run-checks", "review"] {
            play.run(&format!("mergeseal {command}")).says(&format!("Next: {next}"));
        }
    }
}

#[test]
fn a_demand_that_outlives_its_workflow_still_comes_before_the_review() {
    let play = Play::at("multi-agent-pr", "coding");
    play.sh("mergeseal flow finish");
    let refusal = play.ask(PUSH);
    assert!(refusal.denies("has no review").next().starts_with("have a coder"));
}

#[test]
fn a_coder_whose_stop_cursor_never_reports_is_not_asked_for_again() {
    let play = Play::at("multi-agent-pr --skip tester", "coding");
    play.spawn(Host::Cursor, "a", "coder").passes();
    play.conversation("child").writes("src/calc.py").passes();
    play.run("mergeseal status").says("Next: mergeseal flow advance review-pending");
}

#[test]
fn the_steps_pass_over_a_role_that_could_not_be_spawned() {
    let play = Play::at("multi-agent-pr", "config-confirmed");
    play.edit("config", "roles", json!({"coder": "coder"}));
    play.advance("").ok().says("PHASE coding").says("then mergeseal flow advance review-pending");
}

#[test]
fn at_the_workflows_own_round_limit_the_step_is_to_ask_the_user() {
    let play = Play::at("multi-agent-pr --max-rounds 0", "coding");
    play.code(Host::Claude);
    play.reviewer_replies(BLOCK);
    play.review();
    play.run("mergeseal review").exits(1).says("Next: stop, and ask the user");
    assert_eq!(play.stop(Host::Claude, 0), None);
    play.advance("fix-round").ok().says("Next: have a coder fix the items");
}

#[test]
fn rounds_that_a_person_grants_are_driven_like_any_other() {
    let play = Play::at("multi-agent-pr", "coding");
    play.policy("max_rounds = 2");
    play.reviewer_replies(BLOCK);
    for _ in 0..2 {
        play.code(Host::Claude);
        play.review();
    }
    play.run("mergeseal status").exits(4).says("Next: ask a person");
    drop(play.at_terminal("mergeseal review --restart"));
    assert!(play.stop(Host::Claude, 0).unwrap().contains("Next: mergeseal flow advance fix-round"));
}

#[test]
fn an_outgrown_tier_is_said_with_the_added_models_before_any_is_paid() {
    let play = Play::at("multi-agent-pr --tier hotfix", "coding");
    play.code(Host::Claude);
    play.commit(".specs/auth.md", &"A line\n".repeat(500));
    assert!(!play.run("mergeseal status").says("tier hotfix").all().contains("outgrown"));

    play.commit("src/login.py", "pass\n");
    let warning = "hotfix gives way to tier large: src/login.py is a risky path. 3 models must pass it, and not 1.";
    play.run("mergeseal status").says(warning);
    let added = ["claude-opus-4-8-thinking-high", "gemini-3.1-pro"];
    let named = format!("{warning} That adds cursor:{}, cursor:{}.", added[0], added[1]);
    play.advance("testing").ok().says(&named);
    assert!(play.reviewer_calls().is_empty());

    let review = play.run("mergeseal review");
    assert!(review.ok().stderr.split("Reviewing ").next().unwrap().contains(&named), "{review:?}");
    let calls = play.reviewer_calls();
    assert!(added.iter().all(|name| calls.iter().any(|call| call.option("--model") == Some(name))));
}

#[test]
fn merged_needs_a_merge_of_any_kind_and_fetches_to_see_it() {
    for merge in [
        "git merge -q --no-edit origin/feature",
        "git merge -q --squash origin/feature; git commit -qm Squashed",
        "git cherry-pick main..origin/feature",
        "git merge -q --squash origin/feature; git commit -qm Squashed; echo x > src/calc.py; git commit -qam Later",
    ] {
        let play = Play::at("multi-agent-pr", "coding");
        play.code(Host::Claude);
        play.review();
        play.sh("git push -q; git clone -qb main ../remote.git ../forge; cd ../forge
            echo x > x; git add x; git commit -qm Other; git push -q");
        play.advance("merged").exits(1).says("has not been merged").says("Next: push the branch");
        assert_eq!(play.phase(), "merge-ready");
        play.sh(&format!("cd ../forge; {merge}; git push -q"));
        play.advance("merged").ok();
    }
}

#[test]
fn nothing_is_merged_where_nothing_was_made_or_the_remote_is_out_of_reach() {
    let play = Play::new();
    play.sh("git checkout -qb fresh main; mergeseal flow start multi-agent-pr");
    play.advance("merged").exits(1).says("nothing to merge");

    play.advance("coding").ok();
    play.code(Host::Claude);
    play.review();
    play.sh("mv ../remote.git ../gone.git");
    play.advance("merged")
        .exits(1)
        .says("could not be fetched")
        .says("Next: git fetch origin main");
    play.advance("cleanup").ok();
}
