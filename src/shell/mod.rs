//! Turns shell text into the simple commands that it could run, each word known or unknown.

use std::path::PathBuf;

/// One argument after expansion.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Word(Option<String>);

impl Word {
    /// Returns the text, if all of it is known.
    pub fn known(&self) -> Option<&str> {
        self.0.as_deref()
    }

    /// Returns the text with `*` for each unknown part. Globs are left as they were written.
    pub fn pattern(&self) -> String {
        self.0.clone().unwrap_or_else(|| "*".into())
    }
}

/// One program or builtin that could run, with wrappers such as `env` and `sudo` taken off.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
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
