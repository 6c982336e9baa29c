//! The files in which release 0.1 kept its reviews. They are still read, and never written.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::records::too_new;
use super::{Key, Sealed, Store};
use crate::file;
use crate::model::{Finding, Oid, Overrule, Receipt, ReceiptKind, Result, Signer};

/// One change that was reviewed. Its verdicts and findings are in its receipts.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct ReviewedChange {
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
    /// Digests of a sample of the changed lines.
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

/// A teammate's record, and the key whose signature on it held.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct VerifiedRecord {
    pub schema_version: u32,
    pub signer: Signer,
    pub record: Content,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Content {
    Receipt(Box<Receipt>),
    Overrule(Overrule),
}

/// The files about one commit.
#[derive(Debug, Default)]
pub struct Files {
    /// Each one's seal holds, and each names the commit. A teammate's comes with its signer.
    pub contents: Vec<(Content, Option<Signer>)>,
    /// How many count for nothing: their seal fails, or they name another commit.
    pub rejected: usize,
}

impl Content {
    fn commit(&self) -> &Oid {
        match self {
            Self::Receipt(receipt) => &receipt.commit,
            Self::Overrule(overrule) => &overrule.commit,
        }
    }
}

impl Store {
    /// Returns the directories that have a directory for each commit: the receipts and overrules,
    /// a second copy of each block, and what teammates published.
    pub fn version1_dirs(&self) -> [PathBuf; 3] {
        [self.shared.join("receipts"), self.private.join("blocks"), self.private.join("published")]
    }

    pub fn version1_files(&self, commit: &Oid) -> Result<Files> {
        let [receipts, blocks, published] =
            self.version1_dirs().map(|dir| file::json_files(&dir.join(commit.as_str())));
        let mut files = Files::default();
        if receipts.is_empty() && blocks.is_empty() && published.is_empty() {
            return Ok(files);
        }
        let Some(key) = Key::load()? else {
            return Ok(Files { rejected: receipts.len() + blocks.len(), ..files });
        };
        for path in blocks.iter().chain(&receipts) {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            let content = if name.starts_with("overrule-") {
                open(&key, path)?.map(Content::Overrule)
            } else {
                open(&key, path)?.map(Content::Receipt)
            };
            match content {
                Some(content) if content.commit() == commit => files.contents.push((content, None)),
                _ => files.rejected += 1,
            }
        }
        for path in &published {
            if let Some(VerifiedRecord { signer, record, .. }) = open(&key, path)?
                && record.commit() == commit
            {
                files.contents.push((record, Some(signer)));
            }
        }
        Ok(files)
    }

    /// Returns the changes that were reviewed, oldest first.
    pub fn version1_changes(&self) -> Result<Vec<ReviewedChange>> {
        let paths = file::json_files(&self.private.join("reviewed"));
        if paths.is_empty() {
            return Ok(Vec::new());
        }
        let Some(key) = Key::load()? else { return Ok(Vec::new()) };
        let mut changes: Vec<ReviewedChange> =
            paths.iter().filter_map(|path| key.read(path).valid()).collect();
        changes.sort_by_key(|change| change.sequence);
        Ok(changes)
    }

    /// Returns the commits that were blocked.
    pub fn version1_blocked(&self) -> Vec<Oid> {
        let [_, blocks, _] = self.version1_dirs();
        let dirs = std::fs::read_dir(blocks).into_iter().flatten().flatten();
        dirs.filter_map(|dir| dir.file_name().to_str()?.parse().ok()).collect()
    }
}

fn open<T: DeserializeOwned>(key: &Key, path: &std::path::Path) -> Result<Option<T>> {
    match key.read(path) {
        Sealed::TooNew => Err(too_new(path.display())),
        sealed => Ok(sealed.valid()),
    }
}
