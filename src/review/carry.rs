//! Carries a verdict between commits that make the same change, so that nobody pays twice and no
//! copy of a blocked change is left with a pass.

use super::history::{Round, inherit};
use super::rigor::ruled;
use super::run::Run;
use crate::model::{Finding, Receipt, ReceiptKind, Result, Time};
use crate::store::ledger::Entry;
use crate::store::log::Logged;

/// How many reviews of the same work, with other lines, are replayed. Each is a whole merge.
const MOST_REPLAYS: usize = 8;

impl Run<'_> {
    /// Files the verdicts of a review that replays to this commit's tree. A block comes before any
    /// pass, and is all that is looked for if this commit `has_passed`.
    pub fn carry(&mut self, has_passed: bool) -> Result<()> {
        let Some(source) = self.source(has_passed)? else { return Ok(()) };
        let (change, rounds) = (&self.job.change, self.history.before(self.policy).rounds);
        let current = &mut self.history.current;
        let mut receipts = source.receipts;
        receipts
            .retain(|new| !new.passed() || !current.receipts.iter().any(|it| it.spec == new.spec));
        // Blocks first, so that a crash halfway leaves the gate shut.
        receipts.sort_by_key(Receipt::passed);
        let Some(verdict) = receipts.iter().map(|receipt| receipt.verdict).max() else {
            return Ok(());
        };
        inherit(&mut current.entry, &source.entry);
        current.entry.released = source.entry.released && rounds == 0;
        for receipt in receipts {
            let carried = self.restated(&receipt, &self.history.current.entry)?;
            self.file(Receipt { round: receipt.round.max(rounds), ..carried })?;
        }
        let from = source.entry.commit;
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

    /// Files this commit's blocks with its twins too. Otherwise undoing a reword would lead back to
    /// a pass, or to a finding that can be disputed once more.
    pub fn spread_blocks(&self) -> Result<()> {
        let mut blocks = Round::load(self.project, self.history.current.entry.clone())?.receipts;
        blocks.retain(|it| it.kind == ReceiptKind::Implementation && !it.passed());
        if blocks.is_empty() {
            return Ok(());
        }
        for mut twin in self.twins()? {
            let mut news = blocks.clone();
            news.retain(|new| !twin.receipts.iter().any(|own| own.findings == new.findings));
            if !news.is_empty() && self.is_replay_of(&twin.entry) {
                for block in news {
                    twin.file(self.project, &self.key, self.restated(&block, &twin.entry)?)?;
                }
            }
        }
        Ok(())
    }

    fn source(&self, has_passed: bool) -> Result<Option<Round>> {
        let twins = self.twins()?;
        let settled = self.settled(&twins);
        let usable = |mut round: Round| {
            round.receipts.retain(|it| !it.is_triage() && it.spec_digest == self.job.spec_digest());
            round.receipts.iter_mut().for_each(|receipt| settle(receipt, &settled));
            Some(round).filter(|round| !round.receipts.is_empty())
        };
        let (mut rounds, passes): (Vec<_>, Vec<_>) =
            twins.into_iter().filter_map(usable).partition(Round::is_blocked);
        if !has_passed {
            rounds.extend(passes);
            rounds.extend(self.near_twins()?.into_iter().filter_map(usable));
        }
        Ok(rounds.into_iter().find(|round| self.is_replay_of(&round.entry)))
    }

    /// Returns the other reviews whose changed lines are this change's, newest first.
    fn twins(&self) -> Result<Vec<Round>> {
        let others = self.history.others.iter().map(|(entry, _)| entry);
        let twins = others.filter(|entry| entry.lines == self.history.current.entry.lines);
        twins.map(|entry| Round::load(self.project, entry.clone())).collect()
    }

    /// Returns the latest other reviews of this work. One may have held lines that the target has
    /// gained since.
    fn near_twins(&self) -> Result<Vec<Round>> {
        let own = &self.history.current.entry;
        let others = self.history.others.iter();
        let near = others.filter(|(entry, is_same_work)| *is_same_work && entry.lines != own.lines);
        near.take(MOST_REPLAYS).map(|(entry, _)| Round::load(self.project, entry.clone())).collect()
    }

    /// Returns the findings that were overruled in this work, or refuted for this very change.
    fn settled(&self, twins: &[Round]) -> Vec<Finding> {
        let settled_in = |round: &Round| -> Vec<Finding> {
            let findings = round.receipts.iter().flat_map(|receipt| &receipt.findings);
            findings.filter(|finding| finding.is_settled()).cloned().collect()
        };
        let current = &self.history.current;
        let same =
            twins.iter().filter(|it| !settled_in(it).is_empty() && self.is_replay_of(&it.entry));
        same.chain([current]).flat_map(settled_in).chain(current.entry.overruled.clone()).collect()
    }

    /// An old commit may have been collected, and then replays to nothing.
    fn is_replay_of(&self, entry: &Entry) -> bool {
        let replayed = self.project.repo.replay(&entry.base, &entry.commit, &self.job.change.base);
        replayed.is_ok_and(|tree| tree.as_ref() == Some(&self.tree))
    }

    fn restated(&self, receipt: &Receipt, to: &Entry) -> Result<Receipt> {
        Ok(Receipt {
            commit: to.commit.clone(),
            tree: self.project.repo.tree_of(&to.commit)?,
            base: to.base.clone(),
            target: self.job.change.target.branch.clone(),
            carried_from: Some(receipt.commit.clone()),
            timestamp: Time::now(),
            ..receipt.clone()
        })
    }
}

/// Makes the rulings on `settled` hold in a receipt that was sealed before them.
fn settle(receipt: &mut Receipt, settled: &[Finding]) {
    for finding in settled {
        let own = receipt.blockers().find(|own| own.id == finding.id && own.says_the_same(finding));
        if let Some(amended) =
            own.zip(finding.ruling.as_ref()).and_then(|(own, ruling)| ruled(receipt, own, ruling))
        {
            *receipt = amended;
        }
    }
}
