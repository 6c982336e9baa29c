//! Commands that run reviews.

use clap::Subcommand;

use crate::model::{Exit, Result};

#[derive(Subcommand)]
pub enum Command {}

impl Command {
    pub fn run(self) -> Result<Exit> {
        match self {}
    }
}
