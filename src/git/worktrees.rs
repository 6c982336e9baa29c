//! The places where work lies: branches, and the worktrees that have them checked out.

use std::path::PathBuf;

use super::{Repo, ours};
use crate::model::Oid;

#[derive(Debug)]
pub struct Worktree {
    pub root: PathBuf,
    pub branch: Option<String>,
    pub head: Option<Oid>,
}

impl Repo {
    /// Returns each ref below `prefix`, such as `refs/heads/`, by the rest of its name.
    pub fn tips(&self, prefix: &str) -> Vec<(String, Oid)> {
        let Ok(references) = self.inner.references_glob(&format!("{prefix}*")) else {
            return Vec::new();
        };
        let tip = |reference: git2::Reference| {
            let name = str::from_utf8(reference.name_bytes()).ok()?.strip_prefix(prefix)?;
            Some((name.to_owned(), ours(reference.target()?)))
        };
        let mut tips: Vec<_> = references.flatten().filter_map(tip).collect();
        tips.sort();
        tips
    }

    /// Returns the worktrees that are still there, this one first.
    pub fn worktrees(&self) -> Vec<Worktree> {
        let describe = |repo: &Self| Worktree {
            root: repo.root().into(),
            branch: repo.head_branch(),
            head: repo.reference("HEAD"),
        };
        let mut roots: Vec<_> = self.main_worktree().into_iter().collect();
        let linked = std::fs::read_dir(self.common_dir().join("worktrees"));
        for entry in linked.into_iter().flatten().flatten() {
            let worktree = self.inner.find_worktree(&entry.file_name().to_string_lossy());
            roots.extend(worktree.ok().map(|worktree| worktree.path().to_owned()));
        }
        let mut all = vec![describe(self)];
        for root in roots.iter().filter(|root| *root != self.root() && root.join(".git").exists()) {
            if let Ok(Some(repo)) = Self::find(root)
                && repo.common_dir() == self.common_dir()
                && all.iter().all(|known| known.root != repo.root())
            {
                all.push(describe(&repo));
            }
        }
        all
    }
}
