//! Installs that are cut short, and what has gone wrong between other gates and their hosts.

use std::process::Stdio;
use std::thread::sleep;
use std::time::Duration;

use serde_json::{Value, json};

use super::{CLAUDE, CURSOR, INSTALL, MANIFEST, UNINSTALL, installed, snapshot};
use crate::support::{Answer, HOSTS, Host, World};

fn with_settings() -> World {
    let world = World::new();
    world.write(CURSOR, r#"{"version": 1, "hooks": {"stop": [{"command": "./notify"}]}}"#);
    world.write(CLAUDE, r#"{"model": "opus"}"#);
    world.write(".git/hooks/pre-push", "#!/bin/sh\n");
    world
}

#[test]
fn a_killed_install_leaves_whole_files_and_the_next_one_completes() {
    let world = with_settings();
    let before = snapshot(&world.repo);
    world.sh(INSTALL);
    let after = snapshot(&world.repo);
    let mut random = fastrand::Rng::with_seed(6);
    for _ in 0..12 {
        world.sh(UNINSTALL);
        assert_eq!(snapshot(&world.repo), before);
        let mut install = world.command("mergeseal");
        let mut child =
            install.args(["install", "--project", "."]).stdout(Stdio::null()).spawn().unwrap();
        // The manifest is written first, so the kill comes while the files are being written.
        let manifest = world.repo.join(MANIFEST);
        while !manifest.exists() && child.try_wait().unwrap().is_none() {
            sleep(Duration::from_micros(200));
        }
        sleep(Duration::from_micros(random.u64(..8000)));
        child.kill().unwrap();
        child.wait().unwrap();
        for path in [CURSOR, CLAUDE].map(|file| world.repo.join(file)) {
            let text = Some(world.read(&path));
            assert!(text == before[&path] || text == after[&path], "{text:?}");
        }
        crate::support::wait_until("git has let go", || {
            !world.repo.join(".git/config.lock").exists()
        });
        world.sh(INSTALL);
        assert_eq!(snapshot(&world.repo), after);
    }
}

#[test]
fn a_write_that_fails_damages_nothing_and_the_next_install_completes() {
    let world = with_settings();
    // With this indentation, our entries take the file past a limit that the manifest stays under.
    world.write(CURSOR, format!("{{\n{}\"version\": 1\n}}", " ".repeat(200)));
    let before = snapshot(&world.repo);
    // The limit fails a write part way, as a full disk does.
    let ran = world.run(&format!("trap '' XFSZ; ulimit -f 16; {INSTALL}"));
    ran.exits(3).says("hooks.json could not be written");
    assert_eq!(snapshot(&world.repo), before);
    world.sh(&format!("{INSTALL}; {UNINSTALL}"));
    assert_eq!(snapshot(&world.repo), before);
}

#[test]
fn installs_at_once_do_not_lose_the_users_hook() {
    let world = with_settings();
    world.sh(&format!("for _ in 1 2 3 4; do {INSTALL} --gate-only & done; wait"));
    assert_eq!(world.read(".git/hooks/pre-push.chained"), "#!/bin/sh\n");
    world.sh("mergeseal doctor");
}

#[test]
fn a_truncated_manifest_loses_no_setting() {
    let world = with_settings();
    world.sh(INSTALL);
    world.write(MANIFEST, &world.read(MANIFEST)[..40]);
    world.sh(UNINSTALL);
    assert_eq!(world.read_json(CLAUDE), json!({"model": "opus"}));
    assert_eq!(world.read_json(CURSOR)["hooks"], json!({"stop": [{"command": "./notify"}]}));
    assert_eq!(world.read(".git/hooks/pre-push"), "#!/bin/sh\n");
    assert!(!world.repo.join(".claude/skills").exists());
}

/// `Dicklesworthstone/destructive_command_guard#160` and stablyai/orca#21421
#[test]
fn stray_bytes_around_a_payload_open_nothing() {
    let world = installed();
    for host in HOSTS {
        let push = world.shell_payload(host, "git push origin HEAD:main");
        Answer::read(host, &world.hook(format!("{push}x}}"))).denies("not valid JSON");
        Answer::read(host, &world.hook(format!("\u{feff}\u{feff}{push}"))).denies("has no review");
    }
}

/// DobermanCore/Doberman-Core#576, herdrdev/herdr#2832 and j-raghavan/inkread#152
#[test]
fn cursors_payload_through_claudes_entry_is_answered_alike_and_logged_once() {
    let world = installed();
    let mut payload =
        world.tool_payload(Host::Cursor, "Shell", &json!({"command": "gh pr merge 7", "cwd": ""}));
    payload["tool_use_id"] = "call\n1".into();
    let first = world.answer(Host::Cursor, &payload);
    assert_eq!(*first.denies("mergeseal review --pr 7"), world.answer(Host::Cursor, &payload));
    assert_eq!(world.read(".git/mergeseal/log.jsonl").lines().count(), 1);
}

/// cycodehq/cycode-cli#491, deftai/directive#2779 and jfrog/boost#89
#[test]
fn ordinary_work_gets_each_hosts_neutral_answer() {
    let world = installed();
    let mut rootless = world.shell_payload(Host::Cursor, "ls");
    rootless["workspace_roots"] = json!([]);
    let answer = |payload: &Value| world.hook(payload.to_string()).ok().json();
    assert_eq!(answer(&rootless), json!({"permission": "allow"}));
    assert_eq!(answer(&world.shell_payload(Host::Claude, "rm -r build")), json!({}));
}

/// anthropics/claude-code#80697
#[test]
fn an_entry_with_an_unknown_flag_blocks_nothing() {
    let world = installed();
    world.write("../ls.json", world.shell_payload(Host::Claude, "ls").to_string());
    let ran = world.run("mergeseal hook --host claude < ../ls.json");
    Answer::read(Host::Claude, &ran).passes();
    assert!(ran.stderr.contains("--host"), "{ran:?}");
}

/// ScriptedAlchemy/agent-bundle#424, and Cursor's print mode, which fires no `stop`
#[test]
fn the_gate_needs_no_session_start_or_stop() {
    let world = installed();
    world.ask("gh pr merge 7").denies("Next: mergeseal review --pr 7");
    world.sh("mergeseal review --pr 7");
    world.ask("gh pr merge 7").passes();
}

/// Cursor's forum, thread 174416
#[test]
fn every_name_of_cursors_subagent_tool_is_a_spawn() {
    let world = installed();
    world.sh("mergeseal flow start map-hyperplan");
    for name in ["Task", "Subagent", "mcp_task"] {
        let spawn = world.tool_payload(
            Host::Cursor,
            name,
            &json!({"subagent_type": "coder", "prompt": "Go"}),
        );
        world.answer(Host::Cursor, &spawn).denies("coder");
    }
}

/// getcargohq/cargo-skills#79
#[test]
fn a_reviewers_own_hooks_start_no_second_review() {
    let world = installed();
    world.write(
        "../stop.json",
        world.payload(Host::Cursor, "stop", &json!({"status": "completed"})).to_string(),
    );
    world.write(
        ".review/config.json",
        r#"{"active": true, "workflow": "multi-agent-pr", "tier": "hotfix"}"#,
    );
    world.write(".review/progress.json", r#"{"phase": "review-pending"}"#);
    let hook = format!("mergeseal hook < {0}/stop.json > {0}/answer.json", world.root.display());
    world.reviewer_runs(&format!("{hook}\n{}", World::printing(crate::support::PASS)));
    world.sh("mergeseal review");
    assert_eq!((world.reviewer_calls().len(), world.read_json("../answer.json")), (1, json!({})));
}
