//! Where a command runs, and where the advice leads.

use serde_json::{Value, json};

use crate::support::{Answer, Host, World};

/// `feature` has passed. Beside it, the worktree `../wt` is on `docs`, which is pull request 8.
fn with_a_worktree() -> World {
    World::copy_of("a pass and a worktree", || {
        let world = World::gated();
        world.write("../home/pulls", "7 feature main\n8 docs main\n");
        world.sh("mergeseal review; git worktree add -q ../wt docs");
        world
    })
}

fn ask(world: &World, command: &str) -> Answer {
    world.answer(Host::Cursor, &world.shell_payload(Host::Cursor, command))
}

fn report(world: &World, event: &str, command: &str, mut fields: Value) {
    fields["tool_name"] = "Shell".into();
    fields["tool_input"]["command"] = command.into();
    world.hook(world.payload(Host::Cursor, event, &fields).to_string()).ok();
}

fn ran(world: &World, command: &str) {
    report(world, "postToolUse", command, json!({"tool_output": r#"{"exitCode":0}"#}));
}

#[test]
fn cursors_shell_is_followed_from_call_to_call() {
    let world = with_a_worktree();
    ran(&world, "cd ../wt && ls");
    ran(&world, "(cd /); make");
    ask(&world, "gh pr merge --squash").denies("Pull request 8");
    let mut other = world.shell_payload(Host::Cursor, "gh pr merge --squash");
    other["conversation_id"] = "c2".into();
    world.answer(Host::Cursor, &other).passes();

    report(&world, "postToolUse", "ls", json!({"tool_input": {"cwd": world.repo}}));
    ask(&world, "gh pr merge --squash").passes();
}

#[test]
fn only_a_cd_that_ran_counts_and_it_counts_once() {
    let world = with_a_worktree();
    ask(&world, "cd ../wt").passes();
    report(&world, "postToolUseFailure", "cd ../wt", json!({"failure_type": "permission_denied"}));
    ask(&world, "gh pr merge --squash").passes();

    ran(&world, "cd ../wt/src");
    for _ in 0..2 {
        report(&world, "postToolUse", "cd ..", json!({"tool_use_id": "one call"}));
    }
    ask(&world, "gh pr merge --squash").denies("Pull request 8");
}

#[test]
fn a_command_that_may_have_stopped_midway_is_judged_in_both_places() {
    let world = with_a_worktree();
    report(
        &world,
        "postToolUseFailure",
        "make && cd ../wt && make",
        json!({"failure_type": "error"}),
    );
    ask(&world, "gh pr merge --squash").denies("Pull request 8");
    ask(&world, "git push").passes();
}

#[test]
fn in_an_unknown_directory_a_number_or_a_cd_is_asked_for() {
    let world = with_a_worktree();
    ran(&world, "cd \"$(pick-a-worktree)\"");
    ask(&world, "ls; git status; git push origin feature").passes();
    ask(&world, "gh pr merge --squash").denies("number").denies("cd ");
    ask(&world, "gh pr merge 8").denies("no review");
    ask(&world, "gh pr merge 7").passes();
    ran(&world, &format!("cd {}", world.repo.display()));
    ask(&world, "gh pr merge --squash").passes();
}

#[test]
fn a_shell_that_has_dropped_its_mark_is_read_strictly() {
    let world = World::gated();
    ran(&world, "export PATH=$HOME/bin:$PATH");
    ask(&world, "git push origin $X").passes();
    ran(&world, "unset CURSOR_AGENT");
    ask(&world, "git push origin $X").denies("like an agent's");
}

#[test]
fn the_advice_can_be_pasted_where_the_shell_is() {
    let world = World::gated();
    world.sh("git worktree add -q '../a tree' docs
        git submodule -q add git@github.com:acme/widgets.git lib; cd lib; echo x > x; git add x; git commit -qm x");
    for push in ["git -C '../a tree' push origin HEAD:main", "cd lib && git push origin HEAD:main"]
    {
        let Answer::Deny(why) = world.ask(push) else { panic!("{push} passed") };
        world.sh(why.split_once("Next: ").unwrap().1);
        world.ask(push).passes();
    }
    let Answer::Deny(why) = world.ask("cd src && git push origin HEAD:main") else { panic!() };
    assert!(why.ends_with("Next: mergeseal review"), "{why}");
}

#[test]
fn gits_hook_names_the_worktree_too() {
    let world = World::gated();
    world.sh("git worktree add -q ../wt docs");
    let push = "CLAUDECODE=1 git -C ../wt push origin HEAD:main";
    let refused = world.run(push);
    let next = refused.exits(1).stderr.lines().find_map(|line| line.strip_prefix("Next: "));
    world.sh(&format!("{}; {push}", next.unwrap()));
}

#[test]
fn any_command_takes_a_directory_and_hides_nothing_by_it() {
    let world = with_a_worktree();
    world.run("cd /; mergeseal -C ~/../wt status").says("docs");
    world.run("mergeseal -C nowhere status").exits(2).says("cannot run in nowhere");
    world.ask("mergeseal -C ../wt overrule --reason mine").denies("person");
    world.ask("asdf exec mergeseal -C../wt uninstall").denies("person");
}
