//! Finds published files by their tags, so that a reader fetches only those that it needs.
//!
//! It is a tree of lists, and each list is a file of names and blob ids. The root lists 1,024 shards,
//! a shard lists 64 buckets, and a bucket lists published files by key. A lookup reads the root and
//! two short lists for each key, however many files there are. They are files and not directories,
//! because a remote sends a directory with all that is in it, unless it has been set to filter.
//!
//! It is believed about nothing but where to look. Whoever could take a file out of it could as
//! well delete the file.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};

use super::signed::Signed;
use crate::git::{Edit, SideRepo};
use crate::model::{Fact, Oid, Record, Result, Subject, text};
use crate::verdict::{self, FILING_VERSION, Tag};

/// The tree that was indexed, so that the next writer reads only what has changed since.
const INDEXED: &str = "receipts";
const ROOT: &str = "root";

/// A record's lines are sorted by digest, and so are a change's. So two that share most of their
/// lines are all but sure to share one of their first few, and only those are filed and sought.
const LINES_FILED: usize = 3;
pub const LINES_SOUGHT: usize = 16;
/// A line that is in this many records, such as `import os`, tells none of them apart.
const MOST_FILES_OF_A_LINE: usize = 32;

/// Returns the ref that holds all the lists, and the one that holds a copy of the root alone.
/// Releases that file records under other tags keep indexes of their own.
pub fn ref_names() -> [String; 2] {
    ["index", "root"].map(|name| format!("refs/mergeseal/{name}-{FILING_VERSION}"))
}

/// What a file is found by.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Key {
    shard: String,
    bucket: String,
    name: String,
}

impl Key {
    /// `subject` is the change that has the tag, or that seeks it.
    pub fn of(tag: &Tag, subject: Option<&Subject>) -> Self {
        // Every change that only moves files or indents has this digest. Their paths differ.
        match subject.filter(|_| *tag == Tag::change(&text::digest(""))) {
            Some(subject) => Self::named(&format!("{} {:?}", tag.as_str(), subject.paths())),
            None => Self::named(tag.as_str()),
        }
    }

    /// For the records that do not say what their change is, by the digest in their file's name.
    pub fn of_paths(digest: &str) -> Self {
        Self::named(&format!("paths {digest}"))
    }

    fn named(name: &str) -> Self {
        let digest = text::digest(name);
        let place = u16::from_str_radix(&digest[..4], 16).unwrap_or_default();
        Self {
            shard: format!("{:03x}", place / 64),
            bucket: format!("{:02x}", place % 64),
            name: digest[4..12].into(),
        }
    }

    fn entry_of(&self, path: &str) -> String {
        format!("{}-{}", self.name, &text::digest(path)[..8])
    }
}

#[derive(Default)]
struct List(BTreeMap<String, Oid>);

impl List {
    fn read(side: &SideRepo, blob: Option<&Oid>) -> Result<Self> {
        let Some(blob) = blob else { return Ok(Self::default()) };
        let text = String::from_utf8_lossy(&side.blob(blob)?).into_owned();
        let rows = text.lines().filter_map(|line| line.split_once(' '));
        Ok(Self(rows.filter_map(|(name, id)| Some((name.into(), id.parse().ok()?))).collect()))
    }

    fn files_of<'a>(&'a self, key: &'a Key) -> impl Iterator<Item = &'a Oid> {
        let from_it = self.0.range(key.name.clone()..);
        from_it.take_while(|(name, _)| name.starts_with(&key.name)).map(|(_, blob)| blob)
    }

    /// Adds it to `edits`, and returns its id.
    fn write(&self, side: &SideRepo, path: String, edits: &mut Vec<Edit>) -> Result<Oid> {
        let rows = self.0.iter().flat_map(|(name, blob)| [name, " ", blob.as_str(), "\n"]);
        let text: String = rows.collect();
        let id = side.id_of(&text)?;
        edits.push(Edit::File(path, text));
        Ok(id)
    }
}

/// An index, of which only the root need have been fetched.
pub struct Index(List);

impl Index {
    /// `commit` may be of either ref.
    pub fn at(side: &SideRepo, commit: &Oid) -> Result<Self> {
        List::read(side, side.entry(commit, ROOT)?.as_ref()).map(Self)
    }

    /// Returns whether all of it comes sooner in one fetch than a lookup does in its several. With
    /// half of the shards in use there are about a hundred files.
    pub fn is_small(&self) -> bool {
        self.0.0.len() < 512
    }

    /// Fails on a remote that gives no file by its id.
    pub fn try_fetching(&self, side: &SideRepo) -> Result<()> {
        side.fetch_blobs(self.0.0.values().take(1))
    }

    /// Returns the files that have any of `keys`. What it lacks it fetches, a level at a time.
    pub fn find(&self, side: &SideRepo, keys: &[Key]) -> Result<BTreeSet<Oid>> {
        let shards = keys.iter().filter_map(|key| Some((key, self.0.0.get(&key.shard)?)));
        side.fetch_blobs(shards.clone().map(|(_, shard)| shard))?;
        let mut buckets = Vec::new();
        for (key, shard) in shards {
            buckets
                .extend(List::read(side, Some(shard))?.0.remove(&key.bucket).map(|it| (key, it)));
        }
        side.fetch_blobs(buckets.iter().map(|(_, bucket)| bucket))?;
        let mut files = BTreeSet::new();
        for (key, bucket) in buckets {
            files.extend(List::read(side, Some(&bucket))?.files_of(key).cloned());
        }
        side.fetch_blobs(&files)?;
        Ok(files)
    }
}

/// Returns whether `commit`, of either ref, is of the commit `receipts`.
pub fn is_of(side: &SideRepo, commit: &Oid, receipts: &Oid) -> Result<bool> {
    Ok(side.subject(commit)? == message(receipts))
}

fn message(receipts: &Oid) -> String {
    format!("Index {receipts}")
}

/// Returns a commit on top of `index` that is of `receipts`, or `index` if it is that already.
pub fn update(side: &SideRepo, index: Option<&Oid>, receipts: &Oid) -> Result<Oid> {
    let (mut indexed, mut root) = (None, List::default());
    if let Some(index) = index {
        if is_of(side, index, receipts)? {
            return Ok(index.clone());
        }
        (indexed, root) = (side.entry(index, INDEXED)?, Index::at(side, index)?.0);
    }
    let now = side.tree(receipts)?;
    let mut lists = Lists { side, root, shards: BTreeMap::new() };
    for (path, old, new) in side.differences(indexed.as_ref(), &now)? {
        if let Some(old) = old {
            let (keys, lines) = keys_of(&path, &side.blob(&old)?);
            for key in keys.iter().chain(&lines) {
                lists.bucket(key)?.0.remove(&key.entry_of(&path));
            }
        }
        let Some(new) = new else { continue };
        let (keys, lines) = keys_of(&path, &side.blob(&new)?);
        for key in keys.iter().chain(&lines) {
            let bucket = lists.bucket(key)?;
            if !lines.contains(key) || bucket.files_of(key).count() < MOST_FILES_OF_A_LINE {
                bucket.0.insert(key.entry_of(&path), new.clone());
            }
        }
    }
    let mut edits = lists.into_edits()?;
    edits.push(Edit::Dir(INDEXED.into(), now));
    side.import(index, &edits, &message(receipts))
}

/// Returns a commit on top of `parent` with nothing but the root of `index`, or `parent` if it is that.
pub fn root_alone(side: &SideRepo, parent: Option<&Oid>, index: &Oid) -> Result<Oid> {
    let (subject, root) = (side.subject(index)?, side.entry(index, ROOT)?);
    if let Some(parent) = parent
        && side.subject(parent)? == subject
        && side.entry(parent, ROOT)? == root
    {
        return Ok(parent.clone());
    }
    let mut edits = Vec::new();
    List::read(side, root.as_ref())?.write(side, ROOT.into(), &mut edits)?;
    side.import(parent, &edits, &subject)
}

/// The lists that are being changed: each shard with those of its buckets.
struct Lists<'a> {
    side: &'a SideRepo<'a>,
    root: List,
    shards: BTreeMap<String, (List, BTreeMap<String, List>)>,
}

impl Lists<'_> {
    fn bucket(&mut self, key: &Key) -> Result<&mut List> {
        let (shard, buckets) = match self.shards.entry(key.shard.clone()) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                new.insert((List::read(self.side, self.root.0.get(&key.shard))?, BTreeMap::new()))
            }
        };
        Ok(match buckets.entry(key.bucket.clone()) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => new.insert(List::read(self.side, shard.0.get(&key.bucket))?),
        })
    }

    /// No reader goes by the paths. They keep the remote from collecting the lists as garbage.
    fn into_edits(mut self) -> Result<Vec<Edit>> {
        let mut edits = Vec::new();
        for (name, (mut shard, buckets)) in self.shards {
            for (bucket, list) in buckets {
                let id = list.write(self.side, format!("{name}/{bucket}"), &mut edits)?;
                shard.0.insert(bucket, id);
            }
            let id = shard.write(self.side, format!("{name}/shard"), &mut edits)?;
            self.root.0.insert(name, id);
        }
        self.root.write(self.side, ROOT.into(), &mut edits)?;
        Ok(edits)
    }
}

/// Returns the keys of a file, with those of its lines apart.
fn keys_of(path: &str, content: &[u8]) -> (Vec<Key>, Vec<Key>) {
    let (dir, name) = path.split_once('/').unwrap_or((path, ""));
    let by_paths = || Key::of_paths(name.split('-').next().unwrap_or_default());
    let mut keys = Vec::from_iter(dir.parse().ok().map(|dir| Key::of(&Tag::commit(&dir), None)));
    let mut lines = Vec::new();
    let Ok(signed) = serde_json::from_slice::<Signed>(content) else { return (keys, lines) };
    let Some(record) = signed.to_record() else {
        keys.push(by_paths());
        return (keys, lines);
    };
    for tag in verdict::filing(&record).1 {
        if tag == Tag::unknown_change() {
            keys.push(by_paths());
        } else if !tag.is_line() {
            keys.push(Key::of(&tag, change_of(&record)));
        } else if lines.len() < LINES_FILED {
            lines.push(Key::of(&tag, None));
        }
    }
    keys.sort();
    keys.dedup();
    (keys, lines)
}

/// Returns the change that a published review read, or that a published overrule allows.
pub fn change_of(record: &Record) -> Option<&Subject> {
    match &record.fact {
        Fact::Overrule(overrule) => overrule.change.as_deref(),
        _ => record.subject(),
    }
}
