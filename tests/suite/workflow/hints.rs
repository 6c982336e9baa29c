//! What an agent is told at the start of a session, at a prompt and after a compaction.

use serde_json::json;

use crate::support::play::Play;
use crate::support::{HOSTS, Host, wait_until};

#[test]
fn a_session_starts_knowing_where_the_work_stands() {
    let play = Play::at("multi-agent-pr", "coding");
    for (host, fields) in [(Host::Cursor, json!({})), (Host::Claude, json!({"source": "compact"}))]
    {
        let context = play.context(host, "sessionStart", &fields);
        assert!(context.contains("multi-agent-pr") && context.contains("[coding]"), "{context}");
    }
}

#[test]
fn cursor_is_told_again_by_the_channels_that_it_really_has() {
    let play = Play::at("multi-agent-pr", "coding");
    let after_tool = || play.context(Host::Cursor, "postToolUse", &json!({"tool_name": "Read"}));
    assert!(
        play.context(Host::Cursor, "beforeSubmitPrompt", &json!({"prompt": "Go on"}))
            .contains("at phase coding")
    );
    assert_eq!(after_tool(), "");
    assert!(
        play.send(Host::Cursor, "preCompact", &json!({}))["user_message"]
            .as_str()
            .unwrap()
            .contains("coding")
    );
    assert!(after_tool().contains("[coding]"));
    assert_eq!(after_tool(), "");
}

#[test]
fn slow_signals_come_from_a_worker_and_the_forge_is_asked_once() {
    let play = Play::new();
    play.commit("todo.py", &"# TODO: more\n".repeat(20));
    play.write(".specs/a/one.md", "\u{feff}---\r\nStatus: Draft\r\n---\r\n");
    play.write(".specs/two.md", "---\nstatus: accepted\n---\nstatus: draft\n");
    play.program("gh", r#"echo >> ~/asked; for _ in $(seq 1200); do [ -f ~/go ] || sleep 0.1; done; echo '[{"number": 1}]'"#);
    let start = || play.context(Host::Claude, "sessionStart", &json!({}));
    let first = start();
    assert!(first.contains("1 draft spec (.specs/a/one.md): consider map-hyperplan"), "{first}");
    assert!(!first.contains("security"), "the start did not wait for gh");

    play.write("../home/go", "");
    wait_until("the survey is in", || {
        start().contains("1 open issue labelled security: consider map-security")
    });
    assert!(start().contains("20 TODO or FIXME lines: consider map-refactor"));
    assert_eq!(play.read("../home/asked"), "\n");
    play.set("config", &json!({"routing_thresholds": {"todo_fixme_count": 21}}));
    assert!(!start().contains("TODO"));
}

#[test]
fn routing_rules_pick_the_highest_priority_and_list_ties() {
    let play = Play::new();
    let hint =
        |host, prompt: &str| play.context(host, "beforeSubmitPrompt", &json!({"prompt": prompt}));
    assert_eq!(hint(Host::Claude, "Refactor this"), "", "this project has not chosen workflows");
    play.sh("mkdir .specs");
    assert!(hint(Host::Claude, "Refactor this").contains("map-refactor"));

    let rule = |workflow, signal, priority| json!({"workflow": workflow, "signals": [signal], "priority": priority});
    let rules = [
        rule("multi-agent-pr", "ship", 1),
        rule("map-security", "安全", 9),
        rule("map-hyperplan", "Plan", 9),
    ];
    play.set("routing-rules", &json!({"rules": rules}));
    for host in HOSTS {
        assert!(
            hint(host, "ship the 安全 PLAN").contains("the map-security or map-hyperplan workflow")
        );
        assert_eq!(hint(host, "Refactor this"), "");
        assert!(play.context(host, "sessionStart", &json!({})).contains("multi-agent-pr for ship"));
    }
}

#[test]
fn knowledge_files_are_checked_and_kept() {
    let play = Play::at("multi-agent-pr", "coding");
    play.write(".review/knowledge/pr1/learnings.md", "Sources: the log");
    play.write(".review/knowledge/pr1/decisions.md", "Decision: use SQLite");
    play.write(".review/knowledge/pr2/learnings.md", "It was slow");
    for command in ["mergeseal status", "mergeseal flow finish"] {
        let said = play
            .run(command)
            .says("pr1/decisions.md does not")
            .says("pr2/learnings.md gives neither")
            .all();
        assert!(!said.contains("pr1/learnings.md"));
    }
    assert_eq!(play.read(".review/knowledge/pr2/learnings.md"), "It was slow");
}
