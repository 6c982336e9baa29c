//! No transport is reliably read-only, so the tree is checked afterwards.

use serde_json::json;

use super::stand_ins::Runtime;
use crate::support::World;

fn world_in_which_cursor(does: &str) -> World {
    let world = World::new();
    world.commit(".gitignore", ".env\ntarget/\n");
    world.commit(".review/specs/cache.md", "A cache");
    world.sh("mkdir target conf .venv; touch target/old .env conf/.env notes; echo '*' > .venv/.gitignore; echo dirty >> README.md");
    world.reviewer_runs(&format!("{does}\n{}", World::printing("Fine.")));
    world
}

#[test]
fn every_kind_of_change_fails_the_run() {
    for (does, changed) in [
        ("echo more >> README.md", "README.md"),
        ("echo x > notes", "notes"),
        ("echo x > .env", ".env"),
        ("mkdir new; touch new/file", "new/file"),
        ("touch conf/new.py", "conf/new.py"),
        ("rm .review/specs/cache.md", ".review/specs/cache.md"),
        ("rm src/calc.py", "src/calc.py"),
        ("chmod +x src/calc.py", "src/calc.py"),
        ("git add notes", ".git/index"),
        ("git commit -q --allow-empty -m x", ".git/HEAD"),
        ("mkdir -p .git/hooks; touch .git/hooks/pre-commit", ".git/hooks/pre-commit"),
    ] {
        let world = world_in_which_cursor(does);
        let run =
            world.cursor("run --json job").exits(1).says("changed during a read-only run").json();
        assert_eq!((&run["status"], &run["changed_files"]), (&json!("failed"), &json!([changed])));
    }
}

#[test]
fn only_the_read_only_modes_are_held_to_it() {
    let world = world_in_which_cursor("echo more >> notes");
    for (mode, code) in [("plan", 1), ("ask", 1), ("reject", 1), ("edit", 0), ("full_access", 0)] {
        world.cursor(&format!("run --mode {mode} job")).exits(code);
    }
}

#[test]
fn earlier_changes_and_builds_raise_no_alarm() {
    world_in_which_cursor("touch target/new .venv/new .review/log.jsonl; git status")
        .cursor("run job")
        .ok();
}

#[test]
fn a_run_that_fails_is_checked_too_and_so_is_a_plain_directory() {
    let world = World::empty();
    world.reviewer_runs("touch made; exit 1");
    world.cursor("run job").exits(1).says("(plan mode): made");
}
