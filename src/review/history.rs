//! The earlier reviews of the same work: its open findings, and how many rounds it has had.
//!
//! Work is the same if it builds on a reviewed commit, if it is on the same branch and touches the
//! same files, or if it still has half of the same lines. So no renaming or rewriting sheds a block.

use std::collections::{BTreeSet, HashSet};

use serde::Serialize;

use super::job::branch_at;
use crate::git::Change;
use crate::git::diff::FileDiff;
use crate::model::{Finding, Oid, Receipt, ReceiptKind, Result, SCHEMA_VERSION, Verdict, text};
use crate::policy::Policy;
use crate::project::Project;
use crate::store::Key;
use crate::store::ledger::Entry;

const SAMPLE_SIZE: usize = 64;
/// Past this many entries, the oldest that block nothing are dropped.
const MOST_ENTRIES: usize = 300;
/// How many commits back to look for a teammate's review that an earlier command fetched.
const PUBLISHED_DEPTH: usize = 30;

/// Where a piece of work stands with its reviewers.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Standing {
    /// The findings that block it.
    pub open: Vec<Finding>,
    /// Blocked reviews in a row.
    pub rounds: u32,
    /// Whether no more reviews are run until a person has looked.
    pub needs_person: bool,
}

/// A reviewed change, with its receipts.
#[derive(Debug, Clone)]
pub struct Round {
    pub entry: Entry,
    pub receipts: Vec<Receipt>,
}

impl Round {
    pub fn load(project: &Project, entry: Entry) -> Result<Self> {
        let mut receipts = project.evidence(&entry.commit)?.receipts;
        receipts.retain(|receipt| entry.owns(receipt));
        Ok(Self { entry, receipts })
    }

    pub fn is_blocked(&self) -> bool {
        self.receipts.iter().any(|receipt| !receipt.passed())
    }

    pub fn standing(&self, policy: &Policy) -> Standing {
        let blocks =
            || self.receipts.iter().filter(|receipt| !receipt.passed() && !self.entry.released);
        let rounds = blocks().map(|block| block.round).max().unwrap_or(0);
        let mut open = merged(&self.receipts);
        open.retain(|finding| finding.blocking);
        let asks_for_person = blocks().any(|block| block.verdict == Verdict::NeedsHuman);
        Standing {
            open,
            rounds,
            needs_person: asks_for_person || rounds >= policy.max_rounds.get(),
        }
    }

    /// Seals and files `receipt` as one of this round's.
    pub fn file(&mut self, project: &Project, key: &Key, receipt: Receipt) -> Result<()> {
        project.store.save_receipt(key, &receipt)?;
        let policy = project.policy().ok().filter(|_| receipt.kind == ReceiptKind::Implementation);
        self.entry.cleared |= receipt.passed()
            && self.entry.owns(&receipt)
            && policy.is_none_or(|policy| policy.counts(&receipt));
        self.entry.last_id = self.entry.last_id.max(last_id(&receipt));
        project.store.save_entry(key, &self.entry)?;
        self.receipts.retain(|old| !receipt.replaces(old));
        self.receipts.push(receipt);
        Ok(())
    }
}

pub struct History {
    /// The change in hand, which may have no receipts yet.
    pub current: Round,
    /// The latest other review of the same work.
    pub previous: Option<Round>,
    /// The other reviews of this kind, newest first, each with whether it is of the same work.
    pub others: Vec<(Entry, bool)>,
    /// Reviews that the ledger did not know of.
    adopted: Vec<Entry>,
}

impl History {
    /// Looks up the work that `fresh`, an entry made by [`entry`], belongs to.
    pub fn load(project: &Project, key: &Key, fresh: Entry, diff: &[FileDiff]) -> Result<Self> {
        let repo = &project.repo;
        let range = repo.commits_between(&fresh.base, &fresh.commit)?;
        let mut entries = project.store.entries(key);
        let adopted = unrecorded(project, &entries, &fresh.commit, &range)?;
        entries.extend(adopted.clone());
        entries.sort_by_key(|entry| entry.sequence);
        let sequence = entries.last().map_or(1, |last| last.sequence + 1);
        entries.retain(|entry| (entry.kind, &entry.spec) == (fresh.kind, &fresh.spec));
        let own = entries.iter().position(|entry| entry.is_same_change(&fresh));
        let own = own.map(|index| entries.remove(index));

        let lines: HashSet<_> = line_digests(diff).collect();
        let paths: HashSet<_> =
            diff.iter().flat_map(FileDiff::sides).map(|side| &side.path).collect();
        let is_in_line = |entry: &Entry| {
            let on_branch = entry.branch.is_some() && entry.branch == fresh.branch;
            entry.spec.is_some()
                || range.contains(&entry.commit)
                || (on_branch && entry.paths.iter().any(|path| paths.contains(path)))
        };
        let is_alike = |entry: &Entry| {
            let kept = entry.lines.iter().filter(|line| lines.contains(*line)).count();
            kept > 0 && kept * 2 >= entry.lines.len()
        };
        let others = entries.into_iter().rev().map(|it| (is_in_line(&it) || is_alike(&it), it));
        let others: Vec<_> = others.map(|(is_same_work, entry)| (entry, is_same_work)).collect();

        let same_work = others.iter().filter(|(_, is_same_work)| *is_same_work).map(|(it, _)| it);
        let previous = latest_round(project, &fresh, same_work.clone(), is_in_line)?;
        let mut entry = Entry { sequence, ..own.unwrap_or(fresh) };
        entry.last_id = same_work.map(|it| it.last_id).fold(entry.last_id, u32::max);
        if let Some(previous) = &previous {
            inherit(&mut entry, &previous.entry);
        }
        Ok(Self { current: Round::load(project, entry)?, previous, others, adopted })
    }

    /// Returns the history of an implementation.
    pub fn of(project: &Project, key: &Key, change: &Change) -> Result<Self> {
        let diff = project.repo.diff(&change.base, &change.commit)?;
        let branch = branch_at(&project.repo, &change.commit);
        Self::load(project, key, entry(&change.commit, &change.base, branch, &diff), &diff)
    }

    /// Makes the current round the previous one if its receipts are `outdated`: a plan is revised
    /// and reviewed again without a new commit.
    pub fn supersede(&mut self, outdated: impl Fn(&Receipt) -> bool) {
        if self.current.receipts.iter().any(outdated) {
            let entry = Entry { cleared: false, released: false, ..self.current.entry.clone() };
            let fresh = Round { entry, receipts: Vec::new() };
            self.previous = Some(std::mem::replace(&mut self.current, fresh));
        }
    }

    /// Returns the round that says where the work stands.
    pub fn latest(&mut self) -> &mut Round {
        match &mut self.previous {
            Some(previous) if self.current.receipts.is_empty() => previous,
            _ => &mut self.current,
        }
    }

    /// Returns where the work stood before the change in hand.
    pub fn before(&self, policy: &Policy) -> Standing {
        self.previous.as_ref().map(|round| round.standing(policy)).unwrap_or_default()
    }

    /// Files a receipt for the change in hand.
    pub fn file(&mut self, project: &Project, key: &Key, receipt: Receipt) -> Result<()> {
        let current = &self.current.entry;
        for entry in self.adopted.drain(..).filter(|entry| !entry.is_same_change(current)) {
            project.store.save_entry(key, &entry)?;
        }
        self.current.file(project, key, receipt)?;
        let blocked = project.store.blocked_commits();
        let mut old =
            self.others.iter().skip(MOST_ENTRIES).filter(|(it, _)| !blocked.contains(&it.commit));
        old.try_for_each(|(entry, _)| project.store.remove_entry(entry))
    }
}

pub fn standing(project: &Project, change: &Change) -> Result<Standing> {
    let Some(key) = Key::load()? else { return Ok(Standing::default()) };
    let policy = project.policy().cloned().unwrap_or_default();
    Ok(History::of(project, &key, change)?.latest().standing(&policy))
}

/// Returns the findings that block the work, whether or not its latest commit was reviewed.
pub fn open_findings(project: &Project, change: &Change) -> Result<Vec<Finding>> {
    Ok(standing(project, change)?.open)
}

/// Returns the entry of an implementation that has not been reviewed.
pub fn entry(commit: &Oid, base: &Oid, branch: Option<String>, diff: &[FileDiff]) -> Entry {
    let lines: BTreeSet<_> = line_digests(diff).collect();
    Entry {
        schema_version: SCHEMA_VERSION,
        kind: ReceiptKind::Implementation,
        spec: None,
        commit: commit.clone(),
        base: base.clone(),
        branch,
        sequence: 0,
        paths: diff.iter().take(SAMPLE_SIZE).map(|file| file.path().into()).collect(),
        lines: lines.into_iter().take(SAMPLE_SIZE).collect(),
        cleared: false,
        released: false,
        last_id: 0,
        overruled: Vec::new(),
    }
}

/// Hands on what outlasts a round.
pub fn inherit(entry: &mut Entry, earlier: &Entry) {
    entry.last_id = entry.last_id.max(earlier.last_id);
    for finding in &earlier.overruled {
        if !entry.overruled.iter().any(|known| known.id == finding.id) {
            entry.overruled.push(finding.clone());
        }
    }
}

/// Returns the findings of all `receipts`, worst first, with those that share an id as one.
pub fn merged(receipts: &[Receipt]) -> Vec<Finding> {
    let mut all: Vec<_> = receipts.iter().flat_map(|receipt| receipt.findings.clone()).collect();
    all.sort_by_key(|finding| (!finding.blocking, finding.severity, number(finding)));
    let mut seen = HashSet::new();
    all.retain(|finding| seen.insert((finding.id.clone(), finding.file.clone())));
    all
}

/// Returns the round that `fresh` follows on from, given the reviews of its work, newest first.
fn latest_round<'a>(
    project: &Project,
    fresh: &Entry,
    same_work: impl Iterator<Item = &'a Entry>,
    is_in_line: impl Fn(&Entry) -> bool,
) -> Result<Option<Round>> {
    let repo = &project.repo;
    let is_in_base = |commit| fresh.spec.is_none() && repo.contains(&fresh.base, commit);
    let (mut whole, mut part) = (None, None);
    for entry in same_work.filter(|entry| !is_in_base(&entry.commit)) {
        let round = Round::load(project, entry.clone())?;
        if fresh.spec.is_none() && repo.has_commit(&entry.base) && !is_in_base(&entry.base) {
            // It saw only part of the range, so it can add findings but clear none.
            let blocks_this_commit = entry.commit == fresh.commit && round.is_blocked();
            if whole.is_none() && (part.is_none() || blocks_this_commit) {
                part = Some(round);
            }
        } else if round.is_blocked() || entry.cleared {
            // A pass of a copy elsewhere clears no block in this commit's own line.
            let is_final = is_in_line(entry) || (round.is_blocked() && whole.is_none());
            if whole.is_none() || (is_final && round.is_blocked()) {
                whole = Some(round);
            }
            if is_final {
                break;
            }
        }
    }
    Ok(match (whole, part.filter(Round::is_blocked)) {
        (Some(mut whole), Some(part)) => {
            whole.receipts.extend(part.receipts);
            Some(whole)
        }
        (whole, part) => whole.or(part),
    })
}

/// Makes entries for reviews that have none: a crash cut in, or a teammate published them.
fn unrecorded(
    project: &Project,
    entries: &[Entry],
    head: &Oid,
    range: &[Oid],
) -> Result<Vec<Entry>> {
    let repo = &project.repo;
    let mut commits = project.store.blocked_commits();
    commits.retain(|commit| !entries.iter().any(|entry| entry.commit == *commit));
    commits.extend(range.iter().take(PUBLISHED_DEPTH).cloned());
    commits.extend(project.store.related_to(head));
    let (mut reviews, mut overruled) = (Vec::new(), Vec::new());
    for commit in &commits {
        let evidence = project.evidence(commit)?;
        reviews.extend(
            evidence.receipts.into_iter().filter(|it| it.kind == ReceiptKind::Implementation),
        );
        overruled.extend(evidence.overrules.into_iter().map(|overrule| overrule.commit));
    }
    reviews.sort_by_key(|review| (review.timestamp, review.round));
    let mut adopted: Vec<Entry> = Vec::new();
    for (review, newest) in reviews.iter().zip(entries.last().map_or(1, |last| last.sequence + 1)..)
    {
        if entries.iter().chain(&adopted).any(|entry| entry.owns(review)) {
            continue;
        }
        let (commit, base) = (&review.commit, &review.base);
        // One that is published late must not displace the reviews that have built on it.
        let is_old =
            entries.iter().any(|it| it.commit != *commit && repo.contains(&it.commit, commit));
        let counts = project.policy().is_ok_and(|policy| policy.counts(review));
        let diff = repo.diff(base, commit).unwrap_or_default();
        adopted.push(Entry {
            sequence: if is_old { 0 } else { newest },
            cleared: review.passed() && counts && range.contains(commit),
            released: overruled.contains(commit),
            last_id: last_id(review),
            ..entry(commit, base, branch_at(repo, commit), &diff)
        });
    }
    Ok(adopted)
}

fn line_digests(diff: &[FileDiff]) -> impl Iterator<Item = String> {
    diff.iter().flat_map(|file| {
        let lines = file.changed_lines().map(|line| (&line[..1], line[1..].trim()));
        let mut lines: Vec<_> = lines.filter(|(_, line)| !line.is_empty()).collect();
        if lines.is_empty() {
            lines.extend(
                file.sides().next_back().map(|side| (side.mode.as_str(), side.blob.as_str())),
            );
        }
        lines.into_iter().map(|(sign, line)| text::digest(&format!("{} {sign}{line}", file.path())))
    })
}

fn last_id(receipt: &Receipt) -> u32 {
    receipt.findings.iter().map(number).max().unwrap_or(0)
}

fn number(finding: &Finding) -> u32 {
    finding.id.trim_start_matches('f').parse().unwrap_or(0)
}
