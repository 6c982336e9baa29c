//! `install.sh`, with a stand-in for cargo whose build is the binary under test.

use super::{CURSOR, source};
use crate::support::{Ran, World};

fn world() -> World {
    let mut world = World::new();
    world.unlink("mergeseal");
    world.env.insert("CARGO_TARGET_DIR".into(), "../build dir".into());
    let built = "\"$CARGO_TARGET_DIR/release/mergeseal\"";
    let launcher = format!("#!/bin/sh\\nexec {} \"$@\"\\n", env!("CARGO_BIN_EXE_mergeseal"));
    world.program("cargo", &format!(
        "echo \"$PWD: $*\" >> ~/cargo-calls; mkdir -p \"$CARGO_TARGET_DIR/release\"\nprintf '{launcher}' > {built}; chmod +x {built}"
    ));
    world.program("cc", "echo libc.a");
    world
}

fn script(world: &World, args: &str) -> Ran {
    world.run(&format!("{} {args}", source("install.sh").display()))
}

fn builds(world: &World) -> String {
    std::fs::read_to_string(world.home.join("cargo-calls")).unwrap_or_default()
}

#[test]
fn one_command_gets_from_a_clone_to_a_refused_merge() {
    let mut world = world();
    let path = format!("{}/.local/bin:{}", world.home.display(), world.env["PATH"]);
    world.env.insert("PATH".into(), path);
    script(&world, "--project .")
        .ok()
        .says("Added to")
        .says("mergeseal refused")
        .says("The gate is on");
    assert_eq!(
        builds(&world),
        format!("{}: rustc --release --locked --bin mergeseal\n", env!("CARGO_MANIFEST_DIR"))
    );
    let profile = world.read(world.home.join(".profile"));
    script(&world, "--project=. --copy").ok().says("nothing to change");
    assert_eq!(world.read(world.home.join(".profile")), profile);
    assert_eq!(world.sh("cd ~/.local/bin; test ! -L mergeseal; ls -A"), "mergeseal");

    script(&world, "--doctor --security").ok().says("has SHA-256");
    script(&world, "--uninstall --project .").ok().says("The binary stays");
    assert!(!world.repo.join(CURSOR).exists());
    assert_eq!(builds(&world).lines().count(), 2);
}

#[test]
fn a_shell_that_does_not_have_the_new_path_yet_is_told_and_not_locked_out() {
    let world = world();
    script(&world, "--project .").exits(1).says("mergeseal refused").says("Run export PATH=");
    assert!(!world.read(super::LOCAL).contains("onFailure"));
}

#[test]
fn bin_dir_and_binary_only_place_the_binary_and_stop() {
    let world = world();
    let profile = world.read(world.home.join(".profile"));
    let ran = script(&world, "--bin-dir \"../it's here\"");
    let line = ran.ok().says("Add this line to").stdout.lines().last().unwrap();
    world.sh(&format!("{line}; mergeseal --version"));
    script(&world, "--binary-only --project .").ok().says(".local/bin/mergeseal");
    assert!(!world.home.join(".cursor").exists() && !world.repo.join(".cursor").exists());
    assert_eq!(world.read(world.home.join(".profile")), profile);
}

#[test]
fn a_link_needs_the_risk_accepted() {
    let world = world();
    script(&world, "--link").exits(2).says("--i-know-symlink-risk");
    assert_eq!(builds(&world), "");
    script(
        &world,
        "--link --i-know-symlink-risk --bin-dir ../bin --target ../elsewhere --host cursor",
    )
    .ok();
    world.sh("test -L ../bin/mergeseal; test -f ../elsewhere/.cursor/hooks.json; test ! -e ../elsewhere/.claude");
    script(&world, "--bin-dir ../bin").ok();
    world.sh("test ! -L ../bin/mergeseal");
}

#[test]
fn the_options_of_install_are_passed_on() {
    let world = world();
    world.program("echoes", "echo \"got: $*\"");
    let built = "\"$CARGO_TARGET_DIR/release\"";
    let echoes = world.bin.join("echoes");
    world.program("cargo", &format!("mkdir -p {built}; cp {} {built}/mergeseal", echoes.display()));
    script(&world, "--no-allow --host=codex --gate-only")
        .ok()
        .says("got: install --no-allow --host codex --gate-only\n");
}

#[test]
fn a_dry_run_places_nothing() {
    let world = world();
    script(&world, "--project . --dry-run").ok().says("+++ .cursor/hooks.json");
    assert!(!world.home.join(".local").exists() && !world.repo.join(".cursor").exists());
}

#[test]
fn the_link_is_static_where_glibc_allows() {
    let world = world();
    world.program("getconf", "echo glibc 2.36");
    world.program("cc", "echo \"$0\"");
    script(&world, "--binary-only").ok();
    assert!(
        builds(&world).ends_with(" -- -C target-feature=+crt-static -C relocation-model=static\n")
    );
}

#[test]
fn mistakes_are_caught_before_the_build() {
    let world = world();
    for (args, cause) in [
        ("--frobnicate", "Unknown option"),
        ("--project", "needs a value"),
        ("--project nowhere", "no directory"),
        ("--security", "mergeseal doctor"),
        ("--doctor --uninstall", "only one"),
        ("--doctor --no-allow", "mergeseal install"),
        ("--sha256 00", "needs --from"),
        ("--from a.tar.gz --link --i-know-symlink-risk", "--from makes none"),
    ] {
        script(&world, args).exits(2).says(cause);
    }
    script(&world, "--help").ok().says("--bin-dir DIR");
    assert_eq!(builds(&world), "");
}

#[test]
fn a_missing_toolchain_or_a_failed_build_is_explained() {
    let mut world = world();
    world.program("cargo", "exit 101");
    script(&world, "").exits(3).says("The build failed");
    world.link("dirname", which::which("dirname").unwrap());
    world.link("bash", which::which("bash").unwrap());
    world.env.insert("PATH".into(), world.bin.display().to_string());
    world.unlink("cc");
    script(&world, "").exits(3).says("needs a C compiler");
    world.unlink("cargo");
    script(&world, "").exits(3).says("cargo was not found").says("rustup");
    assert!(!world.home.join(".local").exists());
}
