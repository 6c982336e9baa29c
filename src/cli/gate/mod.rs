//! Commands that ask the gate, or overrule it.

use clap::Subcommand;

use crate::model::{Exit, Result};

#[derive(Subcommand)]
pub enum Command {}

impl Command {
    pub fn run(self) -> Result<Exit> {
        match self {}
    }
}
