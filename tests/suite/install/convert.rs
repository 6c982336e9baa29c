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
                {"command": "mergeseal adapt -- ./files", "matcher": "^(?:Write|StrReplace|Delete)$"},
            ],
            "beforeMCPExecution": [{"command": "mergeseal adapt --mcp-server github -- ./forge", "matcher": "^MCP:.*"}],
            "beforeShellExecution": [{"command": "mergeseal adapt -- ./no-force", "matcher": r"(?:^|[\s;&|(])git push(?:$|[\s;&|)])"}],
            "stop": [{"command": "mergeseal adapt -- ./tests"}],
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
    let entry =
        json!({"command": "mergeseal adapt -- sh -c 'exit 2'", "matcher": "^(?:WebSearch)$"});
    assert_eq!(ran.ok().json()["hooks"], json!({"preToolUse": [entry]}));
    ran.says("mergeseal's own entries are left out").says("not a command");
}
