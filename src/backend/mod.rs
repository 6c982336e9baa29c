//! Drives Cursor, Claude Code, Codex, Copilot and other programs as reviewers.

mod call;
mod claude;
pub mod cloud;
mod codex;
mod command;
mod copilot;
pub mod cursor;
mod driver;
mod failure;
pub mod launch;
mod ranking;
mod registry;
mod repoprompt;
mod reviewer;
pub mod transport;

pub use call::{Answer, Call};
pub use failure::{Cause, Failure};
pub use registry::{NO_MODEL, Readiness, Registry, setting_variable, vendor};
pub use reviewer::Reviewer;
