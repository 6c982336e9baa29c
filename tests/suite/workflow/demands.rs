//! What a workflow, a tier and the policy's checks add to the gate.

use serde_json::json;

use crate::support::play::{PUSH, Play};
use crate::support::{Host, World};

const NO_CODER: &str = "needs a coder marker";

fn reviewed_without_a_coder() -> Play {
    let play = Play(World::copy_of("reviewed without a coder", || {
        let play = Play::at("multi-agent-pr", "coding");
        play.sh("mergeseal review || true");
        play.0
    }));
    play.ask(PUSH).denies(NO_CODER);
    play
}

#[test]
fn no_way_of_ending_a_workflow_drops_its_demands() {
    for ending in [
        "mergeseal flow finish",
        "echo '{\"active\": false}' > .review/config.json",
        "rm .review/config.json",
        "git clean -fdxq",
        "echo '{\"active\": true, \"workflow\": \"map-security\"}' > .review/config.json",
        "mergeseal flow finish; git checkout -qb renamed; git branch -qD feature; git commit -q --amend -m Reworded",
        "mergeseal flow finish; git reset -q --soft main; echo x > x; git add x; git commit -qm Again",
        "mergeseal flow finish; git checkout -qb picked main; echo x > x; git add x; git commit -qm X; git cherry-pick feature; git branch -qD feature",
    ] {
        let play = reviewed_without_a_coder();
        play.sh(ending);
        play.ask("ls").passes();
        play.sh("mergeseal review || true");
        play.ask(PUSH).denies(NO_CODER);
    }
}

#[test]
fn a_finished_workflow_demands_nothing_of_other_work() {
    let play = reviewed_without_a_coder();
    play.run("mergeseal flow finish").ok().says("Its demands stay");
    play.sh("git checkout -qb other main");
    play.commit("other.txt", "other\n");
    play.sh("mergeseal review");
    play.ask(PUSH).passes();
    play.ask("gh pr merge 7").denies(NO_CODER);
}

#[test]
fn a_workflow_whose_files_are_deleted_keeps_its_own_branch_and_claims_no_other() {
    let play = Play::new();
    play.sh("git checkout -q main; mergeseal flow start multi-agent-pr; git checkout -qb own");
    play.commit("own.txt", "own\n");
    play.ask("rm .review/config.json").passes();
    play.sh("rm .review/config.json");
    play.ask(PUSH).denies(NO_CODER);
    play.sh("git checkout -q feature; mergeseal review; mergeseal flow finish");
    play.ask(PUSH).passes();
    play.ask("git push origin own:main").denies(NO_CODER);
}

#[test]
fn a_job_that_was_squashed_on_the_forge_is_forgotten_once_its_branch_is_deleted() {
    let play = Play::at("multi-agent-pr", "coding");
    play.code(Host::Claude);
    play.review();
    play.sh("git checkout -q main; git branch -qD feature docs");
    play.commit("squashed.txt", "as the forge made it\n");
    play.sh("git push -q; mergeseal flow advance merged");
    assert_eq!(play.sh("mergeseal flow finish"), "Finished multi-agent-pr.");
    play.sh("mergeseal flow start map-security");
    assert_eq!((play.job_files().len(), play.markers().len()), (1, 0));
}

#[test]
fn a_workflow_written_by_hand_counts_at_once_and_stays_on_record() {
    let play = Play::new();
    play.sh("mergeseal review");
    play.set("config", &json!({"active": true, "tier": "large"}));
    play.ask(PUSH).denies(NO_CODER).denies("needs 3 distinct models");
    play.set("config", &json!({"active": true, "tier": "hotfix"}));
    play.ask(PUSH).denies("tier large: declared");
    play.set("config", &json!({"active": false}));
    play.ask(PUSH).denies(NO_CODER).denies("needs 3 distinct models");
}

#[test]
fn a_config_that_cannot_be_read_shuts_the_gate() {
    let play = Play::new();
    play.sh("mergeseal review");
    for config in [
        "{\"active\": tru",
        "",
        "{\"active\": true, \"workflow\": \"map-typo\"}",
        "{\"active\": true, \"tier\": \"huge\"}",
    ] {
        play.write(".review/config.json", config);
        play.ask(PUSH).denies("config.json is not valid");
        play.ask("ls").passes();
    }
    play.set("config", &json!({"active": false, "workflow": "long-gone"}));
    play.ask(PUSH).passes();
    play.set("config", &json!({"active": true, "tier": "", "max_rounds": 2.0, "session_id": 7}));
    play.ask(PUSH).denies(NO_CODER);
}

#[test]
fn only_a_person_drops_demands() {
    let play = reviewed_without_a_coder();
    let drop = "mergeseal flow finish --drop-demands --reason 'I wrote it'";
    play.ask(drop).denies("person");
    play.run(drop).exits(4);
    play.at_terminal(&format!("CLAUDECODE=1 {drop}")).exits(4);
    play.ask(PUSH).denies(NO_CODER);
    play.at_terminal(drop).ok();
    play.ask(PUSH).passes();
    play.run("mergeseal log").says("I wrote it");

    let play = reviewed_without_a_coder();
    play.at_terminal("mergeseal overrule --reason 'I wrote it'").ok();
    play.ask(PUSH).passes();
}

#[test]
fn a_damaged_record_keeps_the_gate_shut_and_says_how_to_recover() {
    let damages: [fn(String) -> String; 2] =
        [|text| text[..40].into(), |text| text.replace("multi-agent-pr", "map-security")];
    for damage in damages {
        let play = reviewed_without_a_coder();
        let [record] = &play.job_files()[..] else { panic!() };
        play.write(record, damage(play.read(record)));
        play.ask("ls").passes();
        play.run("mergeseal flow finish").exits(4);
        play.ask(PUSH)
            .denies("was edited, cut short")
            .denies("mergeseal flow finish --drop-demands");
        play.at_terminal("mergeseal flow finish --drop-demands").ok();
        play.ask(PUSH).passes();
    }
}

#[test]
fn the_tier_follows_the_change_and_the_worker_seats_enough_models() {
    let play = Play::at("multi-agent-pr --tier hotfix", "coding");
    play.code(Host::Claude);
    play.commit("src/login.py", "pass\n");
    play.ask(PUSH).denies("tier large: src/login.py is a risky path");
    play.review();
    assert_eq!((play.phase().as_str(), play.reviewer_calls().len()), ("merge-ready", 3));
    assert_eq!(play.state("verdict")["tier"], "large");
}

#[test]
fn the_confirmed_models_are_the_ones_that_review() {
    let play = Play::at("multi-agent-pr --models grok-4.5", "coding");
    play.review();
    assert_eq!(
        play.state("verdict")["reviewers"],
        json!([{"type": "cursor", "model": "grok-4.5", "verdict": "SHIP"}])
    );
}

#[test]
fn start_says_when_a_confirmed_model_will_not_review() {
    let play = Play::new();
    let start =
        |models| play.run(&format!("mergeseal flow start multi-agent-pr --models {models}"));
    start("nope:x").exits(2).says("nope");
    assert!(!play.has("config"));
    start("codex,").ok().says("codex is not installed");
    assert_eq!(play.state("config")["models"], json!(["codex"]));
    play.sh("mergeseal flow finish");
    play.policy("reviewers = [\"cursor:gpt-5.5-high\"]");
    start("grok-4.5").ok().says("--models has no effect");
}

#[test]
fn the_name_of_a_seat_is_not_taken_for_a_model() {
    let play = Play::at("multi-agent-pr", "coding");
    play.edit("config", "reviewers", json!(["reviewer-codex", "grok-4.5"]));
    play.review();
    assert_eq!(play.state("verdict")["reviewers"][0]["model"], "grok-4.5");
}

#[test]
fn start_says_when_a_tier_is_too_low_or_models_are_too_few() {
    let play = Play::new();
    play.policy("reviewers = [\"cursor:gpt-5.5-high\"]\n[tiers]\nrisky_paths = [\"*.PY\"]");
    let start = play.run("mergeseal flow start multi-agent-pr --tier hotfix");
    start.ok().says("hotfix gives way to tier large: src/calc.py is a risky path");
    start.says("needs 3 distinct models to pass, and only 1 can run here").says("[tiers]");
}

#[test]
fn tiers_apply_outside_workflows_only_if_the_policy_says_so() {
    let play = Play::new();
    play.commit("src/crypto.py", "pass\n");
    play.sh("mergeseal review");
    play.ask(PUSH).passes();
    play.policy("[tiers]\napply = \"always\"\nlarge = 2\nstandard = 2");
    play.ask(PUSH).denies("needs 2 distinct models");
    play.sh("mergeseal review");
    play.ask(PUSH).passes();
}

#[test]
fn attributes_do_not_shrink_a_change() {
    let play = Play::new();
    play.commit("src/table.py", &"row = 1\n".repeat(3000));
    play.commit(".gitattributes", "* -diff\n");
    play.sh("mergeseal review");
    play.policy("[tiers]\napply = \"always\"");
    play.ask(PUSH).denies("needs 3 distinct models");
}

#[test]
fn a_push_with_no_tier_to_infer_starts_no_git() {
    let play = Play::new();
    play.policy("checks = [\"true\"]");
    play.sh("mergeseal review");
    play.program("git", "touch \"$HOME/git-ran\"; exit 1");
    play.ask(PUSH).passes();
    assert!(!play.home.join("git-ran").exists());
}

#[test]
fn checks_must_have_passed_at_the_landing_commit() {
    let play = Play::new();
    play.policy("checks = [\"test -f ok\"]");
    play.ask(PUSH).denies("`test -f ok` has not been run");
    play.write("ok", "not committed");
    play.run("mergeseal review").exits(1).says("`test -f ok` failed");
    play.ask(PUSH).denies("`test -f ok` failed");
    assert!(play.reviewer_calls().is_empty(), "no model is paid while a check fails");

    play.commit("ok", "committed");
    play.sh("mergeseal review");
    play.ask(PUSH).passes();
    play.sh("git commit -q --amend -m Reworded");
    play.ask(PUSH).denies("has not been run");
}

#[test]
fn work_on_a_second_branch_keeps_its_demands() {
    let play = Play::at("multi-agent-pr", "coding");
    play.sh("git checkout -qb second main");
    play.commit("src/second.py", "pass\n");
    play.stop(Host::Claude, 0);
    play.sh("git checkout -q main; mergeseal flow finish; git checkout -q second; mergeseal review || true");
    play.ask(PUSH).denies(NO_CODER);
}

#[test]
fn finishing_on_another_branch_puts_no_demand_on_it() {
    let play = Play::new();
    play.sh("mergeseal review; git checkout -qb job main; mergeseal flow start multi-agent-pr");
    play.commit("src/job.py", "pass\n");
    play.sh("git checkout -q feature; mergeseal flow finish");
    play.ask(PUSH).passes();
    play.ask("git push origin job:main").denies(NO_CODER);
}
