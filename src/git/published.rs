//! A ref on the remote that holds files, which several people add to.

use std::collections::HashSet;
use std::path::Path;
use std::time::Duration;

use git2::build::TreeUpdateBuilder;
use git2::{FileMode, Signature, TreeEntry, TreeWalkMode, TreeWalkResult};

use super::fetch::FETCH;
use super::{Repo, ours};
use crate::model::{Error, Oid, Result};

/// Outside `refs/heads/`, so that no clone fetches it unasked and no forge builds it.
pub const PUBLISHED_REF: &str = "refs/mergeseal/receipts";
const FETCHED_REF: &str = "refs/mergeseal/fetched";

type ChangedDirs = (HashSet<String>, Vec<(String, Oid)>);

impl Repo {
    /// Returns the ref's commit on `remote` and fetches it; `None` if nothing is published there.
    pub fn fetch_published(&self, remote: &str, timeout: Duration) -> Result<Option<Oid>> {
        let listing =
            self.git(["ls-remote", "--", remote, PUBLISHED_REF]).foreground().timeout(timeout);
        let listing = listing.run()?.text();
        let Some(tip) = listing.lines().find_map(|line| line.strip_suffix(PUBLISHED_REF)) else {
            return Ok(None);
        };
        let tip: Oid = tip.trim().parse()?;
        // git moves a ref only once it has all the objects.
        let is_fetched = self.reference(FETCHED_REF).as_ref() == Some(&tip);
        if !is_fetched && !self.has_all_of(&tip) {
            // The local ref lets the next fetch be incremental. Two at once may race for it, and
            // the loser has the objects all the same.
            let refspec = format!("+{PUBLISHED_REF}:{FETCHED_REF}");
            let fetch = self.git(FETCH).args(["--", remote, &refspec]);
            let fetched = fetch.foreground().timeout(timeout).run();
            if !self.has_all_of(&tip) {
                return Err(fetched
                    .err()
                    .unwrap_or_else(|| Error::failed(format!("{PUBLISHED_REF} was rewritten"))));
            }
        }
        self.fetch_files_of(&tip)?;
        Ok(Some(tip))
    }

    /// Returns the top directories of `new` that differ from those of `old`, or are gone, and the
    /// path and the blob of each file that is in them now. The others are not read.
    pub fn changed_dirs(&self, old: Option<&Oid>, new: &Oid) -> Result<ChangedDirs> {
        let mut dirs = HashSet::new();
        let mut files = Vec::new();
        if old == Some(new) {
            return Ok((dirs, files));
        }
        let tree = |commit| Ok::<_, Error>(self.inner.find_commit(self.id(commit)?)?.tree()?);
        let (old, new) = (old.map(tree).transpose()?, tree(new)?);
        let name = |entry: &TreeEntry| String::from_utf8_lossy(entry.name_bytes()).into_owned();
        let mut unchanged = HashSet::new();
        for entry in old.iter().flatten() {
            if new.get_name_bytes(entry.name_bytes()).is_some_and(|now| now.id() == entry.id()) {
                unchanged.insert(name(&entry));
            } else {
                dirs.insert(name(&entry));
            }
        }
        new.walk(TreeWalkMode::PreOrder, |dir, entry| {
            if dir.is_empty() && unchanged.contains(&name(entry)) {
                return TreeWalkResult::Skip;
            }
            if entry.kind() == Some(git2::ObjectType::Blob) {
                files.push((format!("{dir}{}", name(entry)), ours(entry.id())));
            }
            TreeWalkResult::Ok
        })?;
        Ok((dirs, files))
    }

    pub fn blob(&self, blob: &Oid) -> Result<Vec<u8>> {
        Ok(self.inner.find_blob(self.id(blob)?)?.content().to_vec())
    }

    /// Makes a commit that adds `files` to `parent`, unless it has them all. No ref moves.
    pub fn commit_files(
        &self,
        parent: Option<&Oid>,
        files: &[(String, String)],
        message: &str,
    ) -> Result<Option<Oid>> {
        let repo = &self.inner;
        let parent =
            parent.map(|parent| Ok::<_, Error>(repo.find_commit(self.id(parent)?)?)).transpose()?;
        let before = match &parent {
            Some(parent) => parent.tree()?,
            None => repo.find_tree(repo.treebuilder(None)?.write()?)?,
        };
        let mut update = TreeUpdateBuilder::new();
        for (path, content) in files {
            update.upsert(Path::new(path), repo.blob(content.as_bytes())?, FileMode::Blob)?;
        }
        let after = repo.find_tree(update.create_updated(repo, &before)?)?;
        if after.id() == before.id() {
            return Ok(None);
        }
        let author = Signature::now(self.config("user.name").unwrap_or("mergeseal"), &self.user())?;
        let parents: Vec<_> = parent.iter().collect();
        Ok(Some(ours(repo.commit(None, &author, &author, message, &after, &parents)?)))
    }

    /// Never forces, so the remote refuses it if someone else has published in the meantime.
    pub fn push_published(&self, remote: &str, commit: &Oid) -> Result<()> {
        let push = self.git([
            "push",
            "--quiet",
            "--no-verify",
            "--no-follow-tags",
            "--recurse-submodules=no",
        ]);
        push.args(["--", remote, &format!("{commit}:{PUBLISHED_REF}")]).foreground().run().map(drop)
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
}
