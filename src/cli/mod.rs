//! The command line: arguments, printing and exit codes. One folder per area, one file per command.

mod flow;
#[cfg(test)]
mod formats;
mod gate;
#[cfg(test)]
mod reference;
mod review;
mod runtime;
mod setup;
mod team;
mod ui;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::model::{Exit, Result};
use crate::{install, process};

/// Let a coding agent land on a protected branch only what a second model has passed
#[derive(Parser)]
#[command(name = "mergeseal", version, after_help = EXIT_CODES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

const EXIT_CODES: &str = "Exit codes: 0 passed or done, 1 blocked, 2 usage or configuration, 3 did not run, 4 needs a person";

#[derive(Subcommand)]
enum Command {
    #[command(flatten)]
    Setup(setup::Command),
    #[command(flatten)]
    Review(review::Command),
    #[command(flatten)]
    Gate(gate::Command),
    #[command(flatten)]
    Flow(flow::Command),
    #[command(flatten)]
    Runtime(runtime::Command),
    #[command(flatten)]
    Team(team::Command),
}

#[must_use]
pub fn main() -> ExitCode {
    let mut args = std::env::args_os().skip(1);
    let outcome = match args.next().as_ref().and_then(|first| first.to_str()) {
        // Not through clap: a usage error exits 2, which a host takes for a denial of every call.
        Some("hook") if !std::env::args_os().any(|arg| arg == "--help" || arg == "-h") => {
            Ok(gate::hook::run(args))
        }
        Some(process::RELAY_ARGUMENT) => process::relay(args).map(|()| Exit::Done),
        first => confine(first.unwrap_or_default()).and_then(|()| run(Cli::parse().command)),
    };
    let exit = outcome.unwrap_or_else(|error| {
        ui::error(&error);
        error.exit
    });
    ExitCode::from(exit as u8)
}

/// Comes before all else, so that no command can forget it.
fn confine(subcommand: &str) -> Result<()> {
    let format = ui::Format { json: std::env::args_os().any(|arg| arg == "--json") };
    if let Some(warning) = format.guard(|| install::allow::confine_if_allowed(subcommand))? {
        ui::note(format_args!("Warning: {warning}"));
    }
    Ok(())
}

fn run(command: Command) -> Result<Exit> {
    match command {
        Command::Setup(command) => command.run(),
        Command::Review(command) => command.run(),
        Command::Gate(command) => command.run(),
        Command::Flow(command) => command.run(),
        Command::Runtime(command) => command.run(),
        Command::Team(command) => command.run(),
    }
}
