//! A worktree's workflow configuration.
