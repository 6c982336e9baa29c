//! What the earlier steps of a command would have done to repositories and to the forge.
//!
//! A repository is known here by its git directory, and a worktree by its top.

use std::path::PathBuf;

use super::advice;
use crate::model::{Oid, Reason};
use crate::shell::{Facts, Overlay, Word};
use crate::store::armed::Armed;

/// Where a ref would point.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Tip {
    At(Oid),
    Absent,
    Unknown(Reason),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Head {
    Branch(Word),
    Detached(Tip),
}

/// A directory that is not a worktree yet.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Made {
    /// One more worktree of the repository at this path.
    Worktree(PathBuf),
    Repository,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Changes {
    pub made: Overlay<PathBuf, Made>,
    pub heads: Overlay<PathBuf, Head>,
    /// By full name. One with unknown parts stands for each ref that it could be.
    pub refs: Overlay<(PathBuf, Word), Tip>,
    /// All the values of each setting. The user's own are under the empty path.
    pub settings: Overlay<(PathBuf, String), Vec<Word>>,
    /// By remote and branch: what has been written there.
    pub pushed: Overlay<(PathBuf, Option<String>, Word), Tip>,
    /// By head branch: the base of a pull request that has been opened.
    pub opened: Overlay<(PathBuf, Word), Word>,
    /// The same where opening it has failed, perhaps because the branch has one already.
    pub unopened: Overlay<(PathBuf, Word), Word>,
    /// By head branch: the base that a pull request has been given.
    pub retargeted: Overlay<(PathBuf, Word), Word>,
    pub armed: Overlay<(PathBuf, String), Option<Armed>>,
    pub gh_aliases: Overlay<String, Word>,
    /// Whether `mergeseal review` has been started.
    pub has_reviewed: bool,
    /// Whether a step has run that is sure to make a new commit.
    pub has_committed: bool,
    /// Whether steps that got only a glance may have moved any branch, here or on a remote.
    pub is_blurred: bool,
}

impl Facts for Changes {
    fn size(&self) -> usize {
        self.refs.len() + self.pushed.len() + self.settings.len()
    }

    fn join(&mut self, other: &Self) {
        let tip = |_: &Tip| Tip::Unknown(advice::not_followed());
        let head = |_: &Head| Head::Branch(Word::unknown());
        self.made.join(&other.made, Made::clone);
        self.heads.join(&other.heads, head);
        self.refs.join(&other.refs, tip);
        self.settings.join(&other.settings, |_| vec![Word::unknown()]);
        self.pushed.join(&other.pushed, tip);
        self.opened.join(&other.opened, |_| Word::unknown());
        self.unopened.join(&other.unopened, |_| Word::unknown());
        self.retargeted.join(&other.retargeted, |_| Word::unknown());
        // Armed on either way is armed.
        for (branch, armed) in other.armed.iter().filter(|(_, armed)| armed.is_some()) {
            self.armed.set(branch.clone(), armed.clone());
        }
        self.armed
            .edit()
            .retain(|branch, armed| armed.is_some() || other.armed.contains_key(branch));
        self.gh_aliases.join(&other.gh_aliases, Word::clone);
        self.has_reviewed |= other.has_reviewed;
        self.has_committed |= other.has_committed;
        self.is_blurred |= other.is_blurred;
    }
}
