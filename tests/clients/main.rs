//! Tests against real clients, offline. Run them with `tests/clients/run.sh`.

#[path = "../support/mod.rs"]
mod support;

mod act;
mod first_review;
mod forges;
mod gate;
mod install;
mod jj;
mod review;
mod rig;
mod runtime;
mod team;
mod workflow;
