//! A clock that jumps.

use crate::report;
use crate::support::{BLOCK, PASS, World};

#[test]
fn no_jump_of_the_clock_changes_an_answer_or_loses_a_receipt() {
    let mut world = World::new();
    let library = world.sh("faketime -f +0 printenv LD_PRELOAD");
    world.env.insert("LD_PRELOAD".into(), library);
    // A jump moves the wall clock, but neither the monotonic one nor the times of files.
    world.env.extend(
        ["FAKETIME_DONT_FAKE_MONOTONIC", "NO_FAKE_STAT"].map(|name| (name.into(), "1".into())),
    );
    let (jumps, mut years) = (["+0", "+20y", "-20y", "+1d", "-1h", "+0"], Vec::new());
    let (mut passed, mut blocked) = (Vec::new(), Vec::new());
    for jump in jumps {
        world.env.insert("FAKETIME".into(), jump.into());
        for (reply, code, commits) in [(BLOCK, 1, &mut blocked), (PASS, 0, &mut passed)] {
            world.reviewer_replies(reply);
            commits.push(world.commit(&format!("{}.txt", commits.len()), reply));
            assert!(!world.can_land("HEAD"));
            world.run("mergeseal review").exits(code);
        }
        years.push(world.receipts("HEAD")[0]["timestamp"].as_str().unwrap()[..4].to_owned());
        world.sh("mergeseal prune; mergeseal status; mergeseal log; mergeseal log --stats");
        assert!(passed.iter().all(|commit| world.can_land(commit)), "{jump}");
        assert!(!blocked.iter().any(|commit| world.can_land(commit)), "{jump}");
    }
    assert!(years[2] < years[0] && years[0] < years[1], "the clock did not jump: {years:?}");
    report(&format!(
        "{} jumps of the clock, of up to 40 years: every pass and block stood",
        jumps.len() - 1
    ));
}
