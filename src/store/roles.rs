//! Which subagent plays which role.
