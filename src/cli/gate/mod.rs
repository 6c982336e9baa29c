//! Commands that ask the gate, or overrule it.

mod explain;
pub mod hook;
mod log;
mod overrule;
mod pre_push;
pub mod status;

use std::io::IsTerminal;

use clap::Subcommand;

use crate::env;
use crate::model::{Error, Exit, Result};

#[derive(Subcommand)]
pub enum Command {
    /// Say whether this branch can land, why not, and what to do next
    Status(status::Args),
    /// Show what the hook would say about a command, without running it
    Explain(explain::Args),
    /// Show recent decisions and reviews
    Log(log::Args),
    /// Let one commit land, or set one finding aside, as a person
    Overrule(overrule::Args),
    /// Answer one event from an agent's host, read on standard input
    Hook,
    /// Answer git's pre-push hook
    PrePush(pre_push::Args),
}

impl Command {
    pub fn run(self) -> Result<Exit> {
        match self {
            Self::Status(args) => args.format.guard(|| status::run(&args)),
            Self::Explain(args) => args.format.guard(|| explain::run(&args)),
            Self::Log(args) => args.format.guard(|| log::run(&args)),
            Self::Overrule(args) => args.format.guard(|| overrule::run(&args)),
            Self::Hook => Ok(hook::run(std::iter::empty())),
            Self::PrePush(args) => pre_push::run(&args),
        }
    }
}

/// Refuses unless a person is at a terminal. `act` names what they would do, such as "Overruling".
pub fn require_person(act: &str) -> Result<()> {
    let obstacle = match env::agent_mark() {
        Some(mark) => format!("this is an agent's shell ({mark} is set)"),
        None if !std::io::stdin().is_terminal() => "there is no terminal here".into(),
        None => return Ok(()),
    };
    Err(Error::needs_person(format!("{act} is a person's decision, and {obstacle}"))
        .hint("Ask a person to run this command in a terminal of their own"))
}
