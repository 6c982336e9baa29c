//! Keeps the store bounded. It goes by count and not by age, so a clock that jumps empties nothing.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::{Lock, Store};
use crate::file::PARTIAL_PREFIX;
use crate::model::Oid;

/// No write takes this long, so a partial file of this age was left by a crash.
const ABANDONED_AFTER: Duration = Duration::from_hours(1);

impl Store {
    /// How many commits' files stay, beside those of commits that a branch points at.
    pub const KEEP: usize = 500;

    /// Returns what can go, apart from records: in each place, all but the newest `keep` commits
    /// and those in `in_use`.
    pub fn prunable(&self, keep: usize, in_use: &HashSet<Oid>) -> Vec<PathBuf> {
        let markers =
            entries(&self.shared.join("session")).flat_map(|branch| entries(&branch)).collect();
        let [receipts, blocks, published] = self.version1_dirs();
        let places: [(Vec<PathBuf>, _); 5] = [
            (markers, keep),
            (entries(&receipts).collect(), keep),
            (entries(&self.tree_locks_dir()).collect(), keep),
            // These keep the gate shut, and anyone may prune.
            (entries(&blocks).collect(), keep.max(Self::KEEP)),
            (entries(&published).collect(), keep.max(Self::KEEP)),
        ];
        let mut prunable = Vec::new();
        for (mut commits, keep) in places {
            let commit_of = |dir: &Path| dir.file_name()?.to_str()?.parse::<Oid>().ok();
            commits.retain(|dir| commit_of(dir).is_some_and(|commit| !in_use.contains(&commit)));
            commits.sort_by_cached_key(|dir| {
                Reverse(dir.metadata().and_then(|dir| dir.modified()).ok())
            });
            prunable.extend(commits.into_iter().skip(keep));
        }
        let is_held = |lock: &Path| matches!(Lock::try_acquire(lock), Ok(None));
        prunable.retain(|path| !(path.starts_with(self.tree_locks_dir()) && is_held(path)));
        let mut notices: Vec<_> = entries(&self.notices_dir()).collect();
        notices
            .sort_by_cached_key(|file| Reverse(file.metadata().and_then(|it| it.modified()).ok()));
        // Each has two files.
        prunable.extend(notices.into_iter().skip(2 * Self::KEEP));
        prunable.extend(super::clones::prunable());
        for dir in self.record_dirs().chain([self.shared.clone(), self.private.clone()]) {
            prunable.extend(entries(&dir).filter(|path| is_abandoned(path)));
        }
        prunable
    }
}

fn entries(dir: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    std::fs::read_dir(dir).into_iter().flatten().flatten().map(|entry| entry.path())
}

fn is_abandoned(path: &Path) -> bool {
    let age = || path.metadata().ok()?.modified().ok()?.elapsed().ok();
    path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(PARTIAL_PREFIX))
        && age().is_some_and(|age| age > ABANDONED_AFTER)
}
