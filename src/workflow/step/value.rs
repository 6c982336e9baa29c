//! What a phase still lacks, and the one thing to do about it.

use crate::model::{Denial, Next, Reason};

pub struct Step {
    /// In sentences.
    pub lacks: Vec<String>,
    pub next: Next,
    pub needs_person: bool,
}

impl Step {
    pub fn to(next: impl Into<Next>) -> Self {
        Self { lacks: Vec::new(), next: next.into(), needs_person: false }
    }

    /// Takes the advice that a refusal for `reasons` would give.
    pub fn to_meet(reasons: Vec<Reason>) -> Self {
        let Some(denial) = Denial::of("", reasons) else { return Self::to("mergeseal status") };
        let Reason { next, needs_person, .. } = denial.first().clone();
        let lacks = denial.reasons().iter().map(|reason| reason.why.clone()).collect();
        Self { lacks, next, needs_person }
    }

    /// The rounds are spent, so `next` is the user's to allow.
    pub fn if_the_user_agrees(next: &str) -> Self {
        let ask = format!(
            "stop, and ask the user whether to go on, since the rounds are spent. If so: {next}"
        );
        Self { needs_person: true, ..Self::to(ask) }
    }

    #[must_use]
    pub fn lacking(mut self, lacks: impl IntoIterator<Item = String>) -> Self {
        self.lacks.extend(lacks);
        self
    }
}
