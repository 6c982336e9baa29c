//! Installing among a user's own settings.

use super::snapshot;
use crate::support::World;

#[test]
fn a_user_level_install_gates_only_what_opts_in_unless_told_everywhere() {
    let world = World::new();
    let before = snapshot(&world.repo);
    world.run("mergeseal install").ok().says("mergeseal refused").says("--everywhere");
    assert_eq!(snapshot(&world.repo), before);
    for file in [".cursor/hooks.json", ".claude/settings.json"] {
        assert!(world.read(world.home.join(file)).contains("mergeseal hook"));
    }
    world.ask("gh pr merge 7").passes();
    world.run("mergeseal doctor").ok().says("has not opted in");
    world.policy("");
    world.ask("gh pr merge 7").denies("has no review");

    // The second install stands for an upgrade, which must not narrow the gate.
    world.sh("rm .mergeseal.toml; mergeseal install --everywhere; mergeseal install");
    world.ask("gh pr merge 7").denies("has no review");
}

#[test]
fn uninstall_restores_the_home_and_keeps_the_key_unless_asked() {
    let world = World::new();
    world.write(world.home.join(".claude/settings.json"), "{ \"model\" : \"opus\" }");
    world.sh("mergeseal review");
    let before = snapshot(&world.home);
    world.sh("mergeseal install --mcp --host cursor,claude,codex,copilot; mergeseal uninstall");
    assert_eq!(snapshot(&world.home), before);
    world.sh("test -f ~/.config/mergeseal/secret; mergeseal uninstall --purge; test ! -e ~/.config/mergeseal/secret");
}

#[test]
fn a_target_stands_for_the_home_or_for_one_hosts_directory() {
    let world = World::new();
    let files = |dir: &str| world.sh(&format!("cd ../{dir}; find . -type f | LC_ALL=C sort"));
    world.sh("mergeseal install --gate-only --target '../other home'");
    let of_claude = "./.claude/rules/mergeseal.md\n./.claude/settings.json";
    let of_cursor = "./.cursor/cli-config.json\n./.cursor/hooks.json\n./.cursor/permissions.json\n./.cursor/rules/mergeseal.mdc";
    assert_eq!(files("'other home'"), format!("{of_claude}\n{of_cursor}"));
    world.sh("mergeseal install --gate-only --target ../third/.cursor");
    assert_eq!(files("third"), of_cursor);
    world
        .sh("test ! -e ~/.cursor; test ! -e ~/.claude; mergeseal doctor --target ../third/.cursor");
    world.sh("mergeseal uninstall --target \"$PWD/../other home/\"");
    assert_eq!(files("'other home'"), "");
    // The other install still relies on the narrowed scope.
    world.ask("gh pr merge 7").passes();
}

#[test]
fn a_hosts_own_variable_moves_its_directory() {
    let world = World::new();
    world.sh("CLAUDE_CONFIG_DIR=~/a CODEX_HOME=~/b COPILOT_HOME=~/c mergeseal install --host claude,codex,copilot");
    world.sh("cd; grep -l 'mergeseal hook' a/settings.json; test -f b/hooks.json; test -f c/hooks/mergeseal.json");
}

#[test]
fn the_mcp_server_is_left_to_claude_codes_own_command() {
    let world = World::new();
    world.run("mergeseal install --mcp").ok().says("claude mcp add --scope user mergeseal");
    assert_eq!(
        world.read_json(world.home.join(".cursor/mcp.json"))["mcpServers"]["mergeseal"]["args"][0],
        "mcp"
    );
}

#[test]
fn two_directories_of_one_host_do_not_disturb_each_other() {
    let world = World::new();
    world.sh("CLAUDE_CONFIG_DIR=~/work mergeseal install --host claude");
    let work = snapshot(&world.home.join("work"));
    world.sh("mergeseal install");
    world.run("mergeseal uninstall").ok().says("work/settings.json still has our entries");
    assert_eq!(snapshot(&world.home.join("work")), work);
    // The hooks that remain must not start to gate every repository.
    world.ask("gh pr merge 7").passes();
    world.sh("CLAUDE_CONFIG_DIR=~/work mergeseal uninstall; test ! -e ~/work");
    assert_eq!(world.sh("ls ~/.config/mergeseal"), "install.lock");
}
