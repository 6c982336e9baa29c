//! Many random sequences of ordinary work. `MERGESEAL_SEEDS=FIRST..END` plays others.

use crate::report;
use crate::support::sequences::{Counts, play};

const STEPS: usize = 100;

#[test]
#[expect(clippy::print_stderr, reason = "a long run shows how far it has come")]
#[expect(clippy::disallowed_methods, reason = "this variable is the test's own")]
fn ordinary_work_in_any_order_breaks_no_rule() {
    let range = std::env::var("MERGESEAL_SEEDS").unwrap_or_else(|_| "100..125".into());
    let (first, end) = range.split_once("..").unwrap();
    let seeds = first.parse::<u64>().unwrap()..end.parse().unwrap();
    let mut totals = Counts::new();
    let mut broken = Vec::new();
    for seed in seeds.clone() {
        // One broken rule should not cost the rest of a long run.
        let Ok(counts) = std::panic::catch_unwind(|| play(seed, STEPS)) else {
            eprintln!("seed {seed} FAILED");
            broken.push(seed);
            continue;
        };
        eprintln!("seed {seed} ok");
        for (what, count) in counts {
            *totals.entry(what).or_default() += count;
        }
    }
    assert!(broken.is_empty(), "these seeds broke a rule: {broken:?}");
    assert!(totals.contains_key("landings"), "nothing landed, so nothing was tested");
    report(&format!("{} sequences of {STEPS} steps broke no rule: {totals:?}", seeds.count()));
}
