//! Removes what is old, and never a block that still stands.

use std::collections::HashSet;
use std::path::PathBuf;
use std::time::Duration;

use crate::model::{Oid, Record, Result};
use crate::project::Project;
use crate::store::records::RecordFile;
use crate::store::{Key, Store};
use crate::{review, verdict};

const BACKTESTS_KEPT: Duration = Duration::from_hours(90 * 24);
const CHECKOUTS_KEPT: Duration = Duration::from_hours(14 * 24);

/// Returns what was removed, or would be. `keep` is how many commits' files stay, beside those of
/// commits that a branch points at.
pub fn prune(project: &Project, keep: usize, dry_run: bool) -> Result<Vec<PathBuf>> {
    let repo = &project.repo;
    let names =
        [repo.references("refs/heads/*")?, repo.references("refs/remotes/*")?, vec!["HEAD".into()]];
    let in_use: HashSet<_> =
        names.iter().flatten().filter_map(|name| repo.reference(name)).collect();
    let mut paths = old_records(&project.store, keep, &in_use)?;
    paths.extend(project.store.prunable(keep, &in_use));
    paths.extend(review::trial::old_answers(BACKTESTS_KEPT)?);
    if !dry_run {
        for path in &paths {
            if path.is_dir() { fs_err::remove_dir_all(path) } else { fs_err::remove_file(path) }?;
        }
        if let Ok(Some(key)) = Key::load() {
            project.store.reindex_records(&key);
        }
    }
    paths.extend(review::prune_checkouts(CHECKOUTS_KEPT, dry_run)?);
    Ok(paths)
}

fn old_records(store: &Store, keep: usize, in_use: &HashSet<Oid>) -> Result<Vec<PathBuf>> {
    let files = store.record_files();
    let mut newest_first: Vec<Oid> = Vec::new();
    let mut seen = in_use.clone();
    for commit in files.iter().rev().filter_map(commit_of) {
        if seen.insert(commit.clone()) {
            newest_first.push(commit);
        }
    }
    let key = if newest_first.len() > keep { Key::load()? } else { None };
    let Some(key) = key else { return Ok(Vec::new()) };
    let mut records: Vec<Record> = Vec::new();
    for file in &files {
        records.extend(file.open(store.record_dirs(), &key)?);
    }

    // Anyone may prune, so `keep` can take away only passes, which shuts the gate.
    let mut old = HashSet::new();
    for (rank, commit) in newest_first.iter().enumerate().skip(keep) {
        let is_needed = match verdict::worth_of(&records, commit) {
            verdict::Worth::OpenBlock => true,
            verdict::Worth::History => rank < Store::KEEP,
            verdict::Worth::OnlyPasses => false,
        };
        if !is_needed {
            old.insert(commit);
        }
    }
    let is_old = |file: &RecordFile| commit_of(file).is_some_and(|commit| old.contains(&commit));
    let copies = files.into_iter().filter(is_old).flat_map(|file| file.paths(store.record_dirs()));
    Ok(copies.filter(|path| path.exists()).collect())
}

fn commit_of(file: &RecordFile) -> Option<Oid> {
    file.commit()?.parse().ok()
}
