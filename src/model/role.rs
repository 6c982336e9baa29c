//! The parts that subagents play.
