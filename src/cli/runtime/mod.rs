//! Commands that drive Cursor as a runtime.

mod catalog;
mod cloud;
mod inbox;
mod key;
mod progress;
mod run;
mod sdk;
mod sessions;
mod walk;

use std::io::{IsTerminal, Read};
use std::path::PathBuf;

use clap::Subcommand;
use serde::Serialize;

use super::review::BackendCommand;
use super::ui::{self, Format};
use crate::cursor::runtime;
use crate::mcp;
use crate::model::{Error, Exit, Result, text};

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Use Cursor as a reviewer, or hand it a job
    #[command(subcommand)]
    Cursor(Box<Cursor>),
    /// Show what waits for a person, and decide on it
    ///
    /// That is the work whose rounds are used up, what runs propose, and the approvals that they
    /// wait for. At a terminal it walks through the work, to overrule, restart or skip each.
    Inbox(inbox::Args),
    /// Serve mergeseal's tools over MCP, on standard input and output
    Mcp {
        /// Add the tools that start runs and reviews, and that work the inbox
        #[arg(long)]
        outer: bool,
        #[command(flatten)]
        place: Place,
    },
}

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Cursor {
    /// Hand Cursor a job, follow its progress and print its answer
    Run(run::RunArgs),
    /// Have Cursor fix the open findings, in edit mode
    Fix(run::FixArgs),
    /// Look through the records of runs
    Sessions(sessions::Args),
    /// Launch and manage agents in Cursor's cloud
    Cloud(cloud::Args),
    /// Store and test Cursor's API key
    #[command(subcommand)]
    Key(key::Command),
    /// Fetch and inspect Cursor's SDK
    #[command(subcommand)]
    Sdk(sdk::Command),
    #[command(flatten)]
    Catalog(catalog::Command),
    #[command(flatten)]
    Review(BackendCommand),
    #[command(name = runtime::WORKER_COMMAND, hide = true)]
    Worker { run: runtime::Id },
}

impl Command {
    pub fn run(self) -> Result<Exit> {
        match self {
            Self::Cursor(command) => command.run(),
            Self::Inbox(args) => args.run(),
            Self::Mcp { outer, place } => mcp::serve(place.dir()?, outer).map(|()| Exit::Done),
        }
    }
}

impl Cursor {
    fn run(self) -> Result<Exit> {
        match self {
            Self::Run(args) => args.shared.format.guard(|| run::run(args)),
            Self::Fix(args) => args.shared.format.guard(|| run::fix(args)),
            Self::Sessions(command) => command.run(),
            Self::Cloud(command) => command.run(),
            Self::Key(command) => command.run(),
            Self::Sdk(command) => command.run(),
            Self::Catalog(command) => command.run(),
            Self::Review(command) => command.run("cursor"),
            Self::Worker { run } => runtime::work(&run, &runtime::config()?).map(|()| Exit::Done),
        }
    }
}

// The `--project` flag.
#[derive(clap::Args)]
pub struct Place {
    /// A directory, or an alias from your config [default: this worktree]
    #[arg(long, value_name = "DIR|ALIAS", global = true)]
    project: Option<String>,
}

impl Place {
    fn dir(&self) -> Result<PathBuf> {
        self.named()?.map_or_else(runtime::this_project, Ok)
    }

    fn named(&self) -> Result<Option<PathBuf>> {
        self.project.as_deref().map(runtime::project_dir).transpose()
    }
}

/// Prints `value` as JSON if that was asked for, and otherwise calls `describe`.
fn report<T: Serialize>(format: Format, value: &T, describe: impl FnOnce(&T)) -> Exit {
    if format.json {
        ui::json(value);
    } else {
        describe(value);
    }
    Exit::Done
}

/// Prints one line, whatever the texts in it hold.
fn say_line(line: impl std::fmt::Display) {
    ui::say(line.to_string().trim_end().replace(['\n', '\t'], " "));
}

/// Returns the prompt from the arguments or, if they hold none or `-`, from standard input.
fn read_prompt(words: &[String]) -> Result<String> {
    let prompt = match words {
        [] if std::io::stdin().is_terminal() => String::new(),
        [] => read_stdin()?,
        [dash] if dash == "-" => read_stdin()?,
        words => words.join(" "),
    };
    if prompt.trim().is_empty() {
        return Err(Error::usage("The prompt is empty")
            .hint("Give it as an argument, or on standard input"));
    }
    Ok(prompt)
}

fn read_stdin() -> Result<String> {
    let mut bytes = Vec::new();
    std::io::stdin().read_to_end(&mut bytes)?;
    Ok(text::decode(&bytes, "Standard input")?.into())
}

// The `--yes` flag of what costs money or cannot be undone.
#[derive(clap::Args)]
struct Consent {
    /// Do not ask for confirmation
    #[arg(long, short)]
    yes: bool,
}

impl Consent {
    /// `act` completes "Do you want to ...".
    fn confirm(&self, act: &str) -> Result<()> {
        runtime::sessions::refuse_inside_run(act)?;
        let mut answer = String::new();
        if !self.yes && std::io::stdin().is_terminal() {
            ui::note(format_args!("Do you want to {act}? [y/N]"));
            std::io::stdin().read_line(&mut answer)?;
        }
        if self.yes || matches!(answer.trim().to_lowercase().as_str(), "y" | "yes") {
            return Ok(());
        }
        Err(Error::needs_person(format!("Confirmation is needed to {act}")).hint("Add --yes"))
    }
}
