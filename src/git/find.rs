//! Finds files in a commit by name, reading only the directories that could hold them.

use std::path::{Component, Path};

use git2::{FileMode, Tree};

use super::Repo;
use crate::model::{Oid, Result};

impl Repo {
    /// Returns the files of `commit` that fit `glob` from `dir`, in any letter case. `dir` is empty,
    /// or ends in a slash. A symlink to a file of the commit stands for that file.
    pub fn find_files(&self, commit: &Oid, dir: &str, glob: &str) -> Result<Vec<String>> {
        let mut found = Vec::new();
        if !self.has_commit(commit) {
            return Ok(found);
        }
        let mut tree = self.inner.find_commit(self.id(commit)?)?.tree()?;
        if !dir.is_empty() {
            let entry = tree.get_path(Path::new(dir));
            let Ok(below) = entry.and_then(|it| self.inner.find_tree(it.id())) else {
                return Ok(found);
            };
            tree = below;
        }
        let glob = glob.to_lowercase();
        self.find_in(&tree, dir, &glob.split('/').collect::<Vec<_>>(), &mut found)?;
        Ok(found)
    }

    fn find_in(
        &self,
        tree: &Tree,
        dir: &str,
        names: &[&str],
        found: &mut Vec<String>,
    ) -> Result<()> {
        let Some((&wanted, rest)) = names.split_first() else { return Ok(()) };
        if wanted == "**" {
            self.find_in(tree, dir, if rest.is_empty() { &["*"] } else { rest }, found)?;
        }
        for entry in tree {
            let name = String::from_utf8_lossy(entry.name_bytes());
            if !fast_glob::glob_match(wanted, name.to_lowercase()) {
                continue;
            }
            let (path, mode) = (format!("{dir}{name}"), entry.filemode());
            let below = if wanted == "**" { names } else { rest };
            if mode == i32::from(FileMode::Tree) {
                self.find_in(
                    &self.inner.find_tree(entry.id())?,
                    &format!("{path}/"),
                    below,
                    found,
                )?;
            } else if below.is_empty() && mode == i32::from(FileMode::Link) {
                let link = self.inner.find_blob(entry.id()).ok();
                found.extend(link.and_then(|it| followed(dir, str::from_utf8(it.content()).ok()?)));
            } else if below.is_empty() {
                found.push(path);
            }
        }
        Ok(())
    }
}

/// Returns where a symlink in `dir` leads, unless that is out of the repository.
fn followed(dir: &str, link: &str) -> Option<String> {
    let mut names: Vec<_> = dir.split_terminator('/').collect();
    for step in Path::new(link).components() {
        match step {
            Component::Normal(name) => names.push(name.to_str()?),
            Component::ParentDir => drop(names.pop()?),
            Component::CurDir => {}
            Component::RootDir | Component::Prefix(_) => return None,
        }
    }
    Some(names.join("/"))
}
