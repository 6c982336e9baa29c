//! Many hooks, reviews and people at once.

use crate::report;
use crate::support::team::publish_at_once;
use crate::support::{Host, World};

#[test]
fn sixty_four_hooks_and_eight_reviews_at_once_lose_nothing_and_pay_once() {
    let world = &World::new();
    world.sh("mergeseal flow start multi-agent-pr; mergeseal flow advance coding");
    std::thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| {
                world.run("mergeseal review").says("VERDICT=SHIP");
            });
        }
        for number in 0..32 {
            scope.spawn(move || {
                world.hook(world.coder_stops(&number.to_string()).to_string()).ok();
            });
            scope.spawn(move || {
                let mut push = world.shell_payload(Host::Claude, "git push origin docs:main");
                push["tool_use_id"] = number.to_string().into();
                world.answer(Host::Claude, &push).denies("has no review");
            });
        }
    });
    assert_eq!((world.reviewer_calls().len(), world.markers().len()), (1, 32));
    assert_eq!(world.run("mergeseal log --stats --json").json()["refusals"], 32);
    assert!(world.can_land("feature"));
    report(
        "64 hooks and 8 reviews at once: 1 model call, 32 of 32 markers, 32 of 32 refusals logged",
    );
}

#[test]
fn ten_people_who_publish_at_once_lose_nothing() {
    publish_at_once(10);
    report("10 people published at once: CI verified 10 of 10");
}
