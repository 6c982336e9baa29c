//! `--host hermes`, with a stand-in for Hermes's `plugins` command. The client suite has the real one.

use super::{INSTALL, snapshot};
use crate::support::World;

const PLUGIN: &str = "../home/.hermes/plugins/mergeseal";

fn with_hermes() -> World {
    let world = World::new();
    let script = r#"mark=$HOME/../enabled-$(basename "$HERMES_HOME")
        case $2 in
        enable) touch "$mark" ;;
        list) [ -f "$mark" ] && printf '[\n{"name": "mergeseal", "status": "enabled"}\n]\n' || echo None. ;;
        esac"#;
    world.program("hermes", script);
    world
}

#[test]
fn the_plugin_goes_in_once_and_comes_out_clean() {
    let world = with_hermes();
    world.write("../home/.hermes/config.yaml", "model: m\n");
    let before = snapshot(&world.home);
    world.run("mergeseal install --host hermes --dry-run").ok().says("+def register");
    assert_eq!(snapshot(&world.home), before);

    world.run("mergeseal install --host Hermes").ok().says("the plugin is enabled");
    world.run("mergeseal install --host hermes").ok().says("nothing to change");
    let shipped = super::source("hooks-templates/hermes/mergeseal");
    world.sh(&format!("diff -r -x __pycache__ '{}' {PLUGIN}", shipped.display()));
    assert!(!world.home.join(".cursor").exists(), "no gate was asked for");

    world.write(format!("{PLUGIN}/__pycache__/turn.pyc"), "");
    world.run("mergeseal uninstall --host hermes").ok().says("removed");
    assert_eq!(snapshot(&world.home), before);
}

#[test]
fn the_plugin_is_the_users_and_not_a_repositorys() {
    let world = with_hermes();
    world.run(&format!("{INSTALL} --host cursor,hermes")).ok().says("The gate is on");
    world.sh("mergeseal uninstall --project . --host hermes; grep -q mergeseal .cursor/hooks.json");
    assert!(!world.repo.join(PLUGIN).exists());

    world.sh("mergeseal install --host hermes; mergeseal uninstall --project .");
    assert!(world.repo.join(PLUGIN).exists());
    world.sh("mergeseal uninstall");
    assert!(!world.repo.join(PLUGIN).exists());
    world.run("mergeseal install --host hermes --mcp").exits(2).says("only a plugin");
}

#[test]
fn it_goes_to_the_home_and_the_profile_that_hermes_uses() {
    let world = with_hermes();
    world.write("../moved/active_profile", "work\r\n");
    world.sh("HERMES_HOME=../moved mergeseal install --host hermes");
    world.sh("test -f ../moved/profiles/work/plugins/mergeseal/plugin.yaml -a -f ../enabled-work");
    for target in ["../a", "../b/.hermes"] {
        world.sh(&format!("mergeseal install --host hermes --target {target}"));
    }
    world.sh("test -d ../a/.hermes/plugins/mergeseal -a -d ../b/.hermes/plugins/mergeseal");
}

#[test]
fn doctor_says_what_keeps_the_plugin_from_working() {
    let world = with_hermes();
    world.sh(INSTALL);
    assert!(!world.run("mergeseal doctor").ok().all().contains("hermes:"));
    world.sh("mergeseal install --host hermes; rm ../enabled-.hermes");
    world.run("mergeseal doctor").exits(1).says("Cure: hermes plugins enable mergeseal");

    world.sh(&format!("rm {PLUGIN}/runs.py; echo '# mine' >> {PLUGIN}/turn.py"));
    world.run("mergeseal doctor").exits(1).says("runs.py is missing").says("has been edited");
    world.run("mergeseal install --host hermes").ok().says("turn.py is yours");

    world.unlink("hermes");
    world.run("mergeseal doctor").ok().says("Hermes cannot say whether");
}

#[test]
fn hermes_is_not_asked_to_rewrite_a_config_that_it_cannot_read() {
    let world = with_hermes();
    world.write("../home/.hermes/config.yaml", "model: [m\napi_key: k\n");
    world.run("mergeseal install --host hermes").exits(1).says("config.yaml is not valid");
    assert!(!world.root.join("enabled-.hermes").exists());
}
