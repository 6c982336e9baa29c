//! What a commit would add to a branch.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Repo;
use super::replay::Base;
use crate::model::{Error, Oid, Result, text};

/// A branch that something could land on.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Target {
    /// `None` where the repository has no remote.
    pub remote: Option<String>,
    pub branch: String,
    /// `None` before the first push.
    pub tip: Option<Oid>,
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.remote {
            Some(remote) => write!(f, "{remote}/{}", self.branch),
            None => f.write_str(&self.branch),
        }
    }
}

/// A commit, measured against a target.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Change {
    pub commit: Oid,
    /// The merge base, or the merge of several, or the empty tree where the two share no history.
    pub base: Oid,
    pub target: Target,
}

impl Change {
    /// Returns whether the target has the commit already.
    pub fn is_empty(&self) -> bool {
        self.commit == self.base
    }

    pub fn is_fast_forward(&self) -> bool {
        self.target.tip.as_ref().is_none_or(|tip| *tip == self.base)
    }
}

/// One path of a diff. A move shows under both its names.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FileChange {
    pub path: String,
    /// How many were added or removed; none in a binary file.
    pub lines: usize,
}

impl Repo {
    /// Returns `branch` on `remote`, whose tip is its remote-tracking ref, or the local branch.
    pub fn target(&self, remote: Option<&str>, branch: &str) -> Target {
        let name = match remote {
            Some(remote) => format!("refs/remotes/{remote}/{branch}"),
            None => format!("refs/heads/{branch}"),
        };
        Target { remote: remote.map(Into::into), branch: branch.into(), tip: self.reference(&name) }
    }

    /// Returns the target that someone typed, as `main` or `origin/main`; the default for `None`.
    pub fn named_target(&self, name: Option<&str>) -> Target {
        let Some(name) = name else { return self.default_target() };
        let name = name.trim_start_matches("refs/heads/").trim_start_matches("refs/remotes/");
        match name.split_once('/') {
            Some((remote, branch)) if self.remotes().contains(&remote) => {
                self.target(Some(remote), branch)
            }
            _ => self.target(self.main_remote(), name),
        }
    }

    /// Measures `commit` against `target`.
    pub fn change(&self, commit: &Oid, target: &Target) -> Result<Change> {
        let fetch =
            format!("git fetch {}", text::shell_word(target.remote.as_deref().unwrap_or("--all")));
        if let Some(missing) =
            [commit].into_iter().chain(&target.tip).find(|id| !self.has_commit(id))
        {
            return Err(Error::failed(format!("Commit {} is not in this clone", missing.short()))
                .hint(fetch));
        }
        let base = match &target.tip {
            Some(tip) => self.joined_base(commit, tip)?,
            None => None,
        };
        let base = match base {
            Some(Base::At(base)) => base,
            Some(Base::Conflicting) => {
                let why = format!(
                    "{} has several merge bases with {target}, which conflict, so what a merge would do cannot be shown",
                    commit.short()
                );
                let merge = format!("git merge {}", text::shell_word(&target.to_string()));
                return Err(Error::usage(why).hint(merge));
            }
            None if self.is_shallow() && target.tip.is_some() => {
                let why = format!(
                    "This clone is too shallow to tell where {} left {target}",
                    commit.short()
                );
                return Err(Error::failed(why).hint(format!("{fetch} --unshallow")));
            }
            None => self.empty_tree()?,
        };
        Ok(Change { commit: commit.clone(), base, target: target.clone() })
    }

    /// Returns each path that differs between two commits or trees.
    pub fn changed_paths(&self, from: &Oid, to: &Oid) -> Result<Vec<String>> {
        let paths = self.diff_tree(&["--name-only", "--no-renames"], from, to)?;
        Ok(String::from_utf8_lossy(&paths).split_terminator('\0').map(Into::into).collect())
    }

    /// The same with their sizes. git's own count obeys attributes, which a change can set.
    ///
    /// A file that `is_generated` counts no lines. Past the limit of a diff, one counts all of its own.
    pub fn changed_files(
        &self,
        change: &Change,
        is_generated: impl Fn(&str) -> bool,
    ) -> Result<Vec<FileChange>> {
        let mut files = Vec::new();
        for diff in self.diff(&change.base, &change.commit, |file| is_generated(file.path()))? {
            let mut lines = diff.changed_lines().count();
            if diff.is_past_the_limit {
                let content = self.content(diff.sides().next_back())?;
                lines = lines.max(memchr::memchr_iter(b'\n', &content).count());
            }
            let moved_from = diff.old.as_ref().filter(|old| old.path != diff.path());
            files.extend(moved_from.map(|old| FileChange { path: old.path.clone(), lines: 0 }));
            files.push(FileChange { path: diff.path().into(), lines });
        }
        Ok(files)
    }
}
