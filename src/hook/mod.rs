//! Which rules each event meets.

pub mod adapter;
mod assessment;
mod event;
pub mod failsafe;
mod git_hook;
mod kept_shell;
mod last_seen;
pub mod payload;
mod trace;
mod workflow;

use std::io::Read;
use std::time::Duration;

pub use assessment::{CallAssessment, Judged};
pub use event::*;
pub use kept_shell::KeptShell;
pub use last_seen::last_seen;
use serde_json::Value;

/// Well inside the 30 seconds that `install` registers: a host that times out lets the call run.
const DEADLINES: failsafe::Deadlines =
    failsafe::Deadlines { payload: Duration::from_secs(5), answer: Duration::from_secs(20) };

/// Reads one event, and delivers one answer for its host. It neither panics nor hangs.
pub fn answer(
    stream: impl Read + Send + 'static,
    deliver: impl Fn(&Value) + Send + Sync + 'static,
) {
    failsafe::answer(stream, DEADLINES, reply, deliver);
}

fn reply(event: &Event) -> HookReply {
    // At the start of a session Codex's payload is just like Claude Code's.
    if !matches!(event.kind, EventKind::SessionStart) {
        let _ = last_seen::record(event.host);
    }
    let _ = kept_shell::follow(event);
    let mut assessment = CallAssessment::on(event);
    let upkeep = git_hook::keep_in_place(event, &assessment);
    if upkeep.has_repaired && assessment.reply() != HookReply::NoOpinion {
        // A push may have been refused only because git's hook was gone.
        assessment = CallAssessment::on(event);
    }
    if let EventKind::BeforeTool(Tool::Spawn(spawn)) = &event.kind
        && assessment.reply() == HookReply::NoOpinion
    {
        assessment.object(event, workflow::check_spawn(event, spawn));
    }
    let observed = match workflow::observe(event) {
        HookReply::Deny(denial) => {
            assessment.object(event, denial.reasons().to_vec());
            HookReply::NoOpinion
        }
        other => other,
    };
    let observed = match (observed, upkeep.trouble) {
        (HookReply::Context(first), Some(HookReply::Context(second))) => {
            HookReply::Context(format!("{first}\n\n{second}"))
        }
        (HookReply::NoOpinion, Some(trouble)) => trouble,
        (observed, _) => observed,
    };
    trace::findings(&assessment);
    assessment.record(event.host.name(), event.call_id.as_deref());
    match assessment.reply() {
        HookReply::NoOpinion => observed,
        objection => objection,
    }
}
