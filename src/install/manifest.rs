//! The record of what an install wrote, which tells our files from ones that the user has edited.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::file;
use crate::model::{Host, Result, SCHEMA_VERSION, text};

/// Paths are relative to the worktree or the home, where they lie inside it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Manifest {
    pub schema_version: u32,
    pub files: BTreeMap<PathBuf, Record>,
    /// Directories that were there, empty, before the install. They outlast it.
    pub empty_dirs: BTreeSet<PathBuf>,
    /// The SHA-256 of the program that installed.
    pub binary_sha256: Option<String>,
    /// Only in the manifest of the permission entries: the installs that asked for each host's.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub holders: BTreeMap<Host, BTreeSet<PathBuf>>,
    /// Whether the user declined the permission entries, so that an upgrade must not add them.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub no_allow: bool,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Record {
    /// Digests of the texts that we wrote. The last but one counts too, since the manifest is
    /// saved before the files and an upgrade can be cut short between the two.
    pub written: Vec<String>,
    /// The file without our part; absent if there was no such file.
    pub original: Option<String>,
}

impl Record {
    pub fn wrote(&self, text: &str) -> bool {
        self.written.contains(&digest(text))
    }
}

/// Git may check a file out with other line endings, which is no edit.
pub fn digest(text: &str) -> String {
    text::digest(&text.replace("\r\n", "\n"))
}

impl Manifest {
    /// A damaged manifest counts as none: our entries are known by their command, and only the
    /// files that are exactly as this release writes them are then taken for ours.
    pub fn load(path: &Path) -> Self {
        file::read_json(path).ok().flatten().unwrap_or_else(|| Self {
            schema_version: SCHEMA_VERSION,
            files: BTreeMap::new(),
            empty_dirs: BTreeSet::new(),
            binary_sha256: None,
            holders: BTreeMap::new(),
            no_allow: false,
        })
    }

    pub fn save(&self, path: &Path) -> Result<()> {
        if self.files.is_empty() && self.holders.is_empty() {
            return file::remove(path);
        }
        if *self == Self::load(path) {
            return Ok(());
        }
        // The originals are settings files, which may hold tokens.
        file::create(path, "", 0o600)?;
        file::write_json(path, self)
    }
}
