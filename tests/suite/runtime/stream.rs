//! Print mode, and what all transports share: the environment, the clocks and Ctrl-C.

use serde_json::json;

use super::stand_ins::{KEY, Runtime, assistant, result};
use crate::support::World;

/// Starts a child in a session of its own, as Cursor's commands are, and waits for ever.
const HANGS: &str = "perl -MPOSIX -e 'setsid; exec @ARGV' sleep 600 & echo $$ $! > ~/pids; wait";

#[test]
fn the_answer_is_the_last_message_and_the_rest_is_progress() {
    let world = World::new();
    let tool = |subtype, result| {
        let call =
            json!({"shellToolCall": {"args": {"command": "git --version"}, "result": result}});
        json!({"type": "tool_call", "subtype": subtype, "call_id": "c\nfc", "tool_call": call})
    };
    let novelty = json!({"type": "novelty", "size": 3});
    let events = [
        json!({"type": "user", "message": {"content": [{"text": "the prompt"}]}}),
        assistant("Reading."),
        tool("started", json!(null)),
        tool("completed", json!({"rejected": {}})),
        novelty.clone(),
        assistant("Fine."),
        result("Reading.Fine."),
    ];
    world.streams(&events, "");
    let ran = world.cursor("run plan this");
    ran.ok().says("Reading.").says("[tool rejected] shell git --version");
    ran.says("1 tool call, 1 rejected call, 1 unknown event");
    assert_eq!(ran.stdout, "Fine.\n");
    assert_eq!(world.events_of_type("unknown")[0]["raw"], novelty);
    let run = world.latest_run();
    let kept = ["status", "mode", "transport", "session_id", "prompt"]
        .map(|key| run[key].as_str().unwrap());
    assert_eq!(kept, ["finished", "plan", "stream-json", "chat-1", "plan this"]);
}

#[test]
fn each_mode_gets_only_its_own_flags() {
    let world = World::new();
    let modes = ["plan", "ask", "reject", "edit", "full_access"];
    for mode in modes {
        world.cursor(&format!("run --transport stream-json --mode {mode} job")).ok();
    }
    let flags: Vec<_> = world.reviewer_calls().iter().map(|call| call.args.join(" ")).collect();
    let expected = [" --mode plan", " --mode ask", " --mode ask", "", " --force --sandbox enabled"];
    assert_eq!(flags, expected.map(|own| format!("-p --output-format stream-json --trust{own}")));
}

#[test]
fn a_huge_prompt_travels_on_stdin_alone() {
    let world = World::new();
    let prompt = "--force $(x) ".repeat(30_000);
    world.write("../prompt", &prompt);
    world.cursor("run < ../prompt").ok();
    let call = &world.reviewer_calls()[0];
    assert!(call.prompt == prompt && !call.args.concat().contains("force"));
    world.cursor("run ' '").exits(2).says("The prompt is empty");
}

#[test]
fn the_child_gets_cursors_key_and_no_other_token_and_no_record_holds_it() {
    let mut world = World::new();
    for name in ["GH_TOKEN", "AWS_SECRET_ACCESS_KEY", "ANTHROPIC_API_KEY", "SSH_AUTH_SOCK"] {
        world.env.insert(name.into(), "another-secret".into());
    }
    world.env.insert("CURSOR_API_KEY".into(), KEY.into());
    world.streams(
        &[json!({"type": "odd", "env": KEY}), assistant(&format!("It is {KEY}")), result("")],
        "",
    );
    let ran = world.cursor(&format!("run is it {KEY}"));
    ran.ok().says("It is ***");
    let call = &world.reviewer_calls()[0];
    assert!(
        call.env.contains(&format!("CURSOR_API_KEY={KEY}")) && !call.env.contains("another-secret")
    );
    assert!(call.env.contains("AGENT_CLI_CREDENTIAL_STORE=memory"));
    let kept = world.sh("mergeseal cursor sessions export; cat ~/.local/state/mergeseal/runs/*/*");
    assert!(!format!("{}{kept}{:?}", ran.all(), call.args).contains(KEY));
}

#[test]
fn a_run_ends_at_its_result_though_the_process_lingers() {
    let world = World::new();
    world.reviewer_runs(&format!(
        "perl -MPOSIX -e 'setsid; exec @ARGV' sleep 600 & echo $$ $! > ~/pids\n{}wait",
        World::printing("Fine.")
    ));
    assert_eq!(world.cursor("run job").ok().stdout, "Fine.\n");
    world.await_end_of(&world.await_pids());
}

#[test]
fn failures_quote_cursor_and_are_recorded() {
    let world = World::new();
    for (script, said) in [
        ("echo 'Error: Authentication required' >&2; exit 1", "cursor-agent login"),
        ("echo 'Workspace Trust Required' >&2", "exited with 0: Workspace Trust Required"),
        ("true", "gave no answer"),
        (r#"echo '{"type":"result","is_error":true,"result":"Out of quota"}'"#, "Out of quota"),
        (r#"echo '{"type":"result","result":" "}'"#, "empty answer"),
    ] {
        world.reviewer_runs(script);
        assert_eq!(world.cursor("run job").exits(3).says(said).stdout, "");
        assert_eq!(world.latest_run()["status"], "failed");
    }
    world.cursor("run --model nope job").exits(3).says("Cannot use this model: nope");
    world.unlink("cursor-agent");
    world.cursor("run job").exits(3).says("cursor-agent not found").says("cursor sdk install");
}

#[test]
fn silence_and_overrun_are_separate_timeouts() {
    let world = World::new();
    world.reviewer_runs("while :; do echo warning >&2; sleep 0.1; done");
    world.cursor("run --transport stream-json --idle-timeout 1 job").exits(3).says("no output for");
    world.reviewer_runs(r#"while :; do echo '{"type":"thinking","text":"."}'; sleep 0.1; done"#);
    world.cursor("run --transport stream-json --timeout 1 job").exits(3).says("timed out after 1s");
    assert_eq!(world.latest_run()["status"], "timed_out");
}

#[test]
fn ctrl_c_cancels_and_leaves_no_process() {
    let world = World::new();
    world.reviewer_runs(HANGS);
    world.signalled("run job", "kill -INT $pid").exits(3).says("cancelled");
    world.await_end_of(&world.await_pids());
    assert_eq!(world.latest_run()["status"], "cancelled");
}

#[test]
#[cfg(target_os = "linux")]
fn ctrl_c_also_stops_a_daemon() {
    let world = World::new();
    world.reviewer_runs(
        "(perl -MPOSIX -e 'setsid; exec @ARGV' sleep 600 > /dev/null 2>&1 & echo $! > ~/daemon); mv ~/daemon ~/pids; sleep 600",
    );
    world.signalled("run job", "kill -INT $pid").exits(3).says("cancelled");
    world.await_end_of(&world.await_pids());
}

#[test]
#[cfg(target_os = "linux")]
fn what_a_killed_run_left_at_work_can_be_cancelled() {
    let world = World::new();
    world.reviewer_runs(&format!("exec > /dev/null 2>&1; {HANGS}"));
    assert_eq!(world.signalled("run job", "kill -KILL $pid").code, None);
    world.cursor("sessions latest").ok().says("may still be at work");
    assert_eq!(world.cursor("sessions cancel --json").ok().json()["status"], "cancelled");
    world.await_end_of(&world.await_pids());
}

#[test]
fn a_signal_that_comes_twice_still_stops_cursor_and_checks_the_tree() {
    let world = World::new();
    world.reviewer_runs(&format!("touch made; trap '' TERM; {HANGS}"));
    let twice = "kill -TERM $pid; kill -HUP $pid; kill -INT $pid";
    world.signalled("run job", twice).exits(1).says("(plan mode): made");
    world.await_end_of(&world.await_pids());
}

#[test]
fn ctrl_c_while_the_models_are_listed_is_no_reason_to_try_the_next_transport() {
    let world = World::new();
    world.speaks_acp("finish");
    world.sh("mv ../bin/cursor-agent ../bin/usual");
    world.program("cursor-agent", &format!(r#"[ "$1" = models ] || exec usual "$@"; {HANGS}"#));
    for transport in ["auto", "acp"] {
        let args = format!("run --transport {transport} --mode edit --model grok-4.5 job");
        world.signalled(&args, "kill -INT $pid").exits(3).says("cancelled");
        assert_eq!(world.latest_run()["status"], "cancelled");
        world.sh("rm ~/pids");
    }
    assert!(world.reviewer_calls().is_empty());
}

#[test]
fn a_background_run_is_kept_from_prune_and_resume_until_it_is_cancelled() {
    let world = World::new();
    world.reviewer_runs(HANGS);
    let id = world.sh("mergeseal cursor run --background job");
    let pids = world.await_pids();
    world.cursor("sessions prune --keep-last 0").ok().says("Removed 0 runs");
    world.cursor("run --resume latest more").exits(2).says("still running");
    world.cursor(&format!("sessions cancel {id}")).ok().says("cancelled");
    world.await_end_of(&pids);
}

#[test]
fn a_killed_run_reads_as_abandoned_and_can_be_resumed() {
    let world = World::new();
    let wait_for_id =
        "until grep -qs chat-1 ~/.local/state/mergeseal/runs/*/run.json; do sleep 0.05; done";
    world.streams(&[assistant("Hm.")], &format!("{wait_for_id}; kill -KILL $PPID"));
    assert_ne!(world.cursor("run job").code, Some(0));
    assert_eq!(world.latest_run()["status"], "abandoned");
    world.reviewer_replies("Fine.");
    world.cursor("run --resume latest more").ok();
    assert!(world.reviewer_calls()[1].args.ends_with(&["--resume".into(), "chat-1".into()]));
}

#[test]
fn an_answer_cannot_drive_the_terminal() {
    let world = World::new();
    world.reviewer_replies("a\x1b[2Jb");
    assert!(!world.cursor("run job").ok().all().contains('\x1b'));
}
