//! Runs a guardrail script written for Claude Code under Cursor.
