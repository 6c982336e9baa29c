//! `mergeseal adapt --convert`.

use serde_json::{Value, json};

use super::{CLAUDE, CURSOR, INSTALL};
use crate::support::{Answer, Host, World};

fn group(matcher: &str, command: &str) -> Value {
    json!({"matcher": matcher, "hooks": [{"type": "command", "command": command}]})
}

#[test]
fn events_and_matchers_get_cursors_names_and_losses_are_told() {
    let world = World::empty();
    let settings = json!({"model": "opus", "hooks": {
        "PreToolUse": [
            {"matcher": "Bash", "hooks": [{"type": "command", "command": "python3 guard.py", "timeout": 9, "onFailure": "block"}]},
            group("Edit|Write|NotebookEdit", "./files"),
            group("mcp__github__.*", "./forge"),
            {"hooks": [{"type": "command", "command": "./no-force", "if": "Bash(git push *)"}]},
        ],
        "Stop": [group("", "./tests"), {"hooks": [{"type": "prompt", "prompt": "Done?"}]}],
        "Notification": [group("*", "./bell")],
    }});
    let text = format!("\u{feff}{settings:#}").replace('\n', "\r\n");
    world.write(CLAUDE, &text);
    let ran = world.run(&format!("mergeseal adapt --convert {CLAUDE}"));
    assert_eq!(
        ran.ok().json(),
        json!({"version": 1, "hooks": {
            "preToolUse": [
                {"command": "mergeseal adapt --fail-closed --timeout 9 -- python3 guard.py", "matcher": "^(?:Shell)$", "timeout": 9, "failClosed": true},
                {"command": "mergeseal adapt --timeout 600 --file-tool Edit --file-tool Write -- ./files", "timeout": 600, "matcher": "^(?:Write|StrReplace|Delete)$"},
            ],
            "beforeMCPExecution": [{"command": "mergeseal adapt --mcp-server github --timeout 600 -- ./forge", "timeout": 600, "matcher": "^MCP:.*"}],
            "beforeShellExecution": [{"command": "mergeseal adapt --timeout 600 -- ./no-force", "timeout": 600, "matcher": r"(?:^|[\s;&|(])git push(?:$|[\s;&|)])"}],
            "stop": [{"command": "mergeseal adapt --timeout 600 -- ./tests", "timeout": 600, "loop_limit": null}],
        }})
    );
    ran.says("fits `NotebookEdit`").says("not a command").says("Notification `./bell`: left out");
    assert_eq!(world.read(CLAUDE), text);
}

#[test]
fn a_converted_plugin_loads_in_cursor_and_runs_its_script() {
    let world = World::new();
    let command =
        r#"sh "${CLAUDE_PLUGIN_ROOT}/guard.sh" 'https://example.com' file:///a/*.c b/**/d"#;
    let hooks = json!({"description": "Guards", "hooks": {"PreToolUse": [group("mcp__hub__merge", command)]}});
    world.write("my plugin/hooks/hooks.json", hooks.to_string());
    world.write("my plugin/guard.sh", "echo \"See $1\" >&2; exit 2");
    world.sh(&format!(
        "mkdir .cursor; mergeseal adapt --convert 'my plugin/hooks/hooks.json' > {CURSOR}"
    ));
    assert!(!world.read(CURSOR).contains(world.root.to_str().unwrap()));
    world.run(&format!("{INSTALL} --gate-only")).ok().says("The gate is on");

    let converted = world.read_json(CURSOR);
    let command = converted["hooks"]["beforeMCPExecution"][0]["command"].as_str().unwrap();
    let ask = |server: &str| {
        let call = json!({"tool_name": "merge", "tool_input": "{}", "mcp_server_name": server});
        world.write(
            "../call.json",
            world.payload(Host::Cursor, "beforeMCPExecution", &call).to_string(),
        );
        Answer::read(Host::Cursor, &world.run(&format!("{command} < ../call.json")))
    };
    ask("hub").denies("See https://example.com");
    ask("other").passes();
}

#[test]
fn a_file_of_another_kind_is_refused_with_the_cause() {
    let world = World::empty();
    world.run("mergeseal adapt --convert none.json").exits(2).says("no file none.json");
    for (text, cause) in [
        ("{", "line 1"),
        ("{}", "`hooks`"),
        (r#"{"hooks": {"stop": [{"command": "x"}]}}"#, "`hooks`"),
    ] {
        world.write("hooks.json", text);
        world.run("mergeseal adapt --convert hooks.json").exits(2).says(cause).says("Claude Code");
    }
}

#[test]
fn the_gates_own_entries_are_left_out_and_a_builtin_keeps_its_shell() {
    let world = World::new();
    let groups = [group("WebSearch", "exit 2"), group("Read", " ")];
    world.write(CLAUDE, json!({"hooks": {"PreToolUse": groups}}).to_string());
    world.sh(INSTALL);
    let ran = world.run(&format!("mergeseal adapt --convert {CLAUDE}"));
    let entry = json!({"command": "mergeseal adapt --timeout 600 -- sh -c 'exit 2'", "timeout": 600, "matcher": "^(?:WebSearch)$"});
    assert_eq!(ran.ok().json()["hooks"], json!({"preToolUse": [entry]}));
    ran.says("mergeseal's own entries are left out").says("not a command");
}

/// Returns the calls that a converted hook with `matcher` gets when Cursor writes `content`.
fn heard(world: &World, event: &str, matcher: &str, path: &str, content: &str) -> Vec<Value> {
    world.program("guard", "cat >> ../heard");
    world.write("../heard", "");
    world.write(CLAUDE, json!({"hooks": {event: [group(matcher, "guard")]}}).to_string());
    let converted = world.run(&format!("mergeseal adapt --convert {CLAUDE}")).ok().json();
    let (name, entries) = converted["hooks"].as_object().unwrap().iter().next().unwrap();
    let input = json!({"file_path": world.repo.join(path), "content": content});
    let call = json!({"tool_name": "Write", "tool_input": input});
    world.write("../call.json", world.payload(Host::Cursor, name, &call).to_string());
    world.sh(&format!("{} < ../call.json", entries[0]["command"].as_str().unwrap()));
    world.read("../heard").lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn a_change_to_a_file_reaches_the_hooks_that_claude_code_would_have_told() {
    let world = World::empty();
    world.write("old.py", "\u{feff}eval(a)\r\nb = 1\r\nc = 2\r\n");
    let edited = "eval(a)\nb = 1\nc = 3\n";
    for (event, path, content, to_edit, to_write, to_both) in [
        ("PreToolUse", "old.py", edited, "Edit", "", "Edit"),
        ("PreToolUse", "new.py", edited, "", "Write", "Write"),
        ("PreToolUse", "old.py", "all new\n", "Edit", "Write", "Write Edit"),
        ("PostToolUse", "old.py", edited, "Edit", "Write", "Write"),
    ] {
        for (matcher, expected) in [
            ("Edit", to_edit),
            ("MultiEdit", to_edit),
            ("Write", to_write),
            ("Write|Edit", to_both),
            ("*", to_both),
        ] {
            let calls = heard(&world, event, matcher, path, content);
            let tools: Vec<_> =
                calls.iter().map(|call| call["tool_name"].as_str().unwrap()).collect();
            assert_eq!(tools.join(" "), expected, "{event} {matcher} {path} {content:?}");
        }
    }
    let path = world.repo.join("old.py");
    assert_eq!(
        heard(&world, "PreToolUse", "Edit", "old.py", edited)[0]["tool_input"],
        json!({"file_path": path, "old_string": "c = 2\n", "new_string": "c = 3\n", "replace_all": false})
    );
    let after = heard(&world, "PostToolUse", "Edit", "old.py", edited);
    assert_eq!(after[0]["tool_input"]["new_string"], edited);
}

#[test]
fn all_that_cursor_does_otherwise_is_named() {
    let world = World::empty();
    let settings = json!({"permissions": {"deny": ["Read(.env)"], "ask": []}, "env": {"A": "b"}, "hooks": {
        "PreToolUse": [
            group("mcp__db__(?!get).*", "./drop"),
            group("Write", "./new"),
            group("Bash", "./kept"),
            {"hooks": [{"command": "./all", "once": true}]},
        ],
        "PostToolUse": [
            group("Edit", "./lint"),
            group("mcp__hub__.*", "./audit"),
            {"hooks": [{"command": "./after", "if": "Bash(make *)"}]},
        ],
        "SessionStart": [group("startup|compact", "./brief")],
        "Stop": [group("", "./a"), group("", "./b")],
    }});
    world.write(CLAUDE, settings.to_string());
    let ran = world.run(&format!("mergeseal adapt --convert {CLAUDE}"));
    for note in [
        "`./drop`: left out, as `mcp__db__(?!get).*` cannot be translated",
        "`./new`: Cursor does not tell a rewrite from an edit",
        "`./all`: here Cursor does not name an MCP call's server",
        "`./all`: Cursor has no `once`",
        "`./lint`: once a file has changed",
        "`./audit`: after an MCP call Cursor ignores the answer",
        "`./after`: with an `if`, Cursor ignores the answer",
        "`./brief`: Cursor will not run it again",
        "`./a`: the Cursor CLI does not raise this event in print mode",
        "Cursor heeds only the last",
        "`permissions.deny` is left out",
        "`env` is left out",
    ] {
        ran.ok().says(note);
    }
    assert!(!ran.stderr.contains("./kept") && !ran.stderr.contains("permissions.ask"));
}

#[test]
fn a_guard_on_mcp_tools_hears_of_those_that_its_regex_fits() {
    for (matcher, fits, misses) in [
        ("mcp__.*delete.*", "github delete_file", "github get_file"),
        ("mcp__.*_delete", "fs file_delete", "fs file_read"),
        ("mcp__git(hub|lab)?__.*", "github push", "gitea push"),
        ("mcp__github__(force_)?push", "github push", "github pull"),
        ("mcp__db[0-9]__drop", "db1 drop", "dbx drop"),
    ] {
        let world = World::new();
        world.write("guard.sh", "echo No >&2; exit 2");
        world.write(
            CLAUDE,
            json!({"hooks": {"PreToolUse": [group(matcher, "sh guard.sh")]}}).to_string(),
        );
        let converted = world.run(&format!("mergeseal adapt --convert {CLAUDE}")).ok().json();
        let entry = &converted["hooks"]["beforeMCPExecution"][0];
        assert_eq!(entry["matcher"], "^MCP:.*");
        let ask = |call: &str| {
            let (server, tool) = call.split_once(' ').unwrap();
            let fields = json!({"mcp_server_name": server, "tool_name": tool, "tool_input": "{}"});
            world.write(
                "../event",
                world.payload(Host::Cursor, "beforeMCPExecution", &fields).to_string(),
            );
            Answer::read(
                Host::Cursor,
                &world.run(&format!("{} < ../event", entry["command"].as_str().unwrap())),
            )
        };
        ask(fits).denies("No");
        ask(misses).passes();
    }
}
