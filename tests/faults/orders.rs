//! Many random orders of a workflow's events.

use crate::report;
use crate::support::orders::play_each;

const ORDERS: u64 = 24;

#[test]
fn no_order_of_events_reaches_merge_ready_without_the_gates_yes() {
    let ready_seen = play_each(0..ORDERS);
    report(&format!(
        "{ORDERS} orders of events were at merge-ready {ready_seen} times, all rightly"
    ));
}
