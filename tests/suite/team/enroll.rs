//! Joining a team, and what `doctor` says of it.

use super::{SHARE, Team};
use crate::support::World;

/// Returns the status of the check called `name`; empty if there is none.
fn doctor(world: &World, name: &str) -> String {
    let report = world.run("mergeseal doctor --json").json();
    let check = report["checks"].as_array().unwrap().iter().find(|check| check["name"] == name);
    check.and_then(|check| check["status"].as_str()).unwrap_or_default().into()
}

#[test]
fn one_command_makes_a_key_and_prints_the_lines_that_make_it_count() {
    let team = Team::new();
    let world = &team.world;
    team.land_policy("");
    world.sh("git config --global user.signingkey 3AA5C34371567BD2; git config --global user.email 'o\"b@example.com'");
    world.run(SHARE).exits(2).says("mergeseal enroll");
    let said = world.sh("mergeseal enroll");
    assert!(said.starts_with("Made a signing key"), "{said}");
    team.land_policy(said.split_once("\n\n").unwrap().1);
    world.run("mergeseal enroll").ok().says("is among the signers");
    world.sh("mergeseal publish");
    team.in_ci("feature", "mergeseal verify").ok();
    assert_eq!(world.sh("git config user.signingkey"), "3AA5C34371567BD2");
}

#[test]
fn the_key_that_git_signs_with_is_taken_as_it_is() {
    let team = Team::new();
    let key = team.world.read("../stranger/key.pub").replace("stranger\n", "dev@example.com");
    for setting in ["~/key.pub", "~/key", "~/key; rm ~/key.pub"] {
        let enroll = format!("git config user.signingkey {setting}; mergeseal enroll");
        team.run_as("stranger", &enroll).ok().says(&format!("\n  \"{key}\",\n"));
    }
    assert!(!team.world.root.join("stranger/.config/mergeseal/signing-key").exists());
}

#[test]
fn a_key_of_another_type_counts_too() {
    let team = Team::new();
    team.world.sh("rm ~/key*; ssh-keygen -q -t ecdsa -N '' -f ~/key");
    let signer = team.world.run("mergeseal enroll --json").ok().json()["signer"].clone();
    team.land_policy(&format!("signers = [{signer}]"));
    team.world.sh("mergeseal review");
    let published = team.world.run("mergeseal publish --json").ok().json();
    team.world.run("ssh-keygen -lf ~/key").ok().says(published["fingerprint"].as_str().unwrap());
    team.in_ci("feature", "mergeseal verify").ok();
}

#[test]
fn doctor_checks_the_key_whether_it_is_listed_and_the_workflow() {
    let team = Team::new();
    let world = &team.world;
    assert_eq!([doctor(world, "signing key"), doctor(world, "workflow")], ["ok", "note"]);
    world.sh("git checkout -q main; mergeseal install --ci gitlab; git add .; git commit -qm Check; git push -q");
    assert_eq!(doctor(world, "workflow"), "ok");
    world.sh("git config --global --unset user.signingkey");
    world.run("mergeseal doctor").exits(1).says("no key to sign with").says("mergeseal enroll");
    world.run("mergeseal enroll; mergeseal doctor").exits(1).says("not among the signers in");
    assert_eq!(doctor(&World::new(), "signing key"), "");
}
