//! What would be lost with the records of one commit.

use crate::model::{Oid, Record, Stage};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Worth {
    /// At worst a review would be paid for again.
    OnlyPasses,
    /// A block that a later review has answered, such an answer, or a person's decision.
    History,
    /// A block that no review has answered.
    OpenBlock,
}

pub fn worth_of(records: &[Record], commit: &Oid) -> Worth {
    let worth = |record: &Record| {
        let Some(review) = record.review() else { return Worth::History };
        if review.receipt.passed() {
            let answers_nothing = record.answers.as_ref().is_none_or(Vec::is_empty);
            return if answers_nothing { Worth::OnlyPasses } else { Worth::History };
        }
        let is_answered = records.iter().any(|later| match later.review().map(|it| &it.stage) {
            Some(Stage::Whole { parts }) => later.answers(&review.id) || parts.contains(&review.id),
            _ => false,
        });
        if is_answered { Worth::History } else { Worth::OpenBlock }
    };
    let own = records.iter().filter(|record| record.commit() == commit);
    own.map(worth).max().unwrap_or(Worth::OnlyPasses)
}
