//! `mergeseal log`

use std::time::Duration;

use crate::cli::ui::{self, Format, Tone};
use crate::model::{Exit, Result, Verdict, text};
use crate::project::Project;
use crate::store::log::{Entry, Logged, Outcome};
use crate::store::stats::Stats;
use crate::team::{TeamStats, Totals};

#[derive(clap::Args)]
pub struct Args {
    /// How many entries to show
    #[arg(short = 'n', long, value_name = "N", default_value_t = 20)]
    limit: usize,
    /// Show totals for the whole log
    #[arg(long, conflicts_with = "limit")]
    stats: bool,
    /// Total what the whole team has published, by person and by model
    #[arg(long, requires = "stats")]
    team: bool,
    #[command(flatten)]
    pub format: Format,
}

pub fn run(args: &Args) -> Result<Exit> {
    if args.team {
        let stats = TeamStats::fetch(&Project::here()?)?;
        if args.format.json {
            ui::json(&stats);
        } else {
            print_team(&stats);
        }
        return Ok(Exit::Done);
    }
    let entries = Project::here()?.store.logged()?;
    let recent = &entries[entries.len().saturating_sub(args.limit)..];
    match (args.stats, args.format.json) {
        (true, true) => ui::json(&Stats::of(&entries)),
        (false, true) => ui::json(&recent),
        _ if entries.is_empty() => {
            ui::say("Nothing is logged yet. Landings, refusals and reviews will be.");
        }
        (true, false) => print_stats(&Stats::of(&entries)),
        (false, false) => recent.iter().for_each(print_entry),
    }
    Ok(Exit::Done)
}

fn print_entry(entry: &Entry) {
    let (tone, label, rest) = match &entry.event {
        Logged::Decision { host, command, decision, reasons, .. } => {
            let (tone, label) = match decision {
                // Not "passed": the grounds may be an overrule or a pause.
                Outcome::Pass => (Tone::Good, "allowed"),
                Outcome::Deny => (Tone::Bad, "refused"),
                Outcome::Warn => (Tone::Note, "warned"),
            };
            (tone, label, format!("{host}: {}  {}", text::clip(command, 100), reasons.join(" ")))
        }
        Logged::Review { commit, reviewer, verdict, round, duration_ms, .. } => {
            let tone = if *verdict == Verdict::Ship { Tone::Good } else { Tone::Bad };
            (
                tone,
                "reviewed",
                format!(
                    "{} {verdict} by {reviewer}, round {round}, {}",
                    commit.short(),
                    took(*duration_ms)
                ),
            )
        }
        Logged::Dispute { commit, reviewer, upheld, refuted, duration_ms, .. } => {
            let upheld = upheld.iter().map(|id| format!("{id} upheld, "));
            let rulings: String =
                upheld.chain(refuted.iter().map(|id| format!("{id} refuted, "))).collect();
            let rest = format!("{} {rulings}by {reviewer}, {}", commit.short(), took(*duration_ms));
            (Tone::Note, "disputed", rest)
        }
        Logged::Cancelled { commit, by } => {
            (Tone::Note, "cancelled", format!("{}, by {by}", commit.short()))
        }
        Logged::Restart { commit, by } => {
            (Tone::Note, "restarted", format!("{} gets more rounds, by {by}", commit.short()))
        }
        Logged::Paused { until, by, reason } => {
            (Tone::Note, "paused", format!("until {until}, by {by}: {reason}"))
        }
        Logged::Resumed { by } => (Tone::Note, "resumed", format!("by {by}")),
        Logged::NotifyFailed { about, cause } => {
            (Tone::Bad, "notify", format!("failed for the event {about}: {cause}"))
        }
        Logged::DidNotRun { commit, reviewer, cause } => {
            (Tone::Note, "no review", format!("{} {reviewer} did not run: {cause}", commit.short()))
        }
        Logged::Carried { commit, from, verdict } => {
            (Tone::Note, "carried", format!("{} {verdict} from {}", commit.short(), from.short()))
        }
        Logged::Triaged { commit } => {
            (Tone::Good, "triaged", format!("{} needs no model", commit.short()))
        }
        Logged::Overrule { subject, by, reason } => {
            (Tone::Note, "overruled", format!("{subject}, by {by}: {reason}"))
        }
        Logged::Observed { command, message } => {
            (Tone::Note, "observed", format!("{command}: {message}"))
        }
    };
    let branch = entry.branch.as_ref().map(|branch| format!("[{branch}] ")).unwrap_or_default();
    ui::labelled(tone, &format!("{} {label:9}", entry.time), format_args!("{branch}{rest}"));
}

fn print_stats(stats: &Stats) {
    if let Some(since) = stats.since {
        ui::say(format_args!("Since {since}"));
    }
    let Stats { reviews, blocked, did_not_run, rounds, most_rounds, carried, triaged, .. } = stats;
    ui::say(format_args!(
        "Reviews      {reviews} ({blocked} blocked; {did_not_run} more did not run)"
    ));
    ui::say(format_args!("Rounds       {rounds} (at most {most_rounds} in a row)"));
    ui::say(format_args!("Calls saved  {carried} by carrying, {triaged} by triage"));
    ui::say(format_args!(
        "Refusals     {} (beside {} allowed and {} warned)",
        stats.refusals, stats.passes, stats.warnings
    ));
    ui::say(format_args!("Overrules    {}", stats.overrules));
    let Stats { disputes, restarts, cancelled, pauses, .. } = stats;
    for (name, count) in [
        ("Disputes", disputes),
        ("Restarts", restarts),
        ("Cancelled", cancelled),
        ("Pauses", pauses),
    ] {
        if *count > 0 {
            ui::say(format_args!("{name:12} {count}"));
        }
    }
    for (model, used) in &stats.models {
        let (model, reviews) = (text::line(model), text::count(used.reviews, "review"));
        let tokens = used.tokens().in_and_out();
        ui::say(format_args!("  {model}: {reviews}, {}, {tokens}", took(used.duration_ms)));
    }
}

fn print_team(stats: &TeamStats) {
    if let Some(since) = stats.since {
        ui::say(format_args!("Since {since}"));
        let names = stats.people.keys().chain(stats.models.keys());
        let width = names.map(|name| name.chars().count()).max().unwrap_or_default().max(6);
        let print_row = |name: &str, totals: &Totals| {
            let Totals { reviews, blocked, overrules, input_tokens, output_tokens } = totals;
            ui::say(format_args!(
                "{:width$}  {reviews:7}  {blocked:7}  {overrules:9}  {input_tokens:12}  {output_tokens:10}",
                text::line(name)
            ));
        };
        for (heading, rows) in [("Person", &stats.people), ("Model", &stats.models)] {
            ui::say(format_args!(
                "\n{heading:width$}  Reviews  Blocked  Overrules     Tokens in  Tokens out"
            ));
            for (name, totals) in rows {
                print_row(name, totals);
            }
        }
        ui::say("");
        print_row("All", &stats.all);
    } else {
        ui::say("The policy's signers have published nothing yet.");
    }
    if stats.ignored > 0 {
        let files = text::count(stats.ignored, "published file");
        ui::say(format_args!("Left out: {files}, unreadable or signed by none of the signers."));
    }
}

fn took(milliseconds: u64) -> String {
    text::duration(Duration::from_millis(milliseconds))
}
