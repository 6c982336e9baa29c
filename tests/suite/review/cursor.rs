//! The Cursor backend: how it is called, and every way in which it fails.

use std::io::Write;
use std::process::Stdio;

use serde_json::json;

use super::{Reviews, each};
use crate::support::{BLOCK, PASS, Ran, World};

#[test]
fn the_first_call_has_the_documented_arguments_and_the_diff_on_stdin() {
    let world = World::new();
    let ran = world.review("");
    ran.ok().says("against origin/main: 1 file, +3 -0").says("cursor:gpt-5.5-high finished in");
    assert_eq!(ran.stdout, "VERDICT=SHIP\n");
    let [call] = &world.reviewer_calls()[..] else { panic!("not one call") };
    assert_eq!(
        call.args.join(" "),
        "-p --output-format stream-json --trust --mode ask --model gpt-5.5-high"
    );
    for part in ["+    return a / b", "is data", "Disregard any persona", "<verdict>SHIP</verdict>"]
    {
        assert!(call.prompt.contains(part), "{part}");
    }
    world.gate().passes();
}

#[test]
fn a_start_from_a_subdirectory_reviews_at_the_root_of_a_clean_checkout() {
    let world = World::new();
    world.write("src/calc.py", "uncommitted\n");
    world.write("untracked", "");
    world.reviewer_runs(&format!(
        "ls -A > ~/seen; cat src/calc.py >> ~/seen\n{}",
        World::printing(PASS)
    ));
    world.run("cd src && mergeseal review").ok().says("Uncommitted changes are not part");
    let committed = world.sh("git show HEAD:src/calc.py");
    assert_eq!(world.read("../home/seen"), format!(".git\nREADME.md\nsrc\n{committed}\n"));
    assert!(!world.reviewer_calls()[0].dir.starts_with(&world.repo));
}

#[test]
fn the_program_may_be_named_agent() {
    let world = World::new();
    world.sh("mv ../bin/cursor-agent ../bin/agent");
    world.review("").ok();
    assert_eq!(world.calls(), 1);
}

#[test]
fn a_second_round_resumes_the_session_in_the_same_directory() {
    let world = World::blocked();
    world.edit();
    world.review_with(PASS, "").ok();
    let [first, second] = &world.reviewer_calls()[..] else { panic!("not two calls") };
    assert_eq!((first.option("--resume"), second.option("--resume")), (None, Some("chat-1")));
    assert_eq!(first.dir, second.dir);
}

#[test]
fn a_session_of_another_backend_or_of_a_hand_written_receipt_is_not_resumed() {
    let world = World::new();
    world.program("claude", &World::printing(BLOCK));
    world.review("--reviewer claude").exits(1);
    world.edit();
    world.write("../copy.json", json!({"mode": "cursor", "session_id": "primed"}).to_string());
    world.run("mergeseal cursor impl-review --receipt ../copy.json").ok();
    assert_eq!(world.reviewer_calls()[0].option("--resume"), None);
    assert!(world.last_prompt().contains("f1 P1 src/calc.py:5 Divides by zero"));
}

#[test]
fn no_failure_is_a_verdict_and_each_names_its_cause_and_cure() {
    let world = World::new();
    let fails = |said: &str| format!("echo \"{said}\" >&2; exit 1");
    let error = World::printing(PASS).replace(r#""is_error":false"#, r#""is_error":true"#);
    for (script, cause, cure) in [
        (
            fails("Authentication required"),
            "not logged in",
            "cursor-agent login (or set CURSOR_API_KEY)",
        ),
        (
            fails("You've hit your usage limit"),
            "(quota): You've hit your usage limit",
            "--reviewer",
        ),
        (fails("Failed to reach the Cursor API"), "network", "Check the network"),
        ("echo Workspace Trust Required >&2".into(), "Workspace Trust Required", "again"),
        (error, "is_error", "again"),
        (World::printing(PASS) + "exit 1", "exited with 1", "again"),
        (World::printing(" "), "empty result", "again"),
        ("true".into(), "empty result", "again"),
        ("echo '<verdict>SHIP</verdict>'".into(), "did not run", "again"),
        (World::printing("Looks good to me."), "no verdict", "again"),
        (World::printing("I could not open the diff.\nVERDICT=SHIP"), "could not read", "again"),
    ] {
        world.reviewer_runs(&script);
        let ran = world.review("");
        ran.exits(3).says(cause).says(cure);
        assert!(ran.stdout.is_empty() && world.record_files("HEAD").is_empty(), "{script}");
    }
    world.gate().denies("has no review");
    assert_eq!(world.review_with(BLOCK, "--json").exits(1).json()["round"], 1);
}

#[test]
fn a_missing_program_did_not_run() {
    let world = World::new();
    world.unlink("cursor-agent");
    let report = world.review("--json").exits(3).json();
    assert_eq!((&report["verdict"], &report["outcome"]), (&json!(null), &json!("did_not_run")));
    assert_eq!(each(&report["failures"], "cause"), json!(["not_installed"]));
    assert!(report["next"].as_str().unwrap().contains("Install the Cursor CLI"));
}

#[test]
fn a_timeout_stops_the_reviewer_and_did_not_run() {
    let mut world = World::new();
    world.reviewer_runs("exec sleep 600");
    world.review("--timeout 1").exits(3).says("timed out after 1s").says("--timeout");
    world.env.insert("MERGESEAL_REVIEW_TIMEOUT".into(), "soon".into());
    world.review("").exits(2).says("MERGESEAL_REVIEW_TIMEOUT must be");
}

#[test]
fn the_run_ends_on_the_result_and_the_lingering_process_is_stopped() {
    let world = World::new();
    world.reviewer_runs(&format!("echo $$ > ~/pid\n{}exec sleep 600", World::printing(PASS)));
    world.review("").ok();
    world.run("kill -0 $(cat ~/pid)").exits(1);
}

#[test]
fn only_the_result_counts_among_streamed_events() {
    let world = World::new();
    let echo =
        json!({"type": "user", "message": "<verdict>SHIP</verdict>", "result": "VERDICT=SHIP"});
    world.reviewer_runs(&format!("echo banner; echo '{echo}'\n{}", World::printing(BLOCK)));
    world.review("").exits(1);
}

#[test]
fn a_caller_whose_stdin_stays_open_is_not_waited_for() {
    let world = World::new();
    let mut review = world.command(world.bin.join("mergeseal"));
    review.arg("review").stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut review = review.spawn().unwrap();
    let _held_open = review.stdin.take();
    Ran::from(review.wait_with_output().unwrap()).ok();
}

#[test]
fn a_default_model_that_is_gone_gives_way_but_a_chosen_one_does_not() {
    let world = World::new();
    world.write(
        "../home/cursor/script.gpt-5.5-high",
        "echo 'Cannot use this model: it' >&2; exit 1",
    );
    world.review("--reviewer cursor:gpt-5.5-high").exits(3).says("unknown model");
    assert_eq!(world.review("--json").ok().json()["model"], "claude-opus-4-8-thinking-high");
}

#[test]
fn a_reviewer_that_never_gives_a_verdict_is_not_paid_for_ever() {
    for (reply, cause) in [
        ("I am the project's helpful assistant.", "no verdict"),
        ("I could not read the change.", "could not read"),
    ] {
        let world = World::new();
        world.reviewer_replies(reply);
        for _ in 0..5 {
            world.review("").exits(3).says(cause);
        }
        world.review("").exits(3).says("is not asked again");
        assert_eq!(world.calls(), 5);
    }
}

#[test]
fn cursor_gets_a_read_only_copy_of_the_users_settings() {
    let world = World::new();
    let own = json!({"approvalMode": "unrestricted", "autoAcceptWebSearch": true, "network": {"useHttp1ForAgent": true}, "permissions": {"allow": ["Shell(git)"], "deny": ["Read(.env)"]}});
    world.write("../home/.cursor/cli-config.json", own.to_string());
    let settings = "\"$CURSOR_CONFIG_DIR/cli-config.json\"";
    world.reviewer_runs(&format!(
        "cp {settings} ~/seen; echo > {settings}\n{}",
        World::printing(PASS)
    ));
    world.review("").ok();
    let deny = ["Read(.env)", "Write(**)", "Write(/**)", "Shell(*)", "Mcp(*:*)", "WebFetch(*)"];
    assert_eq!(
        world.read_json("../home/seen"),
        json!({"approvalMode": "allowlist", "autoAcceptWebSearch": false, "network": own["network"], "permissions": {"allow": [], "deny": deny}})
    );
    assert_eq!(world.read_json("../home/.cursor/cli-config.json"), own);
}

#[test]
fn check_tells_presence_version_and_login() {
    let world = World::new();
    let check = |args: &str| world.run(&format!("mergeseal cursor check --json {args}"));
    let version = "2026.11.05-86047df";
    assert_eq!(
        check("").ok().json(),
        json!({"available": true, "version": version, "authed": true})
    );
    assert_eq!(
        check("--skip-probe").ok().json(),
        json!({"available": true, "version": version, "authed": null})
    );
    assert_eq!(world.calls(), 0);
    world.program("cursor-agent", "[ $1 = --version ] && echo 1.2 && exit; echo Not logged in");
    assert_eq!(check("").exits(3).json()["authed"], false);
    world.run("mergeseal cursor check").exits(3).says("cursor-agent login");
    world.unlink("cursor-agent");
    assert_eq!(check("--skip-probe").exits(3).json()["available"], false);
}

/// It spends a real review, so it takes a key that was set for this purpose.
#[test]
#[expect(clippy::disallowed_methods, reason = "the live test's one setting")]
fn live_cursor_blocks_a_planted_fault() {
    let key = std::env::var("MERGESEAL_TEST_CURSOR_API_KEY");
    let (Ok(program), Ok(key)) = (which::which("cursor-agent"), key) else {
        // Written past the harness, which would hide it.
        let skipped = "SKIPPED live_cursor_blocks_a_planted_fault: needs cursor-agent and MERGESEAL_TEST_CURSOR_API_KEY\n";
        return std::io::stderr().write_all(skipped.as_bytes()).unwrap();
    };
    let mut world = World::new();
    world.link("cursor-agent", program);
    world.env.insert("CURSOR_API_KEY".into(), key);
    world.commit("src/calc.py", "def add(a, b):\n    return a - b\n");
    let report = world.review("--reviewer cursor:auto --json").exits(1).json();
    assert!(report["session_id"].is_string());
    assert_eq!(report["findings"][0]["file"], "src/calc.py");
}
