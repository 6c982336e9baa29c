//! Where a run's terms come from, and the configs that are refused.

use serde_json::json;

use super::stand_ins::Runtime;
use crate::support::World;

#[test]
fn flags_beat_the_profile_which_beats_variables_which_beat_the_file() {
    let mut world = World::new();
    world.cursor_config(
        "timeout = 100\nmodel = 'grok-4.5'\nprofiles.mine = { mode = 'edit', timeout = 300 }",
    );
    let terms = |world: &World, flags: &str| {
        let run = world.cursor(&format!("run --json {flags} job")).ok().json();
        json!([run["mode"], run["timeout"], run["model"]])
    };
    assert_eq!(terms(&world, ""), json!(["plan", 100, "grok-4.5"]));
    world.env.insert("MERGESEAL_CURSOR_TIMEOUT".into(), "200".into());
    assert_eq!(terms(&world, ""), json!(["plan", 200, "grok-4.5"]));
    assert_eq!(terms(&world, "--profile mine"), json!(["edit", 300, "grok-4.5"]));
    assert_eq!(
        terms(&world, "--profile mine --mode ask --timeout 400 --model auto"),
        json!(["ask", 400, "auto"])
    );
}

#[test]
fn the_built_in_profiles_set_a_mode_that_no_flag_widens() {
    let world = World::new();
    let profiles = world.cursor("profiles --json").ok().json();
    let modes = ["readonly", "repo-edit", "trusted-local", "background-safe"]
        .map(|name| &profiles[name]["mode"]);
    assert_eq!(modes, ["plan", "edit", "full_access", "plan"]);
    assert_eq!(profiles["background-safe"]["unattended"], true);
    world
        .cursor("run --profile readonly --mode edit job")
        .exits(2)
        .says("does not allow edit mode");
    world.cursor("run --profile nope job").exits(2).says("background-safe, readonly");
    world.cursor_config("profiles.mute.mode = 'reject'");
    world.cursor("run --profile mute --mode plan job").exits(2).says("does not allow plan mode");
}

#[test]
fn a_project_is_a_directory_or_an_alias_and_the_command_can_be_named() {
    let world = World::new();
    world.sh("mkdir ~/shop; mv ../bin/cursor-agent ../bin/my-cursor");
    world.cursor_config("command = 'env A=b my-cursor'\nprojects.shop = '~/shop'");
    world.cursor("run --project shop job").ok();
    let call = &world.reviewer_calls()[0];
    assert_eq!((&call.dir, call.env.contains("A=b")), (&world.home.join("shop"), true));
    world.cursor("run --project nope job").exits(2).says("neither a directory nor an alias");
    assert_eq!(world.cursor("models --json").ok().json()[1], "gpt-5.5-high");
}

#[test]
fn a_variable_holds_text_or_json() {
    let world = World::new();
    let aliases = format!("MERGESEAL_CURSOR_PROJECTS='{}'", json!({"home": "~"}));
    for command in ["env cursor-agent", r#"["env", "cursor-agent"]"#] {
        let variables = format!(
            "{aliases} MERGESEAL_CURSOR_APPROVAL_COMMAND=true MERGESEAL_CURSOR_COMMAND='{command}'"
        );
        world.sh(&format!("{variables} mergeseal cursor run --mode edit --project home job"));
    }
    assert_eq!(world.reviewer_calls()[1].dir, world.home);
}

#[test]
fn unsound_settings_are_refused_before_anything_starts() {
    let world = World::new();
    for (toml, said) in [
        ("trusted_tools = ['status', 'propose']", "mergeseal:propose, which is a write-back tool"),
        ("trusted_tools = ['renamed:append_event']", "is a write-back tool"),
        ("trusted_tools = ['mergeseal:*']", "could match a write-back tool"),
        ("trusted_tools = ['inbox_resolve']", "not one of mergeseal's read-only tools"),
        ("mcp_servers.mergeseal.command = 'impostor'", "is taken"),
        ("transprot = 'acp'", "line 2: unknown field `transprot`"),
        ("command = []", "the command is empty"),
        ("model = '--force'", "is not a model"),
    ] {
        world.cursor_config(toml);
        world.cursor("run job").exits(2).says(said);
    }
    world.cursor_config("");
    world
        .run("MERGESEAL_CURSOR_TRANSPORT=pigeon mergeseal cursor run job")
        .exits(2)
        .says("MERGESEAL_CURSOR_TRANSPORT");
    assert!(world.reviewer_calls().is_empty());
}

#[test]
fn a_config_is_read_as_people_type_it() {
    let world = World::new();
    world.sh("mv ../bin/cursor-agent ~/my-cursor");
    world.cursor_config(
        "command = '~/my-cursor'\ntransport = 'Stream-JSON'\nprofiles.a.mode = 'Edit'",
    );
    let run = world.cursor("run --json --profile a job").ok().json();
    assert_eq!([&run["route"], &run["mode"]], ["stream-json", "edit"]);
}
