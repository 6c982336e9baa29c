//! Fetches what a clone lacks.

use std::time::Duration;

use super::Repo;
use crate::model::{Oid, Result};
use crate::process::Command;

#[rustfmt::skip]
pub(super) const FETCH: [&str; 8] = [
    "-c", "core.hooksPath=/dev/null", "fetch", "--quiet", "--no-tags", "--no-write-fetch-head",
    "--no-recurse-submodules", "--no-auto-gc",
];

impl Repo {
    /// Brings the remote-tracking ref of `branch` up to date, even in a single-branch clone.
    pub fn fetch_branch(&self, remote: &str, branch: &str) -> Result<()> {
        self.branch_fetch(remote, branch).run().map(drop)
    }

    /// Like [`Self::fetch_branch`], for a caller that has other ways to go on.
    pub fn fetch_branch_within(&self, remote: &str, branch: &str, time: Duration) -> Result<()> {
        self.branch_fetch(remote, branch).timeout(time).run().map(drop)
    }

    fn branch_fetch(&self, remote: &str, branch: &str) -> Command {
        let refspec = format!("+refs/heads/{branch}:refs/remotes/{remote}/{branch}");
        self.git(FETCH).args(["--", remote, &refspec])
    }

    /// Asks `remote` for its default branch, fetches it, and records it as a clone would have.
    pub fn fetch_default_branch(&self, remote: &str) -> Result<()> {
        let listing = self.git(["ls-remote", "--symref", "--", remote, "HEAD"]).run()?.text();
        let branch = listing
            .lines()
            .find_map(|line| line.strip_prefix("ref: refs/heads/")?.strip_suffix("\tHEAD"));
        let Some(branch) = branch else { return Ok(()) };
        self.fetch_branch(remote, branch)?;
        let [head, target] = ["HEAD", branch].map(|name| format!("refs/remotes/{remote}/{name}"));
        self.git(["symbolic-ref", &head, &target]).run().map(drop)
    }

    /// Returns whether `commit` is here with all that it refers to. A fetch writes commits first, so
    /// one that is still running, or was cut short, leaves them without their files.
    pub fn has_all_of(&self, commit: &Oid) -> bool {
        let walk = ["rev-list", "--quiet", "--objects", "--missing=allow-promisor"];
        self.has_commit(commit)
            && self.git(walk).args([commit.as_str(), "--not", "--all"]).run().is_ok()
    }

    /// Fetches in one go those of `commits` of which anything is missing.
    pub fn fetch_commits<'a>(
        &self,
        remote: &str,
        commits: impl IntoIterator<Item = &'a Oid>,
    ) -> Result<()> {
        let missing = commits.into_iter().filter(|commit| !self.has_all_of(commit));
        let missing: Vec<_> = missing.map(Oid::as_str).collect();
        if !missing.is_empty() {
            self.git(FETCH).args(["--stdin", "--", remote]).input(missing.join("\n")).run()?;
        }
        Ok(())
    }

    /// Fetches the objects of a ref or a commit id, and moves no ref.
    pub fn fetch_objects(&self, remote: &str, source: &str) -> Result<()> {
        self.git(FETCH).args(["--refmap=", "--", remote, source]).run().map(drop)
    }

    pub fn fetch_objects_within(&self, remote: &str, source: &str, time: Duration) -> Result<()> {
        self.git(FETCH).args(["--refmap=", "--", remote, source]).timeout(time).run().map(drop)
    }

    /// Fetches the history that a shallow clone left out.
    pub fn unshallow(&self, remote: &str) -> Result<()> {
        self.git(FETCH).args(["--unshallow", "--", remote]).run().map(drop)
    }

    /// In a partial clone, fetches the files of `commit` that were left on the remote.
    pub(super) fn fetch_files_of(&self, commit: &Oid) -> Result<()> {
        if self.promisor().is_none() {
            return Ok(());
        }
        let list = ["rev-list", "--objects", "--no-walk", "--missing=print", commit.as_str()];
        // A clone without trees learns which files it lacks only once it has them.
        for _ in ["trees", "files"] {
            let objects = self.git(list).run()?.text();
            let missing = objects.lines().filter_map(|line| line.strip_prefix('?')?.parse().ok());
            let missing: Vec<_> = missing.collect();
            if missing.is_empty() {
                break;
            }
            self.fetch_blobs(&missing)?;
        }
        Ok(())
    }

    /// In a partial clone, fetches in one go those of `blobs` that were left on the remote.
    pub(super) fn fetch_blobs<'a>(&self, blobs: impl IntoIterator<Item = &'a Oid>) -> Result<()> {
        let Some(remote) = self.promisor() else { return Ok(()) };
        let objects = self.inner.odb()?;
        let missing =
            blobs.into_iter().filter(|blob| !self.id(blob).is_ok_and(|id| objects.exists(id)));
        let missing: Vec<_> = missing.map(Oid::as_str).collect();
        if !missing.is_empty() {
            // Having the commits must not be taken for having their files.
            let fetch = self.git(["-c", "fetch.negotiationAlgorithm=noop"]).args(FETCH);
            fetch
                .args(["--filter=blob:none", "--stdin", "--", remote])
                .input(missing.join("\n"))
                .run()?;
        }
        Ok(())
    }

    fn promisor(&self) -> Option<&str> {
        let is_promisor =
            |name: &&str| self.config(&format!("remote.{name}.promisor")) == Some("true");
        self.remotes().into_iter().find(is_promisor)
    }
}
