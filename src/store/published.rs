//! Teammates' records, kept once their signatures have been checked, since the hook cannot check one.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Evidence, Key, Store};
use crate::file;
use crate::model::{Oid, Overrule, Receipt, Result, SCHEMA_VERSION, Signer, text};

/// What can be published.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Record {
    Receipt(Box<Receipt>),
    Overrule(Overrule),
}

impl Record {
    pub fn commit(&self) -> &Oid {
        match self {
            Self::Receipt(receipt) => &receipt.commit,
            Self::Overrule(overrule) => &overrule.commit,
        }
    }

    /// Returns what stays the same when its author replaces the record with a later form of it.
    pub fn identity(&self) -> String {
        match self {
            Self::Receipt(receipt) => {
                format!("{} {} {:?}", receipt.base, receipt.mode, receipt.model)
            }
            Self::Overrule(overrule) => format!("{} {}", overrule.delete, overrule.target),
        }
    }
}

/// A record, and the key whose signature on it held.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Vouched {
    pub schema_version: u32,
    pub signer: Signer,
    pub record: Record,
}

impl Vouched {
    pub fn new(signer: Signer, record: Record) -> Self {
        Self { schema_version: SCHEMA_VERSION, signer, record }
    }
}

impl Store {
    pub fn published_dir(&self) -> PathBuf {
        self.ledger.join("published")
    }

    pub fn save_vouched(&self, key: &Key, vouched: &Vouched) -> Result<()> {
        let name = text::digest(&format!("{} {}", vouched.signer, vouched.record.identity()));
        key.write(
            &self.published_dir().join(vouched.record.commit().as_str()).join(name + ".json"),
            vouched,
        )
    }

    /// Returns the records about `commit` from those who are among `signers` today.
    pub fn vouched(&self, commit: &Oid, signers: &[Signer]) -> Result<Vec<Record>> {
        let paths = if signers.is_empty() {
            Vec::new()
        } else {
            file::json_files(&self.published_dir().join(commit.as_str()))
        };
        let key = if paths.is_empty() { None } else { Key::load()? };
        let all = paths.iter().filter_map(|path| key.as_ref()?.read::<Vouched>(path).valid());
        let trusted = all.filter(|vouched| {
            signers.contains(&vouched.signer) && vouched.record.commit() == commit
        });
        Ok(trusted.map(|vouched| vouched.record).collect())
    }
}

impl Evidence {
    /// Adds published records. Where one is of a review that is here already, ours is the later word.
    #[must_use]
    pub fn with(mut self, records: impl IntoIterator<Item = Record>) -> Self {
        let own = self.receipts.len();
        for record in records {
            match record {
                Record::Receipt(theirs) => {
                    let is_same = |ours: &Receipt| {
                        (ours.timestamp, &ours.spec, &ours.base)
                            == (theirs.timestamp, &theirs.spec, &theirs.base)
                    };
                    if !self.receipts[..own].iter().any(is_same) {
                        self.receipts.push(*theirs);
                    }
                }
                Record::Overrule(overrule) => self.overrules.push(overrule),
            }
        }
        self
    }
}
