//! mergeseal lets a coding agent land on a protected branch only what a second model has passed.
//!
//! The layers are described in `docs/architecture.md`.

#![cfg_attr(fuzzing, no_main)]

mod backend;
mod cli;
mod debug_log;
mod env;
mod file;
mod forge;
#[cfg(any(test, fuzzing))]
#[path = "../tests/fuzz/readers.rs"]
mod fuzz;
mod gate;
mod git;
mod hook;
mod install;
mod landing;
mod mcp;
mod model;
mod permissions;
mod platform;
mod policy;
mod process;
mod project;
mod review;
mod runtime;
mod shell;
mod store;
mod team;
mod workflow;

fn main() -> std::process::ExitCode {
    cli::main()
}
