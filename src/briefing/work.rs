//! Finds the work that someone has named, whatever they have checked out.

use crate::evidence::{Evidence, Inquiry, Records, branch_at, reviewed_snapshot};
use crate::forge::Site;
use crate::gate::{self, Status};
use crate::git::{Change, Target};
use crate::model::{Error, Next, Oid, ReceiptKind, Record, Result, text};
use crate::project::Project;

/// How many of a branch's latest commits are looked at for the target of its last review.
const DEPTH: usize = 20;

/// A commit, and where it is meant to land.
#[derive(Debug, Clone)]
pub struct Work {
    pub branch: Option<String>,
    pub commit: Oid,
    pub target: Target,
    pub pull_request: Option<u64>,
}

impl Work {
    /// `name` is a branch, here or on the remote, or a commit; with none it is HEAD.
    pub fn named(project: &Project, name: Option<&str>, target: Option<&str>) -> Result<Self> {
        let repo = &project.repo;
        let Some(name) = name.filter(|name| *name != "HEAD") else {
            let commit = repo.commit("HEAD")?;
            let target = project.target_for(&commit, target);
            return Ok(Self { branch: repo.head_branch(), commit, target, pull_request: None });
        };
        let on_remote = || repo.named_target(Some(name));
        let local = name.strip_prefix("refs/heads/").unwrap_or(name);
        let (branch, commit) = if let Some(tip) = repo.reference(&format!("refs/heads/{local}")) {
            (Some(local.to_owned()), tip)
        } else if let Target { branch, tip: Some(tip), .. } = on_remote() {
            (Some(branch), tip)
        } else {
            let commit = repo.commit_or_full_id(name).map_err(|_| {
                Error::usage(format!("`{name}` does not name a commit or a branch here"))
                    .hint("`mergeseal status --all` lists the work that has a review")
            })?;
            (None, commit)
        };
        let mut work = Self::at(project, branch, commit);
        if target.is_some() {
            work.target = project.target(target);
        }
        Ok(work)
    }

    /// Like [`Self::named`], but HEAD too is taken against the target that it was reviewed against,
    /// and a branch that a merge has deleted is still found.
    pub fn to_read(project: &Project, name: Option<&str>, target: Option<&str>) -> Result<Self> {
        let work = Self::named(project, name, target).or_else(|error| {
            let commit = name.and_then(|branch| project.store.last_reviewed_on(branch));
            Self::named(project, Some(commit.ok_or(error)?.as_str()), target)
        })?;
        Ok(match (name, target) {
            (None, None) => work
                .uncommitted(project)
                .unwrap_or_else(|| Self::at(project, work.branch, work.commit)),
            (Some("HEAD"), None) => Self::at(project, work.branch, work.commit),
            _ => work,
        })
    }

    /// Returns the uncommitted work on top of it, if that has been reviewed since.
    pub fn uncommitted(&self, project: &Project) -> Option<Self> {
        Some(Self::at(project, None, reviewed_snapshot(project, &self.commit)?))
    }

    /// Asks the forge, and fetches what this clone lacks.
    pub fn of_pull_request(project: &Project, number: u64) -> Result<Self> {
        let pull = Site::main(&project.repo).fetch(number)?;
        Ok(Self {
            branch: Some(pull.head_branch).filter(|branch| !branch.is_empty()),
            commit: pull.head,
            target: project.target(Some(&format!("refs/heads/{}", pull.base_branch))),
            pull_request: Some(number),
        })
    }

    /// Takes the target that the work was last reviewed against, or else the usual one.
    pub fn at(project: &Project, branch: Option<String>, commit: Oid) -> Self {
        let repo = &project.repo;
        let usual = usual_target(project, branch.as_deref());
        let reviewed = repo.first_parents(&commit).take(DEPTH).find_map(|older| {
            let record = last_review(project, &older)?;
            let review = record.review()?;
            let is_ours = older == commit || (branch.is_some() && review.subject.branch == branch);
            let remote = match &record.remote {
                Some(it) if *it != repo.address(usual.remote.as_deref()) => repo.remote_at(it),
                _ => None,
            };
            Some(
                is_ours.then(|| {
                    repo.target(remote.or(usual.remote.as_deref()), &review.receipt.target)
                }),
            )
        });
        let target = reviewed.flatten().filter(|target| target.tip.is_some()).unwrap_or(usual);
        Self { branch, commit, target, pull_request: None }
    }

    /// Returns where it was last reviewed for and where it would usually go, if their remotes differ.
    pub fn two_remotes(&self, project: &Project) -> Option<[Target; 2]> {
        let reviewed = Self::at(project, self.branch.clone(), self.commit.clone()).target;
        let usual = usual_target(project, self.branch.as_deref());
        (reviewed.remote != usual.remote).then_some([reviewed, usual])
    }

    pub fn change(&self, project: &Project) -> Result<Change> {
        project.repo.change(&self.commit, &self.target)
    }

    /// Returns the change as it was reviewed, even if it has landed since.
    pub(super) fn reviewed_change(&self, project: &Project) -> Result<Change> {
        let change = self.change(project)?;
        if !change.is_empty() {
            return Ok(change);
        }
        // A squash or a merge has no record of its own. It makes the reviewed change on its parent.
        let base = last_review(project, &self.commit)
            .and_then(|record| Some(record.subject()?.base.clone()))
            .or_else(|| project.repo.first_parents(&self.commit).nth(1));
        Ok(Change { base: base.map_or_else(|| project.repo.empty_tree(), Ok)?, ..change })
    }

    /// Returns the evidence about `change`, with the standing that the gate finds.
    pub fn evidence<'a>(&self, project: &'a Project, change: &Change) -> Result<Evidence<'a>> {
        let inquiry = Inquiry {
            // The gate names a demand that cannot be read, which is no reason to hide the reviews.
            models: gate::models_needed(project, change).unwrap_or(1),
            branch: self.branch.clone().or_else(|| branch_at(&project.repo, &self.commit)),
            is_to_land: true,
            ..Inquiry::about(change)
        };
        Evidence::load(project, &inquiry)
    }

    /// Returns whether it can land, judged in the worktree that has it checked out.
    pub fn status(&self, project: &Project) -> Result<Status> {
        let of = |project: &Project| {
            let status =
                gate::status_of(project, self.commit.clone(), &self.target, self.pull_request);
            let branch = self.branch.clone().or(status.branch.clone());
            Status { branch, ..status.in_this_clone(project) }
        };
        if self.branch.is_none() || self.branch == project.repo.head_branch() {
            return Ok(of(project));
        }
        let Some(home) = project.repo.worktrees().into_iter().find(|it| it.branch == self.branch)
        else {
            return Ok(of(project));
        };
        let mut status = of(&Project::open(&home.root)?);
        status.next = status.next.map(|step| Next::In { dir: home.root, step: Box::new(step) });
        Ok(status)
    }

    /// Returns the branch or else the commit, as a command takes it.
    pub fn name(&self) -> String {
        self.branch.as_deref().map_or_else(|| self.commit.short().into(), text::shell_word)
    }

    /// Returns the arguments by which `review` and `overrule` mean this work, each after a space.
    pub(super) fn arguments(&self, project: &Project) -> String {
        if let Some(number) = self.pull_request {
            return format!(" --pr {number}");
        }
        let repo = &project.repo;
        let mut arguments = String::new();
        if repo.reference("HEAD").as_ref() != Some(&self.commit) {
            let is_named = self.branch.as_ref().and_then(|name| repo.find_commit(name));
            let is_named = is_named.as_ref() == Some(&self.commit);
            arguments
                .extend([" ", &if is_named { self.name() } else { self.commit.short().into() }]);
        }
        if self.target != project.target_for(&self.commit, None) {
            arguments.extend([" --target ", &text::shell_word(&self.target.to_string())]);
        }
        arguments
    }
}

fn usual_target(project: &Project, branch: Option<&str>) -> Target {
    branch.map_or_else(|| project.repo.default_target(), |branch| project.target_of(branch))
}

fn last_review(project: &Project, commit: &Oid) -> Option<Record> {
    let records = Records::of_commit(project, commit).ok()?.all;
    records.into_iter().rfind(|record| {
        record.review().is_some_and(|review| review.receipt.kind == ReceiptKind::Implementation)
    })
}
