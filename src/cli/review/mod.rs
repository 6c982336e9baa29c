//! Commands that run reviews.

mod args;
mod backend;
mod backtest;
mod check;
mod live;
mod print;
mod run;
mod run_checks;
mod which;

pub use backend::BackendCommand;
use clap::Subcommand;

use crate::model::{Exit, Result};
use crate::review::WORKER_COMMAND;
use crate::{app, notify};

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Have a second model review a change, and seal its verdict
    Review(Box<run::Args>),
    /// See what the gate would have said of the last changes that landed, and at what cost
    ///
    /// It runs the real review and stores no verdict. If it is stopped, run it again: no answer is
    /// paid for twice.
    Backtest(backtest::Args),
    /// Run the policy's checks and a refactor's tests, and seal how they ended
    ///
    /// A review does this itself, unless a host's permission entry let it run.
    RunChecks(run_checks::Args),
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
    #[command(name = notify::WORKER_COMMAND, hide = true)]
    Notifier { notice: String },
}

impl Command {
    pub fn run(self) -> Result<Exit> {
        match self {
            Self::Review(args) => args.run(),
            Self::Backtest(args) => args.format.guard(|| backtest::run(&args)),
            Self::RunChecks(args) => args.format.guard_plainly(|| {
                run_checks::run(&args).map_err(crate::sandbox::explain_from_inside)
            }),
            Self::ReviewBackend(args) => args.format.guard(|| which::run(&args)),
            Self::Codex(command) => command.run("codex"),
            Self::Claude(command) => command.run("claude"),
            Self::Copilot(command) => command.run("copilot"),
            Self::Rp(command) => command.run("rp"),
            Self::Notifier { notice } => notify::work(&notice).map(|()| Exit::Done),
            Self::Worker { job } => app::worker::run(&job).map(|()| Exit::Done),
        }
    }
}
