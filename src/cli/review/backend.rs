//! `mergeseal cursor impl-review` and its kin: the same reviews, with the backend fixed.

use clap::Subcommand;

use super::args::{Deep, Implementation, OfSpec, Plan, Validate};
use super::{check, run};
use crate::model::{Exit, Result};

#[derive(Subcommand)]
#[command(defer = true)]
pub enum BackendCommand {
    /// Review the branch's change
    ImplReview(Implementation),
    /// Review a spec before it is built
    PlanReview(Plan),
    /// Check the change against a spec's acceptance criteria
    CompletionReview(OfSpec),
    /// Have findings of this commit's review judged again
    Validate(Validate),
    /// Read a reviewed change again for one kind of fault
    DeepPass(Deep),
    /// Check that the program is there and logged in
    Check(check::Args),
}

impl BackendCommand {
    pub fn run(self, backend: &str) -> Result<Exit> {
        let only = Some(backend);
        match self {
            Self::ImplReview(args) => run::review(&args, only),
            Self::PlanReview(args) => run::review(&args, only),
            Self::CompletionReview(args) => run::review(&args, only),
            Self::Validate(args) => run::review(&args, only),
            Self::DeepPass(args) => run::review(&args, only),
            Self::Check(args) => check::run(&args, backend),
        }
    }
}
