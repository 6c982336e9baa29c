//! Drives Cursor, Claude Code, Codex, Copilot and other programs as reviewers.

mod claude;
mod codex;
mod command;
mod copilot;
mod cursor;
mod driver;
mod ranking;
mod registry;
mod repoprompt;
mod reviewer;

pub use crate::launch::{Answer, Call, Cause, Failure};
pub use registry::{NO_MODEL, Readiness, Registry, setting_variable, vendor};
pub use reviewer::Reviewer;
