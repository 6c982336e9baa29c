//! `review --restart`, `overrule` from any checkout, and the inbox.

use serde_json::json;

use super::{PUSH, all_work, blocking, standings, stuck};
use crate::support::{PASS, World};

fn inbox(world: &World) -> Vec<String> {
    standings(&world.run("mergeseal inbox --json").ok().json())
}

#[test]
fn a_restart_has_the_next_fix_reviewed_with_the_findings_still_open() {
    let world = stuck();
    world.commit("src/calc.py", "fixed\n");
    world.reviewer_replies(PASS);
    world.run("mergeseal review").exits(4).says("mergeseal show");
    assert_eq!(world.reviewer_calls().len(), 1);
    world
        .at_terminal("mergeseal review --restart")
        .ok()
        .says("Granted 1 more round. Still open: f1, f2.");
    assert!(world.reviewer_calls()[1].prompt.contains("Has no test"));
    world.ask(PUSH).passes();
    world.run("mergeseal log").says("restarted [feature] ");
    world.at_terminal("mergeseal review --restart").ok().says("needs no more rounds");
}

#[test]
fn a_restart_alone_opens_nothing() {
    let world = stuck();
    world.at_terminal("git checkout -q main; mergeseal review feature --restart").exits(1);
    world.ask("git push origin feature:main").denies("Divides by zero");
    assert_eq!(inbox(&world), [""; 0]);
}

#[test]
fn no_agent_decides_in_any_spelling() {
    let world = stuck();
    for command in ["review --restart", "pause --for 1h --reason x", "resume"] {
        world.run(&format!("mergeseal {command}")).exits(4).says("no terminal");
        world.at_terminal(&format!("CURSOR_AGENT=1 mergeseal {command}")).exits(4);
        world.ask(&format!("mergeseal {command}")).denies("person's decision");
        world
            .ask(&format!("script -qc 'mergeseal -C . {command}' /dev/null"))
            .denies("person's decision");
    }
    world.ask("flag=--restart; mergeseal codex plan-review spec $flag").denies("person's decision");
    world.ask("env -u CLAUDECODE script -qc 'mergeseal inbox' /dev/null").denies("CLAUDECODE");
    world.ask("mergeseal review --cancel; mergeseal inbox; mergeseal pause --help").passes();
    let listed = world.typing("CLAUDECODE=1 mergeseal inbox", "r\n");
    assert!(!listed.ok().says("needs you").all().contains("[r]estart"));
    assert!(all_work(&world).contains(&"feature needs_person".into()));
}

#[test]
fn several_findings_are_overruled_at_once_from_any_checkout() {
    for name in ["feature --finding f1,F2", "--pr 7 --finding f1 --finding f2"] {
        let world = stuck();
        world.policy("max_rounds = 1\nprotected = ['release']");
        world.sh("git checkout -qb release main; git branch -D docs");
        let overrule = |arguments: &str| {
            world.at_terminal(&format!("mergeseal overrule {arguments} --reason fine"))
        };
        overrule("feature --finding f1,f9").exits(2).says("Open: f1, f2");
        assert_eq!(inbox(&world), ["feature needs_person"]);
        overrule(name).ok().says("No finding blocks any more");
        assert_eq!(inbox(&world), [""; 0]);
        world.ask("git push origin feature:main").passes();

        let reports = "mergeseal status feature; mergeseal status --all; mergeseal show feature; mergeseal review feature";
        let said = world.run(reports).says("with f1, f2 overruled by a person").all();
        assert!(!said.contains("passed"), "{said}");
    }
}

#[test]
fn a_branch_or_a_pull_request_is_let_through_from_another_checkout() {
    let world = World::new();
    world.policy("protected = ['release', 'feature']");
    world.sh("git checkout -qb release main");
    world.at_terminal("mergeseal overrule docs --reason today").ok().says("onto origin/main");
    world.ask("git push origin docs:main").passes();
    world.at_terminal("mergeseal overrule --pr 8 --reason today").ok().says("onto origin/feature");
    world.ask("git push origin docs:feature").passes();
}

#[test]
fn at_a_terminal_the_inbox_walks_through_what_waits() {
    let overruled = |world: &World| {
        let findings = world.run("mergeseal show feature --json").json()["findings"].clone();
        let all = findings.as_array().unwrap().iter();
        json!(all.filter(|it| it["state"] == "overruled").map(|it| &it["id"]).collect::<Vec<_>>())
    };
    for (keys, standing, set_aside) in [
        ("what\no\nf9\no\n\n\ns\n", "needs_person", json!([])),
        ("\u{4}", "needs_person", json!([])),
        ("r\n", "blocked", json!([])),
        ("o\nF2\ntests come later\n", "blocked", json!(["f2"])),
        ("O\n\nboth are fine\n", "passed", json!(["f1", "f2"])),
    ] {
        let world = stuck();
        world.sh("git checkout -q main; git branch -D docs");
        world.typing("cd; mergeseal inbox", keys).ok().says("return a / b").says("> Not yet.");
        assert_eq!(all_work(&world), [format!("feature {standing}")], "{keys:?}");
        assert_eq!(overruled(&world), set_aside, "{keys:?}");
    }
}

#[test]
fn the_advice_and_the_log_name_the_work_and_a_copy_of_it_waits_only_once() {
    let world = stuck();
    world.sh("git branch backup; git checkout -q main");
    assert_eq!(inbox(&world), ["feature needs_person"]);
    let commit = &world.rev("feature")[..7];
    let refusal = world.ask("git push origin feature:main");
    refusal
        .denies(&format!("review {commit} --target main --restart"))
        .denies(&format!("overrule {commit} "));
    world.run("mergeseal log").says("refused   [feature] ");
}

#[test]
fn a_decision_on_a_branch_is_for_the_target_that_it_was_reviewed_against() {
    let world = World::new();
    world.policy("max_rounds = 1\nprotected = ['release']");
    world.sh("git push -q origin main:refs/heads/release");
    world.reviewer_replies(&blocking(&["Divides by zero"]));
    world.run("mergeseal review --target release").exits(4);
    world.at_terminal("mergeseal review feature --restart").says("against origin/release");
    world.at_terminal("mergeseal overrule feature --reason ok").ok().says("onto origin/release");
    world.ask("git push origin HEAD:release").passes();
    world.ask(PUSH).denies("Divides by zero");
}

#[test]
fn a_branch_named_in_full_is_the_local_one() {
    let world = stuck();
    let ahead = world.commit("src/calc.py", "fixed\n");
    world.run("mergeseal status refs/heads/feature").exits(4).says(&ahead[..7]);
    world.at_terminal("mergeseal overrule refs/heads/feature --reason ok").ok().says(&ahead[..7]);
}

#[test]
fn a_bare_decision_is_about_the_uncommitted_work_that_waits() {
    let world = World::new();
    world.policy("max_rounds = 1");
    world.sh("git checkout -qb draft main; echo 'x = 1' > draft.py");
    world.reviewer_replies(&blocking(&["Divides by zero"]));
    world.run("mergeseal review --uncommitted").exits(4);
    world.at_terminal("mergeseal overrule --reason ok").exits(2).says("not committed");
    assert_eq!(inbox(&world), ["- needs_person"]);

    world.write("draft.py", "x = 2\n");
    world.reviewer_replies(PASS);
    let ran = world.at_terminal("mergeseal review --restart");
    ran.ok().says("Granted 1 more round").says("Reviewing the work tree");
}
