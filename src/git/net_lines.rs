//! The lines that a change adds and removes, wherever they are.
//!
//! This counts lines and runs no diff algorithm, so the result is the same on any base that the
//! change applies to, and a file that is only moved adds nothing. The hook needs it, so it starts no
//! process unless a partial clone lacks the files.

use std::collections::{BTreeMap, BTreeSet};

use git2::{DiffFile, DiffOptions, FileMode, Tree};

use super::{Repo, ours};
use crate::model::{Footprint, Oid, Result, text};

/// How many lines, and how many paths, a record keeps.
const SAMPLE_SIZE: usize = 64;
/// A larger file is taken as one line, and is not read.
const MOST_BYTES: usize = 4 << 20;

#[derive(Debug, Default)]
pub struct NetLines {
    /// The digest of each line, with its sign. Mere punctuation, which all code has, is left out.
    pub lines: BTreeSet<String>,
    pub paths: BTreeSet<String>,
    /// The id of what each of those paths comes to hold, unless it is deleted.
    pub files: BTreeMap<String, String>,
    /// One digest of all the lines.
    pub digest: String,
}

impl NetLines {
    /// Sorted digests are in no order that means anything, so the first few are a fair sample.
    pub fn footprint(&self, authorship: String) -> Footprint {
        Footprint {
            digest: self.digest.clone(),
            lines: self.lines.iter().take(SAMPLE_SIZE).cloned().collect(),
            paths: self.paths.iter().take(SAMPLE_SIZE).cloned().collect(),
            authorship,
            blamed_files: Vec::new(),
        }
    }
}

impl Repo {
    /// Compares two commits or trees, in the files at `paths` or, if none is given, in all.
    pub fn net_lines(&self, from: &Oid, to: &Oid, paths: &[String]) -> Result<NetLines> {
        self.count_lines(from, to, paths).or_else(|_| {
            self.fetch_files_of(from)?;
            self.fetch_files_of(to)?;
            self.count_lines(from, to, paths)
        })
    }

    /// Returns whether `commit` has anything at `path`.
    pub fn has_path(&self, commit: &Oid, path: &str) -> bool {
        matches!(self.tree(commit), Ok(Some(tree)) if tree.get_path(path.as_ref()).is_ok())
    }

    /// Returns whether the two, each a commit or a tree, hold the same files.
    pub fn have_same_files(&self, one: &Oid, other: &Oid) -> Result<bool> {
        Ok(self.tree(one)?.map(|tree| tree.id()) == self.tree(other)?.map(|tree| tree.id()))
    }

    fn count_lines(&self, from: &Oid, to: &Oid, paths: &[String]) -> Result<NetLines> {
        let mut options = DiffOptions::new();
        options.disable_pathspec_match(true);
        for path in paths {
            options.pathspec(path)?;
        }
        let (old, new) = (self.tree(from)?, self.tree(to)?);
        let diff = self.inner.diff_tree_to_tree(old.as_ref(), new.as_ref(), Some(&mut options))?;
        let mut net = NetLines::default();
        let mut counts = BTreeMap::new();
        let mut files = BTreeSet::new();
        for delta in diff.deltas() {
            let path = String::from_utf8_lossy(delta.new_file().path_bytes().unwrap_or_default());
            if delta.new_file().exists() {
                net.files.insert(path.to_string(), delta.new_file().id().to_string());
            }
            net.paths.insert(path.into());
            files.insert(text::digest(&format!(
                "{} {}",
                delta.old_file().id(),
                delta.new_file().id()
            )));
            self.add_lines(&delta.old_file(), -1, &mut counts)?;
            self.add_lines(&delta.new_file(), 1, &mut counts)?;
        }
        let mut all = String::new();
        for (line, count) in counts {
            let line = line.escape_ascii().to_string();
            let digest = text::digest(&format!("{}{line}", if count > 0 { '+' } else { '-' }));
            all.extend([&digest, &count.to_string()].map(String::as_str));
            if line.contains(char::is_alphanumeric) {
                net.lines.insert(digest);
            }
        }
        net.digest = text::digest(&all);
        if net.lines.is_empty() {
            // It only moves, indents or punctuates, and so is known by its files.
            net.lines = files;
        }
        Ok(net)
    }

    fn add_lines(
        &self,
        file: &DiffFile,
        sign: i64,
        counts: &mut BTreeMap<Vec<u8>, i64>,
    ) -> Result<()> {
        let mut add = |line: &[u8]| match counts.get_mut(line) {
            Some(count) if *count + sign == 0 => drop(counts.remove(line)),
            Some(count) => *count += sign,
            None => drop(counts.insert(line.into(), sign)),
        };
        if file.id().is_zero() {
            return Ok(());
        }
        let is_submodule = file.mode() == FileMode::Commit;
        if is_submodule || self.inner.odb()?.read_header(file.id())?.0 > MOST_BYTES {
            add(ours(file.id()).as_str().as_bytes());
            return Ok(());
        }
        let blob = self.inner.find_blob(file.id())?;
        let lines = blob.content().split(|byte| *byte == b'\n').map(<[u8]>::trim_ascii);
        lines.filter(|line| !line.is_empty()).for_each(add);
        Ok(())
    }

    /// Returns `None` for a tree with no files, which a repository need not hold.
    fn tree(&self, id: &Oid) -> Result<Option<Tree<'_>>> {
        if *id == self.empty_tree()? {
            return Ok(None);
        }
        let tree = self.inner.find_object(self.id(id)?, None)?.peel_to_tree()?;
        Ok((!tree.is_empty()).then_some(tree))
    }
}
