//! Commands that ask the gate, or overrule it.

mod explain;
pub mod hook;
mod log;
pub mod overrule;
pub mod overview;
mod pause;
mod pre_push;
pub mod show;
pub mod status;

use std::io::IsTerminal;

use clap::Subcommand;

use super::ui::Format;
use crate::env;
use crate::model::{Error, Exit, Result};

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Say whether this branch can land, why not, and what to do next
    Status(status::Args),
    /// Read a change's reviews in full, landed or not
    ///
    /// It calls no model. At a terminal it pages, through the program that `PAGER` names, or `less`.
    Show(show::Args),
    /// Show what the hook would say about a command, without running it
    Explain(explain::Args),
    /// Show recent decisions and reviews
    Log(log::Args),
    /// Set findings aside, or let one commit land, as a person
    Overrule(overrule::Args),
    /// Open this clone's gate for a while, as a person
    Pause(pause::Args),
    /// End a pause early, as a person
    Resume(Format),
    /// Answer one event from an agent's host, read on standard input
    Hook,
    /// Answer git's pre-push hook
    PrePush(pre_push::Args),
}

impl Command {
    pub fn run(self) -> Result<Exit> {
        match self {
            Self::Status(args) => args.format.guard(|| status::run(&args)),
            Self::Show(args) => args.format.guard(|| show::run(&args)),
            Self::Explain(args) => args.format.guard(|| explain::run(&args)),
            Self::Log(args) => args.format.guard(|| log::run(&args)),
            Self::Overrule(args) => args.format.guard(|| overrule::run(&args)),
            Self::Pause(args) => args.format.guard(|| pause::run(&args)),
            Self::Resume(format) => format.guard(|| pause::resume(format)),
            Self::Hook => Ok(hook::run(std::iter::empty())),
            Self::PrePush(args) => pre_push::run(&args),
        }
    }
}

/// Returns whether a person is at a terminal, both to read and to answer.
pub fn is_person() -> bool {
    require_person("").is_ok() && std::io::stdout().is_terminal()
}

/// Returns the reason that a person gave for a decision.
pub fn checked_reason(reason: &str) -> Result<&str> {
    if reason.trim().is_empty() {
        return Err(Error::usage("The reason is empty").hint("Say why: it is sealed and logged"));
    }
    Ok(reason.trim())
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
