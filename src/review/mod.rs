//! Reviews: what is asked, of whom, what the answer comes to, and when to stop asking.
//!
//! A [`Request`] becomes a [`Job`], which a detached worker gives to [`perform`] for a [`Report`].

mod advice;
mod carry;
mod choice;
mod deep;
mod dispute;
mod history;
mod job;
mod overrule;
mod panel;
mod parts;
mod prompt;
mod queue;
mod reply;
mod report;
mod rigor;
mod room;
mod run;
mod spec;
mod steering;
mod subagent;
mod triage;
mod worker;

pub use choice::{Choice, available_models};
pub use history::open_findings;
pub use job::{Job, Kind, Request};
pub use overrule::{overrule_finding, overruled, restart};
pub use reply::{Reply, findings_in_lines};
pub use report::{Outcome, Report};
pub use room::prune_checkouts;
pub use run::{Quorum, perform};
pub use spec::{Spec, refuse_outside_if_confined};
pub use steering::steers;
pub use subagent::receipt_from_reply;
pub use worker::{WORKER_COMMAND, is_running, start, start_job, work};
