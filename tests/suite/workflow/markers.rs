//! What subagents leave behind, and what that is worth.

use serde_json::json;

use crate::support::play::{PUSH, Play};
use crate::support::{BLOCK, HOSTS, Host, PASS};

const NO_CODER: &str = "needs a coder marker";

fn lacks_coder(play: &Play) -> bool {
    play.run("mergeseal status").all().contains(NO_CODER)
}

#[test]
fn each_record_is_written_once_however_often_the_event_comes() {
    for host in HOSTS {
        let play = Play::at("multi-agent-pr", "coding");
        let coder = Play::subagent(host, "../a\nb", "coder");
        for event in ["subagentStart", "subagentStart", "subagentStop", "subagentStop"] {
            play.send(host, event, &coder);
        }
        play.commit("later.txt", "later\n");
        play.send(host, "subagentStop", &coder);

        let [marker] = &play.markers()[..] else { panic!("{:?}", play.markers()) };
        assert!(
            marker.starts_with(play.repo.join(".review/session/feature").join(play.rev("HEAD~")))
        );
        assert_eq!(play.read_json(marker)["type"], "coder");
        assert_eq!(play.sh("ls .review/roles | wc -l"), "1");
        assert_eq!(play.state("session-summary")["subagents"].as_array().unwrap().len(), 1);
        assert_eq!(play.state("progress")["completed"], json!(["coder"]));
    }
}

#[test]
fn sixty_four_hooks_at_once_lose_no_marker() {
    const HOOK_DEADLINE: std::time::Duration = std::time::Duration::from_secs(20);
    let play = Play::new();
    play.set("config", &json!({"active": true}));
    play.set("progress", &json!({"phase": "coding"}));
    std::thread::scope(|scope| {
        for number in 0..64 {
            let (play, host) = (&play, HOSTS[number % 2]);
            scope.spawn(move || {
                // They take turns, so on a busy machine the last may meet the hook's deadline. Only
                // such a hook is asked again: one that ends in time must have left its marker.
                let stop = Play::subagent(host, &format!("a{number}"), "coder");
                for _ in 0..5 {
                    let start = std::time::Instant::now();
                    play.send(host, "subagentStop", &stop);
                    if start.elapsed() < HOOK_DEADLINE {
                        break;
                    }
                }
            });
        }
    });
    assert_eq!(play.markers().len(), 64);
    assert_eq!(play.state("session-summary")["subagents"].as_array().unwrap().len(), 64);
}

#[test]
fn subagents_leave_nothing_where_no_workflow_is_active() {
    let play = Play::new();
    for host in HOSTS {
        play.with_subagent(host, "reviewer", |reviewer| reviewer.writes("src/calc.py").passes());
        assert_eq!(play.context(host, "sessionStart", &json!({})), "");
    }
    assert!(!play.repo.join(".review").exists() && !play.repo.join(".git/mergeseal").exists());
}

#[test]
fn a_failed_subagent_and_a_compaction_earn_no_marker() {
    let play = Play::at("multi-agent-pr", "coding");
    play.send(
        Host::Cursor,
        "subagentStop",
        &json!({"subagent_id": "a", "subagent_type": "coder", "status": "error"}),
    );
    play.send(Host::Claude, "subagentStop", &json!({"agent_id": "b", "agent_type": ""}));
    assert!(play.markers().is_empty());
}

#[test]
fn hand_written_markers_and_verdicts_count_for_nothing() {
    let play = Play::at("multi-agent-pr", "coding");
    play.with_subagent(Host::Claude, "tester-writer", |_| {});
    let [marker] = &play.markers()[..] else { panic!() };
    let forged = play.read(marker).replace("\"tester\"", "\"coder\"");
    play.write(marker.to_str().unwrap().replace("/tester-", "/coder-"), forged);
    play.set("verdict", &json!({"branch": "feature", "head_sha": play.rev("HEAD"), "p0": 0, "p1": 0, "reviewers": ["a"]}));
    play.ask(PUSH).denies(NO_CODER).denies("has no review");

    play.code(Host::Claude);
    play.review();
    play.ask(PUSH).passes();
}

#[test]
fn a_coder_marker_survives_later_commits_and_rewrites_but_not_losing_its_commit() {
    let play = Play::at("multi-agent-pr", "coding");
    play.code(Host::Cursor);
    play.commit("tests/test_a.py", "pass\n");
    play.advance("testing").ok();
    for rewrite in [
        "git commit -q --amend -m Reworded",
        "git branch -m renamed",
        "git checkout -q main; echo x > x; git add x; git commit -qm X; git push -q; git checkout -q -; git rebase -q main",
        "mergeseal flow advance testing; git reset -q --soft main; git commit -qm Squashed",
    ] {
        play.sh(rewrite);
        assert!(!lacks_coder(&play), "{rewrite}");
    }
    play.sh("git reset -q --hard main");
    play.commit("own.txt", "by the lead\n");
    assert!(lacks_coder(&play));
}

#[test]
fn a_coder_may_leave_the_commit_to_the_lead_but_vouches_for_no_other_branch_or_workflow() {
    let play = Play::new();
    play.sh("git checkout -qb fresh main; mergeseal flow start multi-agent-pr; mergeseal flow advance coding");
    play.with_subagent(Host::Claude, "coder", |_| {});
    play.sh("git checkout -q feature");
    assert!(lacks_coder(&play));
    play.sh("git checkout -q fresh");
    play.commit("new.txt", "left by the coder\n");
    assert!(!lacks_coder(&play));

    play.sh(&format!("{PUSH}; mergeseal flow finish; mergeseal flow start multi-agent-pr"));
    assert!(play.markers().is_empty(), "the markers of landed work are pruned");
    play.commit("next.txt", "by the lead\n");
    assert!(lacks_coder(&play));
}

#[test]
fn a_reviewer_subagent_earns_a_receipt_only_if_trusted_and_cannot_be_talked_out_of_a_block() {
    let play = Play::at("multi-agent-pr", "coding");
    play.code(Host::Claude);
    let review = |report: &str, meanwhile: &str| {
        let mut reviewer = Play::subagent(Host::Claude, "r", "reviewer");
        play.send(Host::Claude, "subagentStart", &reviewer);
        play.sh(meanwhile);
        (reviewer["model"], reviewer["last_assistant_message"]) =
            ("claude-haiku-5-5".into(), report.into());
        play.send(Host::Claude, "subagentStop", &reviewer);
    };
    review(PASS, ":");
    play.ask(PUSH).denies("has no review");

    play.policy("trust_subagent_reviews = true");
    review("Looks fine", ":");
    review(PASS, "git commit -q --allow-empty -m Meanwhile");
    review(PASS, "echo edit >> README.md");
    play.ask(PUSH).denies("has no review");
    review(PASS, "git checkout -q README.md");
    play.ask(PUSH).passes();

    play.commit("more.txt", "more\n");
    review(BLOCK, ":");
    review(PASS, ":");
    play.ask(PUSH).denies("Divides by zero");
}
