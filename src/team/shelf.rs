//! What is published on a remote: one signed file for each record.
//!
//! A file's path is `<commit>/<paths>-<name>.json`, where `<paths>` is a digest of the paths that the
//! reviewed change touches. Paths only narrow the search; all that counts is inside the signature.

use std::collections::HashSet;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::signature;
use super::signing_key::SigningKey;
use crate::git::{Change, Repo};
use crate::model::{Oid, Receipt, ReceiptKind, Result, SCHEMA_VERSION, Signer, Time, text};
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
    pub fn new(key: &SigningKey, record: &Record) -> Result<Self> {
        let record = serde_json::to_value(record)?;
        Ok(Self {
            schema_version: SCHEMA_VERSION,
            signature: key.sign(&canonical(&record))?,
            record,
        })
    }

    /// Returns the file at `path` in the published commit `tip`, if it is there and has this form.
    pub fn at(repo: &Repo, tip: &Oid, path: &str) -> Result<Option<Self>> {
        Ok(repo.file_at(tip, path)?.and_then(|bytes| serde_json::from_slice(&bytes).ok()))
    }

    /// Returns whether this is a later review by the same signer, as from another clone of theirs.
    pub fn outdates(&self, other: &Self) -> bool {
        let time = |signed: &Self| Time::deserialize(&signed.record["receipt"]["timestamp"]).ok();
        time(self) > time(other) && self.fingerprint().ok() == other.fingerprint().ok()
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
    Ok(text::digest(&repo.changed_paths(base, commit)?.join("\0")))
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
        let mut found = self.read(|path| path.starts_with(commit.as_str()))?;
        found.trusted.retain(|vouched| vouched.record.commit() == commit);
        Ok(found)
    }

    /// Returns the records of the commits of `change`, and of other commits in this clone that
    /// touch the same paths and have not landed.
    pub fn about_work(&self, change: &Change) -> Result<Vec<Vouched>> {
        let repo = self.repo;
        let range: HashSet<_> =
            repo.commits_between(&change.base, &change.commit)?.into_iter().collect();
        let alike = self.mark_of(change)?;
        let found = self.read(|path| {
            let commit = path.split('/').next().and_then(|name| name.parse::<Oid>().ok());
            commit.is_some_and(|commit| {
                range.contains(&commit)
                    || (path.contains(&alike)
                        && repo.has_commit(&commit)
                        && !repo.contains(&change.base, &commit))
            })
        })?;
        Ok(found.trusted)
    }

    /// Returns the `wanted` verdicts of other commits that become `change` when replayed on its
    /// base, each restated for it.
    pub fn carried_to(
        &self,
        change: &Change,
        wanted: impl Fn(&Receipt) -> bool,
    ) -> Result<Vec<Record>> {
        let (tree, mark) = (self.repo.tree_of(&change.commit)?, self.mark_of(change)?);
        // What a merge brings in may have touched other paths, if the target has since moved one.
        let merged = self.merged_by(change);
        let is_merged =
            |path: &str| merged.as_ref().is_some_and(|it| path.starts_with(it.as_str()));
        let alike = self.read(|path| path.contains(&mark) || is_merged(path))?;
        let receipts = alike.trusted.into_iter().filter_map(|vouched| match vouched.record {
            Record::Receipt(receipt) if receipt.kind == ReceiptKind::Implementation => {
                Some(*receipt)
            }
            Record::Receipt(_) | Record::Overrule(_) => None,
        });
        let receipts: Vec<_> = receipts.filter(wanted).collect();
        let to_replay = receipts.iter().filter(|receipt| receipt.base != change.base);
        self.fetch_what_is_left(to_replay.map(|receipt| &receipt.commit));
        let carried = receipts
            .into_iter()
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

    /// Returns the overrules of the commit that `change` merges, if the merge adds nothing else. A
    /// person decides on one commit, so an overrule follows no squash or rebase.
    pub fn overrules_merged_by(&self, change: &Change) -> Result<Vec<Record>> {
        let repo = self.repo;
        let Some(merged) = self.merged_by(change) else {
            return Ok(Vec::new());
        };
        let records = self.about(&merged)?.trusted.into_iter().map(|vouched| vouched.record);
        let overrules: Vec<_> = records.filter(|it| matches!(it, Record::Overrule(_))).collect();
        if overrules.is_empty() {
            return Ok(overrules);
        }
        let base = repo.change(&merged, &change.target)?.base;
        let is_clean =
            repo.replay(&base, &merged, &change.base)? == Some(repo.tree_of(&change.commit)?);
        Ok(if is_clean { overrules } else { Vec::new() })
    }

    /// Returns the part of a path that all reviews of the same files share.
    fn mark_of(&self, change: &Change) -> Result<String> {
        Ok(format!("/{}-", touched_paths(self.repo, &change.base, &change.commit)?))
    }

    /// One fetch serves all, unless the remote has lost one of them.
    fn fetch_what_is_left<'c>(&self, commits: impl Iterator<Item = &'c Oid> + Clone) {
        if self.repo.fetch_commits(self.remote, commits.clone()).is_err() {
            for commit in commits {
                let _ = self.repo.fetch_commits(self.remote, [commit]);
            }
        }
    }

    /// Returns the commit that `change` merges, if it is a merge.
    fn merged_by(&self, change: &Change) -> Option<Oid> {
        self.repo.find_commit(&format!("{}^2", change.commit))
    }

    /// A reviewed commit that the remote no longer has carries nothing.
    fn replay(&self, receipt: &Receipt, change: &Change) -> Option<Oid> {
        if receipt.base == change.base {
            return Some(receipt.tree.clone());
        }
        self.repo.replay(&receipt.base, &receipt.commit, &change.base).ok()?
    }

    fn read(&self, is_wanted: impl Fn(&str) -> bool) -> Result<Found> {
        let mut found = Found::default();
        let Some((tip, paths)) = &self.files else { return Ok(found) };
        for path in paths.iter().filter(|path| is_wanted(path)) {
            let signed = Signed::at(self.repo, tip, path)?;
            match signed.map(|signed| signed.vouched_by(self.signers)).transpose()?.flatten() {
                Some(vouched) => found.trusted.push(vouched),
                None => found.untrusted += 1,
            }
        }
        Ok(found)
    }
}
