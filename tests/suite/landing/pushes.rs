//! Pushes: resolved as git resolves them, and refused with advice where they cannot be.

use super::ahead_on;
use crate::support::{Answer, World};

#[test]
fn an_unknown_is_refused_with_its_own_advice() {
    let world = World::passed();
    world.ask("git push origin \"$X\"").denies("The branch").denies("Next: Write it out literally");
    world.ask("git push origin \"$X\":main").denies("The commit");
    world.ask("cd \"$X\" && git push").denies("The repository");
    world.ask("gh pr merge \"$X\"").denies("The pull request");
    world.ask("git push ../elsewhere.git HEAD:main").denies("git remote add -f");
    world.ask("git push origin gone:main").denies("`gone` does not name a commit");
}

#[test]
fn a_review_in_the_same_command_comes_too_late() {
    let answer = ahead_on("main").ask("mergeseal review && git push origin main");
    answer.denies("comes too late").denies("Next: Split the command");
}

#[test]
fn a_tracking_ref_that_was_set_by_hand_hides_nothing() {
    let world = ahead_on("main");
    let by_hand = "git update-ref refs/remotes/origin/main main";
    world.ask(&format!("{by_hand} && git push")).denies("cannot be known");
    world.sh(by_hand);
    world.ask("git push").denies("set by hand").denies("Next: git fetch origin");
    world.sh("git fetch -q origin");
    world.ask("git push").denies("no review");
}

#[test]
fn a_partly_known_branch_is_refused_only_if_a_protected_glob_could_fit_it() {
    let world = World::new();
    world.policy("protected = ['release/*']");
    world.ask("git push origin \"HEAD:release/$V\"").denies("cannot be known");
    world.ask("git push origin \"HEAD:fix/$V\"").passes();
    world.ask("git push --all").passes();
    world.ask("git branch release/1 && git push --all").denies("release/1");
}

#[test]
fn the_previous_branch_and_that_of_a_rebase_are_left_to_gits_hook() {
    let world = World::gated();
    world.sh("git branch -f main feature; git checkout -q main; git checkout -q docs");
    let back = "git checkout -q - && git push";
    world.ask(back).passes();
    world.run(&format!("export CLAUDECODE=1; {back}")).exits(1).says("origin/main");
    world.sh("git checkout -q docs; GIT_SEQUENCE_EDITOR='echo break >' git rebase -qi origin/main");
    world.ask("git rebase --continue && git push --force-with-lease").passes();
}

#[test]
fn a_push_decision_starts_no_program() {
    let world = World::passed();
    for name in ["git", "gh"] {
        world.program(name, "echo \"$0 $*\" >> ~/started");
    }
    world.ask("git status && cargo test | tail; b=$(git branch --show-current)").passes();
    world.ask("git push origin \"$(git rev-parse HEAD):main\"").passes();
    world.ask("git push origin docs:main").denies("no review");
    assert!(!world.home.join("started").exists(), "{}", world.read("../home/started"));
}

#[test]
fn the_pre_push_hook_is_given_the_true_commits() {
    let world = World::passed();
    world.sh("mergeseal install --project .");
    let push = |refspec: &str| world.run(&format!("CLAUDECODE=1 git push origin {refspec}"));
    world.sh("git update-ref refs/remotes/origin/main docs");
    push("docs:main").exits(1).says("no review");
    push(":main").exits(1).says("person");
    push("docs:other docs:refs/tags/master").ok();
    push("feature:main").ok();
}

#[test]
fn a_protected_tag_is_judged_early_where_it_is_named_and_otherwise_at_gits_hook() {
    for world in [World::new(), World::gated()] {
        let has_gits_hook = world.repo.join(".mergeseal.toml").exists();
        world.policy("protected_tags = ['v*']");
        world.sh("git tag v1 main; git tag -am two v2; git tag draft");
        for push in ["v2", "tag v2", "HEAD:refs/tags/v3", "draft:v3", "--no-verify --tags"] {
            world.ask(&format!("git push origin {push}")).denies("no review");
        }
        world.ask("git tag v3 && git push origin v3").denies("no review");
        world.ask("git push --no-verify origin :v1").denies("move or delete");
        world.ask("git push origin v1 draft feature:v-branch").passes();
        for push in ["git push --tags", "git push --follow-tags", "git push -f origin v2"] {
            assert_eq!(world.ask(push) == Answer::Pass, has_gits_hook, "{push}");
        }
    }
}
