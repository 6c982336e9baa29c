//! Whether a commit can land, in the form that `status` and the MCP server both report.

use std::fmt;

use serde::Serialize;

use super::{Facts, Judgement, decide, unpublished};
use crate::git::Target;
use crate::landing::Update;
use crate::model::{
    Exit, Finding, Next, Oid, Pause, Reason, Result, Standing, Time, Verdict, text,
};
use crate::policy::Mode;
use crate::project::Project;
use crate::store::jobs::Running;
use crate::verdict::finding;

#[derive(Debug, Serialize)]
pub struct Status {
    pub branch: Option<String>,
    pub commit: Oid,
    pub target: String,
    pub base: Option<Oid>,
    /// Where it stands with its reviewers. Checks and workflows may ask for more.
    pub standing: Standing,
    pub can_land: bool,
    /// Why it can land.
    pub grounds: Option<String>,
    /// Why it cannot.
    pub reasons: Vec<Reason>,
    pub next: Option<Next>,
    pub reviews: Vec<Review>,
    pub mode: Option<Mode>,
    /// Where the policy was read.
    pub policy: String,
    /// The review that is under way.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub running: Option<Running>,
    /// With a pause it can land, whatever `reasons` there are against that.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pause: Option<Pause>,
    /// What else the reader should know, in sentences.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
}

/// One implementation review of the commit at its present base.
#[derive(Debug, Serialize)]
pub struct Review {
    pub reviewer: String,
    pub verdict: Verdict,
    pub timestamp: Time,
    pub carried_from: Option<Oid>,
    pub findings: Vec<Finding>,
    /// The files whose content the reviewer was not shown.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub omitted_files: Vec<String>,
}

impl fmt::Display for Review {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let verdict = match self.verdict {
            Verdict::Ship if self.findings.iter().any(finding::is_overruled) => "overruled".into(),
            verdict => verdict.to_string(),
        };
        write!(f, "{}: {verdict}, {}", self.reviewer, text::count(self.findings.len(), "finding"))?;
        self.carried_from.iter().try_for_each(|from| write!(f, ", carried from {}", from.short()))
    }
}

/// Returns whether HEAD can land on `target`, or on the usual one.
pub fn status(project: &Project, target: Option<&str>) -> Result<Status> {
    let head = project.repo.commit("HEAD")?;
    let target = project.target_for(&head, target);
    Ok(status_of(project, head, &target, None))
}

/// Returns whether `commit`, which may be the head of a pull request, can land on `target`.
pub fn status_of(
    project: &Project,
    commit: Oid,
    target: &Target,
    pull_request: Option<u64>,
) -> Status {
    let update = Update::Merge { commit: commit.clone(), pull_request };
    let facts = Facts::on_file(project, target, &update).with_running_review(project);
    let mut status = Status::of(project, &facts, commit);
    match unpublished(project, &facts) {
        Some(reason) if status.can_land => {
            status.notes.push(reason.why);
            status.next = Some(reason.next);
        }
        Some(Reason { why, next, .. }) if facts.standing.is_blocked() => {
            status.notes.push(format!("{why} To publish it: {next}"));
        }
        _ => {}
    }
    if facts.reviews.as_ref().is_some_and(|reviews| reviews.is_over_budget) {
        let note = "Its last review did not start, as it would have exceeded the user's [budget]. Only a person can raise that.";
        status.notes.push(note.into());
    }
    status
}

impl Status {
    pub fn of(project: &Project, facts: &Facts, commit: Oid) -> Self {
        let receipts = facts.reviews.iter().flat_map(|reviews| reviews.assessment.receipts());
        let reviews = receipts.map(|receipt| Review {
            reviewer: receipt.spec,
            verdict: receipt.verdict,
            timestamp: receipt.timestamp,
            carried_from: receipt.carried_from,
            findings: receipt.findings,
            omitted_files: receipt.omitted_files,
        });
        let (grounds, denial) = match decide(facts) {
            Judgement::Open(grounds) => (Some(grounds.to_string()), None),
            Judgement::Shut(denial) => (None, Some(denial)),
        };
        let is_head = facts.head.as_ref() == Some(&commit);
        Self {
            branch: if is_head { project.repo.head_branch() } else { None },
            commit,
            target: facts.target.to_string(),
            reviews: reviews.collect(),
            base: facts.measured().map(|change| change.base.clone()),
            standing: facts.standing.clone(),
            can_land: grounds.is_some(),
            grounds,
            next: denial.as_ref().map(|denial| denial.first().next.clone()),
            reasons: denial.map(|denial| denial.reasons().to_vec()).unwrap_or_default(),
            mode: facts.policy.as_ref().ok().map(|policy| policy.mode),
            policy: project.settings().source.to_string(),
            running: facts.running.clone(),
            pause: None,
            notes: Vec::new(),
        }
    }

    /// Adds what holds in this clone alone. Workflows and CI go without it, so that a pause neither
    /// moves a phase on nor turns a check green.
    #[must_use]
    pub fn in_this_clone(mut self, project: &Project) -> Self {
        self.notes.extend(project.settings().unapplied_edit(&project.repo));
        self.pause = project.store.pause();
        if let (Some(pause), false) = (&self.pause, self.can_land) {
            self.can_land = true;
            self.grounds = Some(pause.to_string());
            self.next = None;
        }
        self
    }

    pub fn exit(&self) -> Exit {
        match (self.can_land, self.reasons.iter().any(|reason| reason.needs_person)) {
            (true, _) => Exit::Done,
            (false, false) => Exit::Blocked,
            (false, true) => Exit::NeedsPerson,
        }
    }
}
