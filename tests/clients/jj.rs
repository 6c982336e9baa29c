//! Real jj, whose pushes run none of git's hooks.

use crate::rig::clients_dir;
use crate::support::{Answer, World};

/// `main` is where the remote has it, and the working copy is an empty commit on `feature`.
fn world() -> World {
    let world = World::new();
    world.link("jj", clients_dir().join("jj/bin/jj"));
    world.sh("git remote set-url origin \"$PWD/../remote.git\"
        mergeseal install --project . --gate-only; printf '/.c*/\n/.mergeseal.toml\n' >> .git/info/exclude
        jj config set --user user.name Dev; jj config set --user user.email dev@example.com
        jj config set --user aliases.up '[\"git\", \"push\", \"--tracked\"]'
        jj git init --colocate; jj bookmark track main feature --remote origin");
    world
}

/// Returns whether jj says that `command` would move `main`.
fn moves_main(world: &World, command: &str) -> bool {
    world.run(&format!("{command} --dry-run")).ok().stderr.contains("bookmark main")
}

#[test]
fn each_push_is_refused_exactly_when_jj_would_move_main() {
    let world = world();
    let pushes = [
        "jj git push",
        "jj git push -b main",
        "jj git push --bookmark 'glob:ma*'",
        "jj git push -b feature",
        "jj git push --all",
        "jj -R src/.. git push --tracked --remote origin",
        "jj git push -r @-",
        "jj git push -c @-",
        "jj git push --named topic=@-",
        "jj up",
    ];
    let mut moving = 0;
    for step in ["echo a > a; jj commit -m a", "jj bookmark set main -r @-"] {
        world.sh(step);
        for push in pushes {
            let moves = moves_main(&world, push);
            assert_eq!(world.ask(push) != Answer::Pass, moves, "{step}; {push}");
            moving += usize::from(moves);
        }
    }
    assert_eq!(moving, 7);
}

#[test]
fn a_refused_push_lands_once_it_is_reviewed() {
    let world = world();
    world.ask("jj describe -m next && jj bookmark set feature -r @ && jj git push").passes();
    world.ask("jj bookmark set main -r @- && jj git push").denies("Split the command");
    world.sh("jj bookmark set main -r @-");
    world.ask("jj git push -b main").denies("no review").denies("Next: mergeseal review");
    world.sh("mergeseal review");
    world.ask("jj git push -b main").passes();
    world.ask("jj squash && jj git push -b main").denies("Split the command");
    world.sh("CLAUDECODE=1 jj git push -b main");
    assert_eq!(world.sh("git -C ../remote.git rev-parse main"), world.rev("feature"));
}

#[test]
fn an_edit_that_jj_has_not_yet_taken_in_does_not_land_unseen() {
    let world = world();
    world.sh("echo a > a; jj describe -m a; jj bookmark set main -r @; mergeseal review main; echo late >> a");
    let Answer::Deny(why) = world.ask("jj git push -b main") else { panic!("it passed") };
    world.sh(why.split_once("Next: ").unwrap().1);
    assert!(world.reviewer_calls().len() == 2 && world.sh("git show main:a").contains("late"));
    world.ask("jj git push -b main").passes();
}

#[test]
fn a_second_workspace_may_push_only_what_is_not_protected() {
    let world = world();
    world.sh("jj workspace add ../second; cd ../second; jj bookmark set main -r feature");
    world.ask("cd ../second && jj git push -b main").denies("workspace");
    world.ask("cd ../second && jj git push -b feature").passes();
}
