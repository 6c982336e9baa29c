//! Commands that set mergeseal up, check it and remove it.

mod adapt;
mod allowing;
mod completions;
mod doctor;
mod hosts;
mod install;
mod man;
mod permission_hook;
mod report;
mod uninstall;

use std::path::PathBuf;

use clap::Subcommand;

use crate::install::Place;
use crate::model::{Exit, Result};

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Register the hook with your coding agents
    ///
    /// With --project, the entries go into the repository, for the whole team to commit. Without it
    /// they go into your own settings, and gate each repository that has a .mergeseal.toml.
    /// Other tools' entries are kept, and running it again changes nothing.
    Install(install::Args),
    /// Remove what `install` wrote, and put the other settings back as they were
    ///
    /// Files that you have edited stay, and so do receipts unless you give --purge.
    Uninstall(uninstall::Args),
    /// Check that the gate is really on, and say how to cure what is not
    ///
    /// It checks the current repository and your own settings, and exits with 1 if a check fails.
    Doctor(doctor::Args),
    /// Run a guardrail script written for Claude Code under Cursor
    ///
    /// Register `mergeseal adapt -- COMMAND...` as a Cursor hook. The script gets Claude Code's event,
    /// and Cursor gets the answer in its own form. Under Claude Code both pass through.
    /// Set MERGESEAL_DEBUG_LOG to a file's path for a log of each call.
    #[expect(clippy::doc_markdown, reason = "this is help text")]
    Adapt(adapt::Args),
    /// Print the completion script for a shell
    Completions(completions::Args),
    /// Print the man page
    Man(man::Args),
    /// Answer one of Copilot CLI's permission requests, read on standard input
    #[command(hide = true)]
    PermissionHook,
}

impl Command {
    pub fn run(self) -> Result<Exit> {
        match self {
            Self::Install(args) => args.format.guard(|| install::run(&args)),
            Self::Uninstall(args) => args.format.guard(|| uninstall::run(&args)),
            Self::Doctor(args) => args.format.guard(|| doctor::run(&args)),
            Self::Adapt(args) => adapt::run(args),
            Self::Completions(args) => Ok(completions::run(&args)),
            Self::Man(args) => man::run(&args),
            Self::PermissionHook => Ok(permission_hook::run()),
        }
    }
}

// The flags that name a [`Place`].
#[derive(clap::Args)]
struct Where {
    /// Work on the repository that holds DIR, not on your own settings
    #[arg(long, value_name = "DIR")]
    project: Option<PathBuf>,
    /// Look for your own settings in DIR, in place of the home directory
    ///
    /// A directory named like a host's own, such as ~/.cursor, stands for that host alone.
    #[arg(long, value_name = "DIR", conflicts_with = "project")]
    target: Option<PathBuf>,
}

impl Where {
    fn place(&self) -> Result<Place> {
        match &self.project {
            Some(dir) => Place::of_project(dir),
            None => Place::of_user(self.target.as_deref()),
        }
    }
}
