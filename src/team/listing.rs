//! Finds published files by commit, or by the paths that their change touches.
//!
//! To list them all is to read one tree for each commit that was ever published. So a clone keeps a
//! sealed index of the files at one tip, and reads only the directories that have changed since.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use crate::file;
use crate::git::Repo;
use crate::model::{Oid, Result};
use crate::store::index::{self, Entry, Hash, Index};
use crate::store::{Key, Store};

/// The index is made again once this many files are not in it.
const MOST_UNINDEXED: usize = 100;

/// A path and its blob.
pub type File = (String, Oid);

/// The two names by which a file is found: its commit, and the digest of its paths.
fn names_of(path: &str) -> [&str; 2] {
    let (commit, name) = path.split_once('/').unwrap_or((path, ""));
    [commit, name.split('-').next().unwrap_or_default()]
}

pub struct Listing<'a> {
    repo: &'a Repo,
    tip: Oid,
    /// `None` in CI, which has no key and nowhere to keep an index.
    key: Option<Key>,
    index_path: PathBuf,
    /// The tip that the index is of, if there is one to use.
    indexed: Option<Oid>,
    /// The directories that are not as the index has them, and the files now in those.
    changed: HashSet<String>,
    files: Vec<File>,
}

impl<'a> Listing<'a> {
    pub fn of(repo: &'a Repo, store: &Store, tip: Oid) -> Result<Self> {
        let key = Key::load().ok().flatten();
        let index_path = store.private().join("published-index");
        let index = key.as_ref().and_then(|key| Index::open(&index_path, key));
        let indexed: Option<Oid> = index.and_then(|index| index.stamp().parse().ok());
        let indexed = indexed.filter(|indexed| repo.has_commit(indexed));
        let (changed, files) = repo.changed_dirs(indexed.as_ref(), &tip)?;
        let listing = Self { repo, tip, key, index_path, indexed, changed, files };
        if let Some(key) = &listing.key
            && listing.files.len() > MOST_UNINDEXED
        {
            let all = listing.read(Index::values)?;
            write_index(&listing.index_path, key, &listing.tip, all);
            return Ok(Self {
                indexed: Some(listing.tip.clone()),
                changed: HashSet::new(),
                files: Vec::new(),
                ..listing
            });
        }
        Ok(listing)
    }

    /// Returns the files whose commit, or whose digest of paths, is among `names`.
    pub fn find(&self, names: &HashSet<&str>) -> Result<Vec<File>> {
        let tags: BTreeSet<_> = names.iter().map(|name| Hash::of(name)).collect();
        let mut files = self
            .read(|index| Some(index.find(&tags)?.into_iter().map(|(file, _)| file).collect()))?;
        files.retain(|(path, _)| names_of(path).iter().any(|name| names.contains(name)));
        files.sort();
        Ok(files)
    }

    /// Returns what `lookup` finds in the index and all that is newer, or failing that every file.
    fn read<'s>(&'s self, lookup: impl Fn(&Index<'s>) -> Option<Vec<File>>) -> Result<Vec<File>> {
        let (Some(key), Some(indexed)) = (&self.key, &self.indexed) else {
            return Ok(self.files.clone());
        };
        let index = Index::open(&self.index_path, key).filter(|it| it.stamp() == indexed.as_str());
        let Some(mut files) = index.as_ref().and_then(lookup) else {
            // It is damaged or gone. The next command makes it again.
            let _ = file::remove(&self.index_path);
            return Ok(self.repo.changed_dirs(None, &self.tip)?.1);
        };
        files.retain(|(path, _)| !self.changed.contains(names_of(path)[0]));
        files.extend(self.files.iter().cloned());
        Ok(files)
    }
}

/// If this fails, the files are listed again.
fn write_index(path: &Path, key: &Key, tip: &Oid, files: Vec<File>) {
    let entry = |file: File| Entry { tags: names_of(&file.0).map(Hash::of).into(), value: file };
    let entries: Vec<_> = files.into_iter().map(entry).collect();
    if let Some(content) = index::encode(key, tip.to_string(), &entries) {
        let _ = file::write(path, content);
    }
}
