//! Stored files that are cut short or have a byte flipped.

use std::fs;

use crate::report;
use crate::support::{BLOCK, PASS, World};

#[test]
fn no_flipped_byte_of_a_receipt_opens_the_gate() {
    let world = World::new();
    world.sh("mergeseal review");
    let file = &world.record_files("HEAD")[0];
    world.remove_users_records();
    let whole = fs::read(file).unwrap();
    for (index, mask) in (0..whole.len()).flat_map(|index| [(index, 0x01), (index, 0xff)]) {
        let mut flipped = whole.clone();
        flipped[index] ^= mask;
        world.write(file, flipped);
        assert!(!world.can_land("HEAD"), "byte {index} ^ {mask:#x}");
    }
    world.sh("mergeseal review");
    assert!(world.can_land("HEAD"));
    report(&format!(
        "each of a record's {} bytes flipped in two ways: the gate stayed shut",
        whole.len()
    ));
}

/// `feature` has passed, `blocked` is blocked and `docs` has no review, in a workflow with a marker.
fn busy_world() -> World {
    let world = World::new();
    world.sh("mergeseal install --project . --gate-only; git checkout -qb blocked main");
    world.commit("other.txt", "other");
    world.reviewer_replies(BLOCK);
    world.run("mergeseal review").exits(1);
    world.reviewer_replies(PASS);
    world.sh("git checkout -q feature; mergeseal flow start multi-agent-pr; mergeseal flow advance coding");
    world.hook(world.coder_stops("coder").to_string()).ok();
    world.sh("mergeseal review");
    assert!(world.can_land("feature"));
    world
}

#[test]
fn no_truncated_file_opens_the_gate_and_the_next_command_recovers_or_says_how() {
    let world = busy_world();
    let stores = ".review .git/mergeseal ../home/.config/mergeseal ../home/.cache/mergeseal ../home/.local/state/mergeseal";
    let files =
        world.find(&format!("{stores} -size +0 -not -path '*/objects/*' -not -name '*.sample'"));
    world.sh(&format!("tar cPf ../stores.tar {stores}"));
    let (mut recovered, mut advised) = (0, 0);
    for (file, keep_half) in files.iter().flat_map(|file| [(file, true), (file, false)]) {
        world.sh(&format!("rm -rf {stores}; tar xPf ../stores.tar"));
        let whole = fs::read(file).unwrap();
        world.sh(&format!("rm -f '{}'", file.display()));
        world.write(file, &whole[..if keep_half { whole.len() / 2 } else { 0 }]);
        if file.ends_with("secret") {
            world.sh(&format!("chmod 600 '{}'", file.display()));
        }

        world.ask("ls").passes();
        assert!(!world.can_land("docs") && !world.can_land("blocked"), "{}", file.display());
        let again = world.run("mergeseal review blocked");
        assert!(
            again.code != Some(0) && !world.can_land("blocked"),
            "{} cleared a block: {}",
            file.display(),
            again.all()
        );
        let next = world.run("mergeseal review");
        if world.can_land("feature") {
            recovered += 1;
        } else {
            assert!(
                next.all().contains("Next: ") || next.all().contains("Hint: "),
                "{}: {}",
                file.display(),
                next.all()
            );
            advised += 1;
        }
    }
    assert!(files.len() > 15, "{files:#?}");
    report(&format!(
        "{} stored files cut to half and to nothing: recovered {recovered} times, said how {advised} times",
        files.len()
    ));
}
