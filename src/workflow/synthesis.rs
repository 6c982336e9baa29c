//! Turns the end of a workflow's review into a verdict and a queue of fixes.

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;

use super::Flow;
use super::conditions::has_nothing_to_land;
use super::progress::branch;
use super::queue::{FixQueue, Item};
use crate::gate::{self, demands::Demands};
use crate::model::{
    Finding, Oid, Result, SCHEMA_VERSION, Severity, Standing, StandingName, Tier, Time, Verdict,
    Workflow, text,
};
use crate::verdict::finding;
use crate::{evidence, file};

/// `.review/verdict.json`: the reviews of HEAD in one place, for people and scripts. Never read back.
#[derive(Debug, Serialize, JsonSchema)]
pub struct Synthesis {
    schema_version: u32,
    workflow: Workflow,
    branch: String,
    head_sha: Oid,
    tree_sha: Oid,
    tier: Option<Tier>,
    standing: StandingName,
    /// The strictest reviewer's; `NEEDS_WORK` if a demanded test failed; `null` if the commit has no
    /// review, as when a person has let it land without one.
    verdict: Option<Verdict>,
    /// The gate's answer.
    can_land: bool,
    /// How many findings of this severity there are; `p0` and `p1` count only those that block.
    p0: usize,
    p1: usize,
    p2: usize,
    reviewers: Vec<Reviewer>,
    findings: Vec<Finding>,
    date: Time,
}

#[derive(Debug, Serialize, JsonSchema)]
struct Reviewer {
    /// The backend.
    #[serde(rename = "type")]
    backend: String,
    model: Option<String>,
    verdict: Verdict,
}

/// Writes the verdict and the fix queue, and returns the gate's answer; or nothing, while HEAD
/// is neither blocked nor passed by enough reviewers.
pub fn write(flow: &mut Flow) -> Result<Option<bool>> {
    let project = flow.project;
    let status = gate::status(project, None)?;
    if has_nothing_to_land(&status) {
        return Ok(None);
    }
    let change = project.head_change()?;
    let demands = Demands::gather(project, &change)?;
    let mut items: Vec<_> = (1..)
        .zip(demands.failed())
        .map(|(number, run)| {
            Item::described(
                &format!("t{number}"),
                &format!("`{}` fails: {}", run.test.command, super::testing::cause(run)),
            )
        })
        .collect();
    let by_tests = (!items.is_empty()).then_some(Verdict::NeedsWork);
    let verdict = status.reviews.iter().map(|review| review.verdict).chain(by_tests).max();
    let is_blocked = !status.can_land && (status.standing.is_blocked() || by_tests.is_some());
    if status.standing.awaits_review() && !is_blocked {
        return Ok(None);
    }

    let mut findings: Vec<Finding> = Vec::new();
    for finding in status.reviews.iter().flat_map(|review| &review.findings) {
        if !findings.iter().any(|known| finding::is_same(known, finding)) {
            findings.push(finding.clone());
        }
    }
    if is_blocked {
        items.extend(evidence::open_findings(project, &change)?.iter().map(Item::of_finding));
        if items.is_empty() {
            items.push(Item::described(
                "review",
                "The review blocks without listing findings: run mergeseal review to read it",
            ));
        }
    } else {
        items.clear();
    }
    if is_blocked && status.standing.is_blocked() {
        count_block(flow, &status.commit)?;
    }
    let earlier_blocks =
        u32::try_from(flow.progress.blocked.len()).unwrap_or(u32::MAX).saturating_sub(1);
    // Failing tests are mended within the round that is under way.
    let ended = flow.progress.fix_round.saturating_sub((!status.standing.is_blocked()).into());
    FixQueue::save(project, &flow.config, ended.max(earlier_blocks), items)?;

    let count = |severity| {
        let counts = |finding: &&Finding| {
            finding.severity == severity && (finding.blocking || severity > Severity::P1)
        };
        findings.iter().filter(counts).count()
    };
    let reviewers = status.reviews.iter().map(|review| {
        let (backend, model) = review.reviewer.split_once(':').unzip();
        Reviewer {
            backend: backend.unwrap_or(&review.reviewer).into(),
            model: model.map(text::line),
            verdict: review.verdict,
        }
    });
    let needed_no_review = (status.standing == Standing::Passed).then_some(Verdict::Ship);
    let synthesis = Synthesis {
        schema_version: SCHEMA_VERSION,
        workflow: flow.workflow(),
        branch: branch(project),
        tree_sha: project.repo.tree_of(&status.commit)?,
        head_sha: status.commit.clone(),
        tier: demands.sizing.map(|sizing| sizing.tier),
        standing: status.standing.name(),
        verdict: verdict.or(needed_no_review),
        can_land: status.can_land,
        p0: count(Severity::P0),
        p1: count(Severity::P1),
        p2: count(Severity::P2),
        reviewers: reviewers.collect(),
        findings,
        date: Time::now(),
    };
    file::write_json(&project.store.local().join("verdict.json"), &synthesis)?;
    Ok(Some(status.can_land))
}

/// Counts rounds for an agent that fixes and commits without ever naming a fix round.
fn count_block(flow: &mut Flow, commit: &Oid) -> Result<()> {
    let mut blocked = flow.progress.blocked.clone();
    if blocked.iter().any(|known| known == commit.as_str()) {
        return Ok(());
    }
    blocked.push(commit.to_string());
    flow.note(json!({"blocked": blocked}))
}
