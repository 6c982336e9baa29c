//! What is published is found through its index, whatever state that is in.

use std::fmt::Write;

use super::{SHARE, Team};

const HAS_NO_COPY: &str = "test ! -e .git/mergeseal/published.git";
/// Verifies, and then prints how many of the fetches asked for files by their ids.
const COUNT_LOOKUPS: &str = "GIT_TRACE=~/trace mergeseal verify || true
    grep -c 'built-in: git fetch.* --stdin' ~/trace || true; rm ~/trace";

/// Adds files as release 0.1 does, which knows of no index.
fn publish_unindexed(team: &Team, commands: &str) {
    let commit = "commit refs/mergeseal/receipts\ncommitter A <a@example.com> 1 +0000\ndata 0";
    team.world.write("../stream", format!("{commit}\nfrom refs/mergeseal/receipts^0\n{commands}"));
    team.world.sh("git -C ../remote.git fast-import --quiet < ../stream");
}

/// Adds so many files about other commits that a reader fetches only what it looks up.
fn add_others(team: &Team, count: usize) {
    let mut files = String::new();
    for number in 0..count {
        writeln!(files, "M 644 inline {number:040x}/0-0.json\ndata <<END\n{number}\nEND").unwrap();
    }
    publish_unindexed(team, &files);
}

#[test]
fn a_few_files_come_in_one_fetch_and_many_are_looked_up() {
    let team = Team::with_mates_block();
    let lookups = || {
        let ran = team.in_ci("feature", &format!("{COUNT_LOOKUPS}; {HAS_NO_COPY}"));
        ran.ok().says("Divides by zero").stdout.lines().last().unwrap().parse::<usize>().unwrap()
    };
    assert_eq!(lookups(), 0);
    add_others(&team, 1000);
    team.run_as("mate", "mergeseal publish").ok();
    assert!(lookups() >= 3);

    // A remote that gives no file by its id serves too.
    team.world.sh("git -C ../remote.git config --unset uploadpack.allowAnySHA1InWant");
    team.in_ci("feature", "mergeseal verify").exits(1).says("Divides by zero");
}

#[test]
fn a_fresh_clone_fetches_next_to_nothing_of_what_is_about_other_changes() {
    let team = Team::with_a_published_pass();
    add_others(&team, 2000);
    team.in_ci("feature", "mergeseal verify; test -e .git/mergeseal/published.git").ok();

    team.world.sh("mergeseal publish");
    let count = "printf '#!/bin/sh\\n\"$@\" | tee -a ~/sent' > ~/count; chmod +x ~/count
        git config --global uploadpack.packObjectsHook ~/count; git fetch -q --unshallow; : > ~/sent";
    team.in_ci("feature", &format!("{count}; mergeseal verify; {HAS_NO_COPY}")).ok();
    let sent = std::fs::metadata(team.world.root.join("ci/sent")).unwrap().len();
    // The ids of the files alone are 40,000 bytes, and their directories' as many again.
    assert!((1000..40_000).contains(&sent), "{sent}");
}

#[test]
fn a_block_is_found_whatever_has_become_of_the_index_and_the_next_to_publish_mends_that() {
    let team = Team::new();
    let remote = |script: &str| team.world.sh(&format!("cd ../remote.git; {script}"));
    team.world.sh("mergeseal review docs; mergeseal publish docs");
    let indexes = "git for-each-ref refs/mergeseal/index-* refs/mergeseal/root-* --format";
    let older = remote(&format!("{indexes}='update %(refname) %(objectname)'"));
    let none = remote(&format!("{indexes}='delete %(refname)'"));
    team.mate_publishes_a_block();
    team.world.sh("git commit -q --amend -m Reworded; git push -qf");
    for updates in [&older, &none, none.lines().next().unwrap(), older.lines().last().unwrap()] {
        remote(&format!("echo '{updates}' | git update-ref --stdin"));
        team.in_ci("feature", "mergeseal verify").exits(1).says("Divides by zero");
        team.world.sh("mergeseal publish docs");
        let verify = format!("mergeseal verify || {HAS_NO_COPY}");
        team.in_ci("feature", &verify).ok().says("Divides by zero");
    }
}

#[test]
fn a_file_that_is_deleted_leaves_the_index() {
    let team = Team::with_a_published_pass();
    publish_unindexed(&team, &format!("D {}\n", team.world.rev("feature")));
    team.in_ci("feature", "mergeseal verify").exits(1);
    team.world
        .sh("mergeseal review docs; mergeseal publish docs; git -C ../remote.git fsck --strict");
    team.in_ci("feature", &format!("mergeseal verify || {HAS_NO_COPY}")).ok().says("no review");
}

#[test]
fn a_remote_that_takes_no_atomic_push_serves_too() {
    let team = Team::new();
    team.world.sh("git -C ../remote.git config receive.advertiseAtomic false");
    team.world.sh(SHARE);
    team.in_ci("feature", "mergeseal verify").ok();
}

#[test]
fn the_remote_is_reached_with_the_clones_own_settings() {
    let team = Team::with_a_published_pass();
    // As actions/checkout gives its token: in a file that is included for this one directory.
    let move_setting = "git config -f ~/way core.sshCommand \"$(git config core.sshCommand)\"
        git config --global core.sshCommand false; git config \"includeIf.gitdir:$PWD/.git.path\" ~/way";
    team.in_ci("feature", &format!("{move_setting}; mergeseal verify; {HAS_NO_COPY}")).ok();
    let by_symlink = "ln -s work ../link; cd ../link; git config --remove-section \"includeIf.gitdir:$OLDPWD/.git\"
        git config \"includeIf.gitdir:$PWD/.git.path\" ~/way; mergeseal verify";
    team.run_as("ci", by_symlink).ok();
    let by_path = "git remote set-url origin ../../remote.git; cd src; mergeseal verify";
    team.run_as("ci", &format!("{by_path}; cd ..; {HAS_NO_COPY}")).ok();
}

#[test]
fn a_teammates_findings_reach_work_that_shares_only_their_lines() {
    let team = Team::with_mates_block();
    team.world.sh("git checkout -qb again main; git checkout feature -- src; seq 20 > more.py; git add .; git commit -qm Again");
    team.world.sh("mergeseal review");
    assert!(team.world.reviewer_calls()[0].prompt.contains("Divides by zero"));
}

#[test]
fn a_change_that_only_moves_a_file_is_carried() {
    let team = Team::new();
    team.world.sh(&format!("git checkout -qb move main; git mv src lib; git commit -qm Move; git push -q origin move; {SHARE}"));
    team.move_main();
    team.world.sh("git checkout -qb queue main; git merge -q --squash move; git commit -qm Squashed; git push -q origin queue");
    team.in_ci("queue", "mergeseal verify").ok().says("carried from");
}
