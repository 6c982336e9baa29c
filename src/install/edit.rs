//! One change to one text file.

use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::file;
use crate::git::diff::hunks;
use crate::model::{Result, text};

/// As many symlinks as Linux follows.
const MOST_LINKS: usize = 40;

/// `None` stands for no file.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Edit {
    pub path: PathBuf,
    pub before: Option<String>,
    pub after: Option<String>,
}

impl Edit {
    /// Returns the change as a unified diff of the file called `name`.
    pub fn diff(&self, name: &str) -> String {
        let [before, after] = [&self.before, &self.after].map(Option::as_deref);
        let [old, new] = [before, after].map(|side| side.map_or("/dev/null", |_| name));
        let [before, after] = [before, after].map(|side| side.unwrap_or_default().as_bytes());
        let hunks = hunks(before, after).unwrap_or_default();
        format!("--- {old}\n+++ {new}\n{}", String::from_utf8_lossy(&hunks))
    }

    /// Makes the change in one step. A symlink stays, and the file behind it changes.
    pub fn apply(&self) -> Result<()> {
        let path = behind_links(&self.path);
        match &self.after {
            Some(text) => file::write(&path, text),
            None => file::remove(&path),
        }
    }
}

/// Returns the file's exact text, with any byte-order mark.
pub fn read_exactly(path: &Path) -> Result<Option<String>> {
    let Some(bytes) = file::read(path)? else { return Ok(None) };
    text::decode(&bytes, path.display())?;
    Ok(String::from_utf8(bytes).ok())
}

/// Unlike `canonicalize`, this also follows a link whose file is yet to be made.
pub fn behind_links(path: &Path) -> PathBuf {
    let follow = |link: &PathBuf| Some(link.parent()?.join(link.read_link().ok()?));
    let chain = std::iter::successors(Some(path.to_owned()), follow);
    chain.take(MOST_LINKS).last().unwrap_or_else(|| path.into())
}
