//! Pushes: resolved as git resolves them, and refused with advice where they cannot be.

use super::ahead_on;
use crate::support::{Answer, Host, World};

const SETTINGS: [&str; 14] = [
    "git config push.default upstream",
    "git config push.default matching",
    "git config push.default current",
    "git config push.default nothing",
    "git branch -q -u origin/main feature",
    "git branch -q -u origin/docs main",
    "git config remote.origin.push refs/heads/feature:refs/heads/main",
    "git config --add remote.origin.push 'refs/heads/*:refs/heads/mine/*'",
    "git config --add remote.origin.push HEAD",
    "git config remote.origin.mirror true",
    "git config remote.pushDefault twin",
    "git config branch.feature.pushRemote twin",
    "git checkout -q main",
    "git checkout -q --detach",
];
const OPTIONS: [&str; 12] =
    ["", "", "", "", "-f", "-u", "--all", "--mirr", "--tags", "--del", "--prune", "-o main"];
const REMOTES: [&str; 4] = ["origin", "origin", "twin", "git@github.com:acme/widgets.git"];
const REFSPECS: [&str; 18] = [
    "main",
    "feature",
    "docs",
    "HEAD",
    "@",
    "v1",
    "heads/main",
    ":",
    ":main",
    "+docs:main",
    "main:topic",
    "HEAD:refs/heads/main",
    "docs~1:heads/main",
    "HEAD:refs/for/main",
    "tag v1",
    "'refs/heads/*'",
    "'refs/heads/*:refs/heads/old/*'",
    "'refs/heads/feat*ure:refs/heads/ma*in'",
];

/// Returns whether git says that the push would move `main`; `None` if it would fail.
fn moves_main(world: &World, arguments: &str) -> Option<bool> {
    let ran = world.run(&format!("git push --dry-run --no-verify --porcelain {arguments}"));
    let moves = |line: &str| line.contains(":refs/heads/main\t") && !line.starts_with(['=', '!']);
    let moves = ran.stdout.lines().any(moves);
    (moves || ran.code == Some(0)).then_some(moves)
}

#[test]
fn random_pushes_are_refused_exactly_when_git_would_move_main() {
    let world = World::gated();
    world.sh(
        "git branch -f main feature; git tag v1; git remote add twin git@github.com:acme/widgets.git; cp .git/config ../config
        git -C ../remote.git config receive.advertisePushOptions true",
    );
    let mut random = fastrand::Rng::with_seed(3);
    let mut pick = |choices: &[&'static str], most: usize| -> Vec<_> {
        (0..random.usize(..=most)).map(|_| choices[random.usize(..choices.len())]).collect()
    };
    let (mut seen, mut left_to_git) = ([0, 0], 0);
    for _ in 0..30 {
        let settings = pick(&SETTINGS, 4).join("; ");
        world.sh(&format!("cp ../config .git/config; git checkout -q feature; {settings}"));
        for _ in 0..8 {
            let mut words = [pick(&OPTIONS, 1), pick(&REMOTES, 3).into_iter().take(1).collect()];
            if !words[1].is_empty() {
                words[1].extend(pick(&REFSPECS, 2));
            }
            let arguments = words.concat().join(" ");
            let Some(moves) = moves_main(&world, &arguments) else { continue };
            let payload = world.shell_payload(Host::Claude, &format!("git push {arguments}"));
            let answer = world.answer(Host::Claude, &payload);
            let mut is_refused = answer != Answer::Pass;
            if moves && !is_refused {
                left_to_git += 1;
                let push = world.run(&format!("CLAUDECODE=1 git push --dry-run {arguments}"));
                is_refused = push.stderr.contains("mergeseal refused");
            }
            assert_eq!(is_refused, moves, "{settings}; git push {arguments}: {answer:?}");
            seen[usize::from(moves)] += 1;
        }
    }
    assert!(left_to_git * 5 < seen[1], "{left_to_git} of {} got no early answer", seen[1]);
    assert!(seen.iter().all(|count| *count >= 30), "too few of one kind: {seen:?}");
}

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
