//! The first queue that has items, and whether the rounds for it are spent.

use super::{CriticQueue, FixQueue, Item, security};
use crate::gate;
use crate::model::{Phase, Result, Standing, text};
use crate::workflow::snapshot::Snapshot;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Kind {
    Fix,
    Security,
    Critic,
}

pub struct OpenWork {
    kind: Kind,
    pub items: Vec<Item>,
    /// The rounds that have been spent on it.
    pub rounds: u32,
}

impl OpenWork {
    pub fn of(snapshot: &Snapshot) -> Result<Option<Self>> {
        let (project, config) = (snapshot.project, &snapshot.config);
        let fixes = FixQueue::current(project, config)?.map(|queue| Self {
            kind: Kind::Fix,
            rounds: queue.round,
            items: queue.items(),
        });
        let findings = snapshot.workflow().has(Phase::Triage).then(|| security::pending(snapshot));
        let findings =
            findings.transpose()?.map(|items| Self { kind: Kind::Security, rounds: 0, items });
        let objections = CriticQueue::read(project)?.filter(|queue| queue.is_of(config));
        let objections = objections.map(|queue| Self {
            kind: Kind::Critic,
            rounds: queue.round.unwrap_or(1).saturating_sub(1),
            items: queue.pending_items,
        });
        Ok([fixes, findings, objections].into_iter().flatten().find(|work| !work.items.is_empty()))
    }

    pub fn name(&self) -> &'static str {
        match self.kind {
            Kind::Fix => "fix",
            Kind::Security => "security",
            Kind::Critic => "critic",
        }
    }

    pub fn ids(&self) -> Vec<String> {
        self.items.iter().map(Item::handle).collect()
    }

    /// Says that it is open, in a sentence.
    pub fn lack(&self) -> String {
        let open = text::count(self.items.len(), "open item");
        format!(
            "{}-queue.json has {open}: {}.",
            self.name(),
            text::clip(&self.ids().join(", "), 300)
        )
    }

    /// Returns whether the user must be asked before another round.
    pub fn is_spent(&self, snapshot: &Snapshot) -> bool {
        // With no limit of the workflow's own, the gate counts the reviews, and a person may have
        // granted more.
        let gate_has_rounds = || {
            snapshot.config.round_limit().is_none()
                && gate::status(snapshot.project, None)
                    .is_ok_and(|status| matches!(status.standing, Standing::Blocked { .. }))
        };
        match self.kind {
            Kind::Fix => self.rounds >= snapshot.round_limit() && !gate_has_rounds(),
            Kind::Security => false,
            Kind::Critic => self.rounds >= snapshot.round_limit(),
        }
    }
}
