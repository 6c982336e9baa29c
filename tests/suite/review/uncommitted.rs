//! `review --uncommitted`

use super::Reviews;
use crate::support::{BLOCK, PASS, World};

/// Returns a world with something stashed, staged, edited, deleted, untracked and ignored.
fn at_work() -> World {
    let world = World::new();
    world.sh("echo stashed >> README.md; git stash -q
        echo 'staged = 1' > staged.py; git add staged.py; echo 'edited = 1' >> src/calc.py; rm README.md
        mkdir 'new dir'; echo 'untracked = 1' > 'new dir/a b.py'
        echo secret.env > .gitignore; echo 'ignored = 1' > secret.env");
    world
}

fn state(world: &World) -> String {
    world.sh("cksum .git/index .git/HEAD; git for-each-ref; git stash list; git --no-optional-locks status --short")
}

#[test]
fn it_reads_the_work_tree_touches_nothing_and_carries_to_the_commit() {
    let world = at_work();
    let before = state(&world);
    world.review("--uncommitted").ok().says("the work tree");
    assert_eq!(state(&world), before);
    let call = world.reviewer_calls().pop().unwrap();
    for line in ["+def div", "+staged = 1", "+edited = 1", "+untracked = 1", "-# widgets"] {
        assert!(call.prompt.contains(line), "{line}");
    }
    assert!(!call.prompt.contains("ignored = 1") && !call.dir.join("secret.env").exists());
    world.review("--uncommitted").ok().says("passed already");
    world.gate().denies("no review");

    world.sh("git commit -qm 'Only what is staged'");
    world.gate().denies("no review");
    world.sh("git add -A; git commit -qm 'The rest'; git gc -q --prune=now");
    world.gate().passes();
    assert_eq!(world.calls(), 1);
}

#[test]
fn its_block_stands_against_the_commit_and_uses_a_round() {
    let world = at_work();
    world
        .review_with(BLOCK, "--uncommitted")
        .exits(1)
        .says("fix f1, and run mergeseal review --uncommitted");
    world.sh("echo 'tried = 1' >> src/calc.py");
    assert_eq!(world.review("--uncommitted --json").exits(1).json()["round"], 2);
    world.sh("git add -A; git commit -qm All");
    world.gate().denies("Divides by zero");
    world.review_with(PASS, "").exits(1);
    assert_eq!(world.calls(), 2);
}

#[test]
fn its_finding_can_be_disputed_as_next_says() {
    let world = at_work();
    let said = world.review_with(BLOCK, "--uncommitted").all();
    let dispute = said.split_once("is wrong: ").unwrap().1.lines().next().unwrap();
    world.reviewer_replies(
        r#"```json
{"prior": [{"id": "f1", "status": "withdrawn"}]}
```
<verdict>SHIP</verdict>"#,
    );
    world.run(dispute).ok();
    world.sh("git add -A; git commit -qm All");
    world.gate().passes();
}

#[test]
fn a_clean_work_tree_is_its_commit() {
    let world = World::new();
    world.review("--uncommitted").ok();
    assert_eq!(world.receipts("HEAD").len(), 1);
    world.review("--uncommitted docs").exits(2).says("takes no commit");
}

#[test]
fn the_policys_checks_run_on_the_work_tree_and_hold_for_the_commit() {
    let world = at_work();
    world.policy("checks = ['grep -q mended src/calc.py && echo >> ~/runs']");
    world.review("--uncommitted").exits(1).says("failed");
    world.sh("echo '# mended' >> src/calc.py");
    world.review("--uncommitted").ok();
    world.sh("git add -A; git commit -qm All");
    world.review("").ok();
    world.gate().passes();
    assert_eq!(world.calls(), 1);
}

#[test]
fn it_reads_what_git_add_would_stage_where_a_path_changes_its_kind() {
    for change in [
        "rm README.md; mkdir README.md; echo a > README.md/a",
        "mv src lib; ln -s lib src",
        "rm -r src; echo a > src",
        "git init -q inner; git -C inner commit -q --allow-empty -m Start",
    ] {
        let world = World::new();
        world.sh(change);
        world.review("--uncommitted").ok();
        world.sh("git add -A; git commit -qm All");
        world.gate().passes();
    }
}

#[test]
fn a_person_finds_it_when_it_needs_them_and_can_decide() {
    let world = World::new();
    world.sh("git checkout -qb fresh main");
    for round in 1..=3 {
        world.write("src/calc.py", format!("\n\n\n\nround = {round}\n"));
        world.review_with(BLOCK, "--uncommitted").exits(if round < 3 { 1 } else { 4 });
    }
    world.run("mergeseal status --all").ok().says("needs you").says("uncommitted on fresh");
    world.run("mergeseal inbox").ok().says("uncommitted on fresh");
    world.run("mergeseal show").ok().says("Divides by zero");
    world.person_overrules("--finding f1").ok();
    assert!(!world.sh("mergeseal inbox").contains("uncommitted"));
    world.sh("git commit -qam All");
    world.gate().passes();
    assert!(!world.sh("mergeseal status --all").contains("uncommitted"));
}
