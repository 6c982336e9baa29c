//! Commands for workflows.

mod advance;
mod findings;
mod finish;
mod migrate;
mod queues;

mod start;

use clap::Subcommand;

use crate::model::{Exit, Result};
use crate::project::Project;
use crate::workflow::{self, queue};

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Run a multi-agent workflow in this worktree
    #[command(subcommand)]
    Flow(FlowCommand),
    /// Drop resolved items from .review/fix-queue.json
    AdvanceFixQueue(queues::Args),
    /// Drop resolved items from .review/critic-queue.json, and accept the plan if none is left
    AdvanceCriticQueue(queues::Args),
    /// Take over from the MAP engine: its state and its hook entries
    Migrate(migrate::Args),
}

#[derive(Subcommand)]
#[command(defer = true)]
pub enum FlowCommand {
    /// Start a workflow
    Start(start::Args),
    /// Move to a phase
    Advance(advance::Args),
    /// Add, settle or list the findings of map-security
    Findings(findings::Args),
    /// End the workflow; its demands stay on the commits that have not landed
    Finish(finish::Args),
    /// Count the signals for routing hints
    #[command(hide = true)]
    Survey,
}

impl Command {
    pub fn run(self) -> Result<Exit> {
        match self {
            Self::Flow(FlowCommand::Start(args)) => args.format.guard(|| start::run(&args)),
            Self::Flow(FlowCommand::Advance(args)) => args.format.guard(|| advance::run(&args)),
            Self::Flow(FlowCommand::Findings(args)) => args.format.guard(|| findings::run(&args)),
            Self::Flow(FlowCommand::Finish(args)) => args.format.guard(|| finish::run(&args)),
            Self::Flow(FlowCommand::Survey) => {
                workflow::hints::refresh(&Project::here()?).map(|()| Exit::Done)
            }
            Self::AdvanceFixQueue(args) => Ok(queues::run(&args, queue::advance_fix_queue)),
            Self::AdvanceCriticQueue(args) => Ok(queues::run(&args, queue::advance_critic_queue)),
            Self::Migrate(args) => args.format.guard(|| migrate::run(&args)),
        }
    }
}
