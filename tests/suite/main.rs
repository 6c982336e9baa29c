//! End-to-end tests of the binary, with real git and with stand-ins for the reviewers and `gh`.
//!
//! They are written in shell, so Windows runs only the unit tests.
#![cfg(unix)]

#[path = "../support/mod.rs"]
mod support;

mod gate;
mod imports;
mod install;
mod landing;
mod layout;
mod person;
mod portable;
mod review;
mod runtime;
mod sequences;
mod stored;
mod team;
mod transcripts;
mod workflow;
