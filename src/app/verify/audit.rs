//! Splits a range of a branch into the changes that landed, and judges each as the check would have.

use serde::Serialize;

use super::judge::{Judge, Judged};
use crate::git::{Repo, Target};
use crate::model::{Error, Oid, Result, Standing, Subject};
use crate::project::Project;
use crate::team::{Missing, Overrules, PublishedRecords};

/// The longest run of rebased commits that is still known for one change.
const MOST_COMMITS: usize = 100;

#[derive(Debug, Serialize)]
pub struct Audit {
    pub target: String,
    pub since: Oid,
    /// Newest first.
    pub changes: Vec<Landed>,
}

/// A merge, a squash, or a run of commits that were judged together.
#[derive(Debug, Serialize)]
pub struct Landed {
    /// Its last commit, of which `subject` and `author` are.
    pub commit: Oid,
    pub subject: String,
    pub author: String,
    /// Where the branch stood before it.
    pub base: Oid,
    pub standing: Outcome,
    /// Why it could land, or why it should not have.
    pub why: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Passed,
    /// A person let it land, or set aside what blocked it.
    Overruled,
    Unreviewed,
    Blocked,
}

pub fn of(
    project: &Project,
    published: &PublishedRecords,
    target: &Target,
    since: Oid,
) -> Result<Audit> {
    let repo = &project.repo;
    let Some(mut top) = target.tip.clone().filter(|tip| repo.contains(tip, &since)) else {
        let why = format!("{} is not in the history of {target}", since.short());
        return Err(Error::usage(why).hint("Name a commit or a tag that has landed there"));
    };
    let in_range: std::collections::HashSet<_> =
        repo.commits_between(&since, &top)?.into_iter().collect();
    let mut changes = Vec::new();
    while in_range.contains(&top) {
        let landed = landed_at(project, published, target, &top)?;
        top = landed.base.clone();
        changes.push(landed);
    }
    Ok(Audit { target: target.to_string(), since, changes })
}

/// Returns the change that `top` ends: the longest that could land, or else the longest with a verdict.
fn landed_at(
    project: &Project,
    published: &PublishedRecords,
    target: &Target,
    top: &Oid,
) -> Result<Landed> {
    let repo = &project.repo;
    let parent = repo.first_parents(top).nth(1);
    // Someone who has since left the team was trusted then, and a signer that a change adds was
    // not. Only the default branch has a policy.
    let before = |tip: &Option<Oid>| -> Result<Project> {
        let then = Project::open(repo.root())?;
        if target.branch != repo.default_target().branch {
            return Ok(then.ignoring_work_tree());
        }
        Ok(then.with_policy_at(&Target { tip: tip.clone(), ..target.clone() }))
    };
    let judge = |project: &Project, tip: Option<Oid>| {
        let overrules = Overrules::OfChanges;
        let judge =
            Judge { project, published, pull_request: None, missing: Missing::Skip, overrules };
        let target = Target { tip, ..target.clone() };
        // Most verdicts carry without the commit that was reviewed, and each fetch is a trip.
        match judge.judge(top, &target, Vec::new())? {
            it if it.is_unknown() => {
                Judge { missing: Missing::Fetch, ..judge }.judge(top, &target, Vec::new())
            }
            it => Ok(it),
        }
    };
    let at_parent = before(&parent)?;
    let mut known = None;
    for base in earlier_bases(repo, top, &published.changes_up_to(&at_parent, top)?) {
        let tip = Some(base);
        let judged = judge(&before(&tip)?, tip)?;
        if judged.status.can_land {
            return describe(repo, &judged);
        }
        known = known.or(Some(judged).filter(|it| !it.is_unknown()));
    }
    let alone = judge(&at_parent, parent)?;
    describe(repo, &known.filter(|_| !alone.status.can_land).unwrap_or(alone))
}

/// Returns where one of `changes` could have begun, if before the parent of `top`. Oldest first.
fn earlier_bases(repo: &Repo, top: &Oid, changes: &[Subject]) -> Vec<Oid> {
    let history: Vec<_> = repo.first_parents(top).skip(1).take(MOST_COMMITS).collect();
    let mut bases = Vec::new();
    let mut rebased = Vec::new();
    for change in changes {
        if change.commit == *top && repo.contains(top, &change.base) {
            bases.push(change.base.clone());
        } else {
            rebased.extend(change.digest());
        }
    }
    for base in &history {
        if rebased.is_empty() {
            break;
        }
        let digest = repo.net_lines(base, top, &[]).map(|it| it.digest).unwrap_or_default();
        if rebased.contains(&digest.as_str()) {
            rebased.retain(|other| *other != digest);
            bases.push(base.clone());
        }
    }
    bases.retain(|base| Some(base) != history.first() && base != top);
    bases.sort_by_cached_key(|base| {
        let commits = repo.commits_between(base, top).map_or(0, |commits| commits.len());
        (std::cmp::Reverse(commits), base.clone())
    });
    bases.dedup();
    bases
}

fn describe(repo: &Repo, Judged { facts, status }: &Judged) -> Result<Landed> {
    let has_set_aside =
        facts.reviews.as_ref().is_some_and(|it| !it.assessment.set_aside().is_empty());
    let before = status.base.as_ref().map(|base| repo.tree_of(base)).transpose()?;
    let changes_nothing = before == Some(repo.tree_of(&status.commit)?);
    let standing = match &status.standing {
        _ if changes_nothing => Outcome::Passed,
        standing if standing.is_blocked() => Outcome::Blocked,
        _ if !status.can_land => Outcome::Unreviewed,
        Standing::Passed if !has_set_aside => Outcome::Passed,
        _ => Outcome::Overruled,
    };
    let reasons = || status.reasons.iter().map(|it| it.why.as_str()).collect::<Vec<_>>().join(" ");
    let (subject, author) = repo.subject_and_author(&status.commit)?;
    Ok(Landed {
        commit: status.commit.clone(),
        subject,
        author,
        base: status.base.clone().map_or_else(|| repo.empty_tree(), Ok)?,
        standing,
        why: if changes_nothing {
            "it changes no file".into()
        } else {
            status.grounds.clone().unwrap_or_else(reasons)
        },
    })
}
