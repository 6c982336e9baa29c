//! `install --project` and `uninstall --project`.

use std::fmt::Write;

use serde_json::json;
use sha2::{Digest, Sha256};

use super::{CLAUDE, CURSOR, INSTALL, LOCAL, MANIFEST, UNINSTALL, edit_json, installed, snapshot};
use crate::support::World;

const SKILL: &str = ".claude/skills/multi-agent-pr/SKILL.md";

#[test]
fn install_ends_with_a_real_refusal_and_names_the_vendor() {
    let world = World::new();
    let ran = world.run(INSTALL);
    ran.ok()
        .says("mergeseal refused `git push origin feature:main`")
        .says("Next: mergeseal review");
    ran.says("sends the code to Cursor").says("The gate is on");
    assert_eq!(world.sh("git config mergeseal.enabled"), "true");
    assert!(world.reviewer_calls().is_empty());
    // The trial leaves no trace, and is no sign of life from a host.
    assert!(!world.repo.join(".review").exists() && !world.home.join(".local/state").exists());
    assert_eq!(world.root.join("tmp").read_dir().unwrap().count(), 0);
    world.ask("gh pr merge 7").denies("has no review");
}

#[test]
fn install_needs_no_reviewer_gh_remote_or_commit() {
    let world = World::empty();
    world.unlink("cursor-agent");
    world.unlink("gh");
    world
        .run(&format!("git init -q && {INSTALL}"))
        .ok()
        .says("no reviewer is installed")
        .says("refused");
}

#[test]
fn a_second_install_changes_nothing() {
    let world = installed();
    let before = (snapshot(&world.repo), world.read(MANIFEST));
    world.run(INSTALL).ok().says("nothing to change");
    assert_eq!((snapshot(&world.repo), world.read(MANIFEST)), before);
}

#[test]
fn only_what_a_teammate_can_use_is_left_to_commit() {
    let world = World::new();
    world.sh(&format!("cd src; {INSTALL} --mcp --ci github --host cursor,claude,codex,copilot"));
    let files = world.sh("git ls-files --others --exclude-standard");
    for expected in
        [CURSOR, CLAUDE, ".codex/hooks.json", ".github/hooks/mergeseal.json", ".mergeseal.toml"]
    {
        assert!(files.lines().any(|file| file == expected), "{expected} in {files}");
    }
    assert!(!files.contains(LOCAL));
    for file in files.lines() {
        assert!(!world.read(file).contains(world.root.to_str().unwrap()), "{file}");
    }
}

#[test]
fn only_the_untracked_copy_and_the_narrow_entry_fail_closed() {
    let world = installed();
    assert!(!world.read(CLAUDE).contains("onFailure"));
    assert_eq!(world.read(LOCAL).matches("onFailure").count(), 1);
    assert_eq!(
        world.read_json(LOCAL)["hooks"]["PreToolUse"],
        json!([{"hooks": [{"type": "command", "command": "mergeseal hook", "timeout": 30, "onFailure": "block"}]}])
    );
    assert_eq!(world.read(CURSOR).matches("failClosed").count(), 1);
    let entries = &world.read_json(CURSOR)["hooks"]["beforeShellExecution"];
    assert_eq!(entries[0], json!({"command": "mergeseal hook", "timeout": 30}));
    assert_eq!(entries[1]["failClosed"], true);
}

#[test]
fn nothing_fails_closed_on_a_binary_that_cannot_be_found_or_in_a_committed_file() {
    let world = World::new();
    world.unlink("mergeseal");
    let ran = world.run(&format!("{} install --project .", env!("CARGO_BIN_EXE_mergeseal")));
    ran.exits(1).says("cannot run the hook").says("export PATH=");
    assert!(!world.read(LOCAL).contains("onFailure"));

    let world = World::new();
    world.commit(LOCAL, "{}\n");
    world.run(INSTALL).ok().says("is committed");
    assert!(!world.read(LOCAL).contains("onFailure"));
}

#[test]
fn cursors_fail_closed_entry_fits_only_landings() {
    let world = World::new();
    world.policy("protected = ['main', 'release/*', '*/stable', 'v1.x']");
    world.run(INSTALL).ok().says("The gate is on");
    let hooks = world.read_json(CURSOR);
    let matcher = hooks["hooks"]["beforeShellExecution"][1]["matcher"].as_str().unwrap();
    let matcher = regex_lite::Regex::new(matcher).unwrap();
    for landing in [
        "gh pr merge 7 --squash",
        "gh -R acme/widgets pr merge",
        "glab mr merge 3",
        "git push origin main",
        "git push -f origin +HEAD:refs/heads/main",
        "git push origin 'main'",
        "cd app && X=1 git -C 'my dir' push origin release/1.2; ls",
        "ls\ngit push origin eu/stable",
        "git push origin v1.x",
    ] {
        assert!(matcher.is_match(landing), "{landing}");
    }
    for ordinary in [
        "ls",
        "git push",
        "git push -u origin fix/main",
        "git push origin main-menu",
        "git push origin main:backup",
        "git push origin topic && git log main",
        "git merge main",
        "git commit -m 'never git push origin main'",
        "git push origin topic # not main",
        "gh pr create --base main",
        "echo gh pr merge",
        "git push origin v1-x",
        "git push -o 'merge_request.target=main' origin topic",
    ] {
        assert!(!matcher.is_match(ordinary), "{ordinary}");
    }
}

#[test]
fn a_dry_run_shows_the_diff_and_writes_nothing() {
    let world = World::new();
    world.write(CLAUDE, "{\n  \"model\": \"opus\"\n}\n");
    let before = snapshot(&world.root);
    let ran = world.run(&format!("{INSTALL} --dry-run"));
    ran.ok()
        .says("--- .claude/settings.json")
        .says("+  \"hooks\": {")
        .says("+++ .cursor/hooks.json");
    assert_eq!(snapshot(&world.root), before);
    assert!(!world.repo.join(".git/mergeseal").exists());

    world.sh(INSTALL);
    let before = snapshot(&world.root);
    let report = world.run(&format!("{UNINSTALL} --dry-run --purge --json")).ok().json();
    assert_eq!(
        (&report["dry_run"], &report["changes"][0]["action"]),
        (&json!(true), &json!("removed"))
    );
    assert_eq!(snapshot(&world.root), before);
}

#[test]
fn hosts_are_installed_and_removed_one_by_one() {
    let world = World::new();
    world.sh(&format!("{INSTALL} --host cursor"));
    assert!(!world.repo.join(".claude").exists());
    world.sh(&format!("{INSTALL} --host claude; {UNINSTALL} --host cursor"));
    assert!(!world.repo.join(".cursor").exists());
    assert!(world.read(CLAUDE).contains("mergeseal hook"));
    assert_eq!(world.sh("git config mergeseal.enabled"), "true");
}

#[test]
fn workflow_files_are_placed_for_both_hosts_unless_only_the_gate_is_wanted() {
    let world = installed();
    let listing = |dir: &str| {
        world.sh(&format!("cd {dir}; find skills agents rules -type f | sed 's/mdc$/md/' | sort"))
    };
    let shipped = listing(super::source("hooks-templates").to_str().unwrap())
        .replace("rules/mergeseal-mcp.md\n", "");
    assert_eq!([listing(".cursor"), listing(".claude")], [shipped.clone(), shipped]);
    assert!(world.read(".cursor/rules/mergeseal.mdc").starts_with("---"));
    assert!(!world.read(".claude/rules/mergeseal.md").contains("alwaysApply"));
    world.sh(&format!("{INSTALL} --gate-only"));
    assert_eq!(
        world.sh("find .cursor .claude -type f | LC_ALL=C sort"),
        [".claude/rules/mergeseal.md", CLAUDE, LOCAL, CURSOR, ".cursor/rules/mergeseal.mdc"]
            .join("\n")
    );
    assert_eq!(world.sh("find .cursor .claude -type d -empty"), "");
}

#[test]
fn an_upgrade_replaces_our_files_but_not_edited_or_foreign_ones() {
    let world = World::new();
    world.write(".claude/agents/coder.md", "my own coder\n");
    world.sh(&format!("{INSTALL} --mcp"));
    let ours = [SKILL, ".claude/rules/mergeseal-mcp.md"];
    let current = ours.map(|path| world.read(path));
    // As an earlier release would have left things.
    let (outdated, retired) = ("an earlier text\n", ".claude/skills/retired/SKILL.md");
    let digest = Sha256::digest(outdated)[..8].iter().fold(String::new(), |mut hex, byte| {
        write!(hex, "{byte:02x}").unwrap();
        hex
    });
    for path in ours.into_iter().chain([retired]) {
        world.write(path, outdated);
        edit_json(&world, MANIFEST, |manifest| {
            manifest["files"][path] = json!({"written": [digest]});
        });
    }
    let edited = ".cursor/skills/multi-agent-pr/SKILL.md";
    world.write(edited, "my edit\n");
    world.policy("max_rounds = 5\n");

    world.run(INSTALL).ok().says(&format!("{edited} is yours"));
    assert_eq!(ours.map(|path| world.read(path)), current);
    assert!(!world.repo.join(".claude/skills/retired").exists());
    world.sh(UNINSTALL);
    let kept = [edited, ".claude/agents/coder.md", ".mergeseal.toml"].map(|path| world.read(path));
    assert_eq!(kept, ["my edit\n", "my own coder\n", "max_rounds = 5\n"]);
}

#[test]
fn uninstall_restores_everything_byte_for_byte() {
    let world = World::new();
    world.write(CURSOR, "\u{feff}{ \"hooks\":{\"stop\":[ {\"command\":\"./notify\"} ]} } // mine");
    world.write(CLAUDE, "{\r\n\t\"hooks\": {}\r\n}");
    world.write(".mcp.json", "{}");
    world.write(".git/info/exclude", "*.tmp");
    world.sh("mkdir .codex");
    let before = snapshot(&world.repo);
    world.sh(&format!(
        "{INSTALL}; {INSTALL} --mcp --ci github --host cursor,claude,codex,copilot; {UNINSTALL}"
    ));
    assert_eq!(snapshot(&world.repo), before);
    assert!(!world.repo.join(MANIFEST).exists());
    world.run(UNINSTALL).ok().says("Nothing to remove");
}

#[test]
fn uninstall_keeps_later_edits_even_across_a_reinstall_or_a_move() {
    let world = installed();
    edit_json(&world, CLAUDE, |settings| settings["model"] = "opus".into());
    edit_json(&world, CURSOR, |file| {
        file["hooks"]["stop"].as_array_mut().unwrap().push(json!({"command": "./notify"}));
    });
    world.sh(&format!(
        "{INSTALL} --host claude; mv ../repo ../moved; {UNINSTALL}; mv ../moved ../repo"
    ));
    assert_eq!(world.read_json(CLAUDE), json!({"model": "opus"}));
    assert_eq!(
        world.read_json(CURSOR),
        json!({"version": 1, "hooks": {"stop": [{"command": "./notify"}]}})
    );
    assert!(!world.repo.join(LOCAL).exists());
}

#[test]
fn a_teammates_clone_gains_only_untracked_things() {
    let world = installed();
    world.sh("git add -A; git commit -qm 'Add mergeseal'; git push -q origin HEAD:main");
    world.sh("git clone -q ../remote.git ../clone");
    world.sh(&format!("cd ../clone; {INSTALL}; test -x .git/hooks/pre-push; test -f {LOCAL}"));
    assert_eq!(world.sh("git -C ../clone status --porcelain"), "");
}

#[test]
fn uninstall_keeps_receipts_unless_asked_and_is_refused_to_agents() {
    let world = installed();
    world.sh("mergeseal review");
    world.run(&format!("CLAUDECODE=1 {UNINSTALL}")).exits(4).says("Ask a person");
    world.run(UNINSTALL).ok().says("Receipts are kept");
    assert_eq!(world.record_files("HEAD").len(), 1);
    world.sh(&format!("{UNINSTALL} --purge; test ! -e .review; test ! -e .git/mergeseal"));
}

#[test]
fn an_old_binary_stops_landings_with_advice_and_nothing_else() {
    let world = installed();
    world.sh("mergeseal review");
    world.policy("min_version = '99.1'\na_future_key = true\n");
    world.ask("gh pr merge 7").denies("sets min_version 99.1.0").denies("upgrade mergeseal");
    world.ask("git push origin feature").passes();
    world.run("mergeseal doctor").exits(1).says("upgrade mergeseal");
    world.run(INSTALL).says("sets min_version 99.1.0");
    world.policy(&format!("min_version = '{}'", env!("CARGO_PKG_VERSION")));
    world.ask("gh pr merge 7").passes();
}

#[test]
fn a_directory_that_is_no_worktree_is_refused() {
    let world = World::new();
    world.run("mergeseal install --project nowhere").exits(2).says("no directory nowhere");
    world.run("mergeseal install --project ../home").exits(2).says("git init");
    let report = world.run("mergeseal install --json --project ../remote.git").exits(2).json();
    assert_eq!(report["error"], "../remote.git is a bare repository");
}

#[test]
fn a_typo_in_the_policy_neither_narrows_nor_widens_what_fails_closed() {
    let world = World::new();
    world.policy("protected = ['main', 'master', 'release/*']");
    world.sh(INSTALL);
    let hooks = world.read(CURSOR);
    world.policy("protected = ['main', 'master', 'release/*']\nblok_at = 'P0'");
    world.run(INSTALL).says("blok_at");
    assert_eq!(world.read(CURSOR), hooks);
    world.policy("protcted = []");
    world.run(INSTALL).says("protcted");
    assert!(world.read(CURSOR).contains("(?:main|master)"));
}

#[test]
fn a_teammate_can_leave_without_taking_the_gate_from_the_team() {
    let world = installed();
    world.sh("git add -A; git commit -qm Gate; git push -q origin HEAD:main; git clone -q ../remote.git ../mate");
    let clone = world.root.join("mate");
    let before = snapshot(&clone);
    world.sh(&format!("cd ../mate; {INSTALL}; test -e {LOCAL}; {UNINSTALL} --clone-only"));
    assert_eq!(snapshot(&clone), before);
}
