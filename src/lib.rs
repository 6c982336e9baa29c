//! mergeseal lets a coding agent land on a protected branch only what a second model has passed.
//!
//! The layers are described in `docs/architecture.md`. This library serves our own binary,
//! tests and fuzzer, and is no public API.

mod app;
mod backend;
mod briefing;
mod cli;
mod command;
mod confinement;
mod cursor;
mod debug_log;
mod env;
mod evidence;
mod file;
mod forge;
#[cfg(any(test, feature = "fuzz"))]
mod fuzz;
mod gate;
mod git;
mod git_hook;
mod guardrails;
mod hook;
mod install;
mod landing;
mod launch;
mod mcp;
mod model;
mod notify;
mod permissions;
mod platform;
mod policy;
mod process;
mod project;
mod review;
mod sandbox;
mod shell;
mod store;
mod team;
mod verdict;
mod web;
mod workflow;

#[doc(hidden)]
pub use cli::main;
#[cfg(feature = "fuzz")]
#[doc(hidden)]
pub use fuzz::read_as_asked as fuzz;
#[doc(hidden)]
pub use hook::answer as answer_hook;
#[doc(hidden)]
pub use process::set_own_program;
