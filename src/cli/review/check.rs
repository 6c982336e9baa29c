//! `mergeseal BACKEND check`

use crate::backend::Readiness;
use crate::cli::ui::{self, Format, Tone};
use crate::model::{Exit, Result};

#[derive(clap::Args)]
pub struct Args {
    /// Only look for the program, and do not test its login
    #[arg(long)]
    skip_probe: bool,
    #[command(flatten)]
    format: Format,
}

pub fn run(args: &Args, name: &str) -> Result<Exit> {
    let check = args.format.guard(|| Readiness::of(name, !args.skip_probe))?;
    let version = check.version.as_deref().map(|version| format!(" {version}")).unwrap_or_default();
    if args.format.json {
        ui::json(&check);
    } else if let Some((error, cure)) = check.error.as_ref().zip(check.cure.as_ref()) {
        ui::labelled(Tone::Bad, "FAIL", format_args!("{name}{version}: {error}"));
        ui::say(format_args!("Next: {cure}"));
    } else {
        let login = if args.skip_probe { "its login was not tested" } else { "logged in" };
        ui::labelled(Tone::Good, "ok", format_args!("{name}{version} is available, {login}"));
    }
    Ok(if check.error.is_none() { Exit::Done } else { Exit::DidNotRun })
}
