//! Reviews: what is asked, of whom, what the answer comes to, and when to stop asking.
//!
//! A [`Request`] becomes a [`Job`], which a detached worker gives to [`perform`] for a [`Report`].

mod advice;
mod available;
pub mod budget;
mod cancel;
mod checkout;
mod choice;
mod context;
mod deep;
mod delta;
mod dispute;
mod ending;
mod finding_rules;
mod guidelines;
mod job;
mod notice;
mod panel;
mod parts;
mod prompt;
mod pull_request;
mod queue;
mod reply;
mod report;
mod request;
mod responses;
mod run;
mod second_opinion;
mod spec;
mod steering;
mod subagent;
mod triage;
pub mod trial;
mod worker;

pub use available::{available_models, first_wave};
pub use cancel::cancel;
pub use checkout::prune_checkouts;
pub use choice::Choice;
pub use context::Watch;
pub use finding_rules::dropped_as_unsure;
pub use job::Job;
pub use notice::tell_user;
pub use queue::Quorum;
pub use reply::{Reply, findings_in_lines, own_words};
pub use report::{Outcome, Report};
pub use request::{Kind, Request};
pub use run::{load, lock, perform};
pub use spec::{Spec, refuse_outside_if_confined};
pub use steering::steers;
pub use subagent::receipt_from_reply;
pub use worker::{ShowLive, WORKER_COMMAND, start, start_job, work};
