//! `mergeseal doctor`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde_json::json;

use super::{Where, report};
use crate::app::doctor::{self, bundle};
use crate::cli::ui::{self, Format};
use crate::install::Place;
use crate::model::{Exit, Result, text};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    at: Where,
    /// Also check the key's owner and mode, and the binary's hash
    #[arg(long)]
    security: bool,
    /// Also run one real review of a scratch change, and each of Cursor's transports
    #[arg(long)]
    live: bool,
    /// With --live, also have each transport edit a file in a scratch repository
    #[arg(long, requires = "live")]
    edit: bool,
    /// Write a redacted report for support
    #[arg(long, value_name = "FILE", num_args = 0..=1, default_missing_value = "mergeseal-doctor.json")]
    bundle: Option<PathBuf>,
    #[command(flatten)]
    pub format: Format,
}

pub fn run(args: &Args) -> Result<Exit> {
    let places = places(&args.at)?;
    let project = places.iter().find_map(Place::project);
    let depth = doctor::Depth { security: args.security, live: args.live, edit: args.edit };
    let checks = doctor::examine(&places, depth, &|check| {
        if !args.format.json {
            report::print_check(check);
        }
    });

    if let Some(path) = &args.bundle {
        bundle::write(path, &checks)?;
    }
    let failures = checks.iter().filter(|check| check.failed()).count();
    if args.format.json {
        ui::json(&json!({"ok": failures == 0, "checks": checks, "bundle": args.bundle}));
    } else {
        if let Some(path) = &args.bundle {
            ui::say(format_args!("Wrote {}. Read it before you share it.", path.display()));
        }
        let gaps = checks.iter().filter(|check| check.is_gap).map(|check| check.name.as_str());
        let gaps = Vec::from_iter(gaps.collect::<BTreeSet<_>>()).join(", ");
        ui::say(match failures {
            0 if !gaps.is_empty() => {
                format!("Nothing is broken, but the gate is not fully on. See the notes on: {gaps}")
            }
            0 if project.is_none() => {
                "Your own settings are sound. To check a repository, run this in it.".into()
            }
            0 => "No problems found.".into(),
            _ => format!("{} found.", text::count(failures, "problem")),
        });
    }
    Ok(if failures == 0 { Exit::Done } else { Exit::Blocked })
}

/// Returns the repository, if there is one, and the user's settings.
fn places(at: &Where) -> Result<Vec<Place>> {
    let project = match &at.project {
        Some(dir) => Some(Place::of_project(dir)?),
        None => Place::of_project(Path::new(".")).ok(),
    };
    Ok(project.into_iter().chain([Place::of_user(at.target.as_deref())?]).collect())
}
