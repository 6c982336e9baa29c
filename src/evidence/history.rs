//! Answers `verdict`'s questions about one change from git, each at most once.

use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeMap, BTreeSet, HashMap};

use crate::git::{Change, NetLines, Repo, Target};
use crate::model::{Footprint, Oid, Receipt, Result, Subject, text};
use crate::verdict::{self, History};

/// How many of a change's latest commits are looked at for one that was amended or rebased.
const MOST_AUTHORSHIPS: usize = 200;

pub struct GitHistory<'a> {
    repo: &'a Repo,
    change: Change,
    subject: Subject,
    lines: OnceCell<NetLines>,
    commits: OnceCell<Vec<Oid>>,
    authorships: OnceCell<BTreeSet<String>>,
    /// By the other change's base and tree.
    replays: RefCell<HashMap<(Oid, Oid), bool>>,
}

impl<'a> GitHistory<'a> {
    /// With a `footprint` from a record of the same change, its files need not be read.
    pub fn new(
        repo: &'a Repo,
        change: &Change,
        footprint: Option<Footprint>,
        branch: Option<String>,
    ) -> Result<Self> {
        let Change { commit, base, .. } = change;
        let lines = OnceCell::new();
        let footprint = if let Some(footprint) = footprint {
            // What a review blames belongs to that review alone.
            Footprint { blamed_files: Vec::new(), ..footprint }
        } else {
            let net = repo.net_lines(base, commit, &[])?;
            lines.get_or_init(|| net).footprint(authorship(repo, commit)?)
        };
        let subject = Subject {
            commit: commit.clone(),
            base: base.clone(),
            tree: repo.tree_of(commit)?,
            branch: branch.or_else(|| repo.head_branch().filter(|name| is_at(repo, name, commit))),
            footprint: Some(footprint),
        };
        Ok(Self {
            repo,
            change: change.clone(),
            subject,
            lines,
            commits: OnceCell::new(),
            authorships: OnceCell::new(),
            replays: RefCell::default(),
        })
    }

    pub fn subject(&self) -> &Subject {
        &self.subject
    }

    /// Returns the subject as the record of `receipt` is to have it.
    pub fn subject_for(&self, receipt: &Receipt) -> Subject {
        // Unrelated changes add the same empty file.
        let has_content = |path: &&str| matches!(self.repo.file_at(&self.change.commit, path), Ok(Some(it)) if !it.is_empty());
        let paths: BTreeSet<_> = receipt.blockers().filter_map(|it| it.file.as_deref()).collect();
        let blamed = paths.into_iter().filter(has_content).filter_map(|it| self.files().get(it));
        let mut subject = self.subject.clone();
        if let Some(footprint) = &mut subject.footprint {
            footprint.blamed_files = blamed.cloned().collect();
        }
        subject
    }

    /// Returns whether the change's base may hold some of the lines of `other`, which a review of
    /// the change is then not shown.
    pub fn base_has_part_of(&self, other: &Subject) -> bool {
        if other.base == self.change.base {
            return false;
        }
        let Ok(gained) = self.repo.net_lines(&other.base, &self.change.base, &[]) else {
            return true;
        };
        match self.repo.net_lines(&other.base, &other.commit, &[]) {
            Ok(all) => !all.lines.is_disjoint(&gained.lines),
            // The commit is gone, and its record has only a sample of its lines.
            Err(_) => other.paths().iter().any(|path| gained.paths.contains(path)),
        }
    }

    pub fn target_has_all_lines(&self) -> bool {
        let Some(tip) = &self.change.target.tip else { return false };
        let ours = self.net_lines();
        let paths: Vec<_> = ours.paths.iter().cloned().collect();
        let gained = self.repo.net_lines(&self.change.base, tip, &paths);
        !ours.lines.is_empty() && gained.is_ok_and(|gained| ours.lines.is_subset(&gained.lines))
    }

    pub fn target(&self) -> &Target {
        &self.change.target
    }

    fn net_lines(&self) -> &NetLines {
        let Change { commit, base, .. } = &self.change;
        self.lines.get_or_init(|| self.repo.net_lines(base, commit, &[]).unwrap_or_default())
    }
}

impl History for GitHistory<'_> {
    fn commits(&self) -> &[Oid] {
        let Change { commit, base, .. } = &self.change;
        self.commits.get_or_init(|| self.repo.commits_between(base, commit).unwrap_or_default())
    }

    fn authorships(&self) -> &BTreeSet<String> {
        self.authorships.get_or_init(|| {
            let latest = self.commits().iter().take(MOST_AUTHORSHIPS);
            latest.filter_map(|commit| authorship(self.repo, commit).ok()).collect()
        })
    }

    fn lines(&self) -> &BTreeSet<String> {
        &self.net_lines().lines
    }

    fn files(&self) -> &BTreeMap<String, String> {
        &self.net_lines().files
    }

    fn is_on_branch(&self, branch: &str) -> bool {
        self.subject.branch.as_deref() == Some(branch)
            || is_at(self.repo, branch, &self.change.commit)
    }

    fn changes_path(&self, path: &str) -> bool {
        self.net_lines().paths.contains(path)
    }

    fn has_path(&self, path: &str) -> bool {
        self.repo.has_path(&self.change.commit, path)
    }

    fn is_in_base(&self, commit: &Oid) -> bool {
        self.repo.contains(&self.change.base, commit)
    }

    fn is_replay_of(&self, other: &Subject) -> bool {
        let mut replays = self.replays.borrow_mut();
        let replay = replays.entry((other.base.clone(), other.tree.clone()));
        *replay.or_insert_with(|| self.repo.is_replay(other, &self.subject).unwrap_or(false))
    }

    fn only_merges(&self, commit: &Oid) -> bool {
        if self.repo.merged_by(&self.change.commit).as_ref() != Some(commit) {
            return false;
        }
        let Ok(merged) = self.repo.change(commit, &self.change.target) else { return false };
        let replayed = self.repo.replay(&merged.base, commit, &self.change.base);
        replayed.is_ok_and(|tree| tree.as_ref() == Some(&self.subject.tree))
    }

    fn has_landed(&self, other: &Subject) -> bool {
        let Some(tip) = &self.change.target.tip else { return false };
        if self.repo.contains(tip, &other.commit) {
            return true;
        }
        // A squash or a rebase lands the lines under another commit.
        let gained = self.repo.net_lines(&other.base, tip, other.paths());
        gained.is_ok_and(|it| verdict::keeps_half(other.lines(), |line| it.lines.contains(line)))
    }
}

/// Describes a change whose record does not. Its commit may be gone.
pub fn describe(repo: &Repo, commit: &Oid, base: &Oid, tree: &Oid) -> Subject {
    let footprint = || -> Result<_> {
        let authorship = authorship(repo, commit)?;
        Ok(repo.net_lines(base, commit, &[])?.footprint(authorship))
    };
    Subject {
        commit: commit.clone(),
        base: base.clone(),
        tree: tree.clone(),
        branch: None,
        footprint: footprint().ok(),
    }
}

/// Returns a local branch that is at `commit`, the checked-out one for choice.
pub fn branch_at(repo: &Repo, commit: &Oid) -> Option<String> {
    repo.head_branch().filter(|name| is_at(repo, name, commit)).or_else(|| repo.branch_at(commit))
}

fn is_at(repo: &Repo, branch: &str, commit: &Oid) -> bool {
    repo.reference(&format!("refs/heads/{branch}")).as_ref() == Some(commit)
}

/// Returns what a [`Footprint`] keeps of the commit's author, date and subject.
pub fn authorship(repo: &Repo, commit: &Oid) -> Result<String> {
    Ok(text::digest(&repo.authorship(commit)?))
}
