//! Merges made in memory: replaying a change on another base, and joining several merge bases.

use git2::{FileFavor, MergeOptions, Odb, Repository, Signature, Time};

use super::{Repo, ours};
use crate::model::{Oid, Result, Subject};

impl Repo {
    /// Returns the tree that comes of making the change from `base` to `commit` on `onto`, or
    /// `None` if they conflict. Either base may be the empty tree. Nothing is written.
    pub fn replay(&self, base: &Oid, commit: &Oid, onto: &Oid) -> Result<Option<Oid>> {
        if base == onto {
            return self.tree_of(commit).map(Some);
        }
        self.merge(&self.scratch()?, base, commit, onto)
    }

    /// Like [`Self::replay`], but where lines conflict, those of `onto` stay. So the tree holds no line
    /// that is neither the change's nor in `onto`. It is written, so that git can compare it.
    pub fn replay_what_applies(&self, base: &Oid, commit: &Oid, onto: &Oid) -> Result<Option<Oid>> {
        if base == onto {
            return self.tree_of(commit).map(Some);
        }
        let objects = Repository::from_odb(self.inner.odb()?)?;
        let mut options = MergeOptions::new();
        options.file_favor(FileFavor::Ours);
        self.merge_with(&objects, [base, commit, onto], Some(&options))
    }

    /// Returns whether making `old` on the base of `new` gives the tree of `new`.
    ///
    /// The old commit may have been collected, or may never have been in this clone. Then its files
    /// are made again by replaying `new` backwards, which is known to have worked if that gives the
    /// old tree's id. That alone would prove too little: `new` might also undo something that the
    /// target has gained since, which on the old base changes nothing.
    pub fn is_replay(&self, old: &Subject, new: &Subject) -> Result<bool> {
        if old.base == new.base {
            return Ok(old.tree == new.tree);
        }
        let scratch = self.scratch()?;
        if self.has_commit(&old.commit)
            && let Ok(tree) = self.merge(&scratch, &old.base, &old.commit, &new.base)
        {
            return Ok(tree.as_ref() == Some(&new.tree));
        }
        if self.merge(&scratch, &new.base, &new.commit, &old.base)?.as_ref() != Some(&old.tree) {
            return Ok(false);
        }
        Ok(self.merge(&scratch, &old.base, &old.tree, &new.base)?.as_ref() == Some(&new.tree))
    }

    /// Returns the base from which a merge of the two is made; `None` if they share no history.
    ///
    /// Where they have several merge bases git first merges those, so no single one shows what a
    /// merge would do. This makes the same commit. It is on no branch, and has one id everywhere.
    pub(super) fn joined_base(&self, one: &Oid, other: &Oid) -> Result<Option<Base>> {
        let mut bases = self.merge_bases(one, other)?.into_iter();
        let Some(mut joined) = bases.next() else { return Ok(None) };
        for base in bases {
            let ancestor = match self.joined_base(&joined, &base)? {
                Some(Base::At(ancestor)) => ancestor,
                Some(Base::Conflicting) => return Ok(Some(Base::Conflicting)),
                None => self.empty_tree()?,
            };
            let objects = Repository::from_odb(self.inner.odb()?)?;
            let Some(tree) = self.merge(&objects, &ancestor, &base, &joined)? else {
                return Ok(Some(Base::Conflicting));
            };
            joined = self.commit_join(&tree, [&joined, &base])?;
        }
        Ok(Some(Base::At(joined)))
    }

    fn commit_join(&self, tree: &Oid, parents: [&Oid; 2]) -> Result<Oid> {
        let one = self.inner.find_commit(self.id(parents[0])?)?;
        let other = self.inner.find_commit(self.id(parents[1])?)?;
        // Walks of the history rely on a commit being no older than its parents.
        let time = Time::new(one.time().seconds().max(other.time().seconds()), 0);
        let author = Signature::new("mergeseal", "mergeseal", &time)?;
        let tree = self.inner.find_tree(self.id(tree)?)?;
        Ok(ours(self.inner.commit(
            None,
            &author,
            &author,
            "Merge bases",
            &tree,
            &[&one, &other],
        )?))
    }

    /// Returns a repository that reads our objects, and keeps what it writes in memory.
    fn scratch(&self) -> Result<Repository> {
        let objects = Odb::new_ext(self.format())?;
        objects.add_disk_alternate(&self.common_dir().join("objects").to_string_lossy())?;
        objects.add_new_mempack_backend(1000)?;
        Ok(Repository::from_odb(objects)?)
    }

    /// `objects` has no attributes, so no merge driver can smooth a conflict over.
    fn merge(
        &self,
        objects: &Repository,
        base: &Oid,
        top: &Oid,
        onto: &Oid,
    ) -> Result<Option<Oid>> {
        self.merge_with(objects, [base, top, onto], None)
    }

    fn merge_with(
        &self,
        objects: &Repository,
        [base, top, onto]: [&Oid; 3],
        options: Option<&MergeOptions>,
    ) -> Result<Option<Oid>> {
        let tree = |id: &Oid| -> Result<git2::Tree> {
            if self.has_commit(id) {
                self.fetch_files_of(id)?;
            }
            Ok(objects.find_object(self.id(id)?, None)?.peel_to_tree()?)
        };
        let mut merged = objects.merge_trees(&tree(base)?, &tree(onto)?, &tree(top)?, options)?;
        if merged.has_conflicts() {
            return Ok(None);
        }
        Ok(Some(ours(merged.write_tree_to(objects)?)))
    }
}

/// What a change is measured from.
pub(super) enum Base {
    At(Oid),
    /// There are several merge bases, and they conflict with each other.
    Conflicting,
}
