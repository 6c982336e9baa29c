//! Totals over the log.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::log::{Entry, Logged, Outcome};
use crate::model::{Time, Verdict};

#[derive(Debug, Default, Serialize)]
pub struct Stats {
    /// The oldest entry; the log is bounded.
    pub since: Option<Time>,
    /// Reviews by a model. A panel of three on one commit is three reviews, in one round.
    pub reviews: usize,
    pub blocked: usize,
    pub did_not_run: usize,
    pub rounds: usize,
    pub most_rounds: u32,
    pub carried: usize,
    pub triaged: usize,
    pub refusals: usize,
    pub warnings: usize,
    pub passes: usize,
    pub overrules: usize,
    pub models: BTreeMap<String, Used>,
}

#[derive(Debug, Default, Serialize)]
pub struct Used {
    pub reviews: usize,
    pub duration_ms: u64,
    pub input_tokens: u64,
    pub output_tokens: u64,
}

impl Stats {
    pub fn of(entries: &[Entry]) -> Self {
        let mut stats = Self { since: entries.first().map(|entry| entry.time), ..Self::default() };
        let mut reviewed = BTreeSet::new();
        for entry in entries {
            match &entry.event {
                Logged::Decision { decision: Outcome::Pass, .. } => stats.passes += 1,
                Logged::Decision { decision: Outcome::Deny, .. } => stats.refusals += 1,
                Logged::Decision { decision: Outcome::Warn, .. } => stats.warnings += 1,
                Logged::Review { commit, reviewer, verdict, round, duration_ms, tokens } => {
                    reviewed.insert(commit);
                    stats.reviews += 1;
                    stats.blocked += usize::from(*verdict != Verdict::Ship);
                    stats.most_rounds = stats.most_rounds.max(*round);
                    let (used, tokens) = (
                        stats.models.entry(reviewer.clone()).or_default(),
                        tokens.unwrap_or_default(),
                    );
                    used.reviews += 1;
                    used.duration_ms = used.duration_ms.saturating_add(*duration_ms);
                    used.input_tokens = used.input_tokens.saturating_add(tokens.input);
                    used.output_tokens = used.output_tokens.saturating_add(tokens.output);
                }
                Logged::DidNotRun { .. } => stats.did_not_run += 1,
                Logged::Carried { .. } => stats.carried += 1,
                Logged::Triaged { .. } => stats.triaged += 1,
                Logged::Overrule { .. } => stats.overrules += 1,
                Logged::Observed { .. } => {}
            }
        }
        Self { rounds: reviewed.len(), ..stats }
    }
}
