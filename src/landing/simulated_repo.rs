//! One worktree, as the earlier steps of a command would have left it.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::advice;
use super::changes::{Changes, Head, Tip};
use crate::git::Repo;
use crate::model::Reason;
use crate::project::Project;
use crate::shell::{UNKNOWN, Word};

#[derive(Clone)]
pub enum RepoSource {
    OnDisk(Rc<Project>),
    /// Cloned or begun by the command itself.
    New,
    /// There is no telling which repository this is.
    Lost(Reason),
}

#[derive(Clone)]
pub struct SimulatedRepo {
    pub source: RepoSource,
    /// What [`Changes`] knows the repository by.
    pub key: PathBuf,
    pub top: PathBuf,
    /// Where a repository that is not on disk takes the user's own settings from.
    pub neighbour: Option<Rc<Project>>,
    /// Settings for this one call, as from `git -c`.
    pub inline: Vec<(String, Word)>,
    pub changes: Changes,
}

impl SimulatedRepo {
    pub fn repo(&self) -> Option<&Repo> {
        match &self.source {
            RepoSource::OnDisk(project) => Some(&project.repo),
            RepoSource::New | RepoSource::Lost(_) => None,
        }
    }

    pub fn head(&self) -> Head {
        match (self.changes.heads.get(&self.top), self.repo()) {
            (Some(head), _) => head.clone(),
            (None, Some(repo)) => match repo.head_branch() {
                Some(branch) => Head::Branch(branch.into()),
                None => Head::Detached(repo.reference("HEAD").map_or(Tip::Absent, Tip::At)),
            },
            (None, None) => Head::Branch(Word::unknown()),
        }
    }

    pub fn branch(&self) -> Option<Word> {
        match self.head() {
            Head::Branch(branch) => Some(branch),
            Head::Detached(_) => None,
        }
    }

    /// Returns where the ref with this full name points.
    pub fn tip(&self, name: &str) -> Tip {
        let refs = &self.changes.refs;
        let changed = refs.get(&(self.key.clone(), name.into())).or_else(|| {
            let mut vague =
                refs.iter().filter(|((key, other), _)| *key == self.key && other.known().is_none());
            let (_, tip) = vague.find(|((_, other), _)| other.may_be(name))?;
            Some(tip).filter(|_| !name.starts_with("refs/tags/"))
        });
        match (changed, &self.source) {
            (Some(tip), _) => tip.clone(),
            (None, RepoSource::Lost(reason)) => Tip::Unknown(reason.clone()),
            (None, _) if Word::from(name).known().is_none() => {
                Tip::Unknown(advice::no_such_commit(&name.into()))
            }
            (None, _) => self.stored(name),
        }
    }

    /// Returns where the ref points now, before the command runs.
    pub fn stored(&self, name: &str) -> Tip {
        let commit = |repo: &Repo| {
            let target = repo.reference(name)?;
            if name.starts_with("refs/tags/") {
                repo.find_commit(target.as_str())
            } else {
                Some(target)
            }
        };
        self.repo().and_then(commit).map_or(Tip::Absent, Tip::At)
    }

    pub fn has_branch(&self, branch: &Word) -> bool {
        self.tip(&format!("refs/heads/{branch}")) != Tip::Absent
    }

    /// Returns the full name of the ref that `name` is short for.
    pub fn full_name(&self, name: &str) -> Option<String> {
        if name.starts_with("refs/") {
            return (self.tip(name) != Tip::Absent).then(|| name.into());
        }
        let qualified = ["heads/", "tags/", "remotes/"].iter().any(|kind| name.starts_with(kind));
        let kinds = qualified.then_some("").into_iter().chain(["heads/", "tags/", "remotes/"]);
        kinds.map(|kind| format!("refs/{kind}{name}")).find(|full| self.tip(full) != Tip::Absent)
    }

    /// Returns the commit that a revision such as `HEAD~1` or `origin/main` names.
    pub fn resolve(&self, revision: &Word) -> Tip {
        let text = revision.as_str();
        let (base, suffix) = text.split_at(text.find(['~', '^']).unwrap_or(text.len()));
        let find = |revision: &str| self.repo().and_then(|repo| repo.find_commit(revision));
        let missing = || Tip::Unknown(advice::no_such_commit(revision));
        let tip = match (base, self.head()) {
            ("HEAD" | "@", Head::Detached(tip)) => tip,
            ("HEAD" | "@", Head::Branch(branch)) => self.tip(&format!("refs/heads/{branch}")),
            _ if let Some(name) = self.full_name(base) => {
                // Outside a refspec, git takes a tag before a branch of the same name.
                match self.stored(&format!("refs/tags/{base}")) {
                    tag @ Tip::At(_)
                        if tag != self.tip(&name) && name.starts_with("refs/heads/") =>
                    {
                        missing()
                    }
                    _ => self.tip(&name),
                }
            }
            // `FETCH_HEAD`, `@{u}` and the like change under almost any step.
            _ if !base.bytes().all(|byte| byte.is_ascii_hexdigit()) && self.has_moved() => {
                missing()
            }
            _ => find(base).map_or_else(missing, Tip::At),
        };
        match tip {
            Tip::At(commit) if !suffix.is_empty() => {
                find(&format!("{commit}{suffix}")).map_or_else(missing, Tip::At)
            }
            Tip::Absent => missing(),
            tip => tip,
        }
    }

    fn has_moved(&self) -> bool {
        !self.changes.refs.is_empty() || !self.changes.heads.is_empty()
    }

    /// Returns the name of the remote's branch that `branch` tracks.
    pub fn upstream(&self, branch: &Word) -> Option<Word> {
        let merge = self.setting(&format!("branch.{branch}.merge"))?;
        Some(merge.as_str().trim_start_matches("refs/heads/").into())
    }

    /// Returns the full names of the refs under `prefix`.
    pub fn refs_under(&self, prefix: &str) -> Vec<String> {
        let stored = self.repo().and_then(|repo| repo.references(&format!("{prefix}*")).ok());
        let changed = self
            .changes
            .refs
            .keys()
            .filter(|(key, name)| *key == self.key && name.as_str().starts_with(prefix));
        let mut names: Vec<_> =
            stored.into_iter().flatten().chain(changed.map(|(_, name)| name.to_string())).collect();
        names.sort();
        names.dedup();
        names.retain(|name| {
            self.changes.refs.get(&(self.key.clone(), name.as_str().into())) != Some(&Tip::Absent)
        });
        names
    }

    /// Returns each value of a setting. Give the section and the key in lower case.
    pub fn settings(&self, name: &str) -> Vec<Word> {
        let changed = |key: &Path| self.changes.settings.get(&(key.into(), name.into())).cloned();
        let is_personal = name.starts_with("alias.") || name.starts_with("push.");
        let repo = self.repo().or(self
            .neighbour
            .as_ref()
            .filter(|_| is_personal)
            .map(|project| &project.repo));
        let stored = repo.map(Repo::config_entries).unwrap_or_default().iter();
        let stored = || {
            stored.filter(|(key, _)| key == name).map(|(_, value)| value.as_str().into()).collect()
        };
        let mut values =
            changed(&self.key).or_else(|| changed(Path::new(""))).unwrap_or_else(stored);
        values.extend(
            self.inline.iter().filter(|(key, _)| key == name).map(|(_, value)| value.clone()),
        );
        values
    }

    pub fn setting(&self, name: &str) -> Option<Word> {
        self.settings(name).pop()
    }

    pub fn is_on(&self, name: &str) -> bool {
        let is_off = |value: Word| {
            ["false", "no", "off", "0", ""].contains(&value.as_str().to_lowercase().as_str())
        };
        !self.setting(name).is_none_or(is_off)
    }

    pub fn remotes(&self) -> Vec<String> {
        let changed = self.changes.settings.keys().filter(|(key, _)| *key == self.key);
        let added =
            changed.filter_map(|(_, name)| name.strip_prefix("remote.")?.strip_suffix(".url"));
        let mut names: Vec<_> =
            self.repo().map(Repo::remotes).unwrap_or_default().into_iter().chain(added).collect();
        names.sort_unstable();
        names.dedup();
        names
            .into_iter()
            .filter(|name| self.setting(&format!("remote.{name}.url")).is_some())
            .map(Into::into)
            .collect()
    }

    pub fn set(&mut self, name: &str, values: Vec<Word>) {
        self.changes.settings.set((self.key.clone(), name.into()), values);
    }

    /// Takes note of a step that may have changed what `branch` tracks.
    pub fn forget_upstream(&mut self, branch: &Word) {
        self.set(&format!("branch.{branch}.merge"), vec![Word::unknown()]);
    }

    pub fn set_ref(&mut self, name: &str, mut tip: Tip) {
        let name = Word::from(name);
        if name.known().is_none() {
            self.changes
                .refs
                .edit()
                .retain(|(key, other), _| *key != self.key || !name.may_be(other.as_str()));
            if !matches!(&tip, Tip::Unknown(_)) {
                tip = Tip::Unknown(advice::no_such_commit(&name));
            }
        }
        self.changes.refs.set((self.key.clone(), name), tip);
    }

    /// Takes note of a step that may have moved any branch.
    pub fn forget_branches(&mut self, why: Reason) {
        self.set_ref(&format!("refs/heads/{UNKNOWN}"), Tip::Unknown(why.clone()));
        if self.branch().is_none() {
            self.move_head(Tip::Unknown(why));
        }
    }

    pub fn check_out(&mut self, head: Head) {
        self.changes.heads.set(self.top.clone(), head);
    }

    /// Moves the checked-out branch, or a detached HEAD.
    pub fn move_head(&mut self, tip: Tip) {
        match self.head() {
            Head::Branch(branch) => self.set_ref(&format!("refs/heads/{branch}"), tip),
            Head::Detached(_) => self.changes.heads.set(self.top.clone(), Head::Detached(tip)),
        }
    }
}
