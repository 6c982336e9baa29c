//! Taking over from the MAP engine.

use serde_json::json;

use crate::support::play::{PUSH, Play};

const HOOKS: &str = r#"{
  "version": 1,
  "hooks": {
    "stop": [
      {"command": "./notify.sh"},
      {"command": "python3 /x/review_gate.py stop-check", "omc": true}
    ]
  }
}
"#;

fn map_user() -> Play {
    let play = Play::new();
    let head = play.rev("HEAD");
    let marker = json!({"type": "coder", "branch": "feature", "head_sha": head, "source": "cursor-subagentStop", "seal": "00"});
    play.write(format!(".review-session/feature/{head}/coder-1.json"), marker.to_string());
    play.write(".review-verdict.json", json!({"head_sha": head, "p0": 0, "p1": 0}).to_string());
    play.write(".review-session.json", "{}");
    play.write(".cursor/hooks.json", HOOKS);
    play
}

fn snapshot(play: &Play) -> String {
    play.sh("find . -path ./.git -prune -o -type f -exec cksum {} + -o -print | sort")
}

#[test]
fn a_dry_run_changes_nothing_and_a_rollback_undoes_everything() {
    let play = map_user();
    let before = snapshot(&play);
    play.run("mergeseal migrate")
        .ok()
        .says("Would copy .review-verdict.json to .review/verdict.json")
        .says("Would retire");
    assert_eq!(snapshot(&play), before);

    play.run("mergeseal migrate --apply").ok();
    assert!(play.has("verdict") && play.has("session-summary") && play.markers().len() == 1);
    assert_eq!(
        play.read_json(".cursor/hooks.json")["hooks"]["stop"],
        json!([{"command": "./notify.sh"}])
    );
    play.run("mergeseal migrate --apply").ok().says("Nothing to migrate");

    play.run("mergeseal migrate --rollback").ok();
    assert_eq!(snapshot(&play), before);
    play.run("mergeseal migrate --rollback").exits(2).says("no migration to undo");
}

#[test]
fn an_active_session_goes_on_and_its_old_markers_open_nothing() {
    let play = map_user();
    play.set("config", &json!({"active": true, "session_id": "map-20260102-a1b2c3", "reviewers": ["grok-4.5"], "roles": ["coder"]}));
    play.set(
        "progress",
        &json!({"session_id": "map-20260102-a1b2c3", "phase": "fix-round-1", "schema_version": 2}),
    );
    play.set("verdict", &json!({"newer": true}));
    play.run("mergeseal migrate --apply").ok().says("multi-agent-pr is active");
    assert_eq!(play.state("verdict"), json!({"newer": true}));
    assert!(play.has("legacy/.review-verdict"));
    play.run("mergeseal status").says("[fix-round-1]");
    play.ask(PUSH).denies("has no review").denies("coder marker");
}

#[test]
fn a_rollback_keeps_what_was_added_since() {
    let play = map_user();
    play.write("../home/.cursor/hooks.json", HOOKS);
    play.run("mergeseal migrate --apply").ok().says("which serve all your repositories");
    play.write(
        ".cursor/hooks.json",
        play.read(".cursor/hooks.json").replace("./notify.sh", "./new.sh"),
    );
    play.set("verdict", &json!({"newer": true}));
    play.run("mergeseal migrate --rollback").ok();
    let hooks = play.read(".cursor/hooks.json");
    assert!(
        hooks.contains("./new.sh") && hooks.contains("review_gate.py") && !hooks.contains("notify"),
        "{hooks}"
    );
    assert_eq!(play.read("../home/.cursor/hooks.json"), HOOKS);
    assert!(play.has("verdict"));
}

#[test]
fn the_engines_skills_are_pointed_out_and_left_alone() {
    let play = map_user();
    let old = "Run python3 $OMC_ROOT/hooks/review_gate.py";
    play.write("../home/.cursor/skills/multi-agent-pr/SKILL.md", old);
    play.write(".cursor/skills/map-security/SKILL.md", "Run mergeseal flow start");
    play.run("mergeseal migrate").ok().says("skills/multi-agent-pr still drives the MAP engine");
    let answer = play.run("mergeseal migrate --apply --json").ok().json();
    assert_eq!(answer["old_skills"].as_array().unwrap().len(), 1);
    assert_eq!(play.read("../home/.cursor/skills/multi-agent-pr/SKILL.md"), old);
}

#[test]
fn install_and_doctor_notice_the_engine_in_the_users_own_hooks() {
    let play = Play::new();
    play.write("../home/.cursor/hooks.json", HOOKS);
    let notice = "still runs the MAP engine";
    for command in ["doctor", "install --project .", "doctor", "install"] {
        let said = play.run(&format!("mergeseal {command}")).says("mergeseal migrate").all();
        assert_eq!(said.matches(notice).count(), 1, "{command}: {said}");
    }
    play.sh("mergeseal migrate --apply");
    assert!(!play.run("mergeseal doctor").all().contains(notice));
}

#[test]
fn a_model_that_is_no_longer_offered_is_said_though_a_hook_started_the_review() {
    let play = map_user();
    play.set("config", &json!({"active": true, "models": ["gpt-4-retired", "grok-4.5"]}));
    let warning = "`gpt-4-retired` in .review/config.json is not offered";
    let said = play.run("mergeseal migrate --apply").ok().says(warning).all();
    assert!(!said.contains("`grok-4.5`"), "{said}");

    play.set("progress", &json!({"phase": "review-pending"}));
    play.ask("ls").passes();
    play.await_worker();
    for command in ["status", "review --json", "flow advance review-pending"] {
        play.run(&format!("mergeseal {command}")).says(warning);
    }
}
