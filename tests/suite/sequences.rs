//! A few short random sequences. The fault run plays many more.

use crate::support::sequences::play;

#[test]
fn ordinary_work_in_any_order_breaks_no_rule() {
    let mut calls = 0;
    for seed in 0..2 {
        calls += play(seed, 40).get("model calls").unwrap_or(&0);
    }
    assert!(calls > 10, "too little was reviewed to show anything");
}
