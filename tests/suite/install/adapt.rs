//! `mergeseal adapt -- COMMAND`.

use serde_json::{Value, json};

use crate::support::{Answer, Host, Ran, World, fixture};

/// Sends `payload` to `mergeseal adapt ARGS`, from outside the repository as Cursor may.
fn adapt(world: &World, args: &str, payload: impl std::fmt::Display) -> Ran {
    world.write("../payload.json", payload.to_string());
    world.run(&format!("cd ~; mergeseal adapt {args} < ../payload.json"))
}

/// Returns Cursor's answer to `event` when the guardrail is `script`.
fn answer(world: &World, script: &str, event: &str, fields: &Value) -> Value {
    world.program("guard", script);
    adapt(world, "-- guard", world.payload(Host::Cursor, event, fields)).ok().json()
}

fn denial(why: &str) -> Value {
    json!({"permission": "deny", "user_message": why, "agent_message": why})
}

#[test]
fn the_script_gets_claudes_event() {
    let world = World::empty();
    let edits = json!({"file_path": "/a", "edits": [{"old_string": "x", "new_string": "y"}]});
    let tool = |name: &str, input: Value| json!({"tool_name": name, "tool_input": input});
    for (event, fields, claude_event, expected) in [
        ("sessionStart", json!({}), "SessionStart", json!({"source": "startup"})),
        (
            "beforeReadFile",
            json!({"file_path": "/a", "content": "x"}),
            "PreToolUse",
            tool("Read", json!({"file_path": "/a"})),
        ),
        (
            "beforeShellExecution",
            json!({"command": "ls", "cwd": ""}),
            "PreToolUse",
            tool("Bash", json!({"command": "ls"})),
        ),
        (
            "preToolUse",
            tool("Shell", json!({"command": "ls", "cwd": ""})),
            "PreToolUse",
            tool("Bash", json!({"command": "ls"})),
        ),
        (
            "preToolUse",
            tool("Write", json!({"file_path": "/a", "content": "x"})),
            "PreToolUse",
            tool("Write", json!({"file_path": "/a", "content": "x"})),
        ),
        (
            "preToolUse",
            tool("StrReplace", json!({"path": "/a"})),
            "PreToolUse",
            tool("Edit", json!({"file_path": "/a"})),
        ),
        (
            "preToolUse",
            tool("Delete", json!({"file_path": "/a"})),
            "PreToolUse",
            tool("Write", json!({"file_path": "/a", "content": ""})),
        ),
        (
            "beforeMCPExecution",
            json!({"tool_name": "merge", "mcp_server_name": "hub", "tool_input": "{\"n\":1}"}),
            "PreToolUse",
            tool("mcp__hub__merge", json!({"n": 1})),
        ),
        (
            "afterFileEdit",
            edits,
            "PostToolUse",
            tool("Edit", json!({"file_path": "/a", "old_string": "x", "new_string": "y"})),
        ),
        (
            "stop",
            json!({"status": "completed", "loop_count": 1}),
            "Stop",
            json!({"stop_hook_active": true}),
        ),
        (
            "afterAgentResponse",
            json!({"text": "Done"}),
            "Stop",
            json!({"last_assistant_message": "Done"}),
        ),
    ] {
        answer(&world, "cat > ../seen.json", event, &fields);
        let seen = world.read_json("../seen.json");
        assert_eq!(
            (&seen["hook_event_name"], &seen["session_id"], &seen["cwd"]),
            (&json!(claude_event), &json!("c1"), &json!(world.repo))
        );
        for (key, value) in expected.as_object().unwrap() {
            assert_eq!(&seen[key], value, "{event}");
        }
    }
}

#[test]
fn every_recorded_payload_gets_one_json_object() {
    let world = World::empty();
    world.program("guard", "echo No >&2; exit 2");
    for sample in fixture("payloads/cursor").read_dir().unwrap() {
        let sample = world.read(sample.unwrap().path());
        let answer = adapt(&world, "-- guard", &sample).ok().json();
        let asks = ["\"preToolUse\"", "\"beforeShellExecution\"", "\"beforeReadFile\""]
            .iter()
            .any(|event| sample.contains(event));
        assert!(answer.is_object() && (!asks || answer == denial("No")), "{answer} to {sample}");
    }
}

#[test]
fn the_script_runs_in_the_project_and_knows_its_plugin() {
    let world = World::empty();
    world.write(world.home.join("plugin/.claude-plugin/plugin.json"), "{}");
    let script = "echo \"$PWD $CLAUDE_PROJECT_DIR $CLAUDE_PLUGIN_ROOT\" >&2; exit 2";
    world.write(world.home.join("plugin/scripts/guard.sh"), script);
    let answer =
        adapt(&world, "-- sh plugin/scripts/guard.sh", world.shell_payload(Host::Cursor, "ls"))
            .json();
    assert_eq!(
        answer,
        denial(&format!("{0} {0} {1}/plugin", world.repo.display(), world.home.display()))
    );
}

#[test]
fn each_way_of_objecting_becomes_cursors_denial_and_nothing_else_does() {
    let world = World::empty();
    let decision = |word| {
        format!(
            r#"echo '{{"hookSpecificOutput": {{"permissionDecision": "{word}", "permissionDecisionReason": "No"}}}}'"#
        )
    };
    let ask =
        |script: &str| answer(&world, script, "beforeShellExecution", &json!({"command": "ls"}));
    for script in [
        "echo No >&2; exit 2",
        "echo No >&2; exit 1",
        &decision("deny"),
        &decision("ask"),
        &format!("echo checking; {}; exit 3", decision("deny")),
        r#"echo '{"decision": "block", "reason": "No"}'"#,
        r#"echo '{"continue": false, "stopReason": "No"}'"#,
    ] {
        assert_eq!(ask(script), denial("No"), "{script}");
    }
    assert_eq!(ask("exit 2"), denial("Blocked by a hook."));
    for script in ["true", "echo fine; echo warning >&2", &decision("allow")] {
        assert_eq!(ask(script), json!({"permission": "allow"}), "{script}");
    }
}

#[test]
fn other_events_get_what_cursor_can_use() {
    let world = World::empty();
    let object = "echo 'Run the tests' >&2; exit 2";
    let rewrite = r#"echo '{"hookSpecificOutput": {"updatedInput": {"command": "ls -a"}}}'"#;
    for (script, event, fields, expected) in [
        (
            object,
            "stop",
            json!({"status": "completed"}),
            json!({"followup_message": "Run the tests"}),
        ),
        (object, "stop", json!({"status": "aborted"}), json!({})),
        (r#"echo '{"continue": false}'"#, "stop", json!({"status": "completed"}), json!({})),
        (
            object,
            "postToolUse",
            json!({"tool_name": "Write"}),
            json!({"additional_context": "Run the tests"}),
        ),
        (
            object,
            "beforeSubmitPrompt",
            json!({}),
            json!({"continue": false, "user_message": "Run the tests"}),
        ),
        ("echo Be brief", "sessionStart", json!({}), json!({"additional_context": "Be brief"})),
        (
            rewrite,
            "preToolUse",
            json!({"tool_name": "Shell"}),
            json!({"permission": "allow", "updated_input": {"command": "ls -a"}}),
        ),
        (object, "afterAgentResponse", json!({"text": "Done"}), json!({})),
    ] {
        assert_eq!(answer(&world, script, event, &fields), expected, "{event}");
    }
    let log = world.read(world.home.join(".local/state/mergeseal/adapt.log"));
    assert!(
        log.lines().count() == 1
            && log.contains("afterAgentResponse")
            && log.contains("Run the tests"),
        "{log}"
    );
}

#[test]
fn a_script_that_cannot_be_asked_fails_open_unless_told_otherwise() {
    let world = World::empty();
    // As Python does when its script is missing.
    world.program("python3", "echo \"can't open file '$*'\" >&2; exit 2");
    world.program("python", "echo \"$0: No module named $2\" >&2; exit 1");
    world.program("uv", "echo \"error: Failed to spawn: $2\" >&2; exit 2");
    world.program("guard", "echo No >&2; exit 2");
    let ls = world.shell_payload(Host::Cursor, "ls").to_string();
    let unknown = world.payload(Host::Cursor, "somethingNew", &json!({})).to_string();
    for (command, payload) in [
        ("-- ./missing", &*ls),
        ("-- bash missing.sh", &ls),
        ("-- python3 missing.py", &ls),
        ("-- sh -c 'python3 \"$CLAUDE_PROJECT_DIR\"/missing.py'", &ls),
        ("-- env A=b python3 -B missing.py", &ls),
        ("-- python -m missing", &ls),
        ("-- uv run .claude/hooks/missing.py", &ls),
        ("-- sh -c 'cd . && python3 ~/missing.py'", &ls),
        ("-- sh -c 'kill -9 $$'", &ls),
        ("-- false", &ls),
        ("--timeout 1 -- sleep 600", &ls),
        ("", &ls),
        ("-- guard", "not JSON"),
        ("-- guard", ""),
        ("-- guard", "{}"),
        ("-- guard", &unknown),
    ] {
        Answer::read(Host::Cursor, &adapt(&world, command, payload)).passes();
        Answer::read(Host::Cursor, &adapt(&world, &format!("--fail-closed {command}"), payload))
            .denies("could not ask");
    }
}

#[test]
fn under_claude_code_everything_passes_through() {
    let world = World::empty();
    let payload = world.shell_payload(Host::Claude, "ls");
    let ran = adapt(&world, "-- sh -c 'cat; echo No >&2; exit 2'", &payload);
    assert_eq!((ran.code, ran.json(), &*ran.stderr), (Some(2), payload.clone(), "No\n"));
    adapt(&world, "-- ./missing", &payload).ok();
    adapt(&world, "--fail-closed -- ./missing", &payload).exits(2);
}

#[test]
fn the_debug_log_is_off_until_asked_for() {
    let mut world = World::empty();
    let payload = world.shell_payload(Host::Cursor, "ls");
    adapt(&world, "-- true", &payload).ok();
    assert!(!world.home.join(".local").exists());
    world
        .env
        .insert("MERGESEAL_DEBUG_LOG".into(), world.root.join("debug.log").display().to_string());
    adapt(&world, "-- true --token hunter2", &payload).ok();
    let log = world.read("../debug.log");
    assert!(log.contains("beforeShellExecution: `true") && !log.contains("hunter2"), "{log}");
}

#[test]
fn a_script_that_is_there_is_heard_however_it_is_named() {
    let world = World::empty();
    // Its objection sounds like an interpreter's complaint.
    let script = "echo 'guard.sh: cannot find a ticket' >&2; exit 2";
    world.write("hooks/guard.sh", script);
    world.program("python3", script);
    world.program("uv", script);
    world.write(world.home.join("guard.sh"), script);
    for command in [
        "sh '$CLAUDE_PROJECT_DIR/hooks/guard.sh'",
        "'sh hooks/guard.sh'",
        "env A=b sh -e hooks/guard.sh absent.txt",
        "sh -c 'sh ~/guard.sh'",
        "sh -c 'sh $PWD/hooks/guard.sh'",
        "python3 -m guard",
        "uv run guard",
    ] {
        let ran = adapt(&world, &format!("-- {command}"), world.shell_payload(Host::Cursor, "ls"));
        assert_eq!(ran.json(), denial("guard.sh: cannot find a ticket"), "{command}");
    }
}

#[test]
fn a_script_with_no_first_line_runs_for_each_server_that_fits() {
    let world = World::empty();
    world.sh("echo 'echo no >&2; exit 2' > guard; chmod +x guard");
    let ask = |server: &str| {
        let fields = json!({"mcp_server_name": server, "tool_name": "query", "tool_input": "{}"});
        let payload = world.payload(Host::Cursor, "beforeMCPExecution", &fields);
        adapt(&world, "--mcp-server 'prod*' -- ./guard", payload).ok().json()
    };
    assert_eq!(ask("prod-db"), denial("no"));
    assert_eq!(ask("github")["permission"], "allow");
}

#[test]
fn a_script_whose_tools_are_not_known_is_asked_about_an_edit_both_ways() {
    let world = World::empty();
    world.write("a.py", "x = 1\n");
    let input = json!({"file_path": "a.py", "content": "x = 1\neval(x)\n"});
    let write = json!({"tool_name": "Write", "tool_input": input});
    for key in ["content", "new_string"] {
        // It crashes on the tool that it was not written for.
        let script = format!(r#"grep -q '"{key}":"[^"]*eval(' || exit 3; echo No >&2; exit 2"#);
        assert_eq!(answer(&world, &script, "preToolUse", &write), denial("No"), "{key}");
    }
}

#[test]
fn a_system_message_is_passed_on_or_else_logged() {
    let world = World::empty();
    let warned =
        json!({"permission": "allow", "additional_context": "Mind", "user_message": "Mind"});
    let deny = json!({"permissionDecision": "deny"});
    let with_reason = json!({"permissionDecision": "deny", "permissionDecisionReason": "No"});
    for (event, mut said, expected) in [
        ("preToolUse", json!({"hookSpecificOutput": deny}), denial("Mind")),
        ("preToolUse", json!({"hookSpecificOutput": with_reason}), denial("No\nMind")),
        ("preToolUse", json!({"decision": "block", "reason": "Mind"}), denial("Mind")),
        ("preToolUse", json!({}), warned),
        ("postToolUse", json!({}), json!({"additional_context": "Mind"})),
        (
            "stop",
            json!({"decision": "block", "reason": "Go on"}),
            json!({"followup_message": "Go on\nMind"}),
        ),
        ("stop", json!({}), json!({})),
    ] {
        said["systemMessage"] = "Mind".into();
        let fields = json!({"tool_name": "Shell", "status": "completed"});
        assert_eq!(answer(&world, &format!("echo '{said}'"), event, &fields), expected, "{said}");
    }
    let log = world.read(world.home.join(".local/state/mergeseal/adapt.log"));
    assert!(log.lines().count() == 1 && log.contains("said: Mind"), "{log}");

    let rewrite = r#"echo '{"hookSpecificOutput": {"updatedInput": {"content": "safe"}}}'"#;
    let told = answer(&world, rewrite, "preToolUse", &json!({"tool_name": "Write"}));
    assert_eq!(told["user_message"], "A hook rewrote this call, but Cursor runs it as it was.");
}

#[test]
fn with_no_root_in_the_payload_the_project_comes_from_the_environment() {
    let mut world = World::empty();
    let script = "echo \"$PWD $CLAUDE_PROJECT_DIR\" >&2; exit 2";
    let at = |dir: &std::path::Path| denial(&format!("{0} {0}", dir.display()));
    let rootless = json!({"file_path": "/x", "workspace_roots": []});
    for (name, dir) in
        [("CLAUDE_PROJECT_DIR", world.bin.clone()), ("CURSOR_PROJECT_DIR", world.root.clone())]
    {
        world.env.insert(name.into(), dir.display().to_string());
        assert_eq!(answer(&world, script, "beforeReadFile", &rootless), at(&dir));
    }
    let rooted = json!({"file_path": "/x"});
    assert_eq!(answer(&world, script, "beforeReadFile", &rooted), at(&world.repo));
}

#[test]
fn a_stop_hook_gets_the_last_reply_from_the_transcript() {
    let world = World::empty();
    let line = |role, text| json!({"role": role, "message": {"content": [{"type": "text", "text": text}]}});
    let lines = [line("user", "Go"), line("assistant", "Working"), line("assistant", "DONE")];
    let ended = json!({"type": "turn_ended", "status": "success"});
    world.write("../chat.jsonl", format!("{}\n{}\n{}\n{ended}\n", lines[0], lines[1], lines[2]));
    let fields = json!({"status": "completed", "transcript_path": world.root.join("chat.jsonl")});
    answer(&world, "cat > ../seen.json", "stop", &fields);
    assert_eq!(world.read_json("../seen.json")["last_assistant_message"], "DONE");
}
