//! Tests against real clients, offline. Run them with `tests/clients/run.sh`.

#[path = "../support/mod.rs"]
mod support;

mod install;
mod review;
mod runtime;
mod workflow;
