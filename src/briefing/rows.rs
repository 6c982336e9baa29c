//! The unlanded work of one repository that has a review, a row for each branch.

use std::collections::HashMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Work;
use crate::evidence::{Evidence, Traces, reviewed_snapshot};
use crate::git::{Change, Repo, Worktree};
use crate::model::{Oid, Result, Standing, StandingName, Time, text};
use crate::project::Project;
use crate::store::Key;
use crate::verdict::{Assessment, Reviewed};

/// How far down the target to look for the squash of a branch.
const SQUASH_DEPTH: usize = 100;
const OVER_BUDGET: &str = "its review would exceed the [budget] in mergeseal's config.toml";

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Row {
    pub branch: Option<String>,
    pub commit: Oid,
    /// Where it would land, unless that is where `review` assumes.
    pub target: Option<String>,
    pub standing: StandingName,
    /// Whether it can land only because a person has overruled it, or some of its findings.
    pub rests_on_a_person: bool,
    /// Whether its review waits for more budget, which only a person can give.
    #[serde(default)]
    pub is_over_budget: bool,
    pub since: Time,
    /// A few words on how it came to that.
    pub summary: String,
}

impl Row {
    pub fn needs_a_person(&self) -> bool {
        self.standing == StandingName::NeedsPerson || self.is_over_budget
    }
}

/// Where a repository's work may be.
#[derive(Debug)]
pub struct Tips {
    pub local: Vec<(String, Oid)>,
    /// Those of the main remote, where a pull request may have been reviewed with no checkout.
    pub remote: Vec<(String, Oid)>,
    pub worktrees: Vec<Worktree>,
}

impl Tips {
    pub fn of(repo: &Repo) -> Self {
        let remote = repo.main_remote().map(|remote| repo.tips(&format!("refs/remotes/{remote}/")));
        Self {
            local: repo.tips("refs/heads/"),
            remote: remote.unwrap_or_default(),
            worktrees: repo.worktrees(),
        }
    }

    fn candidates(&self, traces: &Traces) -> Vec<(Option<String>, Oid)> {
        let mut all = Vec::new();
        for (branch, tip) in &self.local {
            let is_checked_out = self.worktrees.iter().any(|it| it.branch.as_ref() == Some(branch));
            if is_checked_out || traces.lead_to(branch, tip) {
                all.push((Some(branch.clone()), tip.clone()));
            }
        }
        for (branch, tip) in self.remote.iter().filter(|(_, tip)| traces.has_record_of(tip)) {
            if !self.local.iter().any(|(name, own)| name == branch || own == tip) {
                all.push((Some(branch.clone()), tip.clone()));
            }
        }
        for head in self.worktrees.iter().filter_map(|worktree| worktree.head.as_ref()) {
            if !all.iter().any(|(_, tip)| tip == head) {
                all.push((None, head.clone()));
            }
        }
        all
    }
}

/// Returns the rows, and why any branch could not be judged.
pub fn of(project: &Project, tips: &Tips) -> Result<(Vec<Row>, Vec<String>)> {
    let key = Key::load()?;
    let traces = Traces::of(project, key.as_ref());
    let mut squashes = Squashes::default();
    let (mut rows, mut faults) = (Vec::<(Row, ReviewedOn)>::new(), Vec::new());
    for (branch, commit) in tips.candidates(&traces) {
        let work = Work::at(project, branch, commit);
        match row(project, &work, &mut squashes) {
            Ok(row) => rows.extend(row),
            Err(error) => faults.push(format!("{}: {error}", work.name())),
        }
    }
    // A copy of a branch, or one stacked on it, waits on the same review. It is listed only once.
    let listed: Vec<_> = rows.iter().map(|(row, _)| row.branch.clone()).collect();
    rows.retain(|(row, reviewed_on)| {
        reviewed_on.contains(&row.branch)
            || !reviewed_on.iter().any(|branch| listed.contains(branch))
    });
    let mut rows: Vec<_> = rows.into_iter().map(|(row, _)| row).collect();
    for worktree in &tips.worktrees {
        let snapshot = worktree.head.as_ref().and_then(|head| reviewed_snapshot(project, head));
        let Some(snapshot) = snapshot.filter(|it| !rows.iter().any(|row| row.commit == *it)) else {
            continue;
        };
        let work = Work::at(project, None, snapshot);
        match row(project, &work, &mut squashes) {
            Ok(None) => {}
            Ok(Some((row, _))) => {
                let branch = worktree.branch.as_deref().unwrap_or("HEAD");
                rows.push(Row {
                    summary: format!("uncommitted on {branch}; {}", row.summary),
                    ..row
                });
            }
            Err(error) => faults.push(format!("{}: {error}", work.name())),
        }
    }
    Ok((rows, faults))
}

/// The branches on which the reviews of some work were made.
type ReviewedOn = Vec<Option<String>>;

fn row(
    project: &Project,
    work: &Work,
    squashes: &mut Squashes,
) -> Result<Option<(Row, ReviewedOn)>> {
    let change = work.change(project)?;
    if change.is_empty() {
        return Ok(None);
    }
    let evidence = work.evidence(project, &change)?;
    let assessment = &evidence.assessment;
    let stopped = evidence.stopped_for_budget();
    let Some(since) = stopped.or_else(|| since(assessment, work)) else { return Ok(None) };
    if !change.is_fast_forward()
        && (evidence.has_landed() || squashes.hold(project, &change, &evidence))
    {
        return Ok(None);
    }
    let is_usual = work.target == project.target_for(&work.commit, None);
    let reviews =
        assessment.reviews.iter().chain(&assessment.unanswered).chain(&assessment.earlier);
    let reviewed_on = reviews.map(|review| review.subject().branch.clone());
    let reviewed_on = reviewed_on.chain(stopped.map(|_| work.branch.clone())).collect();
    let row = Row {
        branch: work.branch.clone(),
        commit: work.commit.clone(),
        target: (!is_usual).then(|| work.target.to_string()),
        standing: assessment.standing.name(),
        rests_on_a_person: assessment.is_overruled(),
        is_over_budget: stopped.is_some(),
        since,
        summary: stopped.map_or_else(|| summary(assessment), |_| OVER_BUDGET.into()),
    };
    Ok(Some((row, reviewed_on)))
}

/// Returns when the work came to its standing; `None` if it has no review.
fn since(assessment: &Assessment, work: &Work) -> Option<Time> {
    if let Standing::Overruled(overrule) = &assessment.standing {
        return Some(overrule.timestamp);
    }
    // The pass of a branch that this one is stacked on is no review of this one.
    let is_on_the_branch = |review: &&Reviewed| review.subject().branch == work.branch;
    let earlier = assessment.earlier.iter().filter(is_on_the_branch);
    let reviews = assessment.reviews.iter().chain(&assessment.unanswered).chain(earlier);
    reviews.map(|review| review.receipt.timestamp).max()
}

fn summary(assessment: &Assessment) -> String {
    let open = assessment.open_findings();
    let worst = open.first().map_or_else(String::new, |first| {
        let more = if open.len() > 1 { format!(" (+{})", open.len() - 1) } else { String::new() };
        format!("{} {} {}{more}", first.id, first.severity, text::clip(&first.title, 50))
    });
    match &assessment.standing {
        Standing::NeedsPerson => {
            format!(
                "{}; {worst}",
                text::count(assessment.blocks_in_a_row().max(1) as usize, "round")
            )
        }
        Standing::Blocked { .. } => worst,
        Standing::Passed => match assessment.set_aside().join(", ") {
            ids if ids.is_empty() => "not landed".into(),
            ids => format!("{ids} set aside; not landed"),
        },
        Standing::Overruled(_) => "not landed".into(),
        Standing::Short { have, need } => format!("{have} of {need} models have passed it"),
        Standing::Unreviewed | Standing::Reviewing if open.is_empty() => {
            "changed since its review".into()
        }
        Standing::Unreviewed | Standing::Reviewing => format!("changed since {worst}"),
    }
}

/// The digest of the lines of each commit of a target that has been looked at.
#[derive(Default)]
struct Squashes(HashMap<Oid, Option<String>>);

impl Squashes {
    /// Returns whether one commit of the target made the change, whatever has become of its lines.
    fn hold(&mut self, project: &Project, change: &Change, evidence: &Evidence) -> bool {
        let repo = &project.repo;
        let Some(tip) = &change.target.tip else { return false };
        let history: Vec<_> = repo.first_parents(tip).take(SQUASH_DEPTH).collect();
        history.windows(2).take_while(|pair| pair[0] != change.base).any(|pair| {
            let digest = || repo.net_lines(&pair[1], &pair[0], &[]).ok().map(|lines| lines.digest);
            let digest = self.0.entry(pair[0].clone()).or_insert_with(digest);
            digest.is_some() && digest.as_deref() == evidence.subject().digest()
        })
    }
}
