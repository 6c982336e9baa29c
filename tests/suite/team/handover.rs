//! From a pass to a check that can see it, with no person.

use super::{SHARE, Team};
use crate::support::{BLOCK, PASS, gitlab};

const MERGE: &str = "gh pr merge 7";
const REFUSE_PUSHES: &str =
    "printf '#!/bin/sh\\nexit 1' > ../remote.git/hooks/pre-receive; chmod +x ../remote.git/hooks/*";

#[test]
fn a_pass_that_is_not_published_says_so_in_the_review_the_status_and_the_merges_refusal() {
    let team = Team::new();
    let world = &team.world;
    world.run("mergeseal review").ok().says("Next: mergeseal publish\n");
    world.run("mergeseal status").ok().says("is not published").says("Next: mergeseal publish\n");
    world.ask(MERGE).denies("is not published").denies("Next: mergeseal publish");
    world.ask("git push origin HEAD:main").passes();

    world.sh("mergeseal publish");
    world.ask(MERGE).passes();
    for command in ["review", "status"] {
        assert!(world.run(&format!("mergeseal {command} --json")).ok().json()["next"].is_null());
    }
}

#[test]
fn the_advice_to_publish_can_be_followed_from_another_branch_and_for_another_target() {
    let team = Team::new();
    team.add_to_policy("protected = ['feature']");
    team.world.sh("mergeseal review --pr 8; git checkout -q main");
    let next = team.world.run("mergeseal status --pr 8 --json").ok().json()["next"].clone();
    let docs = &team.world.rev("docs")[..7];
    assert_eq!(next, format!("mergeseal publish {docs} --target feature"));
    team.world.sh(next.as_str().unwrap());
    team.world.ask("gh pr merge 8").passes();
    team.in_ci("main", "mergeseal verify --pr 8").ok();
}

#[test]
fn a_teammates_pass_needs_no_publishing_and_an_overrule_does() {
    let team = Team::with_mates_pass();
    team.world.sh("mergeseal status");
    team.world.ask(MERGE).passes();

    team.world.commit("late.py", "late = 1\n");
    team.world.sh("git push -q");
    team.world
        .at_terminal("mergeseal overrule --reason today")
        .ok()
        .says("Next: mergeseal publish");
    team.world.ask(MERGE).denies("The overrule of").denies("Next: mergeseal publish");
    team.world.sh("mergeseal publish");
    team.world.ask(MERGE).passes();
}

#[test]
fn with_auto_each_verdict_and_decision_is_published_as_it_is_made() {
    let team = Team::new();
    let world = &team.world;
    team.add_to_policy("publish = 'auto'");
    world.reviewer_replies(BLOCK);
    world.run("mergeseal review").exits(1).says("Published 1 record");
    team.in_ci("feature", "mergeseal verify").exits(1).says("Divides by zero");
    world.at_terminal("mergeseal overrule --finding f1 --reason fine").ok().says("Published");
    team.in_ci("feature", "mergeseal verify").ok();

    world.commit("late.py", "late = 1\n");
    world.sh("git push -q");
    world.at_terminal("mergeseal overrule --reason today").ok().says("Published");
    team.in_ci("feature", "mergeseal verify").ok().says("today");

    world.commit("late.py", "late = 2\n");
    world.reviewer_replies(PASS);
    assert!(world.run("git push -q; mergeseal review --json").ok().json()["next"].is_null());
    team.in_ci("feature", "mergeseal verify").ok().says("passed by");
    world.ask(MERGE).passes();
}

#[test]
fn a_failure_to_publish_is_said_and_loses_nothing() {
    let team = Team::publishing_by_itself();
    team.world.sh(&format!("mkdir -p ../remote.git/hooks; {REFUSE_PUSHES}"));
    let ran = team.world.run("mergeseal review");
    ran.ok().says("could not be published").says("Next: mergeseal publish").says("VERDICT=SHIP");
    team.world.run("rm ../remote.git/hooks/pre-receive; mergeseal review").ok().says("Published");
    assert_eq!(team.world.reviewer_calls().len(), 1);
    team.in_ci("feature", "mergeseal verify").ok();
}

#[test]
fn an_allowed_review_publishes_but_never_through_a_program_in_the_work_tree() {
    let team = Team::publishing_by_itself();
    team.world.sh("mergeseal install --project . --gate-only");
    team.world.run("CLAUDECODE=1 mergeseal review").ok().says("Published 1 record");
    team.world.write("sign", "#!/bin/sh\ntouch ~/ran; exec ssh-keygen \"$@\"\n");
    team.world.sh("chmod +x sign; git config gpg.ssh.program ./sign");
    team.world.run("CLAUDECODE=1 mergeseal review docs").ok().says("could not be published");
    assert!(!team.world.home.join("ran").exists());
}

#[test]
fn publishing_retries_gitlabs_job_only_if_its_answer_is_out_of_date() {
    let team = Team::new();
    let world = &team.world;
    let _gitlab = gitlab::serve(world);
    world.sh("mergeseal review");
    for (before, after) in [("success", "success"), ("pending", "pending"), ("failed", "pending")] {
        world.write("../home/job", before);
        let told = world.run("mergeseal publish --json").ok().json();
        assert_eq!(world.read("../home/job"), after);
        assert_eq!(told["check"].is_string(), before != after);
    }
}

#[test]
fn a_check_that_cannot_be_run_again_is_said_only_where_there_is_one() {
    let team = Team::new();
    assert!(!team.world.run(SHARE).ok().all().contains("run again"));
    team.world.sh("git checkout -q main; mergeseal install --ci github; git add .; git commit -qm Check; git push -q");
    team.world.run("mergeseal publish feature").ok().says("The check could not be run again");
}

#[test]
fn status_asks_to_publish_again_whenever_ci_cannot_see_the_pass() {
    for mishap in [
        "git -C ../remote.git for-each-ref --format='delete %(refname)' refs/mergeseal | git -C ../remote.git update-ref --stdin",
        "git checkout -q main; git cherry-pick feature~1; git commit -q --amend -m Squashed; git push -q; git rebase -q main feature",
        "git checkout -q main; echo \"signers = ['$(cat ../mate/key.pub)']\" > .mergeseal.toml; git commit -qam Rotate; git push -q
            git checkout -q feature; cp ../mate/key* ~",
    ] {
        let team = Team::new();
        team.world.commit("late.py", "late = 1\n");
        team.world.sh(&format!("{SHARE}; {mishap}; git push -qf origin feature"));
        team.in_ci("feature", "mergeseal verify").exits(1);
        team.world.run("mergeseal status").ok().says("Next: mergeseal publish\n");
        team.world.sh("mergeseal publish");
        team.in_ci("feature", "mergeseal verify").ok();
        assert!(!team.world.sh("mergeseal status").contains("publish"));
    }
}

#[test]
fn a_block_that_could_not_be_published_is_not_forgotten() {
    let team = Team::publishing_by_itself();
    team.world.reviewer_replies(BLOCK);
    team.world.run(&format!("{REFUSE_PUSHES}; mergeseal review")).exits(1);
    team.world.run("mergeseal status").exits(1).says("To publish it: mergeseal publish");
    team.world.sh("rm ../remote.git/hooks/pre-receive; mergeseal publish");
    assert!(!team.world.run("mergeseal status").all().contains("publish"));
}

#[test]
fn the_jobs_advice_can_be_followed_from_any_branch() {
    for arguments in ["origin/feature", "--pr 7"] {
        let team = Team::new();
        let verify = || {
            team.in_ci("main", &format!("git fetch -q origin feature:refs/remotes/origin/feature; mergeseal verify --json {arguments}"))
        };
        let next = verify().exits(1).json()["next"].clone();
        team.world.sh(&format!("git checkout -q main; {}", next.as_str().unwrap()));
        verify().ok();
    }
}

#[test]
fn a_job_whose_verdicts_the_remote_refuses_cannot_be_run_until_it_passes() {
    let team = Team::new();
    let enrolment = team.world.run("mergeseal enroll --ci --json").ok().json();
    team.land_policy(&format!("signers = [{}]", enrolment["signer"]));
    team.world.sh(REFUSE_PUSHES);
    let job = format!(
        "MERGESEAL_SIGNING_KEY=\"$(cat {})\" mergeseal verify --review",
        enrolment["key_file"]
    );
    team.in_ci("feature", &job).exits(3).says("counts only once it is published");
}

#[test]
fn a_teammates_finding_can_be_overruled_straight_away() {
    let team = Team::with_mates_block();
    team.world.at_terminal("mergeseal overrule --finding f1 --reason fine").ok();
}

#[test]
fn doctor_notices_a_protected_branch_that_the_workflow_leaves_out() {
    let team = Team::new();
    team.world.sh("git checkout -q main; mergeseal install --ci github; git add .; git commit -qm Gate; git push -q");
    team.world.run("mergeseal doctor").says("mergeseal.yml is on origin/main");
    team.add_to_policy("protected = ['release/*']");
    team.world.run("mergeseal doctor").says("does not run for release/*");
}
