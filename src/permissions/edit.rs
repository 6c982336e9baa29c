//! What an edit tool is about to do to a file.

use std::path::PathBuf;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FileEdit {
    pub path: PathBuf,
    pub content: Content,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Content {
    Whole(String),
    Replaced(Vec<Replacement>),
    Deleted,
    Unknown,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Replacement {
    pub old: String,
    pub new: String,
    pub all: bool,
}

impl Content {
    /// Returns the text that a file holding `before` would have afterwards, if that can be told.
    pub fn applied_to(&self, before: &str) -> Option<String> {
        match self {
            Self::Whole(text) => Some(text.clone()),
            Self::Deleted => Some(String::new()),
            Self::Unknown => None,
            // Hosts match across line endings, and some match more loosely still.
            Self::Replaced(replacements) => {
                replacements.iter().try_fold(before.replace("\r\n", "\n"), |text, edit| {
                    let old = edit.old.replace("\r\n", "\n");
                    text.contains(&old).then(|| {
                        text.replacen(&old, &edit.new, if edit.all { usize::MAX } else { 1 })
                    })
                })
            }
        }
    }
}

impl FileEdit {
    /// Reads a patch in the format of Codex's `apply_patch`.
    pub fn of_patch(text: &str) -> Vec<Self> {
        let sections = text.split("\n*** ").filter_map(|section| {
            let (header, body) = section.split_once('\n').unwrap_or((section, ""));
            let (verb, path) = header.split_once(": ")?;
            let content = match verb {
                "Add File" => Content::Whole(side(body, '+')),
                "Update File" if !body.is_empty() => Content::Replaced(hunks(body)),
                "Delete File" => Content::Deleted,
                _ => Content::Unknown,
            };
            Some(Self { path: path.trim().into(), content })
        });
        sections.collect()
    }
}

fn hunks(body: &str) -> Vec<Replacement> {
    let hunks = body.split("\n@@").map(|hunk| Replacement {
        old: side(hunk, '-'),
        new: side(hunk, '+'),
        all: false,
    });
    hunks.collect()
}

/// Returns a hunk's context together with its lines that start with `sign`.
fn side(hunk: &str, sign: char) -> String {
    hunk.lines().filter_map(|line| line.strip_prefix([' ', sign])).collect::<Vec<_>>().join("\n")
}
