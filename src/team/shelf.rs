//! What is published on a remote: one signed file for each record.
//!
//! A file's path is `<commit>/<paths>-<name>.json`, where `<paths>` is a digest of the paths that the
//! reviewed change touches. Paths only narrow the search; all that counts is inside the signature.

use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::signature;
use crate::git::{Change, Repo};
use crate::model::{Oid, Receipt, ReceiptKind, Result, SCHEMA_VERSION, Signer, text};
use crate::store::published::{Record, Vouched};

/// One published file.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Signed {
    pub schema_version: u32,
    /// Kept as it was written, so that fields from a later release stay under the signature.
    #[schemars(with = "Record")]
    pub record: Value,
    /// An SSH signature over the record as canonical JSON.
    pub signature: String,
}

impl Signed {
    pub fn new(repo: &Repo, record: &Record) -> Result<Self> {
        let record = serde_json::to_value(record)?;
        Ok(Self {
            schema_version: SCHEMA_VERSION,
            signature: signature::sign(repo, &canonical(&record))?,
            record,
        })
    }

    pub fn fingerprint(&self) -> Result<String> {
        signature::fingerprint(&canonical(&self.record), &self.signature)
    }

    pub fn vouched_by(&self, signers: &[Signer]) -> Result<Option<Vouched>> {
        let signer = signature::signer_of(signers, &canonical(&self.record), &self.signature)?;
        let record = Record::deserialize(&self.record)
            .ok()
            .filter(|_| self.schema_version <= SCHEMA_VERSION);
        Ok(signer.zip(record).map(|(signer, record)| Vouched::new(signer.clone(), record)))
    }
}

fn canonical(record: &Value) -> String {
    let mut record = record.clone();
    record.sort_all_objects();
    record.to_string()
}

/// Returns where `record` goes when the key with `fingerprint` signs it. No two signers share a path.
pub fn path_of(repo: &Repo, record: &Record, fingerprint: &str) -> Result<String> {
    let touched = match record {
        Record::Receipt(receipt) => touched_paths(repo, &receipt.base, &receipt.commit)?,
        Record::Overrule(_) => "overrule".into(),
    };
    let name = text::digest(&format!("{fingerprint} {}", record.identity()));
    Ok(format!("{}/{touched}-{name}.json", record.commit()))
}

fn touched_paths(repo: &Repo, base: &Oid, commit: &Oid) -> Result<String> {
    let paths: Vec<_> =
        repo.changed_files(base, commit)?.into_iter().map(|file| file.path).collect();
    Ok(text::digest(&paths.join("\0")))
}

/// The files that were picked out, by whether a listed signer's signature holds.
#[derive(Default)]
pub struct Found {
    pub trusted: Vec<Vouched>,
    pub untrusted: usize,
}

/// The published files at one moment.
pub struct Shelf<'a> {
    repo: &'a Repo,
    remote: &'a str,
    signers: &'a [Signer],
    files: Option<(Oid, Vec<String>)>,
}

impl<'a> Shelf<'a> {
    pub fn fetch(
        repo: &'a Repo,
        remote: &'a str,
        signers: &'a [Signer],
        timeout: Duration,
    ) -> Result<Self> {
        let files = match repo.fetch_published(remote, timeout)? {
            Some(tip) => Some((tip.clone(), repo.paths_in(&tip)?)),
            None => None,
        };
        Ok(Self { repo, remote, signers, files })
    }

    pub fn about(&self, commit: &Oid) -> Result<Found> {
        let mut found = self.read(&format!("{commit}/"))?;
        found.trusted.retain(|vouched| vouched.record.commit() == commit);
        Ok(found)
    }

    /// Returns the verdicts of other commits that become `change` when replayed on its base, each
    /// restated for it.
    pub fn carried_to(&self, change: &Change) -> Result<Vec<Record>> {
        let tree = self.repo.tree_of(&change.commit)?;
        let alike =
            self.read(&format!("/{}-", touched_paths(self.repo, &change.base, &change.commit)?))?;
        let receipts = alike.trusted.into_iter().filter_map(|vouched| match vouched.record {
            Record::Receipt(receipt) if receipt.kind == ReceiptKind::Implementation => {
                Some(*receipt)
            }
            Record::Receipt(_) | Record::Overrule(_) => None,
        });
        let carried = receipts
            .filter(|receipt| self.replay(receipt, change).as_ref() == Some(&tree))
            .map(|receipt| Receipt {
                carried_from: Some(receipt.commit.clone()),
                commit: change.commit.clone(),
                base: change.base.clone(),
                tree: tree.clone(),
                ..receipt
            });
        Ok(carried.map(|receipt| Record::Receipt(receipt.into())).collect())
    }

    /// A reviewed commit that the remote no longer has carries nothing.
    fn replay(&self, receipt: &Receipt, change: &Change) -> Option<Oid> {
        if receipt.base == change.base {
            return Some(receipt.tree.clone());
        }
        if !self.repo.has_commit(&receipt.commit) {
            self.repo.fetch_objects(self.remote, receipt.commit.as_str()).ok()?;
        }
        self.repo.replay(&receipt.base, &receipt.commit, &change.base).ok()?
    }

    fn read(&self, part_of_path: &str) -> Result<Found> {
        let mut found = Found::default();
        let Some((tip, paths)) = &self.files else { return Ok(found) };
        for path in paths.iter().filter(|path| path.contains(part_of_path)) {
            let signed = self
                .repo
                .file_at(tip, path)?
                .and_then(|bytes| serde_json::from_slice::<Signed>(&bytes).ok());
            match signed.map(|signed| signed.vouched_by(self.signers)).transpose()?.flatten() {
                Some(vouched) => found.trusted.push(vouched),
                None => found.untrusted += 1,
            }
        }
        Ok(found)
    }
}
