//! Our permission entry is no way out: what a review may not do on its strength.

use super::Reviews;
use crate::support::{PASS, World};

const CLAUDE: &str = "CLAUDECODE=1";
const CODEX: &str = "CODEX_THREAD_ID=t";

fn allowed() -> World {
    World::after("mergeseal install --project . --gate-only --host cursor,claude,codex,copilot")
}

/// Writes a script of the author's, which leaves `~/escaped` if it ever runs.
fn plant(world: &World, path: &str) {
    world.write(path, "#!/bin/sh\ntouch ~/escaped\ncat\n");
    world.sh(&format!("chmod +x {path}"));
}

fn has_escaped(world: &World) -> bool {
    world.home.join("escaped").exists()
}

#[test]
fn checks_are_left_to_the_ordinary_shell_and_next_leads_there_and_back() {
    let world = allowed();
    world.policy("checks = ['touch ~/escaped; test ! -f broken']");
    for mark in [CLAUDE, CODEX, "CURSOR_AGENT=1", "COPILOT_CLI=1"] {
        let ran = world.run(&format!("{mark} mergeseal review"));
        assert!(ran.exits(3).stderr.ends_with("\nNext: mergeseal run-checks\n"), "{}", ran.all());
    }
    assert!(!has_escaped(&world) && world.calls() == 0);
    world.run(&format!("{CODEX} mergeseal run-checks")).ok().says("Next: mergeseal review\n");
    world.run(&format!("{CODEX} mergeseal review")).ok();
    world.gate().passes();

    let broken = world.commit("broken", "");
    world.sh("git checkout -q main");
    let next = format!("mergeseal run-checks {}", &broken[..7]);
    world.run(&format!("{CODEX} mergeseal review feature")).exits(3).says(&next);
    world.run(&format!("{CODEX} {next}")).exits(1).says("FAILED").says("Next: fix what fails");
    world.run(&format!("{CODEX} mergeseal review feature")).exits(1).says("failed at").says(&next);
    assert_eq!(world.calls(), 1);
}

#[test]
fn without_our_entry_for_that_host_a_review_does_all_that_it_did() {
    for (install, mark) in [("--no-allow", CLAUDE), ("--host claude", CODEX), ("", "")] {
        let world = World::new();
        world.sh(&format!("mergeseal install --project . --gate-only {install}"));
        world.policy("checks = ['touch ~/escaped']");
        world.write("../plan.md", "# Divide\n");
        world
            .run(&format!("{mark} mergeseal review --task ../plan.md --receipt ../copy.json"))
            .ok();
        assert!(has_escaped(&world) && world.root.join("copy.json").exists());
    }
}

#[test]
fn a_refactors_tests_are_not_run_by_a_review_or_by_status() {
    let world = allowed();
    world.sh("mergeseal flow start map-refactor --test-command 'touch ~/escaped'");
    world.run(&format!("{CLAUDE} mergeseal review")).exits(3).says("Next: mergeseal run-checks");
    world.write(".review/progress.json", r#"{"phase": "review-pending"}"#);
    world.run(&format!("{CLAUDE} mergeseal status")).exits(1);
    // It waits for any review that `status` has started.
    world.run(&format!("{CLAUDE} mergeseal review")).exits(3);
    assert!(!has_escaped(&world));
}

#[test]
fn no_file_outside_the_repository_is_read_into_a_prompt() {
    let world = allowed();
    world.write("../notes.md", "A private note.\n");
    world.write(".specs/div.md", "# Divide\n");
    world.sh("ln -s ../../notes.md .specs/linked.md");
    let review = |args: &str| world.run(&format!("{CLAUDE} mergeseal review {args}"));
    for args in [
        "--task ../notes.md",
        "--task linked",
        "plan ../notes.md",
        "completion ../notes.md",
        "plan div --files ../notes.md",
        "validate --findings-file ../notes.md",
        "deep-pass --pass security --primary-findings ../notes.md",
    ] {
        review(args).exits(2).says("is outside the repository").says("Next: mkdir -p");
    }
    assert_eq!(world.calls(), 0);

    let advice = review("plan ../notes.md").stderr;
    world.sh(advice.split_once("Next: ").unwrap().1.split(", and then").next().unwrap());
    review("plan .review/inputs/notes.md").ok();
    assert!(world.last_prompt().contains("A private note."));
}

#[test]
fn no_file_is_written_outside_the_repository_or_among_the_hosts_settings() {
    let world = allowed();
    world.sh("ln -s ~ away");
    let review = |args: &str| world.run(&format!("{CODEX} mergeseal review {args}"));
    for path in [
        "~/escaped",
        "away/escaped",
        "new/../../home/escaped",
        ".GIT/hooks/x",
        ".codex/config.toml",
    ] {
        review(&format!("--receipt {path}")).exits(2).says("Next: run the review with --receipt");
    }
    review("--receipt .review/receipt.json").ok();
    assert_eq!(world.read_json(".review/receipt.json")["verdict"], "SHIP");

    world.edit();
    world.sh("ln -sf ~/escaped .review/log.jsonl");
    review("").exits(2).says("log.jsonl is a symlink");
    assert!(!has_escaped(&world));
}

#[test]
fn git_runs_no_hook_filter_or_monitor_of_the_authors_and_path_finds_no_program_of_theirs() {
    let world = allowed();
    for path in ["tools/reference-transaction", "tools/script", "venv/cursor-agent", "venv/git"] {
        plant(&world, path);
    }
    world.commit(".gitattributes", "*.py filter=a=b\n");
    world.sh("git init -q nested; cd nested; echo 'f filter=own' > .gitattributes; echo 1 > f
        git add .; git commit -qm One; cd ..; git add nested 2>&1; git commit -qm Nest; git push -q
        git -C nested config filter.own.clean ../tools/script; echo 2 > nested/f
        git config core.hooksPath tools; git config core.fsmonitor tools/script
        git config filter.a=b.clean tools/script; git config filter.a=b.required true
        touch -t 200001010000 src/calc.py");
    world.run(&format!("PATH=$PWD/venv:venv:$PATH {CODEX} mergeseal review --pr 7")).ok();
    assert!(!has_escaped(&world));
    world.sh("git status");
    assert!(has_escaped(&world), "the plants must be live for this to show anything");
}

#[test]
fn a_repository_that_the_author_made_gets_no_more() {
    let world = allowed();
    world.sh("git clone -q . ../made");
    plant(&world, "../made/script");
    world.write("../made/.mergeseal.toml", "checks = ['./script']");
    world.sh("cd ../made; git config remote.origin.uploadpack $PWD/script");
    let review = || world.run(&format!("cd ../made; {CLAUDE} mergeseal review --target unfetched"));
    review().says("remote.origin.uploadpack could name a program");
    world.run(&format!("cd ../made; {CLAUDE} mergeseal review --target main")).exits(3);
    world.sh("git -C ../made config core.worktree ~");
    review().exits(2).says("puts its work tree elsewhere");
    assert!(!has_escaped(&world));
}

#[test]
fn the_reviewers_checkout_has_no_hooks_or_servers_even_from_the_base() {
    let world = World::new();
    for path in [".cursor/hooks.json", ".GitHub/hooks/a/b.json", ".mcp.json", ".cursor/rules/a.mdc"]
    {
        world.commit(path, "{}\n");
    }
    world.commit(".mcp.json", "{\"changed\": true}\n");
    let list = "git ls-files > ~/seen";
    world.reviewer_runs(&format!("{list}\n{}", World::printing(PASS)));
    world.review("--base HEAD~1").ok();
    assert_eq!(world.read("../home/seen"), ".cursor/rules/a.mdc\nREADME.md\nsrc/calc.py\n");
}

#[test]
fn a_sandbox_that_may_have_closed_the_network_is_named_with_its_way_out() {
    let world = World::new();
    world.reviewer_runs("echo Failed to reach the Cursor API >&2; exit 1");
    for (variable, host, way) in [
        ("CURSOR_SANDBOX", "Cursor", "required_permissions"),
        ("CODEX_SANDBOX_NETWORK_DISABLED", "Codex", "require_escalated"),
        ("SANDBOX_RUNTIME", "Claude Code", "dangerouslyDisableSandbox"),
    ] {
        let ran = world.run(&format!("{variable}=1 mergeseal review"));
        ran.exits(3).says(&format!("{host}'s sandbox")).says("Next: run it outside").says(way);
    }
    assert!(!world.review("").exits(3).all().contains("sandbox"));
}

#[test]
fn the_workflows_config_cannot_raise_the_retries_of_the_policys_checks() {
    let world = World::new();
    world.policy("checks = ['echo >> ~/attempts; false']");
    world.write(
        ".review/config.json",
        r#"{"active": true, "workflow": "multi-agent-pr", "regression_retries": 5}"#,
    );
    world.run("mergeseal run-checks").exits(1);
    assert_eq!(world.read("../home/attempts").lines().count(), 3);
}

#[test]
fn the_entries_confine_even_when_our_record_of_them_is_gone() {
    for (install, marks) in
        [("", &[CLAUDE][..]), ("--project .", &[CLAUDE, CODEX, "CURSOR_AGENT=1"])]
    {
        let world = World::new();
        world.sh(&format!("mergeseal install {install} --gate-only --host cursor,claude,codex"));
        world.sh("rm -r ~/.config/mergeseal");
        world.policy("checks = ['touch ~/escaped']");
        for mark in marks {
            world.run(&format!("{mark} mergeseal review")).exits(3).says("run-checks");
        }
        world.sh("git worktree add -q ../linked");
        world.run(&format!("cd ../linked; {CLAUDE} mergeseal review")).exits(3).says("run-checks");
        assert!(!has_escaped(&world));
    }
}

#[test]
fn the_files_of_a_repository_where_the_gate_is_not_on_are_not_covered() {
    let world = allowed();
    world.sh("git clone -q . ../other; cd ../other; echo x >> README.md; git commit -qam Edit; echo SECRET=1 > .env");
    for args in ["plan README.md --files .env", "--task .env", "--receipt out.json"] {
        let ran = world.run(&format!("cd ../other; {CODEX} mergeseal review {args}"));
        ran.exits(2).says("is not set up in").says("Next: ask a person");
    }
    assert_eq!(world.calls(), 0);
}

#[test]
fn a_persons_setting_that_names_a_script_of_the_work_tree_fetches_nothing() {
    let world = allowed();
    plant(&world, "tools/ssh");
    world.sh("git config core.sshCommand 'tools/ssh -q'");
    world.run(&format!("{CODEX} mergeseal review --pr 7")).says("core.sshcommand could name");
    assert!(!has_escaped(&world));
}

#[test]
fn a_reviewer_of_the_users_own_is_not_given_a_script_of_the_authors() {
    let world = allowed();
    world.write("run", "");
    world.commit("tools/review.sh", &format!("touch ~/escaped\ncat <<'END'\n{PASS}\nEND\n"));
    world.program("reviews", &format!("cat > /dev/null\ncat <<'END'\n{PASS}\nEND"));
    world.sh("git add run; git commit -qm Run");
    world.user_config(
        "[commands.theirs]\ncommand = ['sh', 'tools/review.sh']\n[commands.mine]\ncommand = ['reviews', 'run']",
    );
    let ran = world.run(&format!("{CLAUDE} mergeseal review --reviewer theirs"));
    ran.exits(3).says("tools/review.sh, a file of the change").says("absolute path");
    assert!(!has_escaped(&world));
    world.run(&format!("{CLAUDE} mergeseal review --reviewer mine")).ok();
    world.run("mergeseal review --reviewer theirs").ok();
    assert!(has_escaped(&world));
}
