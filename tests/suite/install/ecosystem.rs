//! Completions, the man page, colour and plugin manifests.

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
