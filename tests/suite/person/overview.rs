//! `status --all`, `status BRANCH`, and a review that is under way.

use serde_json::json;

use super::{PUSH, all_work, blocking, hold_reviewer, said, start_review, stuck};
use crate::support::{PASS, World};

#[test]
fn all_reviewed_work_is_listed_from_anywhere_with_what_needs_a_person_first() {
    let world = stuck();
    world.reviewer_replies(PASS);
    world.sh("git checkout -q main; git branch -D docs; git branch never-reviewed
        git worktree add -qb side ../side; cd ../side; echo 1 > one.py; git add .; git commit -qm One
        mergeseal review
        git clone -q ../remote.git ~/other; cd ~/other; git checkout -q --detach
        echo 2 > two.py; git add .; git commit -qm Two; mergeseal review");
    assert_eq!(all_work(&world), ["feature needs_person", "- passed", "side passed"]);

    let first = &world.run("mergeseal status --all --json").json()["work"][0];
    let keys: Vec<_> = first.as_object().unwrap().keys().collect();
    assert_eq!(keys, ["repository", "branch", "commit", "standing", "since", "next"]);
    assert_eq!(
        json!([first["repository"], first["commit"]]),
        json!([world.repo, world.rev("feature")])
    );
    world
        .run(&format!("cd /; {}", first["next"].as_str().unwrap()))
        .ok()
        .says("Divides by zero")
        .says("Next: mergeseal review -C /");
    let listed = world.run("cd; mergeseal status --all");
    listed.says("needs you  repo   feature").says("1 round; f1 P1 Divides by zero (+1)");

    world.sh("rm -r ~/other");
    world.run("mergeseal status --all").ok().says("other, which has gone").says("needs you");
    world.sh("mergeseal prune");
    assert_eq!(world.run("mergeseal status --all").stderr, "");
    assert_eq!(world.reviewer_calls().len(), 3);
}

#[test]
fn the_list_follows_each_commit_record_and_policy() {
    let world = stuck();
    world.sh("git branch -D docs; git push -q origin :feature");
    assert_eq!(all_work(&world), ["feature needs_person"]);
    world.policy("max_rounds = 2");
    assert_eq!(all_work(&world), ["feature blocked"]);
    world.sh("echo 'pass' >> src/calc.py; git commit -qam Fix --amend; git checkout -q main; git branch -m feature renamed");
    assert_eq!(all_work(&world), ["renamed unreviewed"]);
    world.at_terminal("mergeseal overrule renamed --reason today").ok();
    assert_eq!(all_work(&world), ["renamed overruled"]);
    world.sh("git push -q origin renamed:main");
    assert_eq!(all_work(&world), [""; 0]);
}

#[test]
fn work_that_landed_as_a_squash_is_not_listed_even_once_its_lines_are_gone() {
    let world = World::new();
    world.sh("mergeseal review; git checkout -q main");
    assert_eq!(all_work(&world), ["feature passed"]);
    world.sh("git merge -q --squash feature; git commit -qm Squash; git push -q");
    assert_eq!(all_work(&world), [""; 0]);
    world.commit("src/calc.py", "rewritten\n");
    world.sh("git push -q");
    assert_eq!(all_work(&world), [""; 0]);
}

#[test]
fn a_pull_request_that_was_reviewed_with_no_branch_here_is_listed() {
    let world = World::new();
    world.reviewer_replies(&blocking(&["Too terse"]));
    world.run("mergeseal review --pr 8; git branch -D docs").ok();
    assert_eq!(all_work(&world), ["docs blocked"]);
    world.run("mergeseal status docs").exits(1).says("cannot land on origin/feature");
}

#[test]
fn reports_reach_no_remote_even_for_what_a_partial_clone_lacks() {
    let world = World::new();
    world.reviewer_replies(&blocking(&["Divides by zero"]));
    world.run("mergeseal review").exits(1);
    world.sh(r"blob=$(git rev-parse HEAD:src/calc.py); rm -f .git/objects/${blob:0:2}/${blob:2}
        git config remote.origin.promisor true; git config extensions.partialClone origin
        git config core.sshCommand 'touch ~/reached; false'");
    world.run("mergeseal status --all").ok();
    world.run("mergeseal show").ok().says("--> src/calc.py:5");
    assert!(!world.home.join("reached").exists());
    world.run("git cat-file blob HEAD:src/calc.py; test -e ~/reached").ok();
}

#[test]
fn status_takes_a_branch_and_on_main_says_what_waits() {
    let world = stuck();
    world.sh("git checkout -q main; git branch -D docs");
    world.run("mergeseal status").ok().says("Waiting for a person: feature. See: mergeseal inbox");
    world.run("mergeseal status feature").exits(4).says("SHUT feature (").says("mergeseal show");
    world.at_terminal("mergeseal status feature").says("Next: mergeseal show feature\n");
    world.run("mergeseal status nothing").exits(2).says("does not name a commit or a branch");
    world.sh("git worktree add -qb side ../side; cd ../side; echo 1 > one.py; git add .; git commit -qm One");
    let next = format!("mergeseal review -C {}", world.root.join("side").display());
    assert_eq!(world.run("mergeseal status side --json").json()["next"], next);
}

#[test]
fn a_running_review_shows_in_status_and_in_the_refusal() {
    let world = World::new();
    hold_reviewer(&world);
    start_review(&world, "");
    let refusal = world.ask(PUSH);
    refusal.denies("is being reviewed by cursor:gpt-5.5-high for under a minute");
    assert_eq!(refusal.next(), "mergeseal review");
    let status = world.run("mergeseal status --json").exits(1).json();
    assert_eq!(status["standing"], "reviewing");
    assert_eq!(status["running"]["reviewers"], json!(["cursor:gpt-5.5-high"]));
    assert_eq!(all_work(&world), ["feature reviewing"]);
    world.run("mergeseal show").says("A review has been under way");
    world.write("../home/go", "");
    assert!(said(&world).ends_with("VERDICT=SHIP\nexit 0\n"));
    assert_eq!(all_work(&world), ["feature passed"]);
}

#[test]
fn at_a_terminal_a_review_shows_a_live_line() {
    let world = World::new();
    world.reviewer_runs(&format!("sleep 2\n{}", World::printing(PASS)));
    let screen = world.at_terminal("TERM=xterm mergeseal review").ok().stdout.clone();
    let (live, rest) = screen.rsplit_once("cursor:gpt-5.5-high is reading, ").unwrap();
    assert!(
        live.contains("Asking") && rest.contains("\x1b[2K") && rest.ends_with("VERDICT=SHIP\n"),
        "{screen:?}"
    );
}

#[test]
fn status_says_why_an_edit_of_the_policy_has_no_effect() {
    let world = World::new();
    let notes = || world.run("mergeseal status --json").json()["notes"].to_string();
    world.sh("git checkout -q main");
    world.commit(".mergeseal.toml", "max_rounds = 2\n");
    world.sh("git push -q; git checkout -q feature");
    assert_eq!(notes(), "null", "a branch that is only behind");
    world.sh("git rebase -q main");
    world.policy("max_rounds = 2\r\n");
    assert_eq!(notes(), "null", "other line endings");
    world.policy("mode = 'warn'");
    world
        .run("mergeseal status")
        .exits(1)
        .says("has no effect yet: the policy is read from origin/main");
}

#[test]
fn a_review_that_could_not_run_is_told_until_one_has() {
    let world = World::new();
    world.policy("");
    world.reviewer_runs("echo 'Error: Authentication required' >&2; exit 1");
    world.run("mergeseal review").exits(3);
    let all = || world.run("cd /; mergeseal status --all").ok().all();
    assert!(all().contains("feature could not be reviewed"), "{}", all());
    assert!(all().contains("Authentication required"), "{}", all());
    world.reviewer_replies(crate::support::PASS);
    world.run("mergeseal review").ok();
    assert!(!all().contains("could not be reviewed"), "{}", all());
}
