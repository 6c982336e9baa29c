//! Whether a change holds a workflow's work, even after a rebase, a reword or a squash.

use std::collections::HashSet;

use crate::git::{Change, Repo};
use crate::model::{Oid, Result, Role};
use crate::project::Project;
use crate::store::config::Config;
use crate::store::demands::WorkflowRun;
use crate::store::markers::Marker;

/// How far down the target to look for a commit that landed under another id.
const LANDED_DEPTH: usize = 200;

/// Commits, known by what survives rewriting: a reword keeps the tree, a rebase the authorship.
struct Likeness<'a> {
    repo: &'a Repo,
    traits: HashSet<String>,
}

impl<'a> Likeness<'a> {
    fn of(repo: &'a Repo, commits: impl IntoIterator<Item = Oid>) -> Self {
        Self {
            repo,
            traits: commits.into_iter().flat_map(|commit| traits(repo, &commit)).collect(),
        }
    }

    fn has(&self, commit: &Oid) -> bool {
        traits(self.repo, commit).any(|known| self.traits.contains(&known))
    }
}

fn traits(repo: &Repo, commit: &Oid) -> impl Iterator<Item = String> + use<> {
    [repo.tree_of(commit).map(|tree| tree.to_string()), repo.authorship(commit)]
        .into_iter()
        .flatten()
}

/// The commits that a change would add to its target.
pub struct UnlandedCommits<'a> {
    project: &'a Project,
    change: &'a Change,
    commits: Likeness<'a>,
}

impl<'a> UnlandedCommits<'a> {
    pub fn of(project: &'a Project, change: &'a Change) -> Result<Self> {
        let commits = project.repo.commits_between(&change.base, &change.commit)?;
        Ok(Self { project, change, commits: Likeness::of(&project.repo, commits) })
    }

    /// Returns whether any of the run's unlanded commits is in the change.
    pub fn holds_work_of(&self, run: &WorkflowRun) -> Result<bool> {
        let repo = &self.project.repo;
        if !run.open && has_landed(repo, run) {
            return Ok(false);
        }
        let branches = run.branches.iter().map(|branch| format!("refs/heads/{branch}"));
        let is_running_here =
            run.open && run.worktree == repo.root() && Config::path(repo.root()).exists();
        let head = is_running_here.then(|| "HEAD".to_owned());
        let live = branches.chain(head).filter_map(|name| repo.reference(&name));
        let landed = self.change.target.tip.as_ref().unwrap_or(&self.change.base);
        for tip in live.chain(run.tips.iter().cloned()).filter(|tip| repo.has_commit(tip)) {
            if repo.commits_between(landed, &tip)?.iter().any(|commit| self.commits.has(commit)) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Returns whether `marker` shows that a coder worked on the change for one of `runs`.
    pub fn shows_coder(&self, marker: &Marker, runs: &[WorkflowRun]) -> bool {
        let (repo, at) = (&self.project.repo, &marker.head_sha);
        if marker.role != Role::Coder {
            return false;
        }
        let is_ours = runs.iter().any(|run| run.id == marker.job);
        if repo.contains(&self.change.base, at) {
            // The coder left its edits for someone else to commit, so the marker sits on a commit
            // that every branch has. Only its run and its branch tie it to this change.
            let branch = repo.reference(&format!("refs/heads/{}", marker.branch));
            return is_ours
                && (self.project.protected().contains(&marker.branch)
                    || branch.is_none_or(|tip| repo.contains(&tip, &self.change.commit)));
        }
        // A squash keeps only the tree of its last commit, which leads back to those before it.
        let mut squashed =
            runs.iter().flat_map(|run| &run.tips).filter(|tip| self.commits.has(tip));
        let history = |tip| repo.commits_between(&self.change.base, tip).unwrap_or_default();
        self.commits.has(at) || squashed.any(|tip| Likeness::of(repo, history(tip)).has(at))
    }
}

/// Returns whether the default branch has all the commits that the run was seen at.
pub fn has_landed(repo: &Repo, run: &WorkflowRun) -> bool {
    let Some(target) = repo.default_target().tip else { return run.tips.is_empty() };
    let mut outside = run.tips.iter().filter(|tip| !repo.contains(&target, tip)).peekable();
    outside.peek().is_none() || {
        let recent = Likeness::of(repo, repo.first_parents(&target).take(LANDED_DEPTH));
        let squashed: Vec<_> = run.tips.iter().filter(|tip| recent.has(tip)).collect();
        outside.all(|tip| squashed.iter().any(|squashed| repo.contains(squashed, tip)))
    }
}
