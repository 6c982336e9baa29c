//! Which rules each event meets.

pub mod adapter;
mod event;
pub mod failsafe;
mod heard;
pub mod payload;
mod ruling;
mod trace;
mod workflow;

use std::io::Read;
use std::time::Duration;

pub use event::*;
pub use heard::last_heard;
pub use ruling::{Judged, Ruling};
use serde_json::Value;

/// Well inside the 30 seconds that `install` registers: a host that times out lets the call run.
const DEADLINES: failsafe::Deadlines =
    failsafe::Deadlines { payload: Duration::from_secs(5), answer: Duration::from_secs(20) };

/// Reads one event, and delivers one answer for its host. It neither panics nor hangs.
pub fn answer(stream: impl Read + Send + 'static, deliver: fn(&Value)) {
    failsafe::answer(stream, DEADLINES, reply, deliver);
}

fn reply(event: &Event) -> Reply {
    let _ = heard::record(event.host);
    let mut ruling = Ruling::on(event);
    if let Kind::BeforeTool(Tool::Spawn(spawn)) = &event.kind
        && ruling.reply() == Reply::NoOpinion
    {
        ruling.object(event, workflow::check_spawn(event, spawn));
    }
    let observed = match workflow::observe(event) {
        Reply::Deny(denial) => {
            ruling.object(event, denial.reasons().to_vec());
            Reply::NoOpinion
        }
        other => other,
    };
    trace::findings(&ruling);
    ruling.record(&event.host.to_string(), event.call_id.as_deref());
    match ruling.reply() {
        Reply::NoOpinion => observed,
        objection => objection,
    }
}
