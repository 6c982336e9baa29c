//! `mergeseal log`

use std::time::Duration;

use crate::cli::ui::{self, Format, Tone};
use crate::model::{Exit, Result, Verdict, text};
use crate::project::Project;
use crate::store::log::{Entry, Logged, Outcome};
use crate::store::stats::Stats;

#[derive(clap::Args)]
pub struct Args {
    /// How many entries to show
    #[arg(short = 'n', long, value_name = "N", default_value_t = 20)]
    limit: usize,
    /// Show totals for the whole log
    #[arg(long, conflicts_with = "limit")]
    stats: bool,
    #[command(flatten)]
    pub format: Format,
}

pub fn run(args: &Args) -> Result<Exit> {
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
                Outcome::Pass => (Tone::Good, "passed"),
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
    ui::labelled(tone, &format!("{} {label:9}", entry.time), rest);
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
        "Refusals     {} ({} passed, {} warned)",
        stats.refusals, stats.passes, stats.warnings
    ));
    ui::say(format_args!("Overrules    {}", stats.overrules));
    for (model, used) in &stats.models {
        let (model, reviews) = (text::line(model), text::count(used.reviews, "review"));
        let tokens = format!("{} tokens in, {} out", used.input_tokens, used.output_tokens);
        ui::say(format_args!("  {model}: {reviews}, {}, {tokens}", took(used.duration_ms)));
    }
}

fn took(milliseconds: u64) -> String {
    text::duration(Duration::from_millis(milliseconds))
}
