//! `mergeseal man`.

use std::path::PathBuf;

use clap::CommandFactory;

use crate::cli::{Cli, ui};
use crate::model::{Exit, Result};

#[derive(clap::Args)]
pub struct Args {
    /// Write it into DIR instead, with a page for each command
    #[arg(long, value_name = "DIR")]
    dir: Option<PathBuf>,
}

pub fn run(args: &Args) -> Result<Exit> {
    if let Some(dir) = &args.dir {
        fs_err::create_dir_all(dir)?;
        clap_mangen::generate_to(Cli::command(), dir)?;
    } else {
        let mut page = Vec::new();
        clap_mangen::Man::new(Cli::command()).render(&mut page)?;
        ui::raw(page);
    }
    Ok(Exit::Done)
}
