//! The ways in which people name their signing key, and list each other's.

use super::Team;

#[test]
fn the_key_is_found_wherever_git_would_find_it() {
    let team = Team::new();
    team.world.sh("mergeseal review; git config --global --unset user.signingkey");
    team.world.write("../home/work.inc", "[user]\nsigningkey = ~/key\n");
    team.world.write("../home/sign", "touch ~/called; exec ssh-keygen \"$@\"");
    let agent = "ssh-agent sh -c 'ssh-add -q ~/key && mergeseal publish --json'";
    let plain = "mergeseal publish --json";
    for (set, publish) in [
        ("git config user.signingkey ~/key", plain),
        ("git config user.signingkey ../home/key.pub; cd src", plain),
        ("git config user.signingkey \"$(cat ~/key.pub)\"", agent),
        ("git config gpg.ssh.defaultKeyCommand 'ssh-add -L'", agent),
        (
            "git config 'includeIf.hasconfig:remote.*.url:git@github.com:acme/*.path' ~/work.inc",
            plain,
        ),
        (
            "git config user.signingkey 3AA5C34371567BD2; git config mergeseal.signingkey ~/key",
            plain,
        ),
        (
            "echo '#!/bin/sh' | cat - ~/sign > ~/whole; mv ~/whole ~/sign; chmod +x ~/sign; git config gpg.ssh.program '~/sign'; git config user.signingkey ~/key",
            plain,
        ),
    ] {
        let restore = "cp .git/config ~/saved; trap \"cp ~/saved $PWD/.git/config\" EXIT";
        let ran = team.world.run(&format!("{restore}; {set}; {publish}"));
        assert_eq!(ran.ok().json()["trusted"], true, "{set}");
    }
    assert!(team.world.home.join("called").exists());
}

#[test]
fn a_key_that_cannot_sign_comes_with_a_cure_that_leaves_commit_signing_alone() {
    let team = Team::new();
    team.world.sh("mergeseal review");
    team.world
        .run("git config user.signingkey 3AA5C34371567BD2; mergeseal publish")
        .exits(2)
        .says("git config --global mergeseal.signingkey");
    team.world
        .run("git config user.signingkey \"$(cat ~/key.pub)\"; mergeseal publish")
        .exits(3)
        .says("ssh-add");
}

#[test]
fn a_signer_whose_line_limits_the_key_is_not_trusted_without_the_limit() {
    let team = Team::new();
    team.world.sh(super::SHARE);
    let key = team.world.sh("cat ~/key.pub");
    team.land_policy(&format!("signers = ['dev@example.com namespaces=\"git\" {key}']"));
    team.in_ci("feature", "mergeseal verify").ok();
    team.land_policy(&format!("signers = ['dev@example.com valid-before=\"20200101\" {key}']"));
    team.in_ci("feature", "mergeseal verify").exits(1).says("`valid-before` is not supported");
}
