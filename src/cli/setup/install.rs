//! `mergeseal install`.

use std::path::Path;

use serde::Serialize;

use super::Where;
use super::allowing::Allowing;
use super::hosts::{self, Named};
use super::report::{self, Change};
use crate::app::doctor::{self, reviewers};
use crate::cli::ui::{self, Format};
use crate::install::{
    Check, HOOK_COMMAND, Host, Launcher, Level, Part, Place, Plan, Request, SelfTest, TeamChoice,
    allow, ci, inspect, shares_local_settings,
};
use crate::model::{Error, Exit, Result};
use crate::project::Scope;
use crate::{file, process};

#[derive(clap::Args)]
#[expect(clippy::struct_excessive_bools, reason = "each is a flag")]
pub struct Args {
    #[command(flatten)]
    at: Where,
    /// Install for these hosts [default: those that the team has committed, or cursor, claude]
    ///
    /// Hermes gets no hook, but a plugin in your own settings that makes Cursor one of its models.
    #[arg(long, value_delimiter = ',', ignore_case = true)]
    host: Vec<Named>,
    /// Leave out the workflows' skills and agents
    #[arg(long)]
    gate_only: bool,
    /// Add the workflows' skills and agents, though the team has committed the gate without them
    #[arg(long, conflicts_with = "gate_only")]
    workflows: bool,
    /// Write no permission entries in the hosts' settings, and take out ours
    #[arg(long)]
    no_allow: bool,
    /// Write the permission entries, though an earlier install was given --no-allow
    #[arg(long, conflicts_with = "no_allow")]
    allow: bool,
    /// Also register mergeseal's MCP server
    #[arg(long)]
    mcp: bool,
    /// Have Cursor's cloud agents install mergeseal, in .cursor/environment.json
    #[arg(long, requires = "project")]
    cloud: bool,
    /// Write the workflow for a required check; without --project, write only that
    #[arg(long, value_name = "FORGE", conflicts_with_all = ["target", "everywhere"])]
    ci: Option<ci::Forge>,
    /// Have that workflow review whatever has no verdict, such as a person's or a bot's change
    #[arg(long, requires = "ci")]
    ci_review: bool,
    /// Gate every repository that an agent works in, opted in or not
    #[arg(long, conflicts_with = "project")]
    everywhere: bool,
    /// Show the changes as a diff, and make none
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    pub format: Format,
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
    if hosts::is_only_hermes(&args.host) {
        return only_hermes(args);
    }
    let only_ci = args.ci.is_some() && args.at.project.is_none();
    let open = || if only_ci { Place::of_project(Path::new(".")) } else { args.at.place() };
    let mut place = open()?;
    // A clone of one branch has neither the branch to protect nor the team's policy. If they cannot
    // be fetched, the inspection below says what is missing.
    if !args.dry_run
        && let Some(project) = place.project()
        && let Some(remote) = project.repo.main_remote()
        && project.repo.lacks_default_branch(remote)
        && project.repo.fetch_default_branch(remote).is_ok()
    {
        place = open()?;
    }
    let team = TeamChoice::of(&place);
    let request = request(args, &place, team.as_ref(), only_ci)?;
    let home = place.home()?;
    let lock = (!args.dry_run).then(|| Plan::lock(&place)).transpose()?;
    let mut plan = Plan::install(&place, &request)?;
    let hosts = if only_ci { &[][..] } else { &request.hosts };
    let is_wanted = request.parts.contains(&Part::Allow);
    let allowing = Allowing { home: &home, holder: &place, hosts, is_wanted };
    let (allowed, mut checks) = allowing.run(args.dry_run);
    if lock.is_some() {
        plan.apply()?;
    }
    drop(lock);

    let mut changes = report::changes(&plan, args.dry_run);
    changes.extend(allowed);
    if is_wanted {
        checks.extend(allowed_note(&place, &request.hosts, &checks));
    } else if !only_ci && !args.no_allow {
        let detail = "left out, as at your last install; to add them, give --allow";
        checks.push(Check::note("permission entries", detail));
    }
    checks.append(&mut plan.notes);
    if args.host.contains(&Named::Hermes) {
        let (plugin, notes) = hosts::set_hermes_plugin(&home, true, args.dry_run)?;
        changes.extend(plugin);
        checks.extend(notes);
    }
    checks.extend(advice(&place, &request));
    if team.is_some() && !only_ci && !args.gate_only && !request.parts.contains(&Part::Workflows) {
        let detail = "your team committed the gate without them; to add them, give --workflows";
        checks.push(Check::note("workflows", detail));
    }
    let mut refusal = None;
    let is_project = place.project().is_some();
    let inspects = !args.dry_run && !only_ci;
    if inspects {
        // Opened again, since git's config has changed.
        checks.extend(problems(open()?, home, &request));
        refusal = rehearse(&request.hosts, &mut checks);
    }
    let ok = (!inspects || refusal.is_some()) && !checks.iter().any(Check::failed);
    let report = Report { ok, dry_run: args.dry_run, changes, checks, refusal };
    if args.format.json {
        ui::json(&report);
    } else {
        print(&report, is_project);
    }
    Ok(if ok { Exit::Done } else { Exit::Blocked })
}

fn only_hermes(args: &Args) -> Result<Exit> {
    if args.mcp || args.cloud || args.everywhere || args.ci.is_some() {
        return Err(Error::usage("That flag is for the gate, and Hermes gets only a plugin")
            .hint("Leave it out, or name another host too"));
    }
    let home = args.at.place()?.home()?;
    let (changes, checks) = hosts::set_hermes_plugin(&home, true, args.dry_run)?;
    let ok = !checks.iter().any(Check::failed);
    let report = Report { ok, dry_run: args.dry_run, changes, checks, refusal: None };
    if args.format.json {
        ui::json(&report);
    } else {
        print(&report, false);
        if ok && !args.dry_run {
            ui::say("Next, in a project: hermes chat --model cursor/default");
        }
    }
    Ok(if ok { Exit::Done } else { Exit::Blocked })
}

/// Says in one line what was allowed, and where. `troubles` name the hosts for which it was not.
fn allowed_note(place: &Place, hosts: &[Host], troubles: &[Check]) -> Option<Check> {
    let has_failed = |host: Host| {
        troubles.iter().any(|check| check.is_gap && check.name == host.name())
            || (host == Host::Claude && place.project().is_some_and(shares_local_settings))
    };
    let hosts: Vec<_> = hosts.iter().filter(|it| !has_failed(**it)).map(Host::to_string).collect();
    if hosts.is_empty() {
        return None;
    }
    let detail = format!(
        "{}: with no prompt and outside the sandbox, in {}. To do without, give --no-allow",
        allow::allowed_commands(),
        hosts.join(", ")
    );
    Some(Check::note("allowed", detail))
}

/// Returns what is wrong with the install as it now stands.
fn problems(place: Place, home: Place, request: &Request) -> Vec<Check> {
    let mut places = vec![place];
    let mut checks = inspect::check(&places);
    if let Some(project) = places[0].project() {
        checks.push(doctor::policy(project));
        checks.extend(doctor::pause(project));
        if request.hosts.contains(&Host::Claude) {
            checks.extend(inspect::off_switches(&home));
        }
        checks.extend(inspect::map_engine(&home));
        places.push(home);
    }
    for &host in &request.hosts {
        let check = allow::check(&places, host);
        checks.push(if request.parts.contains(&Part::Allow) { check } else { check.tolerated() });
    }
    checks.retain(|check| check.status != Level::Ok);
    checks
}

fn request(
    args: &Args,
    place: &Place,
    team: Option<&TeamChoice>,
    only_ci: bool,
) -> Result<Request> {
    let hosts = match (place.sole_host(), team) {
        _ if !args.host.is_empty() => hosts::with_hooks(&args.host),
        (Some(host), _) => vec![host],
        (None, Some(team)) => team.hosts.clone(),
        (None, None) => vec![Host::Cursor, Host::Claude],
    };
    if args.cloud && !hosts.contains(&Host::Cursor) {
        return Err(Error::usage("Cloud agents run Cursor's hooks").hint("Add --host cursor"));
    }
    let wants_workflows = args.workflows || team.is_none_or(|team| team.has_workflows);
    let wants_entries = args.allow || !(args.no_allow || place.has_declined_entries());
    let parts = [
        (Part::Gate, !only_ci),
        (Part::Allow, !only_ci && wants_entries),
        (Part::Workflows, !only_ci && !args.gate_only && wants_workflows),
        (Part::Mcp, args.mcp),
        (Part::Cloud, args.cloud),
    ];
    let parts = parts.into_iter().filter_map(|(part, wanted)| wanted.then_some(part));
    let parts = parts.chain(args.ci.map(Part::Ci)).collect();
    // An upgrade must not narrow the gate.
    let earlier = file::read_json::<Scope>(&Scope::path()?).ok().flatten();
    let everywhere = args.everywhere || earlier.is_some_and(|scope| scope.everywhere);
    Ok(Request { hosts, parts, everywhere, reviews_in_ci: args.ci_review })
}

/// Returns what the user should know of this install, or must do by hand to complete it.
fn advice(place: &Place, request: &Request) -> Vec<Check> {
    let (has, is_user) = (|part| request.parts.contains(&part), place.project().is_none());
    let is_for = |host| has(Part::Gate) && request.hosts.contains(&host);
    let mut notes = Vec::new();
    let mut note = |name: &str, detail: &str| notes.push(Check::note(name, detail));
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
    let lacks_codex =
        has(Part::Gate) && !is_for(Host::Codex) && !inspect::is_installed(place, Host::Codex);
    if lacks_codex && process::find("codex").is_some() {
        note(
            "codex",
            "it is on this machine, but is not gated as an agent; for that, add --host codex",
        );
    }
    if is_for(Host::Copilot) && !is_user {
        note("copilot", "it runs a project's hooks only in a folder that you have trusted");
    }
    if is_for(Host::Claude) && is_user && has(Part::Mcp) {
        note("mcp", "for Claude Code, run: claude mcp add --scope user mergeseal -- mergeseal mcp");
    }
    if has(Part::Cloud) {
        note("cloud agents", "set the secrets that .cursor/install-mergeseal.sh names");
        note("cloud agents", "environment.json outranks an environment saved in the dashboard");
    }
    for forge in ci::Forge::ALL.into_iter().filter(|forge| has(Part::Ci(*forge))) {
        for step in forge.steps_left(place.root(), request.reviews_in_ci) {
            note("ci", &step);
        }
    }
    notes.extend(has(Part::Gate).then(|| reviewers::disclosure(place.project())));
    notes
}

/// Returns the hook's refusal of a trial merge. What stood in the way is added to `checks`.
fn rehearse(hosts: &[Host], checks: &mut Vec<Check>) -> Option<String> {
    let failed = |error| checks.push(Check::of_error("trial merge", error));
    let self_test = SelfTest::new().map_err(failed).ok()?;
    let mut refusal = None;
    for launcher in Launcher::ALL {
        match self_test.ask(launcher) {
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
        } else if !is_project {
            "\nInstalled for you. In each repository, `mergeseal install --project .` turns the gate fully on: it adds git's hook, without which pushes from scripts are not gated."
        } else if report.checks.iter().any(|check| check.is_gap) {
            "\nInstalled, but not fully on: the notes above say what is missing."
        } else {
            "\nThe gate is on. Commit the new files to share it with your team."
        });
        ui::say(
            "To see what it would have said of your last changes, and at what cost: mergeseal backtest",
        );
    }
}
