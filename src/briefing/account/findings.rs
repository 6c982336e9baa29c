//! What has become of each finding of a piece of work, and the lines that it is about.

use serde::Serialize;

use super::ReviewAccount;
use crate::confinement::Confinement;
use crate::model::{Finding, Oid, Review, Ruling, Stage, Time, text};
use crate::project::Project;
use crate::verdict::{Assessment, finding};

/// How many lines are shown on each side of a finding's own.
const CONTEXT_LINES: usize = 2;
const LONGEST_LINE: usize = 400;

#[derive(Serialize)]
pub struct FindingAccount {
    #[serde(flatten)]
    pub finding: Finding,
    pub state: State,
    /// The last review that reported it.
    pub reviewer: String,
    pub round: usize,
    pub timestamp: Time,
    /// Absent if it names no line, or its commit has gone.
    pub excerpt: Option<Excerpt>,
    pub disputes: Vec<Dispute>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum State {
    Blocks,
    Overruled,
    Refuted,
    /// It never blocked.
    Note,
    /// It blocked, and a later review no longer found it.
    Fixed,
}

#[derive(Serialize)]
pub struct Excerpt {
    pub commit: Oid,
    pub first_line: usize,
    pub lines: Vec<String>,
}

/// Both sides of a second judgement.
#[derive(Serialize)]
pub struct Dispute {
    /// The author's case. `validate` makes none.
    pub why: Option<String>,
    pub reviewer: String,
    pub ruling: Option<Ruling>,
    pub timestamp: Time,
}

pub(super) fn of(
    project: &Project,
    assessment: &Assessment,
    stages: &[&Review],
    reviews: &[ReviewAccount],
) -> Vec<FindingAccount> {
    let blocks = assessment.blocks();
    // A finding is given as the latest review has it. The blocks come first, since theirs are the
    // ids that `overrule` takes.
    let others = assessment.reviews.iter().rev().chain(assessment.earlier.iter().rev());
    let mut all: Vec<FindingAccount> = Vec::new();
    for review in blocks.iter().rev().copied().chain(others) {
        let is_open = blocks.iter().any(|block| block.id == review.id);
        for found in &review.receipt.findings {
            if all.iter().any(|known| finding::is_same(&known.finding, found)) {
                continue;
            }
            let state = match &found.ruling {
                Some(Ruling::Overruled { .. }) => State::Overruled,
                Some(Ruling::Refuted { .. }) => State::Refuted,
                _ if found.blocking && is_open => State::Blocks,
                _ if found.blocking => State::Fixed,
                _ => State::Note,
            };
            let given = reviews.iter().find(|given| given.id == review.id);
            let commit = given.map_or(&review.subject().commit, |given| &given.commit);
            all.push(FindingAccount {
                finding: Finding { blocking: state == State::Blocks, ..found.clone() },
                state,
                reviewer: review.receipt.spec.clone(),
                round: given.map_or(1, |given| given.round),
                timestamp: review.receipt.timestamp,
                excerpt: excerpt(project, commit, found),
                disputes: disputes(stages, found),
            });
        }
    }
    all.sort_by_key(|it| {
        (it.state, it.finding.severity, it.finding.id.len(), it.finding.id.clone())
    });
    all
}

fn disputes(stages: &[&Review], about: &Finding) -> Vec<Dispute> {
    let dispute = |review: &&Review| {
        let Stage::Dispute { why } = &review.stage else { return None };
        let receipt = &review.receipt;
        let ruled = receipt.findings.iter().find(|ruled| finding::is_same(ruled, about))?;
        Some(Dispute {
            why: why.clone(),
            reviewer: receipt.spec.clone(),
            ruling: ruled.ruling.clone(),
            timestamp: receipt.timestamp,
        })
    };
    stages.iter().filter_map(dispute).collect()
}

fn excerpt(project: &Project, commit: &Oid, finding: &Finding) -> Option<Excerpt> {
    // Our permission entry is no leave to read the files of any repository on this machine.
    if Confinement::current().is_some_and(|confinement| !confinement.is_set_up) {
        return None;
    }
    let line = usize::try_from(finding.line?).ok().filter(|line| *line > 0)?;
    let content = project.repo.text_at(commit, finding.file.as_deref()?)?;
    let content = content.trim_start_matches('\u{feff}');
    content.lines().nth(line - 1)?;
    let first_line = line.saturating_sub(CONTEXT_LINES).max(1);
    let lines = content.lines().take(line + CONTEXT_LINES).skip(first_line - 1);
    let lines = lines.map(|line| text::clip(line, LONGEST_LINE).into()).collect();
    Some(Excerpt { commit: commit.clone(), first_line, lines })
}
