//! The checks of `mergeseal doctor`.

pub mod bundle;
mod cursor;
pub mod reviewers;
mod team;

use std::path::Path;

use crate::forge::GitHub;
use crate::hook;
use crate::install::{
    Check, HOOK_COMMAND, Hermes, Host, Launcher, Place, SelfTest, allow, inspect, security,
};
use crate::model::{Result, text};
use crate::project::{Project, Workspace};

/// Which checks to make beyond the usual ones.
#[derive(Clone, Copy)]
pub struct Depth {
    pub security: bool,
    /// Whether to call real models.
    pub live: bool,
    /// Whether those calls include an edit over each of Cursor's transports.
    pub edit: bool,
}

/// Returns all the checks of `places`. Some take seconds, so `show` gets each as it is made.
pub fn examine(places: &[Place], depth: Depth, show: &dyn Fn(&Check)) -> Vec<Check> {
    let project = places.iter().find_map(Place::project);
    let mut checks = Vec::new();
    let mut add = |found: Vec<Check>| {
        found.iter().for_each(show);
        checks.extend(found);
    };

    let hosts = inspect::installed_hosts(places);
    add(inspect::check(places));
    add(hosts.iter().copied().map(last_seen).collect());
    // Cursor and Copilot also run the hooks that were installed for Claude Code.
    let is_used = |host: &Host| hosts.contains(host) || hook::last_seen(*host).is_some();
    add(Host::ALL.into_iter().filter(is_used).map(|host| allow::check(places, host)).collect());
    if let Some(project) = project {
        add(vec![policy(project)]);
        add(team::checks(project));
        add(pause(project).into_iter().collect());
    }
    let specs = reviewers::in_order(project);
    match &specs {
        Ok(specs) => add(reviewers::checks(specs)),
        Err(error) => add(vec![Check::of_error("config", error.clone())]),
    }
    add(vec![gh()]);
    add(cursor::checks(depth));
    let homes = places.iter().filter(|place| place.project().is_none());
    add(homes.flat_map(|home| Hermes::of(home).checks()).collect());
    // A key that is refused shuts the gate, which is worth saying unasked.
    let key = security::check_key();
    if depth.security || key.failed() {
        add(vec![key]);
    }
    if depth.security {
        add(vec![security::check_binary(places)]);
    }
    add(round_trip(&hosts).unwrap_or_else(|error| vec![Check::of_error("round trip", error)]));
    if depth.live {
        add(vec![live_review(&specs.unwrap_or_default())]);
    }
    checks
}

fn last_seen(host: Host) -> Check {
    match hook::last_seen(host) {
        Some(ago) => Check::ok(host.name(), format!("last heard from {} ago", text::duration(ago))),
        None => Check::note(host.name(), "never heard from").cure(format!(
            "Start {host} in the repository, trust the folder and its hooks, and have it run a command"
        )),
    }
}

pub fn policy(project: &Project) -> Check {
    let name = "policy";
    let root = project.repo.root();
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

pub fn pause(project: &Project) -> Option<Check> {
    let pause = project.store.pause()?;
    Some(Check::gap("pause", pause.to_string()).cure("To end it now, run: mergeseal resume"))
}

/// Only a clone records the default branch, and after `git remote add` we can but guess usual names.
fn remote_with_nothing_protected(project: &Project) -> Option<&str> {
    let repo = &project.repo;
    let remote = project.repo.main_remote()?;
    let prefix = format!("refs/remotes/{remote}/");
    let branches = repo.references(&format!("{prefix}*")).ok()?;
    let is_protected = |name: &String| project.protected().contains(&name[prefix.len()..]);
    (!branches.is_empty() && !branches.iter().any(is_protected)).then_some(remote)
}

/// Only merges of pull requests need it.
fn gh() -> Check {
    match GitHub::at(Path::new(".")).check_login() {
        Ok(()) => Check::ok("gh", "it is installed and logged in"),
        Err(error) => Check::note("gh", format!("{error}; only merges of pull requests need it"))
            .cure("With GitHub's CLI installed, run: gh auth login"),
    }
}

/// Runs the registered command as each kind of host would, then takes a change through the gate.
fn round_trip(hosts: &[Host]) -> Result<Vec<Check>> {
    let self_test = SelfTest::new()?;
    let mut checks = Vec::new();
    let mut working = None;
    for launcher in Launcher::ALL {
        checks.push(match self_test.ask(launcher) {
            Ok(_) => {
                working.get_or_insert(launcher);
                Check::ok(launcher.name(), format!("`{HOOK_COMMAND}` runs"))
            }
            Err(error) => launcher.failure(&error, hosts),
        });
    }
    checks.extend(working.map(|launcher| match self_test.round_trip(launcher) {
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
        match SelfTest::new().and_then(|self_test| self_test.review_live(spec)) {
            Ok(verdict) => return Check::ok(name, format!("{spec} answered {verdict}")),
            Err(error) => outcome = Check::of_error(name, error),
        }
    }
    outcome
}
