//! Completions, the man page, colour, plugin manifests and the CI workflow.

use super::{installed, source};
use crate::support::World;

#[test]
fn completions_work_in_bash_and_exist_for_other_shells() {
    let world = World::empty();
    let complete =
        "COMP_WORDS=(mergeseal install --ho); COMP_CWORD=2; _mergeseal mergeseal --ho install";
    assert_eq!(
        world.sh(&format!(
            "eval \"$(mergeseal completions bash)\"; {complete}; echo ${{COMPREPLY[*]}}"
        )),
        "--host"
    );
    for shell in ["zsh", "fish", "powershell"] {
        world.run(&format!("mergeseal completions {shell}")).ok().says("doctor");
    }
}

#[test]
fn there_is_a_man_page_for_the_program_and_for_each_command() {
    let world = World::empty();
    world.run("mergeseal man").ok().says(".TH mergeseal 1").says("doctor");
    world.sh("mergeseal man --dir man1");
    assert!(world.read("man1/mergeseal-install.1").contains(r"\-\-dry\-run"));
}

#[test]
fn colour_is_only_for_a_terminal_that_wants_it() {
    let world = installed();
    let is_coloured = |command: &str| {
        world.at_terminal(&format!("export TERM=xterm; {command}")).ok().stdout.contains('\x1b')
    };
    let install = "mergeseal install --project . --dry-run";
    let coloured = [install.into(), format!("NO_COLOR=1 {install}"), format!("{install} | cat")];
    assert_eq!(coloured.map(|command: String| is_coloured(&command)), [true, false, false]);
}

#[test]
fn the_plugin_manifests_have_our_version_and_name_what_is_shipped() {
    let world = World::empty();
    for host in ["claude", "cursor"] {
        let manifest = world.read_json(source(&format!(".{host}-plugin/plugin.json")));
        assert_eq!(manifest["version"], env!("CARGO_PKG_VERSION"));
        assert_eq!(manifest["hooks"], format!("./hooks-templates/hooks/{host}.json"));
        let mut paths = manifest
            .as_object()
            .unwrap()
            .values()
            .filter_map(|value| value.as_str())
            .filter(|text| text.starts_with("./"));
        assert!(paths.all(|path| source(path).exists()));
    }
    let agents =
        world.sh(&format!("cd {}; LC_ALL=C ls ./hooks-templates/agents/*", source("").display()));
    assert_eq!(
        world.read_json(source(".claude-plugin/plugin.json"))["agents"],
        agents.lines().collect::<serde_json::Value>()
    );
}

#[test]
fn the_ci_workflow_takes_nothing_but_data_from_a_pull_request() {
    let world = World::new();
    world.run("cd src; mergeseal install --ci github").ok().says("MERGESEAL_GIT_URL");
    assert_eq!(world.sh("git status --porcelain -uall"), "?? .github/workflows/mergeseal.yml");
    let workflow = world.read(".github/workflows/mergeseal.yml");
    let steps: Vec<_> =
        workflow.lines().map(str::trim).filter(|line| !line.starts_with('#')).collect();
    assert!(steps.contains(&"pull_request_target:") && !steps.contains(&"pull_request:"));
    let refs: Vec<_> = steps.iter().filter(|line| line.starts_with("ref:")).collect();
    assert_eq!(refs, [&"ref: ${{ github.event.repository.default_branch }}"]);
    assert!(workflow.find("cargo install") < workflow.find("actions/checkout"));
}

#[test]
fn the_ci_workflows_commands_judge_a_change_from_a_checkout_of_the_default_branch() {
    let world = World::new();
    world.sh("mergeseal install --ci github; git init -q ../ci; cd ../ci; git remote add origin git@github.com:acme/widgets.git");
    world.sh("cd ../ci; git fetch -q --depth 1 origin main; git checkout -qB main origin/main");
    let workflow = world.read(".github/workflows/mergeseal.yml");
    let commands = workflow.lines().filter_map(|line| line.trim().strip_prefix("run: "));
    let commands: Vec<_> = commands.filter(|command| *command != "|").collect();
    let event = format!("cd ../ci; NUMBER=7 TARGET=refs/heads/main COMMIT={}", world.rev("HEAD"));
    assert_eq!(commands.len(), 2);
    for verify in commands {
        world
            .run(&format!("{event}; {verify}"))
            .exits(1)
            .says(&world.rev("HEAD")[..7])
            .says("no review");
    }
}
