//! Questions about ancestry.

use git2::ErrorCode;

use super::{Repo, ours};
use crate::model::{Oid, Result};

impl Repo {
    pub fn is_shallow(&self) -> bool {
        self.inner.is_shallow()
    }

    pub fn has_commit(&self, commit: &Oid) -> bool {
        self.id(commit).is_ok_and(|id| self.inner.find_commit(id).is_ok())
    }

    /// Returns the best common ancestors, in an order that is the same in every clone.
    pub(super) fn merge_bases(&self, one: &Oid, other: &Oid) -> Result<Vec<Oid>> {
        match self.inner.merge_bases(self.id(one)?, self.id(other)?) {
            Ok(bases) => {
                let mut bases: Vec<_> = bases.iter().copied().map(ours).collect();
                bases.sort();
                Ok(bases)
            }
            Err(error) if is_unrelated(&error) => Ok(Vec::new()),
            Err(error) => Err(error.into()),
        }
    }

    /// Returns the commit that `commit` merges, if it is a merge.
    pub fn merged_by(&self, commit: &Oid) -> Option<Oid> {
        self.inner.find_commit(self.id(commit).ok()?).ok()?.parent_id(1).ok().map(ours)
    }

    /// Returns a local branch that is at `commit`.
    pub fn branch_at(&self, commit: &Oid) -> Option<String> {
        let id = self.id(commit).ok()?;
        let mut branches = self.inner.references_glob("refs/heads/*").ok()?.flatten();
        let branch = branches.find(|branch| branch.target() == Some(id))?;
        Some(String::from_utf8_lossy(branch.shorthand_bytes()).into())
    }

    /// Returns one best common ancestor, if the history that is here has one.
    pub fn merge_base(&self, one: &Oid, other: &Oid) -> Result<Option<Oid>> {
        match self.inner.merge_base(self.id(one)?, self.id(other)?) {
            Ok(base) => Ok(Some(ours(base))),
            Err(error) if is_unrelated(&error) => Ok(None),
            Err(error) => Err(error.into()),
        }
    }

    /// Returns whether `ancestor` is `commit` or in its history.
    pub fn contains(&self, commit: &Oid, ancestor: &Oid) -> bool {
        self.merge_base(commit, ancestor).is_ok_and(|base| base.as_ref() == Some(ancestor))
    }

    /// Returns `commit` and its first parents, newest first.
    pub fn first_parents(&self, commit: &Oid) -> impl Iterator<Item = Oid> {
        let first = self.id(commit).ok().and_then(|id| self.inner.find_commit(id).ok());
        std::iter::successors(first, |commit| commit.parent(0).ok()).map(|commit| ours(commit.id()))
    }

    /// Returns who wrote `commit`, when, and its subject: what a rebase leaves unchanged.
    pub fn authorship(&self, commit: &Oid) -> Result<String> {
        let commit = self.inner.find_commit(self.id(commit)?)?;
        let (author, text) = (commit.author(), String::from_utf8_lossy);
        let subject = text(commit.summary_bytes().unwrap_or_default());
        Ok(format!("{} {} {subject}", text(author.email_bytes()), author.when().seconds()))
    }

    /// Returns the first line of the message of `commit`, and its author's address.
    pub fn subject_and_author(&self, commit: &Oid) -> Result<(String, String)> {
        let commit = self.inner.find_commit(self.id(commit)?)?;
        let (author, text) = (commit.author(), String::from_utf8_lossy);
        Ok((
            text(commit.summary_bytes().unwrap_or_default()).into(),
            text(author.email_bytes()).into(),
        ))
    }

    pub fn message(&self, commit: &Oid) -> Result<String> {
        let commit = self.inner.find_commit(self.id(commit)?)?;
        Ok(String::from_utf8_lossy(commit.message_bytes()).trim().into())
    }

    /// Returns the first commit after `commit`, among the first parents of `tip`, that changed or
    /// removed this line of `path`.
    pub fn next_change_of(&self, commit: &Oid, path: &str, line: u64, tip: &Oid) -> Option<Oid> {
        // Run forwards, blame names the last commit that still had the line.
        let blame = self
            .git(["blame", "--reverse", "--first-parent", "--porcelain", "--no-textconv"])
            .args(["--ignore-revs-file=", &format!("-L{line},{line}"), &format!("{commit}..{tip}")])
            .args(["--", path]);
        let last: Oid = blame.run().ok()?.text().split(' ').next()?.parse().ok()?;
        let mut next = None;
        for older in self.first_parents(tip) {
            if older == last {
                return next;
            }
            next = Some(older);
        }
        None
    }

    /// Returns the messages in the log of the ref called `name`, newest first.
    pub fn reflog_messages(&self, name: &str) -> Vec<String> {
        let Ok(log) = self.inner.reflog(name) else { return Vec::new() };
        log.iter()
            .map(|entry| String::from_utf8_lossy(entry.message_bytes().unwrap_or_default()).into())
            .collect()
    }

    /// A fetch or a push says so in the ref's log, and `git update-ref` says nothing.
    pub fn was_set_by_hand(&self, name: &str) -> bool {
        self.reflog_messages(name).first().is_some_and(String::is_empty)
    }

    /// Returns where the ref called `name` has been, newest first. A rename keeps that.
    pub fn former_tips(&self, name: &str) -> Vec<Oid> {
        let Ok(log) = self.inner.reflog(name) else { return Vec::new() };
        log.iter().map(|entry| ours(entry.id_new())).collect()
    }

    /// Returns the commits in the history of `commit` but not of `base`, which may be the empty tree.
    pub fn commits_between(&self, base: &Oid, commit: &Oid) -> Result<Vec<Oid>> {
        let mut walk = self.inner.revwalk()?;
        walk.push(self.id(commit)?)?;
        if self.has_commit(base) {
            walk.hide(self.id(base)?)?;
        }
        walk.map(|id| Ok(ours(id?))).collect()
    }
}

/// A missing object is reported with the same code, and is no proof that there is no merge base.
fn is_unrelated(error: &git2::Error) -> bool {
    error.code() == ErrorCode::NotFound && error.class() != git2::ErrorClass::Odb
}
