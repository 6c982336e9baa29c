//! Sealed records of subagents' work.
