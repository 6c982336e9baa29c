use crate::support::World;

/// Returns a reviewed world that also has `count` old commits' receipts.
fn with_old_receipts(count: usize) -> World {
    let world = World::new();
    world.sh("mergeseal review");
    for number in 0..count {
        world.write(format!(".review/receipts/{number:040x}/old.json"), "{}");
    }
    world.sh("touch -d 2001-01-01 .review/receipts/*");
    world
}

fn commits_on_file(world: &World) -> usize {
    world.sh("ls .review/receipts").lines().count()
}

#[test]
fn pruning_keeps_the_newest_and_whatever_a_branch_points_at() {
    let world = with_old_receipts(5);
    world.run("mergeseal prune --keep-last 2 --dry-run").ok().says("Would remove 3");
    assert_eq!(commits_on_file(&world), 6);
    world.sh("mergeseal prune --keep-last 0");
    assert_eq!(commits_on_file(&world), 1);
    assert_eq!(world.sh("ls .git/mergeseal/locks/trees"), "");
    world.ask("git push origin HEAD:main").passes();
}

#[test]
fn a_review_keeps_the_store_bounded_by_itself() {
    let world = with_old_receipts(520);
    world.sh("mergeseal review docs");
    assert_eq!(commits_on_file(&world), 502);
}
