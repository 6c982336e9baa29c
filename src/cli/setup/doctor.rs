//! `mergeseal doctor`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde_json::json;

use super::{Where, bundle, report, reviewers};
use crate::cli::runtime;
use crate::cli::ui::{self, Format};
use crate::forge::Forge;
use crate::hook;
use crate::install::{
    Check, HOOK_COMMAND, Host, Launcher, Place, Rehearsal, allow, inspect, security,
};
use crate::model::{Exit, Result, text};
use crate::project::{Project, Workspace};

/// Check that the gate is really on, and say how to cure what is not
///
/// It checks the current repository and your own settings, and exits with 1 if a check fails.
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
    /// Write a redacted report for support
    #[arg(long, value_name = "FILE", num_args = 0..=1, default_missing_value = "mergeseal-doctor.json")]
    bundle: Option<PathBuf>,
    #[command(flatten)]
    pub format: Format,
}

pub fn run(args: &Args) -> Result<Exit> {
    let places = places(&args.at)?;
    let project = places.iter().find_map(Place::project);
    let mut checks = Vec::new();
    let mut add = |found: Vec<Check>| {
        if !args.format.json {
            found.iter().for_each(report::print_check);
        }
        checks.extend(found);
    };

    let hosts = inspect::installed_hosts(&places);
    add(inspect::check(&places));
    add(hosts.iter().copied().map(last_heard).collect());
    // Cursor and Copilot also run the hooks that were installed for Claude Code.
    let is_used = |host: &Host| hosts.contains(host) || hook::last_seen(*host).is_some();
    add(Host::ALL.into_iter().filter(is_used).map(|host| allow::check(&places, host)).collect());
    add(project.map(policy).into_iter().collect());
    let specs = reviewers::in_order(project);
    add(specs.as_ref().map_or_else(
        |error| vec![Check::of_error("config", error.clone())],
        |specs| reviewers::checks(specs),
    ));
    add(vec![gh()]);
    add(runtime::checks(args.live));
    // A key that is refused shuts the gate, which is worth saying unasked.
    add(Some(security::check_key())
        .into_iter()
        .filter(|key| args.security || key.failed())
        .collect());
    add(args.security.then(|| security::check_binary(&places)).into_iter().collect());
    add(round_trip(&hosts).unwrap_or_else(|error| vec![Check::of_error("round trip", error)]));
    if args.live {
        add(vec![live_review(&specs.unwrap_or_default())]);
    }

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

fn last_heard(host: Host) -> Check {
    match hook::last_seen(host) {
        Some(ago) => Check::ok(host.name(), format!("last heard from {} ago", text::duration(ago))),
        None => Check::note(host.name(), "never heard from").cure(format!(
            "Start {host} in the repository, trust the folder and its hooks, and have it run a command"
        )),
    }
}

pub fn policy(project: &Project) -> Check {
    let (name, root) = ("policy", project.repo.root());
    let source = &project.settings().source;
    match project.policy() {
        Err(error) => Check::of_error(name, error.clone()),
        Ok(_) if !(Workspace { roots: vec![root.into()] }).covers(project) => {
            Check::gap(name, "this repository has not opted in, so it is not gated")
                .cure("mergeseal install --project .")
        }
        Ok(_) if let Some(remote) = remote_with_nothing_protected(project) => Check::fail(
            name,
            format!(
                "this clone does not know the default branch of {remote}, so no branch is protected"
            ),
            format!("git remote set-head {} --auto", text::shell_word(remote)),
        ),
        Ok(_) if project.only_warns() => {
            Check::gap(name, format!("{source} sets mode = \"warn\", so nothing is refused"))
        }
        Ok(_) => Check::ok(
            name,
            format!("{source}; it protects {}", project.protected().globs().join(", ")),
        ),
    }
}

/// Only a clone records the default branch, and after `git remote add` we can but guess usual names.
fn remote_with_nothing_protected(project: &Project) -> Option<&str> {
    let (repo, remote) = (&project.repo, project.repo.main_remote()?);
    let prefix = format!("refs/remotes/{remote}/");
    let branches = repo.references(&format!("{prefix}*")).ok()?;
    let is_protected = |name: &String| project.protected().contains(&name[prefix.len()..]);
    (!branches.is_empty() && !branches.iter().any(is_protected)).then_some(remote)
}

/// Only merges of pull requests need it.
fn gh() -> Check {
    match Forge::at(Path::new(".")).check_login() {
        Ok(()) => Check::ok("gh", "it is installed and logged in"),
        Err(error) => Check::note("gh", format!("{error}; only merges of pull requests need it"))
            .cure("With GitHub's CLI installed, run: gh auth login"),
    }
}

/// Runs the registered command as each kind of host would, then takes a change through the gate.
fn round_trip(hosts: &[Host]) -> Result<Vec<Check>> {
    let rehearsal = Rehearsal::new()?;
    let (mut checks, mut working) = (Vec::new(), None);
    for launcher in Launcher::ALL {
        checks.push(match rehearsal.ask(launcher) {
            Ok(_) => {
                working.get_or_insert(launcher);
                Check::ok(launcher.name(), format!("`{HOOK_COMMAND}` runs"))
            }
            Err(error) => launcher.failure(&error, hosts),
        });
    }
    checks.extend(working.map(|launcher| match rehearsal.round_trip(launcher) {
        Ok(()) => Check::ok("round trip", "a merge was refused, its review sealed, the merge passed, and a later commit found stale"),
        Err(error) => Check::of_error("round trip", error.hint("Reinstall mergeseal. If that does not help, report it with: mergeseal doctor --bundle")),
    }));
    Ok(checks)
}

/// As in a real review, the next reviewer stands in for one that cannot run.
fn live_review(specs: &[String]) -> Check {
    let name = "live review";
    let mut outcome = Check::fail(name, "there is no reviewer to ask", "Cure the reviewer first");
    for spec in specs {
        match Rehearsal::new().and_then(|rehearsal| rehearsal.review_live(spec)) {
            Ok(verdict) => return Check::ok(name, format!("{spec} answered {verdict}")),
            Err(error) => outcome = Check::of_error(name, error),
        }
    }
    outcome
}
