//! The programs in which agents work, and which call the hook.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    JsonSchema,
    clap::ValueEnum,
)]
#[serde(rename_all = "lowercase")]
pub enum Host {
    Cursor,
    Claude,
    Codex,
    Copilot,
}

impl Host {
    pub const ALL: [Self; 4] = [Self::Cursor, Self::Claude, Self::Codex, Self::Copilot];

    /// Returns the name that `--host` takes, and that the log records.
    pub fn name(self) -> &'static str {
        &self.dir_name()[1..]
    }

    /// Returns the name of the host's directory in a home.
    pub fn dir_name(self) -> &'static str {
        match self {
            Self::Cursor => ".cursor",
            Self::Claude => ".claude",
            Self::Codex => ".codex",
            Self::Copilot => ".copilot",
        }
    }
}

impl fmt::Display for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Cursor => "Cursor",
            Self::Claude => "Claude Code",
            Self::Codex => "Codex",
            Self::Copilot => "Copilot CLI",
        })
    }
}
