//! The records on file that have been loaded for one commit so far.

use std::collections::BTreeMap;

use super::{Records, check_readable};
use crate::model::{Oid, Record, Result};
use crate::project::Project;
use crate::store::Key;
use crate::store::records::{RecordFile, RecordSearch};
use crate::verdict::{Archive, Label, Tag};

pub struct Files<'a> {
    project: &'a Project,
    commit: &'a Oid,
    key: Option<&'a Key>,
    search: RecordSearch<'a>,
    /// Each file that has been opened, oldest first; `None` if its seal does not hold.
    opened: BTreeMap<RecordFile, Option<Record>>,
    /// What release 0.1 stored.
    pub version1: Records,
}

/// Returns the key, if there may be anything to open with it.
pub fn key(project: &Project) -> Result<Option<Key>> {
    if project.store.record_dirs().any(|dir| dir.exists()) { Key::load() } else { Ok(None) }
}

impl<'a> Files<'a> {
    /// Loads the records about `commit` itself.
    pub fn of_commit(
        project: &'a Project,
        key: Option<&'a Key>,
        commit: &'a Oid,
        version1: Records,
    ) -> Result<Self> {
        let search = project.store.search_records(key);
        let mut files = Self { project, commit, key, search, opened: BTreeMap::new(), version1 };
        files.add(&[Tag::commit(commit)], |file, _| file.may_be_about(commit))?;
        Ok(files)
    }

    /// Loads the records of the lines that have this digest. Returns whether any was new.
    pub fn add_same_lines(&mut self, digest: &str) -> Result<bool> {
        let before = self.opened.len();
        let tags = [Tag::change(digest), Tag::unknown_change()];
        self.add(&tags, |file, is_filed| is_filed.is_some() || file.may_have_lines(digest))?;
        Ok(self.opened.len() > before)
    }

    pub fn is_store_empty(&self) -> bool {
        self.search.is_empty()
    }

    pub fn records(&self) -> Result<Records> {
        let mut all: Vec<_> = self.loaded().cloned().collect();
        // A key that is taken off the list stops counting at once.
        let signers = || self.project.signers();
        all.retain(|record| record.signer.as_ref().is_none_or(|key| signers().contains(key)));
        all.sort_by_key(|record| record.signer.is_none());
        check_readable(&all, self.commit)?;
        let broken = self.opened.iter().filter(|(_, record)| record.is_none());
        let rejected = broken.filter(|(file, _)| file.may_be_about(self.commit)).count();
        Ok(Records { all, rejected: self.version1.rejected + rejected })
    }

    fn add(
        &mut self,
        tags: &[Tag],
        is_wanted: impl Fn(&RecordFile, Option<&(Label, usize)>) -> bool,
    ) -> Result<()> {
        for (file, filed) in self.search.find(tags) {
            if !self.opened.contains_key(&file) && is_wanted(&file, filed.as_ref()) {
                let record = match self.key {
                    Some(key) => self.search.open(&file, key)?,
                    None => None,
                };
                self.opened.insert(file, record);
            }
        }
        Ok(())
    }
}

impl Archive for Files<'_> {
    fn load(&mut self, tags: &[Tag], is_wanted: &dyn Fn(&Label, usize) -> bool) -> Result<()> {
        self.add(tags, |_, filed| filed.is_none_or(|(label, count)| is_wanted(label, *count)))
    }

    fn loaded(&self) -> impl Iterator<Item = &Record> {
        self.version1.all.iter().chain(self.opened.values().flatten())
    }
}
