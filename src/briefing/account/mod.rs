//! All that is on record about one piece of work, as `show` and the MCP server give it.

mod findings;

pub use findings::{Excerpt, FindingAccount, State};
use serde::Serialize;

use super::Work;
use crate::evidence::Evidence;
use crate::model::{
    Error, Fact, Finding, Link, Oid, ReceiptKind, Record, Result, Review, ReviewId, Stage,
    Standing, Time, Tokens, Verdict, text,
};
use crate::project::Project;
use crate::review;
use crate::store::jobs::Running;
use crate::verdict::Assessment;

#[derive(Serialize)]
pub struct Account {
    pub branch: Option<String>,
    pub commit: Oid,
    pub target: String,
    pub base: Oid,
    pub standing: Standing,
    /// Whether a person has set aside findings of this very change.
    pub rests_on_a_person: bool,
    /// The address of another remote, if a person's overrule of this work holds only there.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub overruled_only_on: Option<String>,
    pub landed: bool,
    pub running: Option<Running>,
    /// Each finding once, as it stands now: those that block first.
    pub findings: Vec<FindingAccount>,
    /// Oldest first.
    pub reviews: Vec<ReviewAccount>,
    /// What people decided about the work as a whole, oldest first.
    pub decisions: Vec<Decision>,
    /// Of all its reviews and disputes.
    pub cost: Cost,
    pub next: Option<String>,
}

/// One review, as its reviewer gave it.
#[derive(Serialize)]
pub struct ReviewAccount {
    #[serde(skip)]
    id: ReviewId,
    /// Counts the versions of the work that were reviewed. A restart does not reset it.
    pub round: usize,
    /// `review`, `part`, `deep_pass`, `plan` or `completion`.
    pub kind: &'static str,
    pub commit: Oid,
    pub reviewer: String,
    pub verdict: Verdict,
    pub timestamp: Time,
    /// The reviewer's own words, without its tag and its JSON.
    pub assessment: String,
    pub findings: Vec<Finding>,
    pub dropped_as_unsure: Vec<Finding>,
    /// How many findings were dropped for advising that a protected path be deleted.
    pub protected_path_count: usize,
    pub omitted_files: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub builds_on: Vec<Link>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub guidelines: Vec<String>,
    pub cost: Cost,
}

#[derive(Serialize)]
pub struct Decision {
    /// `overrule`, `restart` or `cancel`.
    pub kind: &'static str,
    pub commit: Oid,
    pub by: String,
    pub reason: Option<String>,
    pub timestamp: Option<Time>,
}

#[derive(Default, Serialize)]
pub struct Cost {
    pub calls: usize,
    pub duration_ms: u64,
    pub tokens: Option<Tokens>,
}

impl Cost {
    fn add(mut self, review: &Review) -> Self {
        let receipt = &review.receipt;
        self.calls += receipt.calls;
        self.duration_ms = self.duration_ms.saturating_add(receipt.duration_ms);
        self.tokens = self.tokens.into_iter().chain(receipt.tokens).reduce(std::ops::Add::add);
        self
    }
}

impl Account {
    pub fn of(project: &Project, work: &Work) -> Result<Self> {
        let change = work.reviewed_change(project)?;
        let evidence = work.evidence(project, &change)?;
        let assessment = &evidence.assessment;
        let stages = stages(&evidence);
        let reviews = reviews(&stages);
        let landed = change.target.tip.as_ref().is_some_and(|tip| {
            *tip != change.base
                && (project.repo.contains(tip, &work.commit) || evidence.has_landed())
        });
        let mut standing = assessment.standing.clone();
        let running = project.store.running_reviews(Some(&work.commit)).into_iter().next();
        if running.is_some() && standing.awaits_review() {
            standing = Standing::Reviewing;
        }
        Ok(Self {
            branch: evidence.subject().branch.clone(),
            commit: work.commit.clone(),
            target: work.target.to_string(),
            base: change.base,
            next: next(&standing, assessment, &work.arguments(project)).filter(|_| !landed),
            standing,
            rests_on_a_person: assessment.is_overruled(),
            overruled_only_on: assessment.overruled_only_on.clone(),
            landed,
            running,
            findings: findings::of(project, assessment, &stages, &reviews),
            decisions: decisions(&evidence, &reviews),
            reviews,
            cost: stages.iter().fold(Cost::default(), |cost, stage| cost.add(stage)),
        })
    }

    /// Makes the advice one that can be taken from outside the repository.
    #[must_use]
    pub fn for_a_reader_elsewhere(self, project: &Project) -> Self {
        let dir = text::shell_word(&project.repo.root().to_string_lossy());
        let placed = |next: String| {
            let commands = ["mergeseal review", "mergeseal overrule"].iter();
            commands.fold(next, |next, it| next.replace(it, &format!("{it} -C {dir}")))
        };
        Self { next: self.next.map(placed), ..self }
    }

    /// Leaves only the findings `wanted`, such as `f1,f3`, without the reviews and the decisions.
    pub fn only(mut self, wanted: &str) -> Result<Self> {
        let wanted: Vec<_> = wanted.split(',').map(|id| id.trim().to_lowercase()).collect();
        let ids: Vec<_> = self.findings.iter().map(|it| it.finding.id.to_lowercase()).collect();
        if let Some(id) = wanted.iter().find(|id| !ids.contains(id)) {
            let known = if ids.is_empty() { "none".into() } else { ids.join(", ") };
            return Err(Error::usage(format!("This work has no finding `{id}`. It has: {known}"))
                .hint("Name the branch too. `mergeseal status --all` lists them"));
        }
        self.findings.retain(|it| wanted.contains(&it.finding.id.to_lowercase()));
        Ok(Self { reviews: Vec::new(), decisions: Vec::new(), ..self })
    }
}

/// Returns each stage of each review of the work once, oldest first.
fn stages<'a>(evidence: &'a Evidence) -> Vec<&'a Review> {
    let assessment = &evidence.assessment;
    let related = || assessment.reviews.iter().chain(&assessment.earlier);
    let all = || evidence.records.all.iter().filter_map(|it| Some((it, it.review()?)));
    let is_of_the_work = |review: &Review| match review.receipt.kind {
        ReceiptKind::Implementation => assessment.review(&review.id).is_some(),
        ReceiptKind::Plan | ReceiptKind::Completion => {
            let commit = &review.subject.commit;
            *commit == evidence.subject().commit
                || related().any(|it| it.subject().commit == *commit)
        }
    };
    let mut stages: Vec<&Review> = Vec::new();
    for (record, review) in all().filter(|(_, review)| is_of_the_work(review)) {
        // A published form repeats a review, with all its stages folded in.
        let is_repeat = record.signer.is_some()
            && (stages.iter().any(|known| known.id == review.id)
                || all().any(|(own, it)| {
                    own.signer.is_none() && it.id == review.id && it.stage == review.stage
                }));
        // Release 0.1 kept a second copy of each block.
        let is_copy = record.answers.is_none() && stages.iter().any(|known| known.id == review.id);
        if !is_repeat && !is_copy {
            stages.push(review);
        }
    }
    stages
}

fn reviews(stages: &[&Review]) -> Vec<ReviewAccount> {
    let mut versions = Vec::new();
    let mut reviews = Vec::new();
    for review in stages {
        let receipt = &review.receipt;
        let kind = match (receipt.kind, &review.stage) {
            (_, Stage::Dispute { .. }) => continue,
            (ReceiptKind::Plan, _) => "plan",
            (ReceiptKind::Completion, _) => "completion",
            (_, Stage::Part { .. }) => "part",
            (_, Stage::DeepPass) => "deep_pass",
            (_, Stage::Whole { .. }) => "review",
        };
        let tree = &review.subject.tree;
        if !versions.contains(&tree) {
            versions.push(tree);
        }
        reviews.push(ReviewAccount {
            id: review.id.clone(),
            round: versions.iter().take_while(|known| **known != tree).count() + 1,
            kind,
            commit: review.subject.commit.clone(),
            reviewer: receipt.spec.clone(),
            verdict: receipt.verdict,
            timestamp: receipt.timestamp,
            assessment: review::own_words(&receipt.review),
            findings: receipt.findings.clone(),
            dropped_as_unsure: review::dropped_as_unsure(receipt),
            protected_path_count: receipt.protected_path_count,
            omitted_files: receipt.omitted_files.clone(),
            builds_on: receipt.builds_on.clone(),
            guidelines: receipt.guidelines.clone(),
            cost: Cost::default().add(review),
        });
    }
    reviews
}

fn decisions(evidence: &Evidence, reviews: &[ReviewAccount]) -> Vec<Decision> {
    let is_of_the_work = |record: &&Record| {
        *record.commit() == evidence.subject().commit
            || reviews.iter().any(|it| it.commit == *record.commit() || record.answers(&it.id))
            || matches!((&record.fact, &evidence.assessment.standing),
                (Fact::Overrule(given), Standing::Overruled(held)) if given == held)
    };
    let decision = |record: &Record| {
        let (kind, by, reason, timestamp) = match &record.fact {
            Fact::Overrule(it) if !it.delete => {
                ("overrule", &it.by, Some(it.reason.clone()), Some(it.timestamp))
            }
            Fact::Restart { by, timestamp, .. } => ("restart", by, None, *timestamp),
            Fact::Cancelled { by, timestamp, .. } => ("cancel", by, None, Some(*timestamp)),
            _ => return None,
        };
        Some(Decision { kind, commit: record.commit().clone(), by: by.clone(), reason, timestamp })
    };
    evidence.records.all.iter().filter(is_of_the_work).filter_map(decision).collect()
}

fn next(standing: &Standing, assessment: &Assessment, arguments: &str) -> Option<String> {
    let ids: Vec<_> = assessment.open_findings().into_iter().map(|finding| finding.id).collect();
    let overrule = format!(
        "mergeseal overrule{arguments} --finding {} --reason \"why\"",
        ids.iter().map(|id| text::shell_word(id)).collect::<Vec<_>>().join(",")
    );
    let review = format!("mergeseal review{arguments}");
    match standing {
        Standing::NeedsPerson => Some(format!("{review} --restart, or {overrule}")),
        Standing::Blocked { .. } => Some(format!(
            "fix {}, commit, and run {review}. Or a person can run: {overrule}",
            ids.join(", ")
        )),
        Standing::Unreviewed | Standing::Reviewing | Standing::Short { .. } => Some(review),
        Standing::Passed | Standing::Overruled(_) => None,
    }
}
