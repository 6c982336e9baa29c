//! The permission entries: where they go, who holds them, and what `doctor` makes of them.

use serde_json::{Value, json};

use super::{CLAUDE, INSTALL, LOCAL, UNINSTALL, edit_json, installed, snapshot};
use crate::support::{Ran, World};

const ALL_HOSTS: &str = "--host cursor,claude,codex,copilot";
const CURSOR_CLI: &str = "../home/.cursor/cli-config.json";
const CURSOR_EDITOR: &str = "../home/.cursor/permissions.json";
const CODEX: &str = "../home/.codex/rules/mergeseal.rules";
const COPILOT: &str = "../home/.copilot/hooks/mergeseal-allow.json";

fn has(list: &Value, entry: &str) -> bool {
    list.as_array().is_some_and(|list| list.contains(&entry.into()))
}

/// Returns the status and the detail of doctor's check on whether `host` lets a review run.
fn doctor_on(world: &World, host: &str) -> String {
    let report = world.run("mergeseal doctor --json").json();
    let is_it = |check: &&Value| {
        check["name"] == host && check["detail"].as_str().unwrap().contains("`mergeseal review`")
    };
    let check = report["checks"].as_array().unwrap().iter().find(is_it).unwrap();
    format!("{}: {}", check["status"].as_str().unwrap(), check["detail"].as_str().unwrap())
}

#[test]
fn each_host_gets_its_entries_where_no_teammate_sees_them_and_install_says_so_in_one_line() {
    let world = World::new();
    let ran = world.run(&format!("{INSTALL} {ALL_HOSTS}"));
    let said: Vec<_> = ran.ok().stdout.lines().filter(|line| line.contains("allowed")).collect();
    assert_eq!(
        said,
        [
            "note allowed: mergeseal review, review-backend, status, show, log, explain: with no prompt and \
          outside the sandbox, in Cursor, Claude Code, Codex, Copilot CLI. To do without, give --no-allow"
        ]
    );
    let local = world.read_json(LOCAL);
    assert!(has(&local["permissions"]["allow"], "Bash(mergeseal review:*)"));
    assert!(has(&local["sandbox"]["excludedCommands"], "mergeseal status:*"));
    let cli = world.read_json(CURSOR_CLI);
    assert!(has(&cli["permissions"]["allow"], "Shell(mergeseal:review *)"));
    assert_eq!(json!([cli["version"], cli["permissions"]["deny"]]), json!([1, []]));
    assert!(world.read(CODEX).contains(r#"["mergeseal", ["review", "review-backend", "status""#));
    assert!(world.read(COPILOT).contains("permissionRequest"));
    world.sh("git add -A");
    world.run("git grep --cached -e 'Bash(mergeseal' -e prefix_rule -e permissionRequest").exits(1);
    for host in ["cursor", "claude", "codex", "copilot"] {
        assert!(doctor_on(&world, host).starts_with("ok: "), "{host}");
    }
}

#[test]
fn cursors_allowlist_is_joined_but_never_started_since_it_would_replace_the_editors_own() {
    let world = installed();
    let editor = world.read_json(CURSOR_EDITOR);
    assert!(editor.get("terminalAllowlist").is_none());
    assert!(editor["autoRun"]["allow_instructions"].to_string().contains("`mergeseal review`"));

    edit_json(&world, CURSOR_EDITOR, |file| file["terminalAllowlist"] = json!(["git"]));
    assert!(doctor_on(&world, "cursor").starts_with("note: its sandbox will stop"));
    world.sh(INSTALL);
    assert!(has(&world.read_json(CURSOR_EDITOR)["terminalAllowlist"], "mergeseal review"));
    world.sh(UNINSTALL);
    assert_eq!(world.read_json(CURSOR_EDITOR), json!({"terminalAllowlist": ["git"]}));
}

#[test]
fn no_allow_writes_none_and_takes_out_those_of_an_earlier_install() {
    let world = World::new();
    let home = snapshot(&world.home);
    for _ in ["at first", "after an install that wrote them"] {
        let ran = world.run(&format!("{INSTALL} {ALL_HOSTS} --no-allow"));
        ran.ok().says("not fully on").says("its sandbox will stop `mergeseal review`");
        assert!(!ran.stdout.contains("allowed:"));
        assert_eq!(world.read_json(LOCAL).as_object().unwrap().keys().len(), 1);
        assert_eq!(snapshot(&world.home), home);
        assert!(doctor_on(&world, "codex").starts_with("fail: its sandbox will stop"));
        assert!(doctor_on(&world, "claude").starts_with("note: it will ask"));
        // The stand-in for gh has noted doctor's call.
        world.sh(&format!("rm ~/gh-calls; {INSTALL} {ALL_HOSTS} --allow"));
        assert!(world.read(LOCAL).contains("mergeseal review"));
    }
}

#[test]
fn an_upgrade_adds_no_entries_that_were_declined_and_the_cure_names_the_flag() {
    let world = World::new();
    let home = snapshot(&world.home);
    world.sh(&format!("{INSTALL} {ALL_HOSTS} --no-allow"));
    world.run(INSTALL).ok().says("to add them, give --allow");
    assert!(!world.read(LOCAL).contains("mergeseal review"));
    assert_eq!(snapshot(&world.home), home);
    world.run("mergeseal doctor").says("--allow");
    world.sh(&format!("{INSTALL} --allow"));
    world.run(INSTALL).ok().says("To do without, give --no-allow");
}

#[test]
fn uninstall_gives_each_file_back_byte_for_byte_and_keeps_what_the_user_had_approved() {
    let world = World::new();
    world.write(CURSOR_CLI, "\u{feff}{\r\n\t\"permissions\": {\"allow\": [\"Shell(ls)\"]}\r\n}");
    world.write(CURSOR_EDITOR, "// mine\n{\"terminalAllowlist\": [\"mergeseal log\"]}\n");
    let own = json!({"permissions": {"allow": ["Bash(mergeseal review:*)"]}});
    world.write(LOCAL, own.to_string());
    let before = snapshot(&world.root);
    world.sh(&format!("{INSTALL} {ALL_HOSTS}; {UNINSTALL}"));
    assert_eq!(snapshot(&world.root), before);

    // The hosts rewrite these files themselves, so most uninstalls meet an edited one.
    world.sh(INSTALL);
    edit_json(&world, LOCAL, |file| file["model"] = "opus".into());
    world.sh(UNINSTALL);
    assert_eq!(world.read_json(LOCAL), json!({"permissions": own["permissions"], "model": "opus"}));
}

#[test]
fn the_entries_in_the_home_stay_until_the_last_install_that_holds_them_goes() {
    let world = World::new();
    let home = snapshot(&world.home);
    world.sh(&format!("git clone -q . ../second; {INSTALL} {ALL_HOSTS}"));
    world.sh(&format!("cd ../second; {INSTALL} --host codex; mergeseal install --host copilot"));
    world.run(UNINSTALL).ok().says("Codex's permission entries stay");
    let exists = |path: &str| world.repo.join(path).exists();
    assert_eq!([CODEX, COPILOT, CURSOR_CLI].map(exists), [true, true, false]);
    world.sh("rm -rf ../second; mergeseal uninstall");
    assert_eq!(snapshot(&world.home), home);
}

#[test]
fn a_file_in_the_home_that_cannot_be_read_is_named_and_left_and_the_gate_goes_in() {
    let world = World::new();
    world.write(CURSOR_CLI, "{\"permissions\": ");
    world
        .run(INSTALL)
        .ok()
        .says("cli-config.json is not valid")
        .says("sandbox, in Claude Code.")
        .says("not fully on");
    assert_eq!(world.read(CURSOR_CLI), "{\"permissions\": ");
    world.ask("git push origin HEAD:main").denies("no review");
}

#[test]
fn doctor_knows_a_rule_or_a_sandbox_that_outranks_our_entries() {
    let world = installed();
    for (list, rule, status) in [
        ("deny", "Bash(mergeseal:*)", "fail"),
        ("deny", "Bash(merge*)", "fail"),
        ("ask", "Bash", "note"),
        ("deny", "Bash(mergeseal overrule:*)", "ok"),
        ("deny", "BashOutput", "ok"),
    ] {
        edit_json(&world, CLAUDE, |file| file["permissions"] = json!({list: [rule]}));
        assert!(doctor_on(&world, "claude").starts_with(status), "{rule}");
    }
    edit_json(&world, LOCAL, |file| file["sandbox"] = json!({"enabled": true}));
    assert!(doctor_on(&world, "claude").starts_with("fail: its sandbox will stop"));
    edit_json(&world, CURSOR_CLI, |file| file["permissions"]["deny"] = json!(["Shell(*)"]));
    assert!(doctor_on(&world, "cursor").starts_with("fail: `Shell(*)` under `deny`"));
    edit_json(&world, CURSOR_CLI, |file| file["permissions"]["deny"] = json!([]));
    world.write(".cursor/cli.json", r#"{"permissions": {"deny": ["Shell(mergeseal)"]}}"#);
    assert!(doctor_on(&world, "cursor").starts_with("fail: `Shell(mergeseal)` under `deny`"));
}

#[test]
fn copilots_hook_approves_a_review_and_has_no_opinion_of_anything_else() {
    let world = World::new();
    let ask = |request: &str| {
        let mut hook = world.command(world.bin.join("mergeseal"));
        hook.arg("permission-hook");
        Ran::of(hook, request.as_bytes()).ok().json()
    };
    let running = |command| json!({"toolName": "bash", "toolInput": {"command": command}});
    assert_eq!(ask(&running("mergeseal review --pr 7").to_string()), json!({"behavior": "allow"}));
    assert_eq!(ask(&running("mergeseal run-checks").to_string()), json!({}));
    assert_eq!(ask("{\"toolInput\": "), json!({}));
}

#[test]
fn an_entry_in_a_directory_that_no_variable_names_now_is_reported() {
    let world = World::new();
    world.sh(&format!("CODEX_HOME=~/work {INSTALL} --host codex"));
    world.run(UNINSTALL).ok().says("work/rules/mergeseal.rules still has our entries");
    world.sh(&format!("CODEX_HOME=~/work {UNINSTALL}; test ! -e ~/work"));
}

#[test]
fn doctor_reads_a_wildcard_anywhere_in_a_rule_and_knows_that_checks_need_a_permission() {
    let world = World::new();
    world.policy("checks = ['true']");
    world.run(INSTALL).ok().says("not fully on");
    assert!(
        doctor_on(&world, "claude").starts_with("note: it will ask before `mergeseal run-checks`")
    );
    let settings = world.home.join(".claude/settings.json");
    world.write(&settings, r#"{"permissions": {"allow": ["Bash(mergeseal run-checks:*)"]}}"#);
    assert!(doctor_on(&world, "claude").starts_with("ok"));
    world.write(&settings, r#"{"permissions": {"deny": ["Bash(*review*)"]}}"#);
    assert!(doctor_on(&world, "claude").starts_with("fail: `Bash(*review*)` under `deny`"));
}

#[test]
fn in_a_linked_worktree_doctor_counts_the_main_ones_entries() {
    let mut world = World::new();
    world.sh(&format!("{INSTALL}; git add -A; git commit -qm Gate; git worktree add -q ../linked"));
    world.repo = world.root.join("linked");
    assert!(doctor_on(&world, "claude").starts_with("ok"));
}
