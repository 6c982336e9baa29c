//! Keeps the store bounded. It goes by count and not by age, so a clock that jumps empties nothing.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::Store;
use crate::file::PARTIAL_PREFIX;
use crate::model::Oid;

/// No write takes this long, so a partial file of this age was left by a crash.
const ABANDONED_AFTER: Duration = Duration::from_hours(1);

impl Store {
    /// Returns what can go: in each place, all but the newest `keep` commits and those in `in_use`.
    pub fn prunable(&self, keep: usize, in_use: &HashSet<Oid>) -> Vec<PathBuf> {
        let by_branch =
            entries(&self.shared.join("session")).flat_map(|branch| entries(&branch)).collect();
        let places =
            [self.receipts_dir(), self.blocks_dir(), self.published_dir(), self.tree_locks_dir()]
                .map(|dir| entries(&dir).collect());
        let mut prunable = Vec::new();
        for place in places.into_iter().chain([by_branch]) {
            let mut commits: Vec<PathBuf> = place;
            let commit_of = |dir: &Path| dir.file_name()?.to_str()?.parse::<Oid>().ok();
            commits.retain(|dir| commit_of(dir).is_some_and(|commit| !in_use.contains(&commit)));
            commits.sort_by_cached_key(|dir| {
                Reverse(dir.metadata().and_then(|dir| dir.modified()).ok())
            });
            prunable.extend(commits.into_iter().skip(keep));
        }
        let partial = [&self.shared, &self.ledger]
            .into_iter()
            .flat_map(|dir| entries(dir))
            .filter(|path| is_abandoned(path));
        prunable.extend(partial);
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
