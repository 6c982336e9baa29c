//! Which covered repository a write goes to, and whether the branch there is guarded.

use std::rc::Rc;

use super::changes::{Changes, Tip};
use crate::forge::Address;
use crate::git::Target;
use crate::model::Reason;
use crate::project::Project;
use crate::shell::Word;
use crate::store::armed::Armed;

/// A remote of a covered repository.
#[derive(Clone)]
pub struct CoveredRemote {
    pub project: Rc<Project>,
    /// `None` in a repository that has no remote.
    pub remote: Option<String>,
}

/// A write to one branch.
#[derive(Debug, Clone)]
pub struct Write {
    pub branch: Word,
    /// [`Tip::Absent`] deletes the branch.
    pub tip: Tip,
    pub kind: WriteKind,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum WriteKind {
    Push { forced: bool },
    Merge { pull_request: Option<u64> },
}

impl Write {
    pub fn unknown(branch: Word, reason: Reason) -> Self {
        Self { branch, tip: Tip::Unknown(reason), kind: WriteKind::Push { forced: false } }
    }
}

impl CoveredRemote {
    pub fn main(project: Rc<Project>) -> Self {
        Self { remote: project.repo.main_remote().map(Into::into), project }
    }

    /// Finds the remote with this address; of several, one that has been fetched.
    pub fn at(project: &Rc<Project>, address: &Address) -> Option<Self> {
        let repo = &project.repo;
        let mut remotes = repo.ranked_remotes();
        remotes.retain(|remote| Address::of_remote(repo, remote).any(|own| own == *address));
        let fetched = remotes.iter().find(|remote| repo.remote_default_branch(remote).is_some());
        let remote = fetched.or(remotes.first())?;
        Some(Self { project: project.clone(), remote: Some((*remote).into()) })
    }

    pub fn target(&self, branch: &str) -> Target {
        self.project.repo.target(self.remote.as_deref(), branch)
    }

    pub fn default_branch(&self) -> Word {
        let repo = &self.project.repo;
        let own = self.remote.as_ref().and_then(|remote| repo.remote_default_branch(remote));
        own.unwrap_or_else(|| repo.default_target().branch).into()
    }

    /// Returns `owner/name`, if the remote is on a forge.
    pub fn name(&self) -> Option<String> {
        let mut addresses = Address::of_remote(&self.project.repo, self.remote.as_ref()?);
        addresses.find_map(|address| match address {
            Address::Hosted(name) => Some(name),
            Address::Local(_) => None,
        })
    }

    /// Returns whether `branch` is protected, or with unknown parts, could be.
    pub fn protects(&self, branch: &Word) -> bool {
        let protected = self.project.protected();
        branch
            .known()
            .map_or_else(|| may_fit(branch, protected.globs()), |name| protected.contains(name))
    }

    /// Returns the armed branches, as the earlier steps would have left them.
    pub fn armed(&self, changes: &Changes) -> Vec<(String, Armed)> {
        let key = self.project.repo.common_dir();
        let usual = || Armed::new(None, self.remote.clone(), self.default_branch().to_string());
        let stored = self.project.store.armed().into_iter();
        let stored =
            stored.filter(|(branch, _)| !changes.armed.contains_key(&(key.into(), branch.clone())));
        let newly = changes.armed.iter().filter(|((of, _), _)| of == key);
        let newly = newly.filter_map(|((_, branch), armed)| Some((branch.clone(), armed.clone()?)));
        stored.map(|(branch, armed)| (branch, armed.unwrap_or_else(usual))).chain(newly).collect()
    }

    /// Notes a write, for the steps that follow it.
    pub fn note(&self, branch: &Word, tip: Tip, changes: &mut Changes) {
        let key = self.project.repo.common_dir();
        let is_replaced = |(of, remote, other): &(_, _, Word)| {
            of == key && *remote == self.remote && branch.may_be(other.as_str())
        };
        changes.pushed.edit().retain(|place, _| !is_replaced(place));
        changes.pushed.set((key.into(), self.remote.clone(), branch.clone()), tip);
    }

    /// Returns whether pushing `tip` only brings a fork up to date with its `upstream`.
    pub fn catches_up(&self, target: &Target, tip: &Tip, forced: bool) -> bool {
        let repo = &self.project.repo;
        let is_fork =
            self.remote.as_deref() != Some("upstream") && repo.remotes().contains(&"upstream");
        let Some(branch) = is_fork.then(|| repo.remote_default_branch("upstream")).flatten() else {
            return false;
        };
        let name = format!("refs/remotes/upstream/{branch}");
        let Some(newest) = repo.reference(&name).filter(|_| !repo.was_set_by_hand(&name)) else {
            return false;
        };
        let commit = match tip {
            Tip::At(commit) if repo.contains(&newest, commit) => commit,
            _ => return false,
        };
        !forced || target.tip.as_ref().is_none_or(|old| repo.contains(commit, old))
    }
}

pub fn may_fit(branch: &Word, globs: &[impl AsRef<str>]) -> bool {
    let fits = |glob: &str| branch.fits(glob) != Some(false);
    globs.iter().any(|glob| fits(glob.as_ref()) || fits(&format!("refs/heads/{}", glob.as_ref())))
}
