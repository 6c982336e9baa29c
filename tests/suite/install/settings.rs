//! Other people's settings files, as they really save them.

use serde_json::json;

use super::{CLAUDE, CURSOR, INSTALL, MANIFEST, UNINSTALL, edit_json, installed, snapshot};
use crate::support::World;

/// DeusData/codebase-memory-mcp#1201
#[test]
fn foreign_entries_keep_their_place_and_form() {
    let world = World::new();
    let foreign = "\t\t\t{ \"matcher\":\"Bash\", \"hooks\":[{\"type\":\"command\",\"command\":\"caf\\u00e9\"}] }";
    let start =
        format!("{{\r\n\t\"z\": 1.50,\r\n\t\"hooks\": {{\r\n\t\t\"PreToolUse\": [\r\n{foreign}");
    let end = "\r\n\t},\r\n\t\"a\": [1,2]\r\n}\r\n";
    world.write(CLAUDE, format!("{start}\r\n\t\t]{end}"));
    world.write(CURSOR, "{\n    // why\n    \"version\": 2,\n    \"hooks\": {}\n}\n");
    world.sh(&format!("chmod 600 {CLAUDE}; {INSTALL}"));

    let text = world.read(CLAUDE);
    assert!(text.starts_with(&start) && text.ends_with(end), "{text}");
    assert_eq!(text.matches('\n').count(), text.matches("\r\n\t").count() + 2);
    assert_eq!(
        world.read_json(CLAUDE)["hooks"]["PreToolUse"][1]["hooks"][0]["command"],
        "mergeseal hook"
    );
    assert!(
        world
            .read(CURSOR)
            .starts_with("{\n    // why\n    \"version\": 2,\n    \"hooks\": {\n        \"pre")
    );
    // The manifest holds a copy of the settings, tokens and all.
    assert_eq!(world.sh(&format!("find {CLAUDE} {MANIFEST} -perm 600 | wc -l")), "2");
}

/// vectorize-io/hindsight#4531
#[test]
fn cursors_file_is_made_loadable() {
    let world = World::new();
    for text in [
        "{\"hooks\": {}}",
        "{\"version\": \"1\"}",
        "\u{feff}{\"version\": 1}",
        "",
        "\n",
        "{\"hooks\": null}",
    ] {
        world.write(CURSOR, text);
        world.run(&format!("{INSTALL} --gate-only")).ok().says("The gate is on");
        assert_eq!(world.read_json(CURSOR)["version"], 1, "{text}");
        world.sh(UNINSTALL);
        assert_eq!(world.read(CURSOR), text);
    }
}

#[test]
fn a_file_that_cannot_be_parsed_is_refused_and_nothing_changes() {
    let world = World::new();
    for (file, text, cause) in [
        (CLAUDE, &b"{\n\"a\": 1,\n\"b\": }"[..], "line 3"),
        (CLAUDE, b"{\"a\": 1,}", "railing comma"),
        (CLAUDE, b"{} // Claude Code reads no comments", "omments"),
        (CLAUDE, b"[]", "not a JSON object"),
        (CLAUDE, b"{\"hooks\": []}", "`hooks` is not an object"),
        (CLAUDE, b"{\"hooks\": {\"Stop\": {}}}", "`Stop` is not a list"),
        (CLAUDE, b"{\"hooks\": {}, \"hooks\": {}}", "`hooks` is given twice"),
        (CLAUDE, b"\xff\xfe{\0}\0", "not UTF-8"),
        (CURSOR, b"{\"version\": \"two\"}", "`version` is not a whole number"),
    ] {
        world.write(file, text);
        let before = snapshot(&world.repo);
        world.run(INSTALL).exits(2).says(file).says(cause);
        assert_eq!(snapshot(&world.repo), before);
        world.write(file, "{}");
    }
}

/// receptron/mulmoterminal#2064
#[test]
fn a_file_that_its_host_would_silently_drop_is_called_out() {
    let world = World::new();
    for (file, settings, fault) in [
        (CURSOR, json!({"hooks": {"Stop": []}}), "Rename it to `stop`"),
        (CURSOR, json!({"hooks": {"stop": [{"hooks": []}]}}), "an entry of `stop` is not valid"),
        (CURSOR, json!({"$schema": "https://example.com/s"}), "as a comment"),
        (CURSOR, json!({"hooks": {"stop": [{"command": "fmt a/*.c b/**/c"}]}}), "as a comment"),
        (CLAUDE, json!({"permissions": {"allow": "Bash"}}), "`permissions.allow` is not a list"),
        (CLAUDE, json!({"model": null}), "`model` is not text"),
        (
            CLAUDE,
            json!({"hooks": {"Stop": [{"hooks": [{"type": "command", "timeout": "9"}]}]}}),
            "of `Stop`",
        ),
    ] {
        world.write(file, settings.to_string());
        world.run(&format!("{INSTALL} --gate-only")).exits(1).says(fault).says("not fully on");
        world.run("mergeseal doctor").exits(1).says(fault);
        world.write(file, "{}");
    }
}

#[test]
fn a_symlink_is_written_through() {
    let world = World::new();
    world.write("../dotfiles/claude.json", "{\"model\": \"opus\"}");
    world.sh(&format!("mkdir .claude .cursor; ln -s ../../dotfiles/claude.json {CLAUDE}; ln -s ../../dotfiles/cursor.json {CURSOR}"));
    world
        .run(INSTALL)
        .exits(1)
        .says("Cursor ignores .cursor/hooks.json: .cursor/hooks.json is a symlink");
    for file in ["claude", "cursor"] {
        assert!(world.read(format!("../dotfiles/{file}.json")).contains("mergeseal hook"));
    }
    world.sh(&format!("{UNINSTALL}; test -L {CLAUDE}; test -L {CURSOR}"));
    assert_eq!(world.read("../dotfiles/claude.json"), "{\"model\": \"opus\"}");
}

/// akitaonrails/ai-memory#721 and vshulcz/deja-vu#3052
#[test]
fn every_host_gets_the_same_command_so_that_doubles_are_dropped() {
    let world = World::new();
    world.sh(&format!("{INSTALL} --host cursor,claude,codex,copilot"));
    let commands = world.sh("grep -rh '\"command\":' .cursor/*.json .claude/*.json .codex .github | tr -d ' ' | sort -u");
    assert_eq!(commands, r#""command":"mergesealhook","#);
}

#[test]
fn a_doubled_or_shared_entry_is_mended_without_harm_to_its_neighbour() {
    let world = installed();
    let neighbour = json!({"type": "command", "command": "./lint"});
    edit_json(&world, CLAUDE, |settings| {
        let groups = settings["hooks"]["Stop"].as_array_mut().unwrap();
        groups.push(groups[0].clone());
        groups[0]["hooks"].as_array_mut().unwrap().push(neighbour.clone());
    });
    world.run("mergeseal doctor").exits(1).says("doubled for Stop");
    world.sh(INSTALL);
    let groups = &world.read_json(CLAUDE)["hooks"]["Stop"];
    assert_eq!((&groups[0], groups.as_array().unwrap().len()), (&json!({"hooks": [neighbour]}), 2));
}

#[test]
fn the_mcp_server_is_registered_beside_others_with_its_rule() {
    let world = World::new();
    world.write(".mcp.json", r#"{"mcpServers": {"db": {"url": "http://localhost/db"}}}"#);
    world.sh(&format!("{INSTALL} --mcp; {INSTALL}"));
    let server = json!({"command": "mergeseal", "args": ["mcp"]});
    assert_eq!(world.read_json(".cursor/mcp.json"), json!({"mcpServers": {"mergeseal": server}}));
    assert_eq!(
        world.read_json(".mcp.json")["mcpServers"],
        json!({"db": {"url": "http://localhost/db"}, "mergeseal": server})
    );
    for rule in [".cursor/rules/mergeseal-mcp.mdc", ".claude/rules/mergeseal-mcp.md"] {
        assert!(world.read(rule).contains("`propose`"));
    }
    edit_json(&world, ".mcp.json", |file| file["mcpServers"]["db"] = json!({}));
    world.sh(UNINSTALL);
    assert_eq!(world.read_json(".mcp.json"), json!({"mcpServers": {"db": {}}}));
}
