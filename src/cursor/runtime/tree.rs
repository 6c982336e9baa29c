//! Notices what changed in a project while a read-only run had it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::file::REVIEW_DIR;
use crate::git::{self, Repo};
use crate::model::{Error, Result};
use crate::{env, platform};

/// Past this many files, the directory is more likely a home than a project.
const MOST_FILES: usize = 1_000_000;

/// Files are told apart as git's index does it, by size and time, so that none has to be read.
#[derive(PartialEq, Eq)]
enum Stamp {
    File {
        size: u64,
        modified: Option<SystemTime>,
        is_executable: bool,
    },
    /// What git says of something in its own directory.
    Git(Vec<u8>),
}

pub struct TreeSnapshot {
    root: PathBuf,
    /// Builds and editors write to ignored directories all the time, and we write to our own.
    skipped: BTreeSet<PathBuf>,
    stamps: BTreeMap<PathBuf, Stamp>,
}

impl TreeSnapshot {
    pub fn take(project: &Path) -> Result<Self> {
        let repo = Repo::find(project)?;
        let root = repo.as_ref().map_or(project, Repo::root).to_owned();
        let mut skipped = BTreeSet::from([root.join(REVIEW_DIR), env::state_dir()?]);
        if repo.is_some() {
            skipped.extend(ignored_dirs(&root)?);
        }
        Self::of(root, skipped)
    }

    /// Returns the paths that have been made, changed or removed since.
    pub fn changes(self) -> Result<Vec<String>> {
        let now = Self::of(self.root, self.skipped)?;
        let paths: BTreeSet<_> = self.stamps.keys().chain(now.stamps.keys()).collect();
        let changed =
            paths.into_iter().filter(|path| self.stamps.get(*path) != now.stamps.get(*path));
        Ok(changed
            .map(|path| path.strip_prefix(&now.root).unwrap_or(path).display().to_string())
            .collect())
    }

    fn of(root: PathBuf, skipped: BTreeSet<PathBuf>) -> Result<Self> {
        let mut pending = vec![root.clone()];
        let mut stamps = BTreeMap::new();
        if let Some(repo) = Repo::find(&root)? {
            pending.extend(["config", "hooks"].map(|name| repo.common_dir().join(name)));
            let head = format!("{:?} {:?}", repo.head_branch(), repo.find_commit("HEAD"));
            let index = repo.git(["ls-files", "-z", "--stage"]).run()?.stdout;
            // Specs and reports are committed there, beside our own files.
            let committed = repo.git(["ls-files", "-z", "--", REVIEW_DIR]).run()?.text();
            pending.extend(committed.split_terminator('\0').map(|path| root.join(path)));
            stamps.insert(root.join(".git/HEAD"), Stamp::Git(head.into()));
            stamps.insert(root.join(".git/index"), Stamp::Git(index));
        }
        while let Some(path) = pending.pop() {
            let Ok(file) = path.symlink_metadata() else { continue };
            if !file.is_dir() {
                let (size, modified) = (file.len(), file.modified().ok());
                stamps.insert(
                    path,
                    Stamp::File { size, modified, is_executable: platform::is_executable(&file) },
                );
            } else if !path.ends_with(".git") && !skipped.contains(&path) {
                pending.extend(
                    std::fs::read_dir(path)
                        .into_iter()
                        .flatten()
                        .flatten()
                        .map(|entry| entry.path()),
                );
            }
            if stamps.len() > MOST_FILES {
                return Err(Error::usage(format!(
                    "{} has too many files to watch for changes",
                    root.display()
                )));
            }
        }
        Ok(Self { root, skipped, stamps })
    }
}

/// Returns the directories in which git would ignore a new file too. It lists a directory as
/// ignored even if that is only so of the files that are in it now.
fn ignored_dirs(root: &Path) -> Result<Vec<PathBuf>> {
    const NEW_FILE: &str = "new-file";
    let list = ["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"];
    let listing = git::command(root, list).run()?.text();
    let dirs = listing.split('\0').filter(|path| path.ends_with('/'));
    let new_files: String = dirs.flat_map(|dir| ["./", dir, NEW_FILE, "\0"]).collect();
    // It exits with 1 if it ignores none.
    let check = git::command(root, ["check-ignore", "-z", "--stdin", "--no-index"]);
    let ignored = check.input(new_files).output()?.text();
    Ok(ignored
        .split('\0')
        .filter_map(|path| Some(root.join(path.strip_suffix(NEW_FILE)?)))
        .collect())
}
