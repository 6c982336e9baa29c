//! Totals over the log.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use serde::Serialize;

use super::log::{Entry, Logged, Outcome};
use crate::model::{Time, Tokens, Verdict};

/// The host under which git's `pre-push` hook logs.
const GIT: &str = "git";
/// How long a push that a host's hook has let through may wait for the user's consent.
const CONSENT_TIME: Duration = Duration::from_hours(1);

#[derive(Debug, Default, Serialize)]
pub struct Stats {
    /// The oldest entry; the log is bounded.
    pub since: Option<Time>,
    /// Reviews by a model. A panel of three on one commit is three reviews, in one round.
    pub reviews: usize,
    pub blocked: usize,
    pub did_not_run: usize,
    pub cancelled: usize,
    pub disputes: usize,
    pub rounds: usize,
    pub most_rounds: u32,
    pub carried: usize,
    pub triaged: usize,
    pub refusals: usize,
    pub warnings: usize,
    /// Landings that were let through, on whatever grounds.
    pub passes: usize,
    pub overrules: usize,
    pub restarts: usize,
    pub pauses: usize,
    pub models: BTreeMap<String, Used>,
}

#[derive(Debug, Default, Serialize)]
pub struct Used {
    pub reviews: usize,
    pub duration_ms: u64,
    pub input_tokens: u64,
    pub output_tokens: u64,
    /// Whether the backend reported none for some call, so that the tokens are partly an estimate.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub estimated: bool,
}

impl Stats {
    pub fn of(entries: &[Entry]) -> Self {
        let mut stats = Self { since: entries.first().map(|entry| entry.time), ..Self::default() };
        let mut reviewed = BTreeSet::new();
        let judged_twice = judged_again_by_git(entries);
        for (place, entry) in entries.iter().enumerate() {
            match &entry.event {
                Logged::Decision { .. } if judged_twice.contains(&place) => {}
                Logged::Decision { decision: Outcome::Pass, .. } => stats.passes += 1,
                Logged::Decision { decision: Outcome::Deny, .. } => stats.refusals += 1,
                Logged::Decision { decision: Outcome::Warn, .. } => stats.warnings += 1,
                Logged::Review { commit, reviewer, verdict, round, duration_ms, tokens } => {
                    reviewed.insert(commit);
                    stats.reviews += 1;
                    stats.blocked += usize::from(*verdict != Verdict::Ship);
                    stats.most_rounds = stats.most_rounds.max(*round);
                    let used = stats.models.entry(reviewer.clone()).or_default();
                    used.reviews += 1;
                    used.add(*duration_ms, *tokens);
                }
                Logged::Dispute { reviewer, duration_ms, tokens, .. } => {
                    stats.disputes += 1;
                    stats.models.entry(reviewer.clone()).or_default().add(*duration_ms, *tokens);
                }
                Logged::DidNotRun { .. } => stats.did_not_run += 1,
                Logged::Carried { .. } => stats.carried += 1,
                Logged::Triaged { .. } => stats.triaged += 1,
                Logged::Overrule { .. } => stats.overrules += 1,
                Logged::Cancelled { .. } => stats.cancelled += 1,
                Logged::Restart { .. } => stats.restarts += 1,
                Logged::Paused { .. } => stats.pauses += 1,
                Logged::Observed { .. } | Logged::Resumed { .. } | Logged::NotifyFailed { .. } => {}
            }
        }
        Self { rounds: reviewed.len(), ..stats }
    }
}

impl Used {
    pub fn tokens(&self) -> Tokens {
        Tokens { input: self.input_tokens, output: self.output_tokens, estimated: self.estimated }
    }

    fn add(&mut self, duration_ms: u64, tokens: Option<Tokens>) {
        let tokens = tokens.unwrap_or_default();
        self.duration_ms = self.duration_ms.saturating_add(duration_ms);
        self.input_tokens = self.input_tokens.saturating_add(tokens.input);
        self.estimated |= tokens.estimated;
        self.output_tokens = self.output_tokens.saturating_add(tokens.output);
    }
}

/// A push that a host's hook lets through meets git's hook too, which has the last word. Returns
/// the places of the hosts' entries for such pushes.
fn judged_again_by_git(entries: &[Entry]) -> BTreeSet<usize> {
    let mut on_their_way: Vec<(usize, &[String])> = Vec::new();
    let mut judged_twice = BTreeSet::new();
    for (place, entry) in entries.iter().enumerate() {
        let Logged::Decision { host, command, decision, reasons, .. } = &entry.event else {
            continue;
        };
        on_their_way.retain(|(earlier, _)| entries[*earlier].time.after(CONSENT_TIME) > entry.time);
        if host == GIT {
            // The same grounds tell two pushes apart. A refusal has other ones than the host had.
            let is_same =
                |(_, theirs): &(usize, &[String])| theirs == reasons || *decision != Outcome::Pass;
            if let Some(found) = on_their_way.iter().rposition(is_same) {
                judged_twice.insert(on_their_way.remove(found).0);
            }
        } else if *decision != Outcome::Deny && command.contains("push") {
            on_their_way.push((place, reasons));
        }
    }
    judged_twice
}
