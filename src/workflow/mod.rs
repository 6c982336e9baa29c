//! Multi-agent workflows: their state, their subagents, and what drives them on.
//!
//! A `Snapshot` reads a workflow. Only a `Flow`, which holds the lock, can change one, and
//! [`reconcile()`] does what has become due.
//!
//! The table of phases is [`crate::model::Workflow::definition`]. Nothing here can open the gate:
//! a workflow only adds to [`crate::gate::demands`].

mod advance;
mod conditions;
mod flow;
mod follow_up;
pub mod hints;
mod knowledge;
mod lifecycle;
#[cfg(test)]
mod manual;
mod markers;
mod merge;
mod models;
mod progress;
pub mod queue;
mod reconcile;
mod runs;
mod scope;
mod snapshot;
mod step;
pub mod subagents;
mod summary;
mod synthesis;
mod testing;

pub use advance::{advance, step_after_acceptance};
pub use flow::Flow;
pub use follow_up::{AtStop, at_stop};
pub use lifecycle::{Terms, drop_demands, finish, start};
pub use models::{before_paying, lost_at_last_review, lost_models, preferred_reviewers};
pub use reconcile::{reconcile, review_ended};
pub use step::{in_place_of, steer, towards_landing};
pub use summary::{Summary, summarise, summary};
pub use testing::{cause, command_for, run_checks, run_demanded};

#[cfg(test)]
pub mod formats {
    //! The stored types that are otherwise private, for `schemas/`.

    pub use super::markers::SessionSummary;
    pub use super::progress::Progress;
    pub use super::queue::debate::DebateReport;
    pub use super::queue::security::SecurityReport;
    pub use super::synthesis::Synthesis;
    pub use super::testing::Quarantine;
}
