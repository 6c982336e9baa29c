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
pub enum Command {
    Install(install::Args),
    Uninstall(uninstall::Args),
    Doctor(doctor::Args),
    Adapt(adapt::Args),
    Completions(completions::Args),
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

/// The flags that name a [`Place`].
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
