//! Workflows played by real Claude Code.
