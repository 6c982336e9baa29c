//! Random pushes under random settings, held to what git itself would do. The fault run plays more.

use crate::support::{Answer, Host, World, sized};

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
    let rounds = sized(10, 30);
    for _ in 0..rounds {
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
    assert!(seen.iter().all(|count| *count >= rounds), "too few of one kind: {seen:?}");
}
