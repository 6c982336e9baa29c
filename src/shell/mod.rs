//! Turns shell text into the simple commands that it could run, each word known or unknown.
//!
//! The text is walked, never run. Where a step could go two ways both are followed, each with its
//! own [`state::State`]. What a program such as git does is left to the caller's [`Programs`]. A walk
//! has a small budget, and what lies past it gets only a [`glance`].

mod builtins;
mod condition;
mod cursor;
mod expand;
mod files;
mod filters;
mod glance;
mod invoke;
mod limits;
mod loops;
mod options;
mod overlay;
mod parse;
mod paths;
mod pattern;
pub mod powershell;
mod programs;
mod scripts;
mod state;
mod syntax;
#[cfg(test)]
mod tests;
mod utilities;
mod walk;
mod word;
mod wrappers;

use std::path::PathBuf;

pub use cursor::Cursor;
pub use files::resolve;
pub use limits::{STEPS, STEPS_OF_A_SKIM};
pub use options::Options;
pub use overlay::Overlay;
pub use programs::{Facts, Invocation, Prediction, Programs, Script};
pub use state::ExitStatus;
pub use walk::{Ending, Trees, walk};
pub use word::{UNKNOWN, Word};

/// One program or builtin that could run, with wrappers such as `env` and `sudo` taken off.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Command {
    /// The program and its arguments; empty for a bare redirection.
    pub words: Vec<Word>,
    /// `None` if the directory cannot be known.
    pub dir: Option<PathBuf>,
    /// The variables that the text has set or unset for this command, and that it would inherit.
    pub changed_variables: Vec<String>,
    /// Whether it runs under `env -i`.
    pub environment_cleared: bool,
    /// The files that its output is redirected to.
    pub writes: Vec<Word>,
    /// The files that its input is redirected from.
    pub reads: Vec<Word>,
    /// Its standard input, where the text gives it.
    pub stdin: Option<Word>,
}
