//! The published files of one remote: fetches them, with their index, and adds to them.
//!
//! A clone that has published keeps a copy of all the files. Any other, as in CI, fetches only
//! those that it looks up, unless there are few.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use tempfile::TempDir;

use super::index::{self, Index, Key};
use crate::git::SideRepo;
use crate::model::{Error, Oid, Result};
use crate::project::Project;
use crate::store::Lock;

/// Outside `refs/heads/`, so that no clone fetches it unasked and no forge builds it.
pub const RECEIPTS_REF: &str = "refs/mergeseal/receipts";
/// The remote's index with what it lacks added. Release 0.1 publishes files, and indexes none.
const CAUGHT_UP_REF: &str = "refs/caught-up";

/// Each round is won by someone, so this many people can publish at the same moment.
const MOST_ATTEMPTS: usize = 30;
const PUBLISH_TIMEOUT: Duration = Duration::from_mins(5);
const LISTING_TIMEOUT: Duration = Duration::from_mins(1);

/// What the remote has under each of [`ref_names`].
type Tips = [Option<Oid>; 3];

/// The files at one moment.
pub struct Ledger<'a> {
    side: SideRepo<'a>,
    index: Index,
    /// Where the side repository is, unless it is the clone's copy.
    _scratch: Option<TempDir>,
}

impl<'a> Ledger<'a> {
    /// Fetches enough to look files up. Returns `None` if nothing is published.
    pub fn to_search(
        project: &'a Project,
        remote: &'a str,
        timeout: Duration,
    ) -> Result<Option<Self>> {
        let tips = tips(project, remote, timeout)?;
        if let [Some(receipts), _, Some(_)] = &tips
            && !copy_dir(project).exists()
            && let Ok(Some(ledger)) = Self::without_a_copy(project, remote, receipts, timeout)
        {
            return Ok(Some(ledger));
        }
        Self::of_copy(project, remote, &tips, timeout)
    }

    /// Fetches all the files. Returns `None` if there are none.
    pub fn whole(project: &'a Project, remote: &'a str, timeout: Duration) -> Result<Option<Self>> {
        Self::of_copy(project, remote, &tips(project, remote, timeout)?, timeout)
    }

    /// Returns the blobs of the files that have any of `keys`, having fetched them.
    pub fn find(&self, keys: &[Key]) -> Result<BTreeSet<Oid>> {
        self.index.find(&self.side, keys)
    }

    /// Returns the blobs of all the files. It must have been fetched [whole](Self::whole).
    pub fn all(&self) -> Result<Vec<Oid>> {
        let Some(receipts) = self.side.reference(RECEIPTS_REF) else { return Ok(Vec::new()) };
        let files = self.side.differences(None, &self.side.tree(&receipts)?)?;
        Ok(files.into_iter().filter_map(|(_, _, blob)| blob).collect())
    }

    pub fn read(&self, blob: &Oid) -> Result<Vec<u8>> {
        self.side.blob(blob)
    }

    /// Returns `None` if the index is behind. A large one fails if no file is given by its id.
    fn without_a_copy(
        project: &'a Project,
        remote: &'a str,
        receipts: &Oid,
        timeout: Duration,
    ) -> Result<Option<Self>> {
        // Inside git's directory, the user's settings for this clone's path hold for it too.
        fs_err::create_dir_all(project.store.private())?;
        let scratch = TempDir::with_prefix_in("lookup-", project.store.private())?;
        let side = SideRepo::open(&project.repo, remote, scratch.path(), timeout)?;
        let [_, index_ref, root_ref] = &ref_names();
        side.fetch(&[root_ref])?;
        let Some(root) = side.reference(root_ref) else { return Ok(None) };
        if !index::is_of(&side, &root, receipts)? {
            // Someone may have published since the refs were listed.
            let [now, ..] = tips(project, remote, timeout)?;
            if !now.map_or(Ok(false), |now| index::is_of(&side, &root, &now))? {
                return Ok(None);
            }
        }
        let index = Index::at(&side, &root)?;
        if index.is_small() {
            side.fetch(&[index_ref])?;
            // The two refs differ if someone has just published, or the remote moves one at a time.
            let Some(whole) = side.reference(index_ref) else { return Ok(None) };
            if side.subject(&whole)? != side.subject(&root)? {
                return Ok(None);
            }
        } else {
            index.try_fetching(&side)?;
        }
        Ok(Some(Self { side, index, _scratch: Some(scratch) }))
    }

    fn of_copy(
        project: &'a Project,
        remote: &'a str,
        tips: &Tips,
        timeout: Duration,
    ) -> Result<Option<Self>> {
        if tips[0].is_none() {
            return Ok(None);
        }
        let _lock = lock(project)?;
        let LocalCopy { side, index } = LocalCopy::up_to_date(project, remote, tips, timeout)?;
        let index = index.map(|index| Index::at(&side, &index)).transpose()?;
        Ok(index.map(|index| Self { side, index, _scratch: None }))
    }
}

/// The clone's copy of the remote's refs. Whoever makes one holds the lock.
struct LocalCopy<'a> {
    side: SideRepo<'a>,
    /// It is of the receipts as they are now, if there are any.
    index: Option<Oid>,
}

impl<'a> LocalCopy<'a> {
    fn up_to_date(
        project: &'a Project,
        remote: &'a str,
        tips: &Tips,
        timeout: Duration,
    ) -> Result<Self> {
        let (dir, start) = (copy_dir(project), Instant::now());
        let refresh = || Self::refresh(SideRepo::open(&project.repo, remote, &dir, timeout)?, tips);
        // A kill may have left one of git's locks there. It holds nothing that the remote does not.
        refresh().or_else(|error| {
            if start.elapsed() >= timeout || fs_err::remove_dir_all(&dir).is_err() {
                return Err(error);
            }
            refresh()
        })
    }

    fn refresh(side: SideRepo<'a>, tips: &Tips) -> Result<Self> {
        let names = ref_names();
        let [_, index_ref, _] = &names;
        if side.reference(index_ref) != tips[1] {
            side.set_reference(CAUGHT_UP_REF, None)?;
        }
        let mut behind = Vec::new();
        for (name, tip) in names.iter().zip(tips) {
            match tip {
                None => side.set_reference(name, None)?,
                Some(_) if side.reference(name) != *tip => behind.push(name.as_str()),
                Some(_) => {}
            }
        }
        if !behind.is_empty() {
            side.fetch(&behind)?;
        }
        let mut index = side.reference(CAUGHT_UP_REF).or_else(|| side.reference(index_ref));
        if let Some(receipts) = side.reference(RECEIPTS_REF) {
            let current = Some(index::update(&side, index.as_ref(), &receipts)?);
            if current != index {
                side.set_reference(CAUGHT_UP_REF, current.as_ref())?;
            }
            index = current;
        }
        Ok(Self { side, index })
    }

    /// Pushes `files`, and an index of all. Does nothing if the remote has both.
    fn push(&self, files: &[(String, String)], message: &str) -> Result<()> {
        let (side, names) = (&self.side, ref_names());
        let [receipts, _, root] = names.each_ref().map(|name| side.reference(name));
        let added = side.commit_files(receipts.as_ref(), files, message)?;
        let Some(receipts) = added.or(receipts) else { return Ok(()) };
        let index = index::update(side, self.index.as_ref(), &receipts)?;
        let root = index::root_alone(side, root.as_ref(), &index)?;
        let updates = [&receipts, &index, &root].into_iter().zip(names.iter().map(String::as_str));
        let is_news = |(commit, name): &(&Oid, &str)| side.reference(name).as_ref() != Some(commit);
        let updates: Vec<_> = updates.filter(is_news).collect();
        if updates.is_empty() {
            return Ok(());
        }
        side.push(&updates).map_err(may_not_push)?;
        side.set_reference(CAUGHT_UP_REF, None)?;
        updates.iter().try_for_each(|(commit, name)| side.set_reference(name, Some(commit)))
    }
}

/// Adds `files` to the remote. A push that loses a race is made again on top of the winner's.
pub fn add(
    project: &Project,
    remote: &str,
    files: &[(String, String)],
    message: &str,
) -> Result<()> {
    let _lock = lock(project)?;
    let mut pushed = Ok(());
    // The winner may still hold the ref's lock, so one refusal with no movement proves nothing.
    let mut tried: Vec<Tips> = Vec::new();
    while tried.len() < MOST_ATTEMPTS {
        let tips = tips(project, remote, PUBLISH_TIMEOUT)?;
        if tried.ends_with(&[tips.clone(), tips.clone(), tips.clone()]) {
            break;
        }
        pushed =
            LocalCopy::up_to_date(project, remote, &tips, PUBLISH_TIMEOUT)?.push(files, message);
        if pushed.is_ok() {
            break;
        }
        tried.push(tips);
    }
    pushed
}

/// Fails if `remote` would not let us push at all. It sends nothing.
pub fn check_may_publish(project: &Project, remote: &str, any_commit: &Oid) -> Result<()> {
    let push = project.repo.git(["push", "--quiet", "--dry-run", "--no-verify", "--", remote]);
    let push = push.arg(format!("{any_commit}:refs/mergeseal/trial")).timeout(LISTING_TIMEOUT);
    push.run().map(drop).map_err(may_not_push)
}

fn may_not_push(error: Error) -> Error {
    error.hint(format!("Check that you may push to {RECEIPTS_REF}, and to the refs beside it"))
}

/// Returns the refs of the receipts, of their index and of its root.
fn ref_names() -> [String; 3] {
    let [index, root] = index::ref_names();
    [RECEIPTS_REF.into(), index, root]
}

fn tips(project: &Project, remote: &str, timeout: Duration) -> Result<Tips> {
    let names = ref_names();
    let names = names.each_ref().map(String::as_str);
    project.repo.remote_tips(remote, names, timeout.min(LISTING_TIMEOUT))
}

fn copy_dir(project: &Project) -> PathBuf {
    project.store.private().join("published.git")
}

fn lock(project: &Project) -> Result<Lock> {
    Lock::acquire(&project.store.lock_path("published files"))
}
