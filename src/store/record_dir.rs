//! One directory of records, and the index by which they are found without a look at the rest.
//!
//! The index bears the stamp that the directory had when it was listed, and any file that comes or
//! goes changes that stamp. An index with another stamp is believed only about the files that it
//! names, and one that is damaged, deleted or forged is not believed at all. What it does not cover
//! is found by every search. So tampering with an index can cost time, but cannot hide a record.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

use super::Key;
use super::index::{self, Entry, Hash, Index};
use crate::model::Record;
use crate::platform;
use crate::verdict::{self, FILING_VERSION, Label};

const INDEX: &str = ".index";
/// The tag of a file that could not be opened. It may be mended, or its key may come back.
const UNOPENED: &str = "unopened";

#[derive(Serialize, Deserialize)]
struct Filed(String, Option<(usize, Option<String>)>);

/// A file that a search has found.
pub struct Found {
    pub name: String,
    /// Its label, and how many of the tags it has. `None` if the index does not know.
    pub filed: Option<(Label, usize)>,
}

pub struct RecordDir<'a> {
    pub path: PathBuf,
    index: Option<Index<'a>>,
    /// The files that are there, if the index is out of date.
    listed: Option<Listed>,
}

struct Listed {
    indexed: BTreeSet<String>,
    others: BTreeSet<String>,
}

impl<'a> RecordDir<'a> {
    pub fn open(path: PathBuf, key: Option<&'a Key>) -> Self {
        let index = key.and_then(|key| open_index(&path, key));
        let mut listed = None;
        if let Some(index) = &index
            && Some(index.stamp()) != stamp(&path).as_deref()
        {
            let filed = index.values::<Filed>().unwrap_or_default();
            let filed: BTreeSet<_> = filed.into_iter().map(|Filed(name, _)| name).collect();
            let (indexed, others) = names(&path).into_iter().partition(|it| filed.contains(it));
            listed = Some(Listed { indexed, others });
        }
        Self { path, index, listed }
    }

    pub fn is_indexed(&self) -> bool {
        let is_whole = |index: &Index| index.entries::<Filed>().is_some();
        self.listed.is_none() && self.index.as_ref().is_some_and(is_whole)
    }

    pub fn branches(&self) -> Vec<String> {
        let filed = self.index.as_ref().and_then(Index::values::<Filed>).unwrap_or_default();
        filed.into_iter().filter_map(|Filed(_, label)| label?.1).collect()
    }

    /// Returns the files that have one of `tags`, or may have.
    pub fn find(&self, tags: &BTreeSet<Hash>) -> Vec<Found> {
        let unknown = |name| Found { name, filed: None };
        let mut tags = tags.clone();
        tags.insert(Hash::of(UNOPENED));
        let Some(hits) = self.index.as_ref().and_then(|index| index.find(&tags)) else {
            return names(&self.path).into_iter().map(unknown).collect();
        };
        let mut found = Vec::new();
        for (Filed(name, label), count) in hits {
            let filed = label.map(|(lines, branch)| (Label { lines, branch }, count));
            found.push(Found { name, filed });
        }
        if let Some(Listed { indexed, others }) = &self.listed {
            found.retain(|file| indexed.contains(&file.name));
            found.extend(others.iter().cloned().map(unknown));
        }
        found
    }
}

/// Returns the names of the records in `dir`.
pub fn names(dir: &Path) -> Vec<String> {
    let entries = std::fs::read_dir(dir).into_iter().flatten().flatten();
    let names = entries.map(|entry| entry.file_name().to_string_lossy().into_owned());
    names.filter(|name| Path::new(name).extension().is_some_and(|it| it == "json")).collect()
}

/// Brings the index of `dir` up to date, with `open` for the files that are new to it. If that
/// fails, searches are slower until the next time.
///
/// It needs no lock. Whatever another process adds after the stamp is taken changes the stamp.
pub fn reindex(dir: &Path, key: &Key, open: impl Fn(&str) -> Option<Record>) -> Option<()> {
    let old = open_index(dir, key).and_then(|index| index.entries::<Filed>()).unwrap_or_default();
    let opened = old.into_iter().filter(|entry| entry.value.1.is_some());
    let mut old: BTreeMap<_, _> = opened.map(|entry| (entry.value.0.clone(), entry)).collect();

    // To rename a finished file into place would change the stamp, so it is made first, and empty.
    let _ = std::fs::remove_file(dir.join(INDEX));
    let mut file = File::create_new(dir.join(INDEX)).ok()?;
    let stamp = unique_stamp(dir).unwrap_or_else(|| format!("{FILING_VERSION} none"));
    let mut entries = Vec::new();
    for name in names(dir) {
        entries.push(old.remove(&name).unwrap_or_else(|| entry(open(&name).as_ref(), name)));
    }
    file.write_all(&index::encode(key, stamp, &entries)?).ok()
}

fn entry(record: Option<&Record>, name: String) -> Entry<Filed> {
    let Some((Label { lines, branch }, tags)) = record.map(verdict::filing) else {
        return Entry { value: Filed(name, None), tags: vec![Hash::of(UNOPENED)] };
    };
    let tags = tags.iter().map(|tag| Hash::of(tag.as_str())).collect();
    Entry { value: Filed(name, Some((lines, branch))), tags }
}

fn open_index<'a>(dir: &Path, key: &'a Key) -> Option<Index<'a>> {
    let index = Index::open(&dir.join(INDEX), key)?;
    index.stamp().starts_with(&format!("{FILING_VERSION} ")).then_some(index)
}

fn stamp(dir: &Path) -> Option<String> {
    stamp_of(&dir.metadata().ok()?)
}

fn stamp_of(dir: &std::fs::Metadata) -> Option<String> {
    Some(format!("{FILING_VERSION} {}", platform::change_stamp(dir)?))
}

/// A file system's clock ticks slowly, so two changes in a row may leave one stamp. This gives the
/// directory a time from a finer clock, which no later change would. It fails where times are rounded.
fn unique_stamp(dir: &Path) -> Option<String> {
    let (dir, now) = (File::open(dir).ok()?, SystemTime::now());
    dir.set_modified(now).ok()?;
    let metadata = dir.metadata().ok()?;
    if metadata.modified().ok()? == now { stamp_of(&metadata) } else { None }
}
