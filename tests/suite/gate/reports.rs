//! `status`, `explain` and `log`.

use serde_json::json;

use crate::support::{Answer, BLOCK, Host, PASS, World};

const PUSH: &str = "git push origin HEAD:main";

#[test]
fn status_says_whether_the_branch_can_land_and_what_to_do() {
    let world = World::new();
    world
        .run("mergeseal status")
        .exits(1)
        .says("cannot land on origin/main")
        .says("Next: mergeseal review");
    let shut = world.run("mergeseal status --json").exits(1).json();
    assert_eq!((&shut["can_land"], &shut["next"]), (&json!(false), &json!("mergeseal review")));
    world.sh("mergeseal review");
    world.run("cd src; mergeseal status").ok().says("passed by cursor:gpt-5.5-high");
    assert_eq!(world.run("cd /; mergeseal status --json").exits(2).json()["ok"], false);
}

#[test]
fn explain_shows_no_credentials() {
    let ran = World::new()
        .run("mergeseal explain 'git push https://me:hunter2@github.com/acme/widgets HEAD:main'");
    assert!(ran.stdout.contains("runs  git push") && !ran.stdout.contains("hunter2"), "{ran:?}");
}

#[test]
fn explain_gives_the_hooks_own_answer_and_changes_nothing() {
    let world = World::new();
    let commands = [
        PUSH,
        "gh pr merge 7",
        "rm -r .review",
        "git commit -m \"notes\n\nnever git push origin main\"",
    ];
    let explained = commands.map(|command| {
        world.write("../command", command);
        world.run("mergeseal explain --json \"$(cat ../command)\"").json()
    });
    assert!(!world.repo.join(".review").exists() && !world.repo.join(".git/mergeseal").exists());
    for (command, explained) in commands.iter().zip(explained) {
        let answer =
            explained["message"].as_str().map_or(Answer::Pass, |why| Answer::Deny(why.into()));
        assert_eq!(world.ask(command), answer);
    }
    world
        .run("mergeseal explain 'b=main; env git push origin HEAD:$b'")
        .exits(1)
        .says("runs  git push origin HEAD:main")
        .says("sets origin/main to");
}

#[test]
fn a_call_is_logged_once_however_often_it_is_delivered() {
    let world = World::new();
    for id in ["call\n1", "call\n1", "call\n2"] {
        let mut events = [
            world.tool_payload(Host::Cursor, "Shell", &json!({"command": PUSH})),
            world.shell_payload(Host::Cursor, PUSH),
        ];
        for event in &mut events {
            event["tool_use_id"] = id.into();
            world.answer(Host::Cursor, event).denies("has no review");
        }
    }
    world.ask("ls").passes();
    assert_eq!(world.run("mergeseal log --json").json().as_array().unwrap().len(), 2);
}

#[test]
fn the_log_holds_no_credentials_and_no_terminal_escapes() {
    let world = World::new();
    world
        .ask("git push https://dev:hunter2@github.com/acme/widgets.git HEAD:main -o '\x1b[2J'")
        .denies("has no review");
    world.ask("GH_TOKEN=hunter2 mergeseal overrule").denies("person");
    assert!(!world.read(".git/mergeseal/log.jsonl").contains("hunter2"));
    assert!(!world.run("mergeseal log").says("refused").all().contains('\x1b'));
}

#[test]
fn the_log_is_bounded_and_survives_a_cut_line() {
    let world = World::new();
    world.ask(PUSH).denies("has no review");
    let log = world.read(".git/mergeseal/log.jsonl");
    world.write(".git/mergeseal/log.jsonl", log.repeat(1_200_000 / log.len()) + "{\"cut");
    world.ask("git push origin docs:main").denies("has no review");
    assert!(world.read(".git/mergeseal/log.jsonl").len() < 1 << 20);
    assert_eq!(world.run("mergeseal log -n 2").ok().stdout.matches("docs:main").count(), 2);
}

#[test]
fn stats_add_up_reviews_refusals_and_calls_saved() {
    let world = World::new();
    world.ask(PUSH).denies("has no review");
    world.reviewer_replies(BLOCK);
    world.run("mergeseal review").exits(1);
    world.commit("src/calc.py", "fixed");
    world.reviewer_replies(PASS);
    world.sh("mergeseal review; git commit -q --amend -m Reworded; mergeseal review");
    world.at_terminal("mergeseal overrule docs --reason why").ok();
    let stats = world.run("mergeseal log --stats --json").json();
    let counts =
        ["reviews", "blocked", "rounds", "most_rounds", "carried", "refusals", "overrules"]
            .map(|key| stats[key].as_u64().unwrap());
    assert_eq!(counts, [2, 1, 2, 2, 1, 2, 1]);
    assert_eq!(stats["models"]["cursor:gpt-5.5-high"]["input_tokens"], 1800);
    world.run("mergeseal log --stats").ok().says("1 by carrying");
}

#[test]
fn the_same_command_refused_for_another_commit_is_another_call() {
    let world = World::new();
    let push = world.shell_payload(Host::Cursor, "git push origin HEAD:main");
    world.answer(Host::Cursor, &push).denies("no review");
    world.commit("more.txt", "more");
    world.answer(Host::Cursor, &push).denies("no review");
    assert_eq!(world.run("mergeseal log --stats --json").json()["refusals"], 2);
}
