//! Commands that share reviews, and check them in CI.

mod audit;
mod ci;
mod enroll;
mod markdown;
mod prune;
mod publish;
mod sarif;
mod verify;

use clap::Subcommand;

use crate::model::{Exit, Result};

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Find or make your signing key, and print its line for the policy
    #[command(alias = "enrol")]
    Enroll(enroll::Args),
    /// Sign a commit's receipts and push them, for teammates and CI
    Publish(publish::Args),
    /// Check in CI that a commit has a trusted, passing review
    Verify(verify::Args),
    /// Remove old receipts, markers and checkouts
    Prune(prune::Args),
}

impl Command {
    pub fn run(self) -> Result<Exit> {
        match self {
            Self::Enroll(args) => args.format.guard(|| enroll::run(&args)),
            Self::Publish(args) => args.format.guard(|| publish::run(&args)),
            Self::Verify(args) => args.format.guard(|| verify::run(&args)),
            Self::Prune(args) => args.format.guard(|| prune::run(&args)),
        }
    }
}
