//! Carries a verdict over to a commit that makes the same change, so that nobody pays twice.

use super::history::{Round, inherit};
use super::run::Run;
use crate::model::{Finding, Receipt, Result, Time};

use crate::store::log::Logged;

/// How many reviews of the same work are replayed. Each replay on a new base is a whole merge.
const MOST_REPLAYS: usize = 8;

impl Run<'_> {
    /// Files the verdicts of the latest review that replays to this commit's tree, pass or block.
    pub fn carry(&mut self) -> Result<()> {
        let Some(source) = self.source()? else { return Ok(()) };
        let (change, rounds) = (&self.job.change, self.history.before(self.policy).rounds);
        let current = &mut self.history.current;
        let has = |new: &Receipt| {
            current
                .receipts
                .iter()
                .any(|own| own.spec == new.spec && (new.passed() || !own.passed()))
        };
        let mut receipts = source.receipts;
        receipts.retain(|receipt| !receipt.is_triage() && !has(receipt));
        // Blocks first, so that a crash halfway leaves the gate shut.
        receipts.sort_by_key(Receipt::passed);
        let Some(verdict) = receipts.iter().map(|receipt| receipt.verdict).max() else {
            return Ok(());
        };
        inherit(&mut current.entry, &source.entry);
        current.entry.released = source.entry.released && rounds == 0;
        let from = source.entry.commit;
        for receipt in receipts {
            let carried = Receipt {
                commit: change.commit.clone(),
                tree: self.tree.clone(),
                base: change.base.clone(),
                target: change.target.branch.clone(),
                carried_from: Some(from.clone()),
                round: receipt.round.max(rounds),
                timestamp: Time::now(),
                ..receipt
            };
            self.file(carried)?;
        }
        self.note(if from == change.commit {
            "Carried over from its review against another base, with no model call.".into()
        } else {
            format!(
                "Carried over from {}, which makes the same change, with no model call.",
                from.short()
            )
        });
        self.project.store.log(Logged::Carried { commit: change.commit.clone(), from, verdict });
        Ok(())
    }

    fn source(&self) -> Result<Option<Round>> {
        let (repo, change) = (&self.project.repo, &self.job.change);
        let own = &self.history.current.entry;
        let mut replays = 0;
        for (entry, is_same_work) in &self.history.others {
            // A block of part of this very commit is a block of the whole.
            let is_part = entry.commit == own.commit && !repo.contains(&own.base, &entry.base);
            let is_worth_a_replay =
                *is_same_work && (replays < MOST_REPLAYS || entry.lines == own.lines);
            if !(is_part || is_worth_a_replay || entry.base == own.base) {
                continue;
            }
            replays += usize::from(entry.base != own.base);
            // An old commit may have been collected, and is then no source.
            let replayed = repo.replay(&entry.base, &entry.commit, &change.base).ok().flatten();
            let is_same_change = replayed.as_ref() == Some(&self.tree);
            if is_same_change || (is_part && repo.has_commit(&entry.base)) {
                let mut round = Round::load(self.project, entry.clone())?;
                if !is_same_change {
                    round.receipts.retain(|receipt| !receipt.passed());
                    // What it did not see stays open.
                    let open = self.history.before(self.policy).open;
                    round.receipts.iter_mut().for_each(|receipt| keep(&open, receipt));
                }
                if !round.receipts.is_empty() {
                    return Ok(Some(round));
                }
            }
        }
        Ok(None)
    }
}

fn keep(open: &[Finding], receipt: &mut Receipt) {
    for finding in open {
        if !receipt.findings.iter().any(|own| own.is_duplicate_of(finding)) {
            receipt.findings.push(finding.clone());
        }
    }
}
