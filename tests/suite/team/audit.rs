//! What a lead looks at: what has landed, and the team's totals.

use serde_json::json;

use super::{SHARE, Team};
use crate::support::{BLOCK, PASS};

/// Makes a branch of `commits` commits, from `NAME-base` if there is one, and has `judge` run on it.
/// Then `land` is run on `main`, with the branch as `$name`.
fn land(team: &Team, name: &str, commits: usize, judge: &str, land: &str) {
    let world = &team.world;
    world.sh(&format!(
        "git checkout -qb {name} {name}-base 2>/dev/null || git checkout -qb {name} main"
    ));
    for number in 0..commits {
        world.commit(&format!("{name}{number}.py"), &format!("{name} = {number}\n"));
    }
    world.at_terminal(&format!("git push -q origin HEAD; {judge}; true")).ok();
    world.sh(&format!("git checkout -q main; name={name}; {land}; git push -q"));
}

#[test]
fn each_change_that_has_landed_is_listed_once_with_its_grounds() {
    const SQUASH: &str = "git merge -q --squash $name; git commit -qm $name";
    let team = Team::new();
    let world = &team.world;
    let since = world.rev("main");
    world.sh("for name in squashed rebased merged; do git branch $name-base main; done");
    let overrule = "mergeseal overrule --reason today; mergeseal publish";
    land(&team, "pushed", 3, SHARE, "git merge -q --ff-only $name");
    land(&team, "squashed", 2, SHARE, SQUASH);
    land(&team, "rebased", 3, SHARE, "git cherry-pick $name-base..$name");
    land(&team, "merged", 2, SHARE, "git merge -q --no-ff -m $name $name");
    land(&team, "button", 2, "true", SQUASH);
    land(&team, "urgent", 2, overrule, "git merge -q --ff-only $name");
    land(&team, "hurried", 2, overrule, SQUASH);
    world.reviewer_replies(BLOCK);
    land(&team, "forced", 1, SHARE, SQUASH);
    let set_aside =
        "mergeseal review; mergeseal overrule --finding f1 --reason fine; mergeseal publish";
    land(&team, "excused", 1, set_aside, SQUASH);
    // Someone who has left was trusted when their work landed.
    team.land_policy(&format!("signers = [{:?}]", world.read("../mate/key.pub")));

    let audit = team.in_ci("main", &format!("mergeseal verify --since {since} --json"));
    let changes = audit.exits(1).json()["changes"].as_array().unwrap().clone();
    let listed =
        changes.iter().map(|it| ["standing", "subject"].map(|key| it[key].as_str().unwrap()));
    assert_eq!(
        listed.map(|words| words.join(" ")).collect::<Vec<_>>(),
        [
            "unreviewed Change .mergeseal.toml",
            "overruled excused",
            "blocked forced",
            "overruled hurried",
            "overruled Change urgent1.py",
            "unreviewed button",
            "passed merged",
            "passed Change rebased2.py",
            "passed squashed",
            "passed Change pushed2.py",
        ]
    );
    let merged = changes[6]["commit"].as_str().unwrap();
    let reviewed = world.run(&format!("mergeseal verify --since {since} {merged}"));
    reviewed
        .ok()
        .says(&format!("4 changes landed on origin/main since {}: 4 passed.", &since[..7]));
    world.run("mergeseal verify --since main").ok().says("Nothing has landed");
    world
        .run("mergeseal verify --since docs")
        .exits(2)
        .says("is not in the history of origin/main");
}

#[test]
fn totals_count_each_review_once_for_whoever_had_it_made() {
    let team = Team::new();
    let world = &team.world;
    world.run("mergeseal log --stats --team").ok().says("published nothing yet");
    team.mate_publishes_a_block();
    team.run_as("stranger", "mergeseal review origin/docs; mergeseal publish origin/docs").ok();
    world.run("mergeseal status").exits(1);
    world.at_terminal("mergeseal overrule --finding f1 --reason fine && mergeseal publish").ok();
    world.reviewer_replies(PASS);
    world.commit("late.py", "late = 1\n");
    world.sh(&format!("{SHARE}; git commit -q --amend -m Reworded; mergeseal publish"));
    world.at_terminal("mergeseal overrule docs --reason today && mergeseal publish docs").ok();

    let stats = team.in_ci("main", "mergeseal log --stats --team --json").ok().json();
    let totals = |reviews: u64, blocked, overrules| {
        json!({"reviews": reviews, "blocked": blocked, "overrules": overrules,
            "input_tokens": reviews * 900, "output_tokens": reviews * 100})
    };
    assert_eq!(stats["people"], json!({"home": totals(1, 0, 2), "mate": totals(1, 1, 0)}));
    assert_eq!(stats["models"], json!({"cursor:gpt-5.5-high": totals(2, 1, 1)}));
    assert_eq!([&stats["reviews"], &stats["overrules"], &stats["ignored"]], [2, 2, 1]);
    world
        .run("mergeseal log --stats --team")
        .ok()
        .says("Person")
        .says("Left out: 1 published file");
}

#[test]
fn a_change_that_added_its_own_signer_is_unreviewed_and_an_empty_one_is_not() {
    let team = Team::new();
    let since = team.world.rev("main");
    team.run_as("stranger", &format!(
        "git checkout -q main; echo \"signers = ['$(cat ~/key.pub)']\" > .mergeseal.toml; git commit -qam Enrol
        echo 'x = 1' > x.py; git add .; git commit -qm Code; {SHARE}
        git commit -q --allow-empty -m Empty; git push -q"
    )).ok();
    let audit = team.in_ci("main", &format!("mergeseal verify --since {since}"));
    audit.exits(1).says(&format!(
        "unreviewed {} Enrol",
        &team.world.sh("git -C ../remote.git rev-parse main~2")[..7]
    ));
    assert_eq!(audit.stdout.matches("\nunreviewed ").count(), 1, "{}", audit.stdout);
}
