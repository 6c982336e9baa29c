//! Whether a commit can land, in the form that `status` and the MCP server both report.

use serde::Serialize;

use super::{Facts, Judgement, decide};
use crate::git::Target;
use crate::landing::Update;
use crate::model::{Exit, Finding, Oid, Reason, ReceiptKind, Result, Time, Verdict};
use crate::policy::Mode;
use crate::project::Project;

#[derive(Debug, Serialize)]
pub struct Status {
    pub branch: Option<String>,
    pub commit: Oid,
    pub target: String,
    pub base: Option<Oid>,
    pub can_land: bool,
    /// Why it can land.
    pub grounds: Option<String>,
    /// Why it cannot.
    pub reasons: Vec<Reason>,
    pub next: Option<String>,
    pub reviews: Vec<Review>,
    pub mode: Option<Mode>,
    /// Where the policy was read.
    pub policy: String,
}

/// One implementation review of the commit at its present base.
#[derive(Debug, Serialize)]
pub struct Review {
    pub reviewer: String,
    pub verdict: Verdict,
    pub timestamp: Time,
    pub carried_from: Option<Oid>,
    pub findings: Vec<Finding>,
}

/// Returns whether HEAD can land on `target`, or on the usual one.
pub fn status(project: &Project, target: Option<&str>) -> Result<Status> {
    let update = Update::Merge { commit: project.repo.commit("HEAD")?, pull_request: None };
    let target: Target = project.target(target);
    let facts = Facts::gather(project, &target, &update, |commit| project.evidence(commit));
    Ok(Status::of(project, &facts, project.repo.commit("HEAD")?))
}

impl Status {
    pub fn of(project: &Project, facts: &Facts, commit: Oid) -> Self {
        let base = facts.change.clone().and_then(Result::ok).map(|change| change.base);
        let receipts = facts.evidence.iter().flat_map(|evidence| evidence.receipts.clone());
        let reviews = receipts
            .filter(|receipt| {
                receipt.kind == ReceiptKind::Implementation && Some(&receipt.base) == base.as_ref()
            })
            .map(|receipt| Review {
                reviewer: receipt.spec,
                verdict: receipt.verdict,
                timestamp: receipt.timestamp,
                carried_from: receipt.carried_from,
                findings: receipt.findings,
            });
        let (grounds, denial) = match decide(facts) {
            Judgement::Open(grounds) => (Some(grounds.to_string()), None),
            Judgement::Shut(denial) => (None, Some(denial)),
        };
        Self {
            branch: project.repo.head_branch().filter(|_| facts.head.as_ref() == Some(&commit)),
            commit,
            target: facts.target.to_string(),
            reviews: reviews.collect(),
            base,
            can_land: grounds.is_some(),
            grounds,
            next: denial.as_ref().map(|denial| denial.first().next.clone()),
            reasons: denial.map(|denial| denial.reasons().to_vec()).unwrap_or_default(),
            mode: facts.policy.as_ref().ok().map(|policy| policy.mode),
            policy: project.settings().source.to_string(),
        }
    }

    pub fn exit(&self) -> Exit {
        match (self.can_land, self.reasons.iter().any(|reason| reason.needs_person)) {
            (true, _) => Exit::Done,
            (false, false) => Exit::Blocked,
            (false, true) => Exit::NeedsPerson,
        }
    }
}
