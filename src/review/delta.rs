//! What a large change holds beyond an earlier pass of it.
//!
//! The passed change is made again on today's base, as far as it applies, and the commit is compared
//! with that. So each line that would land is either one that passed or one of the delta, whatever
//! was rebased, merged or deleted in between, and what the target has gained is in neither.

use super::context::Context;
use super::{Kind, own_words, parts};
use crate::backend::Reviewer;
use crate::evidence::Evidence;
use crate::git::diff::FileDiff;
use crate::model::{Link, Oid, Receipt};

/// Below this size a diff costs little more than the rest of the prompt.
const LEAST_BYTES: usize = 20_000;

pub struct Delta {
    /// The passes that it rests on, oldest first.
    pub chain: Vec<Link>,
    pub passed: Oid,
    /// What the reviewer said in the last of them.
    pub assessment: String,
    pub files: Vec<FileDiff>,
}

impl Delta {
    /// Returns `None` if `reviewer` is to read the whole change.
    pub fn for_reviewer(cx: &Context, evidence: &Evidence, reviewer: &Reviewer) -> Option<Self> {
        let (job, repo) = (cx.job, &cx.project.repo);
        let whole = cx.shown_files();
        let whole_size = parts::size(&whole);
        if job.is_full
            || !matches!(job.kind, Kind::Implementation)
            || job.is_narrowed()
            || whole_size <= LEAST_BYTES
            || parts::check_size(&whole).is_err()
        {
            return None;
        }
        let pass = evidence.assessment.pass_to_build_on(&reviewer.spec, evidence.rules())?;
        let Receipt { base, commit, omitted_files, builds_on, review, id, focus, .. } =
            &pass.receipt;
        // A new question is one about all of the change.
        if (cx.spec.is_some() && cx.task != *id) || (job.focus.is_some() && job.focus != *focus) {
            return None;
        }
        // This fails if the commit has been collected, or if whole files conflict.
        let start = repo.replay_what_applies(base, commit, &job.change.base).ok()??;
        let mut files = parts::diff(repo, cx.policy, &start, &job.change.commit).ok()?;
        files.retain(|file| !parts::is_omitted(file, cx.policy));

        // Of a file that was never read, a move or a small edit would show next to nothing. The
        // target may have made the move, which the replay then follows.
        let (replayed, omitted_now) =
            (repo.changed_paths(&job.change.base, &start).ok()?, cx.omitted_files());
        let is_still_omitted = |path| replayed.contains(path) && omitted_now.contains(path);
        let is_moved_into_view = |file: &FileDiff| {
            file.old
                .as_ref()
                .is_some_and(|old| omitted_files.contains(&old.path) && old.path != file.path())
        };
        if !omitted_files.iter().all(is_still_omitted) || files.iter().any(is_moved_into_view) {
            return None;
        }
        let shown: Vec<_> = files.iter().collect();
        if parts::size(&shown) * 2 > whole_size || parts::check_size(&shown).is_err() {
            return None;
        }
        let chain = builds_on.iter().cloned().chain([pass.receipt.as_link()]).collect();
        Some(Self { chain, passed: commit.clone(), assessment: own_words(review), files })
    }
}
