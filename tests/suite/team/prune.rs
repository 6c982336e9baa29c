use crate::support::{PASS, World, wait_until};

/// Returns a reviewed world that also has `count` old commits' receipts from release 0.1.
fn with_old_receipts(count: usize) -> World {
    let world = World::passed();
    for number in 0..count {
        world.write(format!(".review/receipts/{number:040x}/old.json"), "{}");
    }
    world.sh("mkdir -p .review/receipts; touch -c -t 200101010000 .review/receipts/*");
    world
}

fn commits_on_file(world: &World) -> usize {
    world.sh("ls .review/receipts").lines().count()
}

#[test]
fn pruning_keeps_the_newest_and_whatever_a_branch_points_at() {
    let world = with_old_receipts(5);
    world.run("mergeseal prune --keep-last 2 --dry-run").ok().says("Would remove 3");
    assert_eq!(commits_on_file(&world), 5);
    world.sh("mergeseal prune --keep-last 0");
    assert_eq!(commits_on_file(&world), 0);
    assert_eq!(world.sh("ls .git/mergeseal/locks/trees"), "");
    world.ask("git push origin HEAD:main").passes();
}

#[test]
fn reviews_keep_the_store_bounded_by_themselves() {
    let world = with_old_receipts(520);
    let left = ".git/mergeseal/reviews-until-pruning";
    assert_eq!(world.read_json(left), 24);
    world.write(left, "1");
    world.sh("mergeseal review docs");
    assert_eq!(commits_on_file(&world), 520);
    world.sh("mergeseal review docs");
    assert_eq!(commits_on_file(&world), 500);
}

#[test]
fn pruning_takes_the_passes_of_commits_that_no_branch_points_at_from_both_places() {
    let world = World::new();
    for number in 0..3 {
        world.commit("step.py", &format!("step = {number}\n"));
        world.sh("mergeseal review");
    }
    world.run("mergeseal prune --keep-last 1").ok();
    let kept = ["HEAD~2", "HEAD~1", "HEAD"].map(|commit| world.record_files(commit).len());
    assert_eq!(kept, [0, 1, 1]);
    assert_eq!(world.sh("ls ~/.local/state/mergeseal/records/*").lines().count(), 2);
}

#[test]
fn pruning_clears_no_block() {
    let world = World::blocked();
    world.reviewer_replies(PASS);
    world.sh("git commit -q --amend -m Reworded; git push -qf; mergeseal prune --keep-last 0");
    world.run("mergeseal review").exits(1).says("BLOCKS f1");
}

#[test]
fn pruning_leaves_the_lock_of_a_running_review() {
    let world = World::new();
    let wait = "touch ~/begun; until [ -e ~/go ] || [ ! -e ~/begun ]; do sleep 0.05; done";
    world.reviewer_runs(&format!("{wait}\n{}", World::printing(PASS)));
    std::thread::scope(|scope| {
        scope.spawn(|| world.sh("mergeseal review"));
        wait_until("the review has begun", || world.home.join("begun").exists());
        let left = world
            .sh("mergeseal prune --keep-last 0 >&2; ls .git/mergeseal/locks/trees; touch ~/go");
        assert_eq!(left, world.rev("HEAD^{tree}"));
    });
}

#[test]
fn an_unused_checkout_is_listed_before_it_is_removed() {
    let world = with_old_receipts(0);
    let checkout = world.sh("ls -d ~/.cache/mergeseal/checkouts/*-0");
    world.sh(&format!("touch -t 200101010000 {checkout}/index"));
    world.run(&format!("mergeseal prune --dry-run && test -d {checkout}")).ok().says(&checkout);
    world.sh(&format!("mergeseal prune; test ! -e {checkout}"));
}
