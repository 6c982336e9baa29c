//! Cursor does not say whose call it is. Each test is a reported way in which its events fall short.

use serde_json::json;

use crate::support::Host::Cursor;
use crate::support::play::{Caller, PUSH, Play};

const CODE: &str = "src/calc.py";

fn coding() -> Play {
    Play::at("multi-agent-pr", "coding")
}

fn in_background(play: &Play, id: &str, agent_type: &str) {
    play.spawn_with(
        Cursor,
        id,
        &json!({"subagent_type": agent_type, "prompt": "Go", "run_in_background": true}),
    )
    .passes();
}

#[test]
fn with_several_candidates_the_strictest_role_applies_and_the_lead_is_untouched() {
    let play = coding();
    play.spawn(Cursor, "a", "coder").passes();
    play.spawn(Cursor, "b", "reviewer").passes();
    play.conversation("unknown").writes(CODE).denies("reads only");
    play.conversation("c1").writes(".review/progress.json").passes();
    play.conversation("").writes(CODE).passes();

    play.send(Cursor, "subagentStop", &Play::subagent(Cursor, "b", "reviewer"));
    play.conversation("unknown").writes(CODE).passes();
}

#[test]
fn a_link_in_the_payload_settles_it() {
    let play = coding();
    play.spawn(Cursor, "a", "coder").passes();
    play.spawn(Cursor, "b", "reviewer").passes();
    let linked = json!({"conversation_id": "x", "parent_tool_call_id": "a"});
    Caller { play: &play, host: Cursor, identity: linked }.writes(CODE).passes();
    play.conversation("x").writes(CODE).passes();
    play.conversation("y").writes(CODE).denies("reads only");
}

#[test]
fn a_nested_transcript_shows_a_subagent_even_if_its_spawn_went_unseen() {
    let play = coding();
    let nested = json!({"conversation_id": "x", "transcript_path": "/p/agent-transcripts/c1/subagents/x.jsonl"});
    Caller { play: &play, host: Cursor, identity: nested }.writes(CODE).denies("reads only");
    play.conversation("root").writes(CODE).passes();
}

#[test]
fn a_reviewer_that_never_stops_does_not_lock_out_a_later_coder() {
    let play = coding();
    in_background(&play, "a", "reviewer");
    play.conversation("reviewer").runs("ls").passes();
    play.code(Cursor);
    play.conversation("reviewer").writes(CODE).denies("reads only");
}

#[test]
fn two_coders_on_one_model_both_keep_their_role() {
    let play = coding();
    play.spawn(Cursor, "a", "coder").passes();
    play.spawn(Cursor, "b", "coder").passes();
    for conversation in ["x", "y", "x"] {
        play.conversation(conversation).writes(CODE).passes();
    }
}

#[test]
fn a_chat_that_was_taken_for_a_subagent_is_freed_by_its_next_prompt() {
    let play = coding();
    in_background(&play, "a", "reviewer");
    play.conversation("second").writes(CODE).denies("reads only");
    play.conversation("real").writes(CODE).denies("reads only");
    play.send(
        Cursor,
        "beforeSubmitPrompt",
        &json!({"conversation_id": "second", "prompt": "Hello"}),
    );
    play.conversation("second").writes(CODE).passes();
    play.conversation("real").writes(CODE).denies("reads only");
}

#[test]
fn the_end_of_the_leads_turn_closes_a_spawn_whose_stop_never_came() {
    let play = coding();
    play.spawn(Cursor, "a", "reviewer").passes();
    play.stop(Cursor, 0);
    play.code(Cursor);
}

#[test]
fn the_task_call_alone_is_enough_for_a_role_and_a_marker() {
    let play = coding();
    let input = json!({"subagent_type": "generalPurpose", "prompt": "logical_role: coder\nGo"});
    for (id, event, markers) in
        [("a", "postToolUseFailure", 0), ("b", "postToolUse", 1), ("", "postToolUse", 2)]
    {
        play.spawn_with(Cursor, id, &input).passes();
        play.conversation(&format!("child {id}"))
            .writes(".review/config.json")
            .denies("this call is the coder's");
        play.send(
            Cursor,
            event,
            &json!({"tool_name": "Task", "tool_input": input, "tool_use_id": id}),
        );
        assert_eq!(play.markers().len(), markers);
    }
}

#[test]
fn a_coder_in_the_background_is_marked_when_its_work_goes_to_review() {
    let play = coding();
    in_background(&play, "a", "coder");
    play.conversation("x").writes(CODE).passes();
    play.review();
    assert_eq!(play.phase(), "merge-ready");
}

#[test]
fn a_coder_in_the_background_is_marked_by_a_review_in_any_phase() {
    let play = coding();
    in_background(&play, "a", "coder");
    play.conversation("x").writes(CODE).passes();
    let said = play.sh("mergeseal review");
    assert!(!said.contains("coder marker"), "{said}");
    play.ask(PUSH).passes();
}

#[test]
fn a_refused_start_that_goes_ahead_reads_only_and_earns_nothing() {
    let play = Play::at("multi-agent-pr", "spec-writing");
    let coder = Play::subagent(Cursor, "a", "coder");
    for _ in 0..2 {
        assert_eq!(play.send(Cursor, "subagentStart", &coder)["permission"], "deny");
    }
    play.conversation("x").writes(CODE).denies("reads only");
    play.send(Cursor, "subagentStop", &coder);
    assert!(play.markers().is_empty());
}

#[test]
fn a_refusal_that_was_enforced_does_not_lock_out_the_next_coder() {
    let play = Play::at("multi-agent-pr", "spec-writing");
    play.send(Cursor, "subagentStart", &Play::subagent(Cursor, "a", "coder"));
    play.advance("coding").ok();
    play.code(Cursor);
}

#[test]
fn a_read_only_task_may_start_in_any_phase_and_reads_only() {
    let play = Play::at("multi-agent-pr", "spec-writing");
    play.spawn_with(
        Cursor,
        "a",
        &json!({"subagent_type": "coder", "prompt": "Go", "readonly": true}),
    )
    .passes();
    assert_eq!(
        play.send(Cursor, "subagentStart", &Play::subagent(Cursor, "a", "coder"))["permission"],
        "allow"
    );
    play.conversation("x").writes(CODE).denies("reads only");
}

#[test]
fn an_edited_role_file_gives_no_role() {
    let play = coding();
    play.spawn(Cursor, "a", "reviewer").passes();
    play.edit("roles/a", "role", "coder");
    let linked = json!({"conversation_id": "x", "parent_tool_call_id": "a"});
    Caller { play: &play, host: Cursor, identity: linked }.writes(CODE).denies("reads only");
}

#[test]
fn subagents_on_pinned_models_prove_no_second_model() {
    let play = coding();
    play.policy("trust_subagent_reviews = true\n[tiers]\nhotfix = 2");
    for model in ["grok-4.5", "gemini-3.1-pro"] {
        let mut reviewer = Play::subagent(Cursor, model, "reviewer");
        (reviewer["subagent_model"], reviewer["summary"]) =
            (model.into(), crate::support::PASS.into());
        play.send(Cursor, "subagentStart", &reviewer);
        play.send(Cursor, "subagentStop", &reviewer);
    }
    play.run("mergeseal status").says("needs 2 distinct models to pass it, and has 1");
}
