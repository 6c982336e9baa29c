//! `mergeseal uninstall`.

use std::path::PathBuf;

use serde_json::json;

use super::allowing::Allowing;
use super::hosts::{self, Named};
use super::{Where, report};
use crate::cli::ui::{self, Format, Tone};
use crate::env;
use crate::install::{Host, Place, Plan};
use crate::model::{Error, Exit, Result};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    at: Where,
    /// Remove only these hosts' entries and files [default: all]
    #[arg(long, value_delimiter = ',', ignore_case = true)]
    host: Vec<Named>,
    /// Also delete the project's receipts and other state; without --project, your key and records
    #[arg(long, conflicts_with = "host")]
    purge: bool,
    /// Remove only what is this clone's own, and leave the files that your team commits
    #[arg(long, requires = "project", conflicts_with = "host")]
    clone_only: bool,
    /// Show the changes as a diff, and make none
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    pub format: Format,
}

pub fn run(args: &Args) -> Result<Exit> {
    let place = args.at.place()?;
    if let Some(mark) = env::agent_mark().filter(|_| !args.dry_run) {
        return Err(Error::needs_person(format!(
            "An agent may not remove the gate ({mark} is set)"
        ))
        .hint(format!("Ask a person to run: {}", place.command("uninstall"))));
    }
    let named: Vec<_> =
        args.host.iter().copied().chain(place.sole_host().map(Named::Host)).collect();
    let hosts = (!named.is_empty()).then(|| hosts::with_hooks(&named));
    let lock = (!args.dry_run).then(|| Plan::lock(&place)).transpose()?;
    let mut plan = if args.clone_only {
        Plan::leave(&place)?
    } else {
        Plan::uninstall(&place, hosts.as_deref())?
    };
    let allowing = Allowing {
        home: &place.home()?,
        holder: &place,
        hosts: hosts.as_deref().unwrap_or(&Host::ALL),
        is_wanted: false,
    };
    let purged = if args.purge { state(&place)? } else { Vec::new() };
    if lock.is_some() {
        plan.apply()?;
    }
    let (taken_back, mut notes) = allowing.run(args.dry_run);
    plan.notes.append(&mut notes);
    if let Some(lock) = lock {
        drop(lock);
        for path in &purged {
            if path.is_dir() { fs_err::remove_dir_all(path)? } else { fs_err::remove_file(path)? }
        }
    }

    let mut changes = report::changes(&plan, args.dry_run);
    changes.extend(taken_back);
    // The plugin is the user's, whichever repository it was installed from.
    if named.contains(&Named::Hermes) || (named.is_empty() && place.project().is_none()) {
        let (plugin, mut notes) = hosts::set_hermes_plugin(&place.home()?, false, args.dry_run)?;
        changes.extend(plugin);
        plan.notes.append(&mut notes);
    }
    if args.format.json {
        ui::json(&json!({
            "ok": true, "dry_run": args.dry_run, "changes": changes, "checks": plan.notes,
            "purged": purged,
        }));
        return Ok(Exit::Done);
    }
    report::print_changes(&changes);
    for path in &purged {
        ui::labelled(
            Tone::Good,
            if args.dry_run { "would remove" } else { "removed" },
            place.show(path),
        );
    }
    plan.notes.iter().for_each(report::print_check);
    if changes.is_empty() && purged.is_empty() {
        let elsewhere =
            if place.project().is_none() { " For a repository, give --project DIR." } else { "" };
        ui::say(format_args!("Nothing to remove in {}.{elsewhere}", place.root().display()));
    }
    if args.dry_run {
        ui::say("This was a dry run: nothing was removed.");
    } else if !args.purge && place.project().is_some_and(|project| project.store.holds_reviews()) {
        ui::say("Receipts are kept, and so is the log. To delete them too, give --purge.");
    }
    Ok(Exit::Done)
}

/// Returns what mergeseal has stored for `place`.
fn state(place: &Place) -> Result<Vec<PathBuf>> {
    let mut paths: Vec<PathBuf> = match place.project() {
        Some(project) => {
            let store = &project.store;
            let dirs = [store.local(), store.shared(), store.private()].map(Into::into);
            dirs.into_iter().chain(store.record_dirs().skip(1)).collect()
        }
        None => vec![env::secret_file()?, env::state_dir()?, env::cache_dir()?],
    };
    paths.dedup();
    paths.retain(|path| path.exists());
    Ok(paths)
}
