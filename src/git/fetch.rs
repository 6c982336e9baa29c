//! Fetches what a clone lacks.

use super::Repo;
use crate::model::{Oid, Result};
use crate::process::Command;

impl Repo {
    /// Brings the remote-tracking ref of `branch` up to date, even in a single-branch clone.
    pub fn fetch_branch(&self, remote: &str, branch: &str) -> Result<()> {
        let refspec = format!("+refs/heads/{branch}:refs/remotes/{remote}/{branch}");
        self.fetch().args(["--", remote, &refspec]).run().map(drop)
    }

    /// Fetches the objects of a ref or a commit id, and moves no ref.
    pub fn fetch_objects(&self, remote: &str, source: &str) -> Result<()> {
        self.fetch().args(["--refmap=", "--", remote, source]).run().map(drop)
    }

    /// Fetches the history that a shallow clone left out.
    pub fn unshallow(&self, remote: &str) -> Result<()> {
        self.fetch().args(["--unshallow", "--", remote]).run().map(drop)
    }

    /// In a partial clone, fetches in one go the files of `commit` that were left on the remote.
    pub(super) fn fetch_files_of(&self, commit: &Oid) -> Result<()> {
        let is_promisor =
            |name: &&str| self.config(&format!("remote.{name}.promisor")) == Some("true");
        let Some(remote) = self.remotes().into_iter().find(is_promisor) else { return Ok(()) };
        let list = ["rev-list", "--objects", "--no-walk", "--missing=print", commit.as_str()];
        let objects = self.git(list).run()?.text();
        let missing: Vec<_> = objects.lines().filter_map(|line| line.strip_prefix('?')).collect();
        if !missing.is_empty() {
            let fetch = self.fetch().args(["--filter=blob:none", "--stdin", "--", remote]);
            fetch.input(missing.join("\n")).run()?;
        }
        Ok(())
    }

    fn fetch(&self) -> Command {
        self.git(["-c", "core.hooksPath=/dev/null", "fetch", "--quiet", "--no-tags"]).args([
            "--no-write-fetch-head",
            "--no-recurse-submodules",
            "--no-auto-gc",
        ])
    }
}
