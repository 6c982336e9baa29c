//! `mergeseal prune`

use crate::app::prune::prune;
use crate::cli::ui::{self, Format};
use crate::model::{Exit, Result, text};
use crate::project::Project;
use crate::store::Store;

#[derive(clap::Args)]
pub struct Args {
    /// How many commits' records to keep, beside those of commits that a branch points at
    #[arg(long, value_name = "N", default_value_t = Store::KEEP)]
    keep_last: usize,
    /// List what would go, and remove nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    pub format: Format,
}

pub fn run(args: &Args) -> Result<Exit> {
    let paths = prune(&Project::here()?, args.keep_last, args.dry_run)?;
    if args.format.json {
        ui::json(&serde_json::json!({"dry_run": args.dry_run, "pruned": paths}));
    } else if args.dry_run {
        for path in &paths {
            ui::say(path.display());
        }
        ui::say(format_args!("Would remove {}", text::count(paths.len(), "old record")));
    } else {
        ui::say(format_args!("Removed {}", text::count(paths.len(), "old record")));
    }
    Ok(Exit::Done)
}
