//! Branches whose pull request may be set to merge by itself, so that a push to one may be a landing.
//!
//! A file here is a reason to ask the forge, which alone says whether the branch is armed.

use std::path::PathBuf;
use std::time::Duration;

use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Store;
use crate::file;
use crate::model::{Result, SCHEMA_VERSION};

/// How long a command that the hook has let through may wait for the user's consent before it runs.
const LONGEST_WAIT: Duration = Duration::from_hours(24);

/// It only ever keeps the gate shut, so it needs no seal.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Armed {
    pub schema_version: u32,
    /// The pull request's URL, unless it did not exist yet or the forge could not be asked.
    pub url: Option<String>,
    /// The remote and the branch that it would be merged into.
    pub remote: Option<String>,
    pub base: String,
}

impl Armed {
    pub fn new(url: Option<String>, remote: Option<String>, base: String) -> Self {
        Self { schema_version: SCHEMA_VERSION, url, remote, base }
    }
}

impl Store {
    pub fn arm(&self, branch: &str, armed: &Armed) -> Result<()> {
        file::write_json(&self.armed_path(branch), armed)
    }

    pub fn disarm(&self, branch: &str) -> Result<()> {
        file::remove(&self.armed_path(branch))
    }

    /// Returns whether the command that asked for auto-merge of `branch` could still be about to run.
    pub fn may_yet_be_armed(&self, branch: &str) -> bool {
        let written = self.armed_path(branch).metadata().and_then(|file| file.modified());
        !written.is_ok_and(|time| time.elapsed().is_ok_and(|age| age > LONGEST_WAIT))
    }

    /// Returns each armed branch. One whose record is damaged has none, but is armed all the same.
    pub fn armed(&self) -> Vec<(String, Option<Armed>)> {
        let read = |path: PathBuf| {
            let branch = percent_decode_str(path.file_stem()?.to_str()?).decode_utf8_lossy().into();
            Some((branch, file::read_json(&path).ok().flatten()))
        };
        file::json_files(&self.private.join("armed")).into_iter().filter_map(read).collect()
    }

    fn armed_path(&self, branch: &str) -> PathBuf {
        let name = utf8_percent_encode(branch, NON_ALPHANUMERIC);
        self.private.join("armed").join(format!("{name}.json"))
    }
}
