//! Replays a change on another base.

use git2::{Odb, Repository};

use super::{Repo, ours};
use crate::model::{Oid, Result};

impl Repo {
    /// Returns the tree that comes of making the change from `base` to `commit` on `onto`, or
    /// `None` if they conflict. Either base may be the empty tree. Nothing is written.
    pub fn replay(&self, base: &Oid, commit: &Oid, onto: &Oid) -> Result<Option<Oid>> {
        if base == onto {
            return self.tree_of(commit).map(Some);
        }
        [base, commit, onto].into_iter().try_for_each(|side| self.fetch_files_of(side))?;
        // The objects alone have no attributes, so no merge driver can smooth a conflict over.
        let objects = Odb::new_ext(self.format())?;
        objects.add_disk_alternate(&self.common_dir().join("objects").to_string_lossy())?;
        objects.add_new_mempack_backend(1000)?;
        let scratch = Repository::from_odb(objects)?;
        let tree = |id| {
            Ok::<_, crate::model::Error>(scratch.find_object(self.id(id)?, None)?.peel_to_tree()?)
        };
        let mut merged = scratch.merge_trees(&tree(base)?, &tree(onto)?, &tree(commit)?, None)?;
        if merged.has_conflicts() {
            return Ok(None);
        }
        Ok(Some(ours(merged.write_tree_to(&scratch)?)))
    }
}
