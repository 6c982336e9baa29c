//! `mergeseal doctor`.

use serde_json::json;

use super::{CLAUDE, CURSOR, INSTALL, LOCAL, edit_json, installed, snapshot};
use crate::support::{Host, World};

const DOCTOR: &str = "mergeseal doctor";

/// Returns the names of the checks that fail, having seen that each has a cure.
fn failures(world: &World, flags: &str) -> Vec<String> {
    let ran = world.run(&format!("{DOCTOR} --json {flags}"));
    let report = ran.json();
    let failed: Vec<_> = report["checks"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|check| check["status"] == "fail")
        .collect();
    ran.exits((!failed.is_empty()).into());
    assert_eq!(report["ok"], failed.is_empty());
    assert!(failed.iter().all(|check| check["cure"].is_string()));
    failed.iter().map(|check| check["name"].as_str().unwrap().into()).collect()
}

#[test]
fn a_healthy_setup_passes_the_round_trip_with_no_model_call_or_trace() {
    let world = installed();
    let before = snapshot(&world.repo);
    let ran = world.run(DOCTOR);
    ran.ok()
        .says("ok   round trip")
        .says("ok   login shell")
        .says("ok   backchannel")
        .says("is installed and logged in")
        .says("No problems");
    assert!(
        world.reviewer_calls().is_empty() && !world.home.join(".config/mergeseal/secret").exists()
    );
    assert_eq!(snapshot(&world.repo), before);
}

#[test]
fn nothing_installed_is_a_failure_inside_a_repository_and_outside() {
    let world = World::new();
    world.run(DOCTOR).exits(1).says("no agent is gated").says("Cure: mergeseal install --project");
    world.run(&format!("cd; {DOCTOR}")).exits(1).says("Cure: mergeseal install\n");
}

#[test]
fn the_cure_of_each_broken_entry_works() {
    type Break = fn(&World);
    let breakages: [(&str, Break); 6] = [
        ("lacks our entry for preToolUse", |world| {
            edit_json(world, CURSOR, |file| file["hooks"]["preToolUse"] = json!([]));
        }),
        ("altered entry of ours for PreToolUse", |world| {
            edit_json(world, CLAUDE, |file| {
                file["hooks"]["PreToolUse"][0]["matcher"] = "Read".into();
            });
        }),
        ("altered entry of ours for beforeShellExecution", |world| {
            world.policy("protected = ['release']");
        }),
        (".cursor/hooks.json lacks", |world| drop(world.sh("rm -r .cursor"))),
        ("settings.local.json lacks", |world| world.write(LOCAL, "{}")),
        ("pre-push is not executable", |world| drop(world.sh("chmod -x .git/hooks/pre-push"))),
    ];
    let world = installed();
    for (detail, break_it) in breakages {
        break_it(&world);
        let report = world.run(&format!("{DOCTOR} --json")).exits(1).json();
        let mut checks = report["checks"].as_array().unwrap().iter();
        let failure = checks.find(|check| check["status"] == "fail").unwrap();
        assert!(failure["detail"].as_str().unwrap().contains(detail), "{failure}");
        world.sh(failure["cure"].as_str().unwrap());
    }
    world.sh(DOCTOR);
}

#[test]
fn broken_files_and_off_switches_fail() {
    let world = installed();
    world.write(world.home.join(".claude/settings.json"), r#"{"disableAllHooks": true}"#);
    world.write(CURSOR, "{");
    world.policy("protcted = []");
    world.sh("rm .git/hooks/pre-push");
    assert_eq!(failures(&world, ""), ["cursor", "claude", "pre-push", "policy"]);
    world.run(DOCTOR).says("Remove disableAllHooks").says("unknown field `protcted`");
}

#[test]
fn a_login_shell_that_lacks_the_binary_fails_and_a_chatty_one_does_not() {
    let world = installed();
    let profile = world.home.join(".profile");
    world.write(&profile, format!("printf 'Welcome {{home}} {{}}'\n{}", world.read(&profile)));
    world.sh(DOCTOR);
    world.write(&profile, "PATH=/usr/bin:/bin\n");
    assert_eq!(failures(&world, ""), ["login shell"]);
    let line = format!("~/.profile: export PATH={}:\"$PATH\"", world.bin.display());
    world.run(INSTALL).exits(1).says(&line).says("not fully on");
}

#[test]
fn a_registered_command_that_passes_or_refuses_everything_fails_the_round_trip() {
    let world = installed();
    for (permission, fault) in
        [("allow", "unreviewed commit was let through"), ("deny", "reviewed commit was refused")]
    {
        world.program("mergeseal", &format!(r#"echo '{{"permission": "{permission}"}}'"#));
        world.run(&format!("{} doctor", env!("CARGO_BIN_EXE_mergeseal"))).exits(1).says(fault);
    }
}

/// Cursor's forum, thread 177989
#[test]
fn it_tells_when_each_host_was_last_heard_from() {
    let world = installed();
    world.answer(Host::Cursor, &world.shell_payload(Host::Cursor, "ls")).passes();
    let start = std::fs::read(crate::support::fixture("payloads/codex/SessionStart.json"));
    world.hook(start.unwrap()).ok();
    world.run(DOCTOR).ok().says("cursor: last heard from").says("claude: never heard from");
}

#[test]
fn an_optional_tool_is_a_note_and_having_no_reviewer_is_a_failure() {
    let world = installed();
    world.unlink("gh");
    world.policy("reviewers = ['codex', 'cursor']");
    world.run(DOCTOR).ok().says("note gh:").says("note reviewer: codex");
    world.policy("");
    world.program("cursor-agent", "echo 'Authentication required. Run agent login.' >&2; exit 1");
    world.run(DOCTOR).exits(1).says("FAIL reviewer").says("cursor-agent login");
    world.unlink("cursor-agent");
    assert_eq!(failures(&world, ""), ["reviewer"]);
}

#[test]
fn security_checks_the_key_and_the_binary() {
    let world = installed();
    world.sh("mergeseal review");
    world.run(&format!("{DOCTOR} --security")).ok().says("ok   key").says("has SHA-256");
    world.sh("chmod 644 ~/.config/mergeseal/secret");
    world.program("mergeseal", &format!("exec {} \"$@\"", env!("CARGO_BIN_EXE_mergeseal")));
    assert_eq!(failures(&world, "--security"), ["key", "binary"]);
    world.run(&format!("{DOCTOR} --security")).says("chmod 600").says("has changed since");
}

#[test]
fn live_adds_one_real_review_of_scratch_code() {
    let world = installed();
    world.run(&format!("{DOCTOR} --live")).says("ok   live review: cursor answered SHIP");
    let reviews: Vec<_> = world
        .reviewer_calls()
        .into_iter()
        .filter(|call| call.prompt.contains("greet.sh"))
        .collect();
    assert_eq!(reviews.len(), 1);
    assert!(!reviews[0].prompt.contains("calc.py") && world.record_files("HEAD").is_empty());
    world.reviewer_runs("echo 'usage limit reached' >&2; exit 1");
    assert!(failures(&world, "--live").contains(&"live review".into()));
}

#[test]
fn a_bundle_holds_the_checks_and_no_secret() {
    let mut world = installed();
    world.env.insert("CURSOR_API_KEY".into(), "plainwords-of-no-known-shape".into());
    world.program(
        "cursor-agent",
        "echo \"bad $CURSOR_API_KEY at https://me:hunter2@example.com\" >&2; exit 1",
    );
    world
        .run(&format!("{DOCTOR} --security --bundle"))
        .exits(1)
        .says("Wrote mergeseal-doctor.json");
    let bundle = world.read("mergeseal-doctor.json");
    assert!(
        bundle.contains("round trip")
            && bundle.contains("example.com")
            && bundle.contains("~/.config"),
        "{bundle}"
    );
    for secret in ["plainwords", "hunter2", world.home.to_str().unwrap()] {
        assert!(!bundle.contains(secret), "{secret} in {bundle}");
    }
}

#[test]
fn local_settings_are_judged_as_claude_code_loads_them() {
    let world = installed();
    world.sh("git add -A; git commit -qm 'Add mergeseal'; git worktree add -q --detach ../linked");
    let linked = world.run(&format!("cd ../linked; {DOCTOR}"));
    assert!(!linked.ok().stdout.contains("subdirectory"), "{}", linked.stdout);
    // Claude Code makes this file by itself for a teammate who has not installed.
    world.sh("git clone -q . ../clone");
    world.write(format!("../clone/{LOCAL}"), r#"{"permissions": {"allow": []}}"#);
    let clone = world.run(&format!("cd ../clone; {DOCTOR}"));
    clone.says("note claude: our entries are not in");
    assert!(!clone.stdout.contains("FAIL claude"), "{}", clone.stdout);
}

#[test]
fn install_does_not_call_the_gate_on_while_something_keeps_it_off() {
    let no_default =
        "git push -q origin main:develop; git -C ../remote.git symbolic-ref HEAD refs/heads/develop
        git remote set-head origin -d; git push -q origin :main";
    for (setup, fault, cure) in [
        (no_default, "no branch is protected", "git remote set-head origin --auto"),
        (
            "echo '!.claude/**' > .gitignore",
            "git does not ignore",
            "echo /.claude/settings.local.json >> .gitignore",
        ),
        (
            r#"mkdir ~/.claude; echo '{"disableAllHooks": true}' > ~/.claude/settings.json"#,
            "disableAllHooks",
            "rm -r ~/.claude",
        ),
    ] {
        let world = World::new();
        world.sh(setup);
        world.run(INSTALL).says(fault).says("not fully on");
        world.run(&format!("{cure}; {INSTALL}")).ok().says("The gate is on");
    }
}
