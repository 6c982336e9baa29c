//! The programs that call the hook, and where each looks for it.

use std::fmt;

use serde_json::Value;

/// The same everywhere, because hosts drop a doubled hook only if its command is identical.
pub const HOOK_COMMAND: &str = "mergeseal hook";

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Host {
    Cursor,
    Claude,
    Codex,
    Copilot,
}

impl Host {
    pub const ALL: [Self; 4] = [Self::Cursor, Self::Claude, Self::Codex, Self::Copilot];
    pub const DEFAULT: [Self; 2] = [Self::Cursor, Self::Claude];

    /// Returns the name that `--host` takes.
    pub fn name(self) -> &'static str {
        &self.dir_name()[1..]
    }

    /// Returns the name of the host's directory in a home.
    pub(super) fn dir_name(self) -> &'static str {
        match self {
            Self::Cursor => ".cursor",
            Self::Claude => ".claude",
            Self::Codex => ".codex",
            Self::Copilot => ".copilot",
        }
    }

    /// Returns the variable that moves the host's directory out of the home.
    pub(super) fn dir_variable(self) -> Option<&'static str> {
        match self {
            Self::Cursor => None,
            Self::Claude => Some("CLAUDE_CONFIG_DIR"),
            Self::Codex => Some("CODEX_HOME"),
            Self::Copilot => Some("COPILOT_HOME"),
        }
    }

    /// Returns the file that registers hooks, relative to the host's directory.
    pub(super) fn hooks_file(self) -> &'static str {
        match self {
            Self::Cursor | Self::Codex => "hooks.json",
            Self::Claude => "settings.json",
            Self::Copilot => "hooks/mergeseal.json",
        }
    }

    /// Returns that file as it would be if it held only our entries.
    pub(super) fn template(self) -> Value {
        let text = match self {
            Self::Cursor => include_str!("../../hooks-templates/hooks/cursor.json"),
            Self::Claude => include_str!("../../hooks-templates/hooks/claude.json"),
            Self::Codex => include_str!("../../hooks-templates/hooks/codex.json"),
            Self::Copilot => include_str!("../../hooks-templates/hooks/copilot.json"),
        };
        serde_json::from_str(text).expect("the tests install every template")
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
