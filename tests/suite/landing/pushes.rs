//! Pushes: resolved as git resolves them, and refused with advice where they cannot be.

use super::{ahead_on, reviewed};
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
    let ran = world.run(&format!("git push --dry-run --porcelain {arguments}"));
    let moves = |line: &str| line.contains(":refs/heads/main\t") && !line.starts_with(['=', '!']);
    let moves = ran.stdout.lines().any(moves);
    (moves || ran.code == Some(0)).then_some(moves)
}

#[test]
fn random_pushes_are_refused_exactly_when_git_would_move_main() {
    let world = ahead_on("feature");
    world.sh(
        "git tag v1; git remote add twin git@github.com:acme/widgets.git; cp .git/config ../config
        git -C ../remote.git config receive.advertisePushOptions true",
    );
    let mut random = fastrand::Rng::with_seed(3);
    let mut pick = |choices: &[&'static str], most: usize| -> Vec<_> {
        (0..random.usize(..=most)).map(|_| choices[random.usize(..choices.len())]).collect()
    };
    let mut seen = [0, 0];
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
            assert_eq!(
                answer != Answer::Pass,
                moves,
                "{settings}; git push {arguments}: {answer:?}"
            );
            seen[usize::from(moves)] += 1;
        }
    }
    assert!(seen.iter().all(|count| *count >= 30), "too few of one kind: {seen:?}");
}

#[test]
fn an_unknown_is_refused_with_its_own_advice() {
    let world = reviewed();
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
    world.ask(&format!("{by_hand} && git push")).denies("no review");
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
fn the_previous_branch_and_that_of_a_rebase_are_known() {
    let world = ahead_on("main");
    world.sh("git checkout -q docs");
    world.ask("git checkout - && git push").denies("origin/main");
    world.sh("GIT_SEQUENCE_EDITOR='echo break >' git rebase -qi origin/main");
    world.ask("git rebase --continue && git push --force-with-lease").passes();
}

#[test]
fn a_push_decision_starts_no_program() {
    let world = reviewed();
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
    let world = reviewed();
    world.sh("mergeseal install --project .");
    let push = |refspec: &str| world.run(&format!("CLAUDECODE=1 git push origin {refspec}"));
    world.sh("git update-ref refs/remotes/origin/main docs");
    push("docs:main").exits(1).says("no review");
    push(":main").exits(1).says("person");
    push("docs:other docs:refs/tags/master").ok();
    push("feature:main").ok();
}
