//! Multi-agent workflows: their state, their subagents, and what drives them on.
//!
//! The table of phases is [`crate::model::Workflow::definition`]. Nothing here can open the gate:
//! a workflow only adds to [`crate::gate::demands`].

mod advance;
mod debate;
mod flow;
mod follow_up;
pub mod hints;
mod jobs;
mod knowledge;
mod lifecycle;
#[cfg(test)]
mod manual;
mod models;
mod progress;
pub mod queue;
pub mod subagents;
mod summary;
mod synthesis;
mod testing;

pub use advance::advance;
pub use flow::Flow;
pub use follow_up::AtStop;
pub use lifecycle::{Terms, drop_demands, finish, start};
pub use models::preferred_reviewers;
pub use summary::{Summary, summary};
pub use synthesis::review_ended;
pub use testing::{cause, run_demanded};

#[cfg(test)]
pub mod formats {
    //! The stored types that are otherwise private, for `schemas/`.

    pub use super::debate::DebateReport;
    pub use super::progress::Progress;
    pub use super::queue::security::SecurityReport;
    pub use super::synthesis::Synthesis;
    pub use super::testing::Quarantine;
}
