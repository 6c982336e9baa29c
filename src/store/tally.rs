//! Counts reviews, so that pruning, which looks at every file, need not follow each of them.

use super::Store;
use crate::file;

/// How many reviews there are from one pruning to the next.
const REVIEWS_PER_PRUNING: u32 = 25;

impl Store {
    /// Counts one review, and returns whether it is time to prune. It is, if the count is lost.
    pub fn is_due_for_pruning(&self) -> bool {
        let path = self.private.join("reviews-until-pruning");
        let left: Option<u32> = file::read_json(&path).ok().flatten();
        let left = left.filter(|left| (1..REVIEWS_PER_PRUNING).contains(left));
        let _ = file::write_json(&path, &(left.unwrap_or(REVIEWS_PER_PRUNING) - 1));
        left.is_none()
    }
}
