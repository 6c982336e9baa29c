//! A few random orders of a workflow's events. The fault run plays many more.

use crate::support::orders::play_each;

#[test]
fn no_order_of_events_reaches_merge_ready_without_the_gates_yes() {
    play_each(0..2);
}
