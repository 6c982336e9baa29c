//! The records of reviews and decisions: one sealed file each, which is never written again.
//!
//! A file is called `<number>-<commit>-<lines>-<content>.json`. The number orders the records, as a
//! clock could not be trusted to. The commit and the digest of the changed lines let the hook find
//! the records of one change even with no index. The last part is a digest of the record.
//!
//! Each record of the user's own is in two places under one name: in the clone, and in the user's
//! state directory, where every other clone of the same remote finds it.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Display;
use std::path::{Path, PathBuf};

use super::index::Hash;
use super::record_dir::{self, RecordDir};
use super::{Key, Sealed, Store};
use crate::model::{Error, Oid, Record, Result, Subject, text};
use crate::verdict::{Label, Tag};

/// Stands for the digest of the lines in a record that is only about a commit.
const NO_LINES: &str = "commit";
/// Stands for it where the lines are not known, and so could be any change's.
const UNKNOWN_LINES: &str = "unknown";

/// The name that the copies of one record have. The oldest sorts first.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RecordFile {
    name: String,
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

    /// Returns where its copies would be in `dirs`.
    pub fn paths(&self, dirs: impl IntoIterator<Item: AsRef<Path>>) -> Vec<PathBuf> {
        dirs.into_iter().map(|dir| dir.as_ref().join(&self.name)).collect()
    }

    /// Returns the record, or `None` if no copy has a seal that holds and the name that it should.
    pub fn open(
        &self,
        dirs: impl IntoIterator<Item: AsRef<Path>>,
        key: &Key,
    ) -> Result<Option<Record>> {
        for path in &self.paths(dirs) {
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

/// The directories of records, ready to be searched.
pub struct RecordSearch<'a>(Vec<RecordDir<'a>>);

impl RecordSearch<'_> {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Returns the files that have one of `tags`, each with its label and how many it has. A file
    /// that no index knows may have them, and comes with `None`.
    pub fn find(&self, tags: &[Tag]) -> BTreeMap<RecordFile, Option<(Label, usize)>> {
        let tags: BTreeSet<_> = tags.iter().map(|tag| Hash::of(tag.as_str())).collect();
        let mut files = BTreeMap::new();
        for found in self.0.iter().flat_map(|dir| dir.find(&tags)) {
            let known = files.entry(RecordFile { name: found.name }).or_insert(None);
            *known = known.take().or(found.filed);
        }
        files
    }

    /// Returns the branches that the indexed records were made on.
    pub fn branches(&self) -> BTreeSet<String> {
        self.0.iter().flat_map(RecordDir::branches).collect()
    }

    pub fn open(&self, file: &RecordFile, key: &Key) -> Result<Option<Record>> {
        file.open(self.0.iter().map(|dir| &dir.path), key)
    }
}

impl Store {
    pub fn search_records<'a>(&self, key: Option<&'a Key>) -> RecordSearch<'a> {
        let dirs = self.record_dirs().filter(|dir| dir.exists());
        RecordSearch(dirs.map(|dir| RecordDir::open(dir, key)).collect())
    }

    /// Lists all the records, and opens none.
    pub fn record_files(&self) -> BTreeSet<RecordFile> {
        let names = self.record_dirs().flat_map(|dir| record_dir::names(&dir));
        names.map(|name| RecordFile { name }).collect()
    }

    /// Brings each index up to date that is not, as after files were removed.
    pub fn reindex_records(&self, key: &Key) {
        for dir in self.search_records(Some(key)).0.iter().filter(|dir| !dir.is_indexed()) {
            reindex(&dir.path, key);
        }
    }

    /// Seals `record` and adds it, unless it is there already.
    pub fn append(&self, key: &Key, record: &Record) -> Result<()> {
        let content = format!("{}.json", text::digest(&serde_json::to_string(record)?));
        let search = self.search_records(Some(key));
        for file in search.find(&[Tag::commit(record.commit())]).keys() {
            if file.field(3) == Some(&content) && search.open(file, key)?.is_some() {
                return Ok(());
            }
        }
        let files = self.record_files();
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
        reindex(&in_clone, key);
        self.enlist();
        // A teammate's record is on the remote, which is where other clones get it.
        if let (Some(users), None) = (dirs.next(), &record.signer) {
            // A review has been paid for by now, and holds in this clone whatever becomes of this.
            let _ = key.write(&users.join(&name), record);
            reindex(&users, key);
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

fn reindex(dir: &Path, key: &Key) {
    let open = |name: &str| RecordFile { name: name.into() }.open([dir], key).ok().flatten();
    record_dir::reindex(dir, key, open);
}
