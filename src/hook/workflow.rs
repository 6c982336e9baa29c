//! The events that a workflow meets.

use super::{Event, Reply, Spawn};
use crate::model::{Reason, Role};

/// Returns the caller's role, or `None` if no workflow is active.
pub fn role(_event: &Event) -> Option<Role> {
    None
}

/// Returns why `spawn` does not fit the phase; if it fits, records it.
pub fn check_spawn(_event: &Event, _spawn: &Spawn) -> Option<Reason> {
    None
}

/// Sees every event that was not refused, tool calls included.
pub fn observe(_event: &Event) -> Reply {
    Reply::NoOpinion
}
