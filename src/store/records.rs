//! The records of reviews and decisions: one sealed file each, which is never written again.
//!
//! A file is called `<number>-<commit>-<lines>-<content>.json`. The number orders the records, as a
//! clock could not be trusted to. The commit and the digest of the changed lines let the hook find
//! the records of one change without opening the rest. The last part is a digest of the record.
//!
//! Each record of the user's own is in two places under one name: in the clone, and in the user's
//! state directory, where every other clone of the same remote finds it.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::path::{Path, PathBuf};

use super::{Key, Sealed, Store};
use crate::model::{Error, Oid, Record, Result, Subject, text};

/// Stands for the digest of the lines in a record that is only about a commit.
const NO_LINES: &str = "commit";
/// Stands for it where the lines are not known, and so could be any change's.
const UNKNOWN_LINES: &str = "unknown";

/// The copies of one record.
#[derive(Debug, Clone)]
pub struct RecordFile {
    name: String,
    pub paths: Vec<PathBuf>,
}

impl RecordFile {
    /// A name in another form may be a later release's, and so could be about anything.
    pub fn may_be_about(&self, commit: &Oid) -> bool {
        self.commit().is_none_or(|own| own == commit.as_str())
    }

    pub fn may_have_lines(&self, digest: &str) -> bool {
        self.field(2).is_some_and(|own| own == digest || own == UNKNOWN_LINES)
    }

    pub fn commit(&self) -> Option<&str> {
        self.field(3).and(self.field(1))
    }

    /// Returns the record, or `None` if no copy has a seal that holds and the name that it should.
    pub fn open(&self, key: &Key) -> Result<Option<Record>> {
        for path in &self.paths {
            match key.read::<Record>(path) {
                Sealed::Valid(record) if self.commit() == Some(record.commit().as_str()) => {
                    return Ok(Some(record));
                }
                // It might be a block, so to pass over it could open the gate.
                Sealed::TooNew | Sealed::Other => return Err(too_new(path.display())),
                Sealed::Valid(_) | Sealed::Absent | Sealed::Broken => {}
            }
        }
        Ok(None)
    }

    fn field(&self, index: usize) -> Option<&str> {
        self.name.split('-').nth(index)
    }
}

/// Returns the error for a record that only a later release can read.
pub fn too_new(name: impl Display) -> Error {
    Error::needs_person(format!(
        "{name} is from a later mergeseal than this one, and may hold a block"
    ))
    .hint("Ask a person to upgrade mergeseal")
}

impl Store {
    /// Lists the records, oldest first, and opens none.
    pub fn record_files(&self) -> Vec<RecordFile> {
        let mut by_name: BTreeMap<String, Vec<PathBuf>> = BTreeMap::new();
        for dir in self.record_dirs() {
            for entry in std::fs::read_dir(dir).into_iter().flatten().flatten() {
                let name = entry.file_name().to_string_lossy().into_owned();
                if Path::new(&name).extension().is_some_and(|extension| extension == "json") {
                    by_name.entry(name).or_default().push(entry.path());
                }
            }
        }
        by_name.into_iter().map(|(name, paths)| RecordFile { name, paths }).collect()
    }

    /// Seals `record` and adds it, unless it is there already.
    pub fn append(&self, key: &Key, record: &Record) -> Result<()> {
        let content = format!("{}.json", text::digest(&serde_json::to_string(record)?));
        let files = self.record_files();
        for file in files.iter().filter(|file| file.field(3) == Some(&content)) {
            if file.open(key)?.is_some() {
                return Ok(());
            }
        }
        let numbers = files.iter().filter_map(|file| file.field(0)?.parse::<u64>().ok());
        let number = numbers.max().unwrap_or(0).saturating_add(1);
        let lines = match record.subject().map(Subject::digest) {
            Some(Some(digest)) => text::slug(digest).replace('-', "_"),
            Some(None) => UNKNOWN_LINES.into(),
            None => NO_LINES.into(),
        };
        let name = format!("{number:010}-{}-{lines}-{content}", record.commit());
        let mut dirs = self.record_dirs();
        let in_clone = dirs.next().unwrap_or_default();
        key.write(&in_clone.join(&name), record)?;
        // A teammate's record is on the remote, which is where other clones get it.
        if let (Some(users), None) = (dirs.next(), &record.signer) {
            // A review has been paid for by now, and holds in this clone whatever becomes of this.
            let _ = key.write(&users.join(&name), record);
        }
        Ok(())
    }

    pub fn holds_reviews(&self) -> bool {
        self.shared.exists() || !self.record_files().is_empty()
    }

    /// Returns the clone's directory of records, and then the user's for each remote.
    pub fn record_dirs(&self) -> impl Iterator<Item = PathBuf> {
        [self.private.join("records")].into_iter().chain(self.user_dirs.iter().cloned())
    }
}
