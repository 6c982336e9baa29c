//! `install --cloud`, and the step that it gives Cursor's cloud agents.

use super::{INSTALL, UNINSTALL, edit_json, installed, pack_quickly, source};
use crate::support::{Ran, World};

const ENVIRONMENT: &str = ".cursor/environment.json";
const STEP: &str = "sh .cursor/install-mergeseal.sh || exit";

#[test]
fn the_step_goes_before_the_teams_own_and_comes_out_again() {
    let world = World::new();
    let theirs = "{\r\n  // Ours.\r\n  \"install\": \"cd web; npm ci # pinned\"\r\n}\r\n";
    world.write(ENVIRONMENT, theirs);
    world.run(INSTALL).ok().says("cloud agents without it are not gated");
    world.run("mergeseal doctor").ok().says("Cure: mergeseal install --project . --cloud");

    for _ in 0..2 {
        world.run(&format!("{INSTALL} --cloud")).ok().says("set the secrets");
        assert_eq!(world.read(ENVIRONMENT), theirs.replace("cd web", &format!("{STEP}; cd web")));
    }
    assert!(!world.run("mergeseal doctor").ok().all().contains("cloud agents"));
    world.sh(UNINSTALL);
    assert_eq!(world.read(ENVIRONMENT), theirs);
    assert_eq!(world.sh("ls .cursor"), "environment.json");
}

#[test]
fn later_edits_outlast_an_uninstall_and_a_file_that_makes_no_sense_is_refused() {
    let world = World::new();
    world.sh(&format!("{INSTALL} --cloud"));
    edit_json(&world, ENVIRONMENT, |file| file["install"] = format!("{STEP}; make").into());
    world.sh(UNINSTALL);
    assert_eq!(world.read_json(ENVIRONMENT)["install"], "make");

    world.write(ENVIRONMENT, r#"{"install": ["make"]}"#);
    world.run(&format!("{INSTALL} --cloud")).exits(2).says("`install` is not a command");
    world.run(&format!("{INSTALL} --cloud --host claude")).exits(2).says("--host cursor");
}

/// Returns a world that is left as a cloud agent finds its machine: the committed files, no binary
/// and none of the clone's own state.
fn in_the_cloud() -> World {
    let mut world = installed();
    pack_quickly(&world);
    world.sh(&format!(
        "{INSTALL} --cloud; git add .; git commit -qm Gate; mergeseal uninstall --project . --clone-only
         '{}' archive ../dist ../bin/mergeseal v1 test; mv ../bin/mergeseal ../built",
        source(".github/package.sh").display()
    ));
    world.env.insert("MERGESEAL_BIN_DIR".into(), world.bin.display().to_string());
    world
}

fn set_up(world: &World, secrets: &str) -> Ran {
    let command = &world.read_json(ENVIRONMENT)["install"];
    world.run(&format!("export {secrets}; {}", command.as_str().unwrap()))
}

#[track_caller]
fn assert_gated(world: &World) {
    world.run("CURSOR_AGENT=1 git push origin HEAD:main").exits(1).says("mergeseal review");
    assert_eq!(world.sh("git status --porcelain"), "", "the agent starts from a clean tree");
}

#[test]
fn the_step_installs_a_release_whose_checksum_matches() {
    let world = in_the_cloud();
    let archive = world.root.join("dist/mergeseal-v1-test.tar.gz");
    let url = format!("MERGESEAL_ARCHIVE_URL=file://{}", archive.display());
    set_up(&world, "A=b").says("MERGESEAL_GIT_URL: Set this secret");
    set_up(&world, &url).says("MERGESEAL_ARCHIVE_SHA256: Set this secret");
    set_up(&world, &format!("{url} MERGESEAL_ARCHIVE_SHA256=00")).exits(1).says("does not match");
    assert!(!world.bin.join("mergeseal").exists());

    let sum = world.sh(&format!("shasum -a 256 {} | cut -c -64", archive.display()));
    set_up(&world, &format!("{url} MERGESEAL_ARCHIVE_SHA256={}", sum.to_uppercase())).ok();
    assert_gated(&world);

    world.sh("mergeseal uninstall --project . --clone-only; rm ../bin/mergeseal");
    let build = r#"echo "$@" > ../cargo; mkdir "$4/bin"; cp ../built "$4/bin/mergeseal""#;
    world.program("cargo", build);
    set_up(&world, "MERGESEAL_GIT_URL=../source MERGESEAL_GIT_REV=abc").ok();
    assert!(world.read("../cargo").ends_with("--git ../source --rev abc mergeseal\n"));
    assert_gated(&world);
}
