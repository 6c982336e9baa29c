//! Text of which parts may be unknown.

use std::fmt;
use std::sync::Arc;

use super::pattern;

/// Stands for any text. Unicode keeps this code point free for such use, and because it is only a
/// character, what is unknown stays so through slicing, quoting and being parsed again.
pub const UNKNOWN: char = '\u{fdd0}';

/// The status of a step that has failed. Like any run of [`UNKNOWN`] it may be any text, except to a
/// test that compares it with zero.
pub const FAILED: &str = "\u{fdd0}\u{fdd0}\u{fdd0}\u{fdd0}\u{fdd0}";

/// One argument after expansion.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Word {
    text: Arc<str>,
    splits: bool,
}

impl Word {
    pub fn unknown() -> Self {
        UNKNOWN.to_string().into()
    }

    /// Returns what stands for any number of arguments, as an unquoted `$X` does.
    pub fn unknown_many() -> Self {
        Self { splits: true, ..Self::unknown() }
    }

    /// Returns the text, if all of it is known.
    pub fn known(&self) -> Option<&str> {
        Some(self.as_str()).filter(|text| !text.contains(UNKNOWN))
    }

    /// Returns the text with `*` for each unknown part. Globs are left as they were written.
    pub fn pattern(&self) -> String {
        self.text.replace(UNKNOWN, "*")
    }

    /// Returns the text with [`UNKNOWN`] for each unknown part.
    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// Returns whether nothing at all is known.
    pub fn is_opaque(&self) -> bool {
        !self.text.is_empty() && self.text.chars().all(|c| c == UNKNOWN)
    }

    pub fn may_split(&self) -> bool {
        self.splits
    }

    /// Returns whether the two could turn out to be the same text.
    pub fn may_be(&self, other: &str) -> bool {
        pattern::overlap(&self.text, other)
    }

    /// Returns whether this fits the shell pattern, if that can be told.
    pub fn fits(&self, glob: &str) -> Option<bool> {
        match self.known() {
            Some(text) if !glob.contains(UNKNOWN) => Some(pattern::matches(glob, text)),
            _ if glob == "*" => Some(true),
            _ => (!self.may_be(&pattern::loosen(glob))).then_some(false),
        }
    }

    /// Returns the name of the program that this word would start.
    pub fn program(&self) -> &str {
        let name = &self.text[self
            .text
            .bytes()
            .rposition(|byte| byte == b'/' || byte == b'\\')
            .map_or(0, |at| at + 1)..];
        name.strip_suffix(".exe").unwrap_or(name)
    }

    /// Returns that name as it is compared with the programs that we know. The usual file systems of
    /// macOS and Windows ignore its case, and zsh takes `=git` for the path of git.
    pub fn program_name(&self) -> String {
        self.program().to_ascii_lowercase().trim_start_matches('=').trim_end_matches(".exe").into()
    }

    pub fn join(words: &[Self], separator: &str) -> Self {
        words.iter().map(Self::as_str).collect::<Vec<_>>().join(separator).into()
    }
}

impl From<&str> for Word {
    fn from(text: &str) -> Self {
        Self { text: text.into(), splits: false }
    }
}

impl From<String> for Word {
    fn from(text: String) -> Self {
        text.as_str().into()
    }
}

impl AsRef<str> for Word {
    fn as_ref(&self) -> &str {
        self.as_str()
    }
}

impl PartialEq<str> for Word {
    fn eq(&self, other: &str) -> bool {
        self.as_str() == other
    }
}

/// Writes the text as [`Word::as_str`] gives it, to build other words from.
impl fmt::Display for Word {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}
