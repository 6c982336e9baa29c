use super::{SHARE, Team};
use crate::support::team::publish_at_once;
use crate::support::{BLOCK, PASS, World};

const PUSH: &str = "git push origin HEAD:main";

#[test]
fn a_teammates_pass_opens_my_gate_with_no_model_call() {
    for fetching in ["mergeseal status", "mergeseal review"] {
        let team = Team::with_mates_pass();
        team.world.ask(PUSH).denies("has no review");
        team.world.sh(fetching);
        team.world.ask(PUSH).passes();
        assert!(team.world.reviewer_calls().is_empty());
    }
}

#[test]
fn a_review_that_a_workflow_starts_fetches_a_teammates_pass_too() {
    let team = Team::with_mates_pass();
    team.world.sh("mergeseal flow start multi-agent-pr; mergeseal flow advance review-pending");
    team.world.await_workers();
    assert!(team.world.repo.join(".review/verdict.json").exists());
    assert!(team.world.reviewer_calls().is_empty());
}

#[test]
fn a_teammates_block_shuts_my_gate_although_my_own_review_passed() {
    let team = Team::new();
    team.world.sh("mergeseal review");
    team.mate_publishes_a_block();
    team.world.run("mergeseal status").exits(1).says("Divides by zero");
    team.world.run("mergeseal review").exits(1);
    team.world.sh("git clean -qfdx");
    team.world.ask(PUSH).denies("is blocked");
}

#[test]
fn a_signer_who_is_taken_off_the_list_stops_counting() {
    let team = Team::with_mates_pass();
    team.world.sh("mergeseal status; git checkout -q main");
    team.world.commit(".mergeseal.toml", "signers = []");
    team.world.sh("git push -q; git checkout -q feature");
    team.world.ask("gh pr merge 7").denies("has no review");
}

#[test]
fn an_unlisted_signer_is_told_so_and_opens_nothing() {
    let team = Team::new();
    team.run_as("stranger", SHARE).ok().says("is not among the signers");
    team.world.run("mergeseal status").exits(1);
}

#[test]
fn people_who_publish_at_once_lose_nothing() {
    // The fault run has ten.
    publish_at_once(3);
}

#[test]
fn a_copy_of_the_receipts_that_a_kill_has_left_locked_or_damaged_is_made_again() {
    let team = Team::new();
    team.world.sh("mergeseal review docs; mergeseal publish docs");
    for (round, damage) in ["touch shallow.lock", "rm -rf objects/*", "rm HEAD"].iter().enumerate()
    {
        let work = format!("echo {round} > mate.py; git add .; git commit -qm More; git push -q");
        team.run_as("mate", &format!("{work}; {SHARE}")).ok();
        team.world
            .sh(&format!("git pull -q origin feature; cd .git/mergeseal/published.git; {damage}"));
        team.world.run("mergeseal status").ok();
    }
    assert_eq!(
        team.world.sh("git rev-parse --is-shallow-repository; git fsck --no-dangling"),
        "false"
    );
}

#[test]
fn publishing_again_adds_nothing_and_nothing_of_the_sealing_key_leaves() {
    let team = Team::new();
    team.world.sh(&format!("{SHARE}; mergeseal publish"));
    let history = team.world.sh("git -C ../remote.git log -p refs/mergeseal/receipts");
    assert_eq!(history.matches("Publish the reviews").count(), 1);
    let key = hex::encode(std::fs::read(team.world.home.join(".config/mergeseal/secret")).unwrap());
    assert!(
        history.contains("SSH SIGNATURE")
            && !history.contains("\"seal\"")
            && !history.contains(&key)
    );
}

#[test]
fn a_key_that_only_an_agent_holds_can_sign() {
    let team = Team::new();
    team.world.sh("git config user.signingkey \"key::$(cat ~/key.pub)\"; mergeseal review");
    team.world.sh("ssh-agent sh -c 'ssh-add -q ~/key && rm ~/key && mergeseal publish'");
    team.in_ci("feature", "mergeseal verify").ok();
}

#[test]
fn each_thing_that_publishing_lacks_is_named() {
    let team = Team::new();
    team.world.run("mergeseal publish").exits(2).says("no receipt");
    team.world.sh("mergeseal review; printf '#!/bin/sh\\nexit 1' > ../remote.git/hooks/pre-receive; chmod +x ../remote.git/hooks/*");
    team.world.run("mergeseal publish").exits(3).says("may push to refs/mergeseal/receipts");
    team.world
        .run("git config user.signingkey 3AA5C34371567BD2; mergeseal publish")
        .exits(2)
        .says("not an SSH key");
    team.world
        .run("git config core.sshCommand false; mergeseal status")
        .ok()
        .says("could not be fetched");
}

#[test]
fn a_teammates_block_follows_the_work_to_my_clone() {
    let team = Team::with_mates_block();
    team.world
        .run("git commit -q --amend -m Reworded; mergeseal review")
        .exits(1)
        .says("BLOCKS f1");
    assert!(team.world.reviewer_calls().is_empty());

    team.run_as("stranger", "echo y > y; git add y; git commit -qm Fix; mergeseal review").ok();
    assert!(team.world.read("../stranger/cursor/calls/100.prompt").contains("Divides by zero"));
}

#[test]
fn a_teammates_pass_is_carried_over_my_rebase() {
    let team = Team::with_mates_pass();
    team.move_main();
    team.world.run("git rebase -q origin/main; mergeseal review").ok().says("Carried over");
    team.world.ask(PUSH).passes();
    assert!(team.world.reviewer_calls().is_empty());
}

#[test]
fn a_block_that_a_teammate_has_fixed_is_not_raised_again() {
    let team = Team::new();
    team.world.write("../mate/cursor/script", World::printing(BLOCK));
    let fix = "cp ~/../home/cursor/script ~/cursor; echo y > y; git add y; git commit -qm Fix; git push -q";
    team.run_as("mate", &format!("mergeseal review || mergeseal publish; {fix}; {SHARE}")).ok();
    team.world.sh("git pull -q origin feature");
    team.world.commit("more.py", "x = 1\n");
    assert_eq!(team.world.run("mergeseal review --json").ok().json()["round"], 1);
    assert!(!team.world.reviewer_calls()[0].prompt.contains("Divides by zero"));
}

#[test]
fn a_block_that_is_published_late_hides_no_newer_finding() {
    let team = Team::new();
    team.world.write("../mate/cursor/script", World::printing(BLOCK));
    team.run_as("mate", "mergeseal review").exits(1);
    team.world.commit("more.py", "x = 1\n");
    team.world.reviewer_replies(&BLOCK.replace("Divides by zero", "Leaks"));
    team.world.run("mergeseal review").exits(1);
    team.run_as("mate", "mergeseal publish").ok();
    team.world.commit("more.py", "x = 2\n");
    team.world.run("mergeseal review").exits(1);
    assert!(team.world.reviewer_calls()[1].prompt.contains("f1 P1 src/calc.py:5 Leaks"));
}

#[test]
fn a_teammates_overrule_of_my_finding_reaches_me_and_lasts() {
    let team = Team::new();
    team.world.reviewer_replies(BLOCK);
    team.world.sh("mergeseal review || mergeseal publish");
    team.run_as("mate", "mergeseal status").exits(1);
    let overrule = "mergeseal overrule --finding f1 --reason intended && mergeseal publish";
    team.world.at_terminal(&format!("cd ../mate/work && export HOME=$PWD/.. && {overrule}")).ok();
    team.world.run("mergeseal status").ok();
    team.world.ask(PUSH).passes();
    team.world.sh(&format!("git commit -q --amend -m Reworded; git push -qf; {SHARE}"));
    team.in_ci("feature", "mergeseal verify").ok();
}

#[test]
fn a_findings_overrule_is_published_and_read_for_one_remote() {
    const ADD_PROD: &str =
        "git remote add prod git@prod.example.com:acme/widgets.git; git fetch -q prod";
    let team = Team::new();
    team.world.sh(ADD_PROD);
    team.world.reviewer_replies(BLOCK);
    team.world.run("mergeseal review").exits(1);
    team.world.at_terminal("mergeseal overrule --finding f1 --target prod/main --reason x").ok();
    team.world
        .run("mergeseal publish --target prod/main")
        .exits(2)
        .says("this clone publishes to origin");
    team.world.sh("mergeseal publish");
    team.in_ci("feature", "mergeseal verify").exits(1).says("Divides by zero");

    team.world
        .at_terminal(
            "mergeseal overrule --finding f1 --target origin/main --reason x && mergeseal publish",
        )
        .ok();
    team.run_as("mate", &format!("{ADD_PROD}; mergeseal status")).ok();
    team.run_as("mate", "mergeseal status --target prod/main").exits(1).says("Divides by zero");

    team.world.reviewer_replies(PASS);
    team.world.commit("notes.py", "x = 1\n");
    team.world.sh(&format!("git push -q; {SHARE}"));
    team.run_as("mate", "git pull -q; mergeseal status").ok();
    team.run_as("mate", "mergeseal status --target prod/main").exits(1).says("mergeseal review");
}

#[test]
fn a_published_overrule_does_not_follow_pushes_that_are_sent_elsewhere() {
    for decision in ["", "--finding f1"] {
        let team = Team::new();
        team.world.reviewer_replies(BLOCK);
        team.world.run("mergeseal review").exits(1);
        team.world
            .at_terminal(&format!("mergeseal overrule {decision} --reason x && mergeseal publish"))
            .ok();
        team.world.sh("git config remote.origin.pushurl git@prod.example.com:acme/widgets.git");
        team.world.sh("mergeseal status; mergeseal verify");
        team.world.ask(PUSH).denies("but not for prod.example.com/");
    }
}

#[test]
fn two_names_for_one_address_are_one_remote() {
    let team = Team::new();
    team.world.sh("git remote add upstream git@github.com:acme/widgets.git; git fetch -q upstream");
    team.world.at_terminal("mergeseal overrule --target origin/main --reason x").ok();
    team.world.sh("mergeseal publish --target origin/main; mergeseal verify --target origin/main");
}

#[test]
fn what_was_published_still_holds_once_the_repository_is_renamed() {
    let team = Team::new();
    team.world.reviewer_replies(BLOCK);
    team.world.run("mergeseal review").exits(1);
    team.world.at_terminal("mergeseal overrule --finding f1 --reason x").ok();
    team.world.reviewer_replies(PASS);
    team.world.commit("notes.py", "x = 1\n");
    team.world.sh(SHARE);
    team.world.sh("git remote set-url origin git@github.com:acme/gadgets.git");
    team.world.sh("mergeseal verify; mergeseal status; mergeseal review");
    assert_eq!(team.world.reviewer_calls().len(), 2);
}

#[test]
fn an_old_pass_does_not_replace_a_later_block_from_the_same_key() {
    let team = Team::new();
    team.world.sh("mergeseal review; cp ~/key ~/key.pub ../mate");
    team.mate_publishes_a_block();
    team.world.sh("mergeseal publish");
    team.in_ci("feature", "mergeseal verify").exits(1).says("Divides by zero");
}

#[test]
fn a_teammates_review_is_not_mine_to_publish() {
    let team = Team::with_mates_pass();
    team.world.run(SHARE).exits(2).says("published already");
}

#[test]
fn no_pull_request_gets_the_summary_of_another() {
    let team = Team::new();
    team.world.sh("mergeseal review docs");
    team.world.run("mergeseal publish docs --comment").exits(2).says("pull request 7 is not at");
}

#[test]
fn a_pass_of_a_delta_is_enough_for_ci_which_sees_its_chain() {
    let team = Team::new();
    team.world.sh(
        "perl -e 'print \"line_$_ = 1\\n\" for 1..4000' > big.py; git add .; git commit -qm Large
        mergeseal review; echo 'more = 1' >> big.py; git commit -qam More; git push -q",
    );
    team.world.run(SHARE).ok().says("reads only what differs");
    team.in_ci("feature", "mergeseal verify").ok();
    team.world.sh("git -C ../remote.git grep -q builds_on refs/mergeseal/receipts");
}

#[test]
fn a_review_of_uncommitted_work_is_published_only_for_its_commit() {
    let team = Team::publishing_by_itself();
    team.world.sh("echo 'draft = 1' > draft.py");
    let said = team.world.run("mergeseal review --uncommitted").ok().all();
    assert!(!said.contains("ublish"), "{said}");
    assert_eq!(team.world.sh("git ls-remote origin 'refs/mergeseal/*'"), "");
    team.world.sh("git add -A; git commit -qm Draft; git push -q; mergeseal review");
    team.in_ci("feature", "mergeseal verify").ok();
    assert_eq!(team.world.reviewer_calls().len(), 1);
}
