//! The command line: arguments, printing and exit codes. One folder per area, one file per command.

mod flow;
#[cfg(test)]
mod formats;
mod gate;
mod help;
#[cfg(test)]
mod reference;
mod review;
mod runtime;
mod setup;
mod team;
mod ui;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

use crate::model::{Error, Exit, Result};
use crate::{install, process};

/// Let a coding agent land on a protected branch only what a second model has passed
#[derive(Parser)]
#[command(name = "mergeseal", version, after_help = EXIT_CODES)]
struct Cli {
    /// Run as if started in this directory
    #[arg(short = 'C', value_name = "DIR", global = true)]
    start_in: Option<PathBuf>,
    #[command(subcommand)]
    command: Command,
}

const EXIT_CODES: &str = "Exit codes: 0 passed or done, 1 blocked, 2 usage or configuration, 3 did not run, 4 needs a person";

// Each area defers its commands' arguments, so that a start builds only those that it needs. A doc
// comment on a struct of arguments would then replace its command's own, so those have none.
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
        None if std::env::args_os().len() == 1 => Ok(greet()),
        _ => start(),
    };
    let exit = outcome.unwrap_or_else(|error| {
        ui::error(&error);
        error.exit
    });
    ExitCode::from(exit as u8)
}

/// Answers the bare command with the help, and in a gated repository with how things stand there.
fn greet() -> Exit {
    ui::note(help::grouped(Cli::command()).render_help());
    gate::status::one_line().into_iter().for_each(ui::note);
    Exit::Usage
}

fn start() -> Result<Exit> {
    let matches = help::grouped(Cli::command()).get_matches();
    let cli = Cli::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    let format = ui::Format { json: std::env::args_os().any(|arg| arg == "--json") };
    let warning = format.guard(|| {
        if let Some(dir) = &cli.start_in {
            std::env::set_current_dir(dir).map_err(|error| {
                Error::usage(format!("cannot run in {}: {error}", dir.display())).caused_by(error)
            })?;
        }
        // This comes before any command, so that none can forget it.
        install::allow::confine_if_allowed(matches.subcommand_name().unwrap_or_default())
    })?;
    if let Some(warning) = warning {
        ui::note(format_args!("Warning: {warning}"));
    }
    run(cli.command)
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
