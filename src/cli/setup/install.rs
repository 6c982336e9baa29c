//! `mergeseal install`.

use std::path::Path;

use serde::Serialize;

use super::report::{self, Change};
use super::{Where, doctor, reviewers};
use crate::cli::ui::{self, Format};
use crate::file;
use crate::install::{
    Check, HOOK_COMMAND, Host, Launcher, Level, Part, Place, Plan, Rehearsal, Request, inspect,
};
use crate::model::{Exit, Result};
use crate::project::Scope;

/// Register the hook with your coding agents
///
/// With --project, the entries go into the repository, for the whole team to commit. Without it
/// they go into your own settings, and gate each repository that has a .mergeseal.toml.
/// Other tools' entries are kept, and running it again changes nothing.
#[derive(clap::Args)]
#[expect(clippy::struct_excessive_bools, reason = "each is a flag")]
pub struct Args {
    #[command(flatten)]
    at: Where,
    /// Install for these hosts [default: cursor, claude]
    #[arg(long, value_delimiter = ',', ignore_case = true)]
    host: Vec<Host>,
    /// Leave out the workflows' skills, agents and rule
    #[arg(long)]
    gate_only: bool,
    /// Also register mergeseal's MCP server
    #[arg(long)]
    mcp: bool,
    /// Write the workflow for a required check; without --project, write only that
    #[arg(long, value_name = "FORGE", conflicts_with_all = ["target", "everywhere"])]
    ci: Option<Ci>,
    /// Gate every repository that an agent works in, opted in or not
    #[arg(long, conflicts_with = "project")]
    everywhere: bool,
    /// Show the changes as a diff, and make none
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    pub format: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Ci {
    Github,
}

#[derive(Serialize)]
struct Report {
    ok: bool,
    dry_run: bool,
    changes: Vec<Change>,
    checks: Vec<Check>,
    /// What the hook answered to a trial merge.
    refusal: Option<String>,
}

pub fn run(args: &Args) -> Result<Exit> {
    let only_ci = args.ci.is_some() && args.at.project.is_none();
    let place = if only_ci { Place::of_project(Path::new("."))? } else { args.at.place()? };
    let request = request(args, &place, only_ci)?;
    let lock = (!args.dry_run).then(|| Plan::lock(&place)).transpose()?;
    let mut plan = Plan::install(&place, &request)?;
    if lock.is_some() {
        plan.apply()?;
    }
    drop(lock);

    let changes = report::changes(&place, &plan, args.dry_run);
    let mut checks = plan.notes;
    checks.extend(advice(&place, &request));
    let rehearses = !args.dry_run && !only_ci;
    let mut refusal = None;
    if rehearses {
        let places = [place];
        let inspected =
            inspect::check(&places).into_iter().chain(places[0].project().map(doctor::policy));
        checks.extend(inspected.filter(|check| check.status != Level::Ok));
        if places[0].project().is_some() && request.hosts.contains(&Host::Claude) {
            checks.extend(Place::of_user(None).iter().flat_map(inspect::off_switches));
        }
        refusal = rehearse(&request.hosts, &mut checks);
    }
    let ok = !rehearses || refusal.is_some();
    let report = Report { ok, dry_run: args.dry_run, changes, checks, refusal };
    if args.format.json {
        ui::json(&report);
    } else {
        print(&report, args.at.project.is_some());
    }
    Ok(if ok { Exit::Done } else { Exit::Blocked })
}

fn request(args: &Args, place: &Place, only_ci: bool) -> Result<Request> {
    let hosts = match place.sole_host() {
        _ if !args.host.is_empty() => args.host.clone(),
        Some(host) => vec![host],
        None => Host::DEFAULT.into(),
    };
    let parts = [
        (Part::Gate, !only_ci),
        (Part::Workflows, !only_ci && !args.gate_only),
        (Part::Mcp, args.mcp),
        (Part::GithubCi, args.ci.is_some()),
    ];
    let parts = parts.into_iter().filter_map(|(part, wanted)| wanted.then_some(part)).collect();
    // An upgrade must not narrow the gate.
    let earlier = file::read_json::<Scope>(&Scope::path()?).ok().flatten();
    let everywhere = args.everywhere || earlier.is_some_and(|scope| scope.everywhere);
    Ok(Request { hosts, parts, everywhere })
}

/// Returns what the user should know of this install, or must do by hand to complete it.
fn advice(place: &Place, request: &Request) -> Vec<Check> {
    let (has, is_user) = (|part| request.parts.contains(&part), place.project().is_none());
    let is_for = |host| has(Part::Gate) && request.hosts.contains(&host);
    let mut notes = Vec::new();
    let mut note = |name, detail| notes.push(Check::note(name, detail));
    if is_user && request.everywhere {
        note("scope", "every repository that an agent works in is gated");
    } else if is_user {
        note(
            "scope",
            "only repositories with a .mergeseal.toml are gated; for all, give --everywhere",
        );
    }
    if is_for(Host::Codex) {
        note("codex", "it runs hooks only once you have trusted the project and approved them");
    }
    if is_for(Host::Copilot) && !is_user {
        note("copilot", "it runs a project's hooks only in a folder that you have trusted");
    }
    if is_for(Host::Claude) && is_user && has(Part::Mcp) {
        note("mcp", "for Claude Code, run: claude mcp add --scope user mergeseal -- mergeseal mcp");
    }
    if has(Part::GithubCi) {
        note("ci", "set the repository variables MERGESEAL_GIT_URL and MERGESEAL_GIT_REV");
        note("ci", "list `signers` in .mergeseal.toml, and make `mergeseal` a required check");
    }
    notes.extend(has(Part::Gate).then(|| reviewers::disclosure(place.project())));
    notes
}

/// Returns the hook's refusal of a trial merge. What stood in the way is added to `checks`.
fn rehearse(hosts: &[Host], checks: &mut Vec<Check>) -> Option<String> {
    let failed = |error| checks.push(Check::of_error("trial merge", error));
    let rehearsal = Rehearsal::new().map_err(failed).ok()?;
    let mut refusal = None;
    for launcher in Launcher::ALL {
        match rehearsal.ask(launcher) {
            Ok(Some(refused)) => refusal = Some(refused),
            Ok(None) => {
                let passed = format!("`{HOOK_COMMAND}` let an unreviewed commit through");
                checks.push(Check::fail("trial merge", passed, "mergeseal doctor"));
                return None;
            }
            Err(error) => checks.push(launcher.failure(&error, hosts)),
        }
    }
    refusal
}

fn print(report: &Report, is_project: bool) {
    report::print_changes(&report.changes);
    if report.changes.is_empty() {
        ui::say("Already installed: nothing to change.");
    }
    report.checks.iter().for_each(report::print_check);
    if report.dry_run {
        ui::say("This was a dry run: nothing was written.");
    }
    if let Some(refusal) = &report.refusal {
        ui::say(format_args!(
            "\nA trial merge in a scratch repository, sent through `{HOOK_COMMAND}`, got this:\n"
        ));
        refusal.lines().for_each(|line| ui::say(format_args!("    {line}")));
        ui::say(if report.checks.iter().any(Check::failed) {
            "\nInstalled, but not fully on: cure each FAIL above, then run `mergeseal doctor`."
        } else if is_project {
            "\nThe gate is on. Commit the new files to share it with your team."
        } else {
            "\nThe gate is on."
        });
    }
}
