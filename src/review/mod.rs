//! Reviews: what is asked, of whom, what the answer comes to, and when to stop asking.
//!
//! A [`Request`] becomes a [`Job`], which a detached worker gives to [`perform`] for a [`Report`].

mod advice;
mod checkout;
mod choice;
mod context;
mod deep;
mod dispute;
mod ending;
mod finding_rules;
mod job;
mod panel;
mod parts;
mod prompt;
mod queue;
mod reply;
mod report;
mod responses;
mod run;
mod second_opinion;
mod spec;
mod steering;
mod subagent;
mod triage;
mod worker;

pub use checkout::prune_checkouts;
pub use choice::{Choice, available_models};
pub use job::{Job, Kind, Request};
pub use reply::{Reply, findings_in_lines};
pub use report::{Outcome, Report};
pub use run::{Quorum, load, lock, perform};
pub use spec::{Spec, refuse_outside_if_confined};
pub use steering::steers;
pub use subagent::receipt_from_reply;
pub use worker::{WORKER_COMMAND, start, start_job, work};
