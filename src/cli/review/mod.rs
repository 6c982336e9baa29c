//! Commands that run reviews.

mod args;
mod backend;
mod check;
mod print;
mod run;
mod which;
mod worker;

pub use backend::BackendCommand;
use clap::Subcommand;

use crate::model::{Exit, Result};
use crate::review::WORKER_COMMAND;

#[derive(Subcommand)]
pub enum Command {
    /// Have a second model review a change, and seal its verdict
    Review(Box<run::Args>),
    /// Print who would review, and where that choice comes from
    ReviewBackend(which::Args),
    /// Review with Codex
    #[command(subcommand)]
    Codex(BackendCommand),
    /// Review with Claude Code
    #[command(subcommand)]
    Claude(BackendCommand),
    /// Review with the Copilot CLI
    #[command(subcommand)]
    Copilot(BackendCommand),
    /// Review with RepoPrompt
    #[command(subcommand)]
    Rp(BackendCommand),
    #[command(name = WORKER_COMMAND, hide = true)]
    Worker { job: String },
}

impl Command {
    pub fn run(self) -> Result<Exit> {
        match self {
            Self::Review(args) => args.run(),
            Self::ReviewBackend(args) => args.format.guard(|| which::run(&args)),
            Self::Codex(command) => command.run("codex"),
            Self::Claude(command) => command.run("claude"),
            Self::Copilot(command) => command.run("copilot"),
            Self::Rp(command) => command.run("rp"),
            Self::Worker { job } => worker::run(&job),
        }
    }
}
