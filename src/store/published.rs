//! Teammates' records, kept once their signatures have been checked, since the hook cannot check one.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Evidence, Key, Store};
use crate::file;
use crate::model::{Finding, Oid, Overrule, Receipt, Result, SCHEMA_VERSION, Signer, text};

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

    /// Notes that what is published about `other` may bear on a review of `commit`. It only says
    /// where to look, and so needs no seal.
    pub fn relate(&self, commit: &Oid, other: &Oid) -> Result<()> {
        file::write(&self.published_dir().join(commit.as_str()).join(other.as_str()), "")
    }

    /// Returns the commits that were noted by [`Self::relate`].
    pub fn related_to(&self, commit: &Oid) -> Vec<Oid> {
        let notes = std::fs::read_dir(self.published_dir().join(commit.as_str()));
        let notes = notes.into_iter().flatten().flatten();
        notes.filter_map(|note| note.file_name().to_str()?.parse().ok()).collect()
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
    /// Adds published records. Where one is of a review that is here already, ours is the later
    /// word, unless theirs has settled one of its blockers. Nobody can replace another's block, so
    /// one that has been answered is left out.
    #[must_use]
    pub fn with(mut self, records: impl IntoIterator<Item = Record>) -> Self {
        let mut published = Vec::new();
        for record in records {
            match record {
                Record::Receipt(theirs) => {
                    let has_it = |ours: &Receipt| {
                        (ours.timestamp, &ours.spec, &ours.base)
                            == (theirs.timestamp, &theirs.spec, &theirs.base)
                            && !ours.blockers().any(|open| settles(&theirs, open))
                    };
                    if !self.receipts.iter().any(has_it) {
                        published.push(*theirs);
                    }
                }
                Record::Overrule(overrule) => self.overrules.push(overrule),
            }
        }
        if !published.is_empty() {
            self.receipts.extend(published);
            let all = self.receipts.clone();
            self.receipts.retain(|receipt| !is_answered(receipt, &all));
        }
        self
    }
}

/// Returns whether `block` has blockers, and each is settled in one of `receipts`.
fn is_answered(block: &Receipt, receipts: &[Receipt]) -> bool {
    let of_same_change =
        receipts.iter().filter(|it| (it.kind, &it.base) == (block.kind, &block.base));
    let mut blockers = block.blockers().peekable();
    blockers.peek().is_some()
        && blockers.all(|open| of_same_change.clone().any(|receipt| settles(receipt, open)))
}

/// Returns whether `receipt` has the finding as refuted or overruled.
fn settles(receipt: &Receipt, open: &Finding) -> bool {
    receipt.findings.iter().any(|it| it.is_settled() && it.id == open.id && it.says_the_same(open))
}
