//! `mergeseal completions`.

use clap::CommandFactory;

use crate::cli::{Cli, ui};
use crate::model::Exit;

#[derive(clap::Args)]
pub struct Args {
    /// The shell that will load it
    shell: clap_complete::Shell,
}

pub fn run(args: &Args) -> Exit {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "mergeseal", &mut script);
    ui::raw(script);
    Exit::Done
}
