//! Gathers what a decision rests on. A failure to find something out is itself a fact.

use super::demands::Demands;
use crate::git::{Change, Target};
use crate::landing::Update;
use crate::model::{Oid, Receipt, ReceiptKind, Result};
use crate::policy::Policy;
use crate::project::Project;
use crate::store::Evidence;

/// How many commits back to look for a review that has gone stale. It only improves a message.
const STALE_REVIEW_DEPTH: usize = 12;

#[derive(Debug, Clone)]
pub struct Facts {
    pub target: Target,
    pub update: Update,
    pub policy: Result<Policy>,
    /// What is on file about the commit; for a deletion, about the target's tip.
    pub evidence: Result<Evidence>,
    /// `None` for a deletion.
    pub change: Option<Result<Change>>,
    pub demands: Result<Demands>,
    pub stale_review: Option<StaleReview>,
    /// What commands assume when given no arguments, so that advice can leave those out.
    pub head: Option<Oid>,
    pub usual_target: Target,
}

/// The latest review of an earlier commit of the same branch.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct StaleReview {
    pub commit: Oid,
    pub passed: bool,
    pub commits_since: usize,
}

impl Facts {
    /// Gathers from what is on file on this machine.
    pub fn on_file(project: &Project, target: &Target, update: &Update) -> Self {
        Self::gather(project, target, update, |commit| project.evidence(commit), Demands::gather)
    }

    /// In CI the evidence is signed and not sealed, and only the policy makes demands.
    pub fn gather(
        project: &Project,
        target: &Target,
        update: &Update,
        evidence_of: impl Fn(&Oid) -> Result<Evidence>,
        demands_on: fn(&Project, &Change) -> Result<Demands>,
    ) -> Self {
        let commit = match update {
            Update::Push { commit, .. } | Update::Merge { commit, .. } => Some(commit),
            Update::Delete => None,
        };
        let evidence =
            commit.or(target.tip.as_ref()).map_or_else(|| Ok(Evidence::default()), &evidence_of);
        let change = commit.map(|commit| project.repo.change(commit, target));
        let measured = change
            .as_ref()
            .and_then(|change| change.as_ref().ok())
            .filter(|change| !change.is_empty());
        let unreviewed = evidence.as_ref().is_ok_and(|evidence| evidence.receipts.is_empty());
        Self {
            target: target.clone(),
            update: update.clone(),
            policy: project.policy().cloned(),
            demands: measured
                .map_or_else(|| Ok(Demands::default()), |change| demands_on(project, change)),
            stale_review: measured
                .filter(|_| unreviewed)
                .and_then(|change| stale_review(project, change, &evidence_of)),
            evidence,
            change,
            head: project.repo.reference("HEAD"),
            usual_target: project.target(None),
        }
    }
}

fn stale_review(
    project: &Project,
    change: &Change,
    evidence_of: &impl Fn(&Oid) -> Result<Evidence>,
) -> Option<StaleReview> {
    let history = project.repo.first_parents(&change.commit).take(STALE_REVIEW_DEPTH);
    let mut earlier = history.take_while(|commit| *commit != change.base).enumerate().skip(1);
    earlier.find_map(|(commits_since, commit)| {
        let receipts = evidence_of(&commit).ok()?.receipts;
        let reviews = receipts.iter().filter(|receipt| receipt.kind == ReceiptKind::Implementation);
        let passed = reviews.map(Receipt::passed).min()?;
        Some(StaleReview { commit, passed, commits_since })
    })
}
