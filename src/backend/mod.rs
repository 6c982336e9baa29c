//! Drives Cursor, Claude Code, Codex, Copilot and other programs as reviewers.

pub mod cloud;
pub mod transport;
