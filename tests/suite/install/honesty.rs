//! `install` and `doctor` say that all is well only when it is.

use std::collections::BTreeSet;

use super::{INSTALL, installed, source};
use crate::support::{Ran, World};

#[track_caller]
fn claims_nothing(ran: &Ran) -> &Ran {
    for claim in ["The gate is on", "No problems found"] {
        assert!(!ran.all().contains(claim), "{}", ran.all());
    }
    ran
}

#[test]
fn a_repository_that_is_not_covered_is_not_called_gated() {
    let world = World::new();
    claims_nothing(&world.run("mergeseal install")).ok().says("install --project .");
    claims_nothing(&world.run("mergeseal doctor")).ok().says("See the notes on: policy, pre-push");
    claims_nothing(&world.run("cd ~; mergeseal doctor")).ok().says("To check a repository");
}

#[test]
fn nor_is_one_whose_scripts_can_push_or_whose_policy_only_warns() {
    for setup in
        ["git config hook.pre-push.enabled false", "echo \"mode = 'warn'\" > .mergeseal.toml"]
    {
        let world = World::new();
        world.sh(setup);
        claims_nothing(&world.run(INSTALL)).ok().says("not fully on");
        claims_nothing(&world.run("mergeseal doctor")).ok().says("not fully on");
    }
}

#[test]
fn with_no_reviewer_both_say_so_and_how_to_get_one() {
    let world = World::new();
    world.unlink("cursor-agent");
    for (command, code) in [(INSTALL, 0), ("mergeseal doctor", 1)] {
        let ran = world.run(command);
        claims_nothing(&ran).exits(code).says("no reviewer is installed").says("npm install -g");
        assert!(!ran.all().contains("sends the code") && !ran.all().contains("transport"));
    }
}

#[test]
fn a_teammate_gets_what_the_team_committed_and_no_more() {
    let world = World::new();
    world
        .sh(&format!("{INSTALL} --gate-only --host claude,codex; git add -A; git commit -qm Gate"));
    assert_eq!(
        world.sh("git show --format= --name-only"),
        ".claude/rules/mergeseal.md\n.claude/settings.json\n.codex/hooks.json\n.mergeseal.toml"
    );
    let in_clone = |script: &str| world.run(&format!("cd ../clone; {script}"));
    world.sh("git clone -q . ../clone");
    in_clone(INSTALL).ok().says("give --workflows").says("in Claude Code, Codex");
    assert_eq!(in_clone("git status --short").stdout, "");
    in_clone(&format!("{INSTALL} --workflows && {INSTALL} && ls .claude/skills/*/SKILL.md")).ok();
}

#[test]
fn the_generated_policy_shows_every_key_with_its_default() {
    let world = installed();
    let is_setting = |line: &&str| {
        let key = line.split(" = ").next().unwrap();
        line.starts_with(['[', ']', ' ']) || key.chars().all(|c| c.is_ascii_lowercase() || c == '_')
    };
    let text = world.read(".mergeseal.toml");
    let lines = text.lines().filter_map(|line| line.strip_prefix("# ")).filter(is_setting);
    let uncommented = lines.collect::<Vec<_>>().join("\n");
    let shown: serde_json::Value = toml::from_str(&uncommented).unwrap();
    let schema = world.read_json(source("schemas/policy.schema.json"));
    let keys = |table: &serde_json::Value| -> BTreeSet<_> {
        table.as_object().unwrap().keys().cloned().collect()
    };
    assert_eq!(keys(&shown), keys(&schema["properties"]));
    for (key, value) in shown.as_object().unwrap() {
        // It has no default to show.
        if key != "min_version" {
            assert_eq!(*value, schema["properties"][key]["default"], "{key}");
        }
    }
    let status = || world.run("mergeseal status").exits(1).stdout.clone();
    let by_default = status();
    world.policy(&uncommented);
    assert_eq!(status(), by_default);
}

#[test]
fn a_reviewer_that_the_policy_does_not_list_is_none() {
    let world = World::new();
    world.policy("reviewers = ['codex']");
    claims_nothing(&world.run(INSTALL)).ok().says("of those listed").says("@openai/codex");
}
