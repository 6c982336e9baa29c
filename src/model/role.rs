//! The parts that subagents play.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Who is acting in a workflow.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    /// The agent that the user talks to. No name gives a subagent this role.
    Lead,
    Architect,
    Planner,
    Coder,
    Tester,
    Reviewer,
    Critic,
    Explorer,
    /// Writes a proof of concept for a security finding.
    Poc,
    Unknown,
}

impl Role {
    /// Reads an agent's name, in any case and with or without a plugin's prefix.
    ///
    /// Roles that write need their exact name. Those that only read take a suffix too, as in
    /// `reviewer-grok` or `hunter-auth`, since a wrong guess there gives nothing away.
    pub fn named(name: &str) -> Self {
        match Self::plain_name(name).as_str() {
            "architect" => Self::Architect,
            "planner" => Self::Planner,
            "coder" | "pocfix" => Self::Coder,
            "tester" | "testerwriter" | "testwriter" => Self::Tester,
            "poc" | "pocexploit" => Self::Poc,
            name if name.starts_with("reviewer") => Self::Reviewer,
            name if name.starts_with("critic") => Self::Critic,
            name if name.starts_with("explore") || name.starts_with("hunter") => Self::Explorer,
            _ => Self::Unknown,
        }
    }

    /// Returns the form in which two spellings of one agent's name are equal.
    pub fn plain_name(name: &str) -> String {
        let name = name.rsplit(':').next().unwrap_or(name);
        name.to_lowercase().replace(['-', '_', ' '], "")
    }

    pub fn reads_only(self) -> bool {
        matches!(self, Self::Reviewer | Self::Critic | Self::Explorer | Self::Unknown)
    }
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

#[cfg(test)]
mod tests {
    use super::Role;

    #[test]
    fn names_are_read_in_any_spelling_and_strangers_get_nothing() {
        for (name, role) in [
            ("Coder", Role::Coder),
            ("mergeseal:coder", Role::Coder),
            ("tester_writer", Role::Tester),
            ("Reviewer-Grok", Role::Reviewer),
            ("hunter-auth", Role::Explorer),
            ("Explore", Role::Explorer),
            ("poc-exploit", Role::Poc),
            ("coder-reviewer", Role::Unknown),
            ("general-purpose", Role::Unknown),
            ("lead", Role::Unknown),
            ("", Role::Unknown),
        ] {
            assert_eq!(Role::named(name), role, "{name}");
        }
    }
}
