//! Which changes were reviewed, and in what order. The next review of the same work finds the open
//! findings and the round count through it, whatever became of the branch or of `.review/`.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Key, Store};
use crate::file;
use crate::model::{Finding, Oid, Receipt, ReceiptKind, Result, text};

/// One change that was reviewed. Its verdicts and findings are in its receipts.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Entry {
    pub schema_version: u32,
    pub kind: ReceiptKind,
    /// The spec of a plan or completion review.
    pub spec: Option<String>,
    pub commit: Oid,
    pub base: Oid,
    pub branch: Option<String>,
    /// Orders the entries, which a clock could not be trusted to do.
    pub sequence: u64,
    /// A sample of the changed paths.
    pub paths: Vec<String>,
    /// Digests of a sample of the changed lines, by which the work is known under another name.
    pub lines: Vec<String>,
    /// Whether a review that counts has passed it.
    pub cleared: bool,
    /// Whether a person has stepped in, which starts the round count again.
    pub released: bool,
    /// The number in the latest finding's id.
    pub last_id: u32,
    /// The findings that a person overruled, in this round or an earlier one.
    pub overruled: Vec<Finding>,
}

impl Entry {
    pub fn is_same_change(&self, other: &Self) -> bool {
        self.name() == other.name()
    }

    /// Returns whether `receipt` is a review of this change.
    pub fn owns(&self, receipt: &Receipt) -> bool {
        (receipt.kind, &receipt.commit, &receipt.base) == (self.kind, &self.commit, &self.base)
            && self.spec.as_ref().is_none_or(|spec| *spec == receipt.id)
    }

    fn name(&self) -> String {
        let rest = text::digest(&format!("{} {:?} {:?}", self.base, self.kind, self.spec));
        format!("{}-{rest}.json", self.commit)
    }
}

impl Store {
    /// Returns the entries whose seal holds, oldest first.
    pub fn entries(&self, key: &Key) -> Vec<Entry> {
        let files = file::json_files(&self.entries_dir());
        let mut entries: Vec<Entry> =
            files.iter().filter_map(|path| key.read(path).valid()).collect();
        entries.sort_by_key(|entry| entry.sequence);
        entries
    }

    pub fn save_entry(&self, key: &Key, entry: &Entry) -> Result<()> {
        key.write(&self.entries_dir().join(entry.name()), entry)
    }

    pub fn remove_entry(&self, entry: &Entry) -> Result<()> {
        file::remove(&self.entries_dir().join(entry.name()))
    }

    /// Returns the commits that have a blocking receipt on file.
    pub fn blocked_commits(&self) -> Vec<Oid> {
        let dirs = std::fs::read_dir(self.blocks_dir()).into_iter().flatten().flatten();
        let used = dirs.filter(|dir| !file::json_files(&dir.path()).is_empty());
        used.filter_map(|dir| dir.file_name().to_str()?.parse().ok()).collect()
    }

    fn entries_dir(&self) -> PathBuf {
        self.ledger.join("reviewed")
    }
}
