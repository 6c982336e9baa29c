//! `mergeseal backtest`

use std::io::IsTerminal;
use std::time::Duration;

use crate::app::backtest::{self, Estimate, Landed, Report, Review, Summary};
use crate::cli::ui::{self, Format, Tone};
use crate::model::{Error, Exit, Result, ReviewerSpec, Severity, Tokens, text};

const BAR_WIDTH: usize = 20;

#[derive(clap::Args)]
pub struct Args {
    /// How many changes to review, the latest first
    #[arg(long, value_name = "N", default_value_t = 20, value_parser = clap::value_parser!(u16).range(1..))]
    last: u16,
    /// Who reviews, as backend[:model[:effort]]. Give it again to compare several
    #[arg(long, value_name = "SPEC")]
    reviewer: Vec<ReviewerSpec>,
    /// Accept the cost without being asked
    #[arg(long, short)]
    yes: bool,
    #[command(flatten)]
    pub format: Format,
}

pub fn run(args: &Args) -> Result<Exit> {
    let say = |line: &str| ui::note(text::line(line));
    let agrees = |estimate: &Estimate| agrees(args, estimate);
    let Some(report) = backtest::run(args.last.into(), &args.reviewer, agrees, &say)? else {
        ui::say("Nothing was reviewed.");
        return Ok(Exit::Done);
    };
    if args.format.json {
        ui::json(&report);
    } else {
        print(&report);
    }
    if let Some(error) = &report.error {
        ui::error(error);
    }
    if report.reviewers.iter().all(|summary| summary.did_not_run == 0) {
        return Ok(Exit::Done);
    }
    ui::note("Run the same command again to go on. No answer is paid for twice.");
    Ok(report.error.map_or(Exit::DidNotRun, |error| error.exit))
}

fn agrees(args: &Args, estimate: &Estimate) -> Result<bool> {
    let Estimate { changes, target, reviewers, calls, kept_calls, tokens, tokens_left_today } =
        estimate;
    let changes = text::count(*changes, "change");
    ui::note(format_args!(
        "Backtest of the last {changes} on {target}, by {}",
        reviewers.join(", ")
    ));
    if *kept_calls > 0 {
        ui::note(format_args!(
            "{} from an earlier run will cost nothing.",
            text::count(*kept_calls, "answer")
        ));
    }
    if *calls == 0 {
        return Ok(true);
    }
    if let Some(left) = tokens_left_today.filter(|left| *left < tokens.total()) {
        ui::note(format_args!(
            "Your [budget] has only {} left for today. The backtest would use that up and stop, and your agents' reviews would wait too.",
            text::tokens(left)
        ));
    }
    let cost = format!(
        "It will cost {} and about {}, and more for the files that a reviewer opens.",
        text::count(*calls, "call"),
        text::tokens(tokens.total())
    );
    if !args.yes && (args.format.json || !std::io::stdin().is_terminal()) {
        return Err(Error::usage(format!("{cost} Nobody has agreed to that."))
            .hint("To agree, run it again with --yes"));
    }
    ui::note(cost);
    if args.yes {
        return Ok(true);
    }
    let answer = ui::ask("Go on? [y/N]")?.unwrap_or_default();
    Ok(matches!(answer.to_lowercase().as_str(), "y" | "yes"))
}

fn print(report: &Report) {
    for change in &report.changes {
        print_change(change, report.block_at);
    }
    for summary in &report.reviewers {
        print_summary(summary, report.block_at);
    }
    let reviews = report.changes.iter().flat_map(|change| &change.reviews);
    if reviews.flat_map(|review| &review.findings).any(|found| found.changed_later_by.is_some()) {
        ui::say(
            "\nA line that was changed later is evidence that its finding was real, not proof.",
        );
    }
}

fn print_change(change: &Landed, block_at: Severity) {
    ui::say(format_args!("\n{} {}", change.commit.short(), text::line(&change.subject)));
    for review in &change.reviews {
        let Review { reviewer, tokens, duration_ms, .. } = review;
        if let Some(why) = &review.error {
            ui::labelled(Tone::Note, "  did not run", format_args!("{reviewer}  {why}"));
            continue;
        }
        let (tone, label) = if review.blocked_at[&block_at] {
            (Tone::Bad, "  blocked")
        } else {
            (Tone::Good, "  passed ")
        };
        ui::labelled(tone, label, format_args!("{reviewer}  {}", cost(*tokens, *duration_ms)));
        for found in &review.findings {
            let finding = &found.finding;
            let line = format!("{} {}  {}", finding.severity, finding.place(), finding.title);
            ui::say(format_args!("    {}", text::line(&line)));
            if let Some(later) = &found.changed_later_by {
                let (commit, subject) = (later.commit.short(), text::line(&later.subject));
                ui::say(format_args!("       its line was changed later, by {commit} {subject}"));
            }
        }
    }
}

fn print_summary(summary: &Summary, block_at: Severity) {
    let Summary { reviewed, did_not_run, tokens, duration_ms, .. } = *summary;
    let name = text::line(&summary.reviewer);
    if reviewed == 0 {
        return ui::say(format_args!("\n{name}: no review ran"));
    }
    let share = |all: u64| all / reviewed as u64;
    let each = Tokens { input: share(tokens.input), output: share(tokens.output), ..tokens };
    let changes = text::count(reviewed, "change");
    ui::say(format_args!("\n{name}: {changes}, on average {}", cost(each, share(duration_ms))));
    for (level, blocked) in &summary.blocked_at {
        let bar = "\u{2588}".repeat((blocked * BAR_WIDTH).div_ceil(reviewed));
        let percent = (blocked * 100 + reviewed / 2) / reviewed;
        let note = if *level == block_at { "  (the policy's)" } else { "" };
        ui::say(format_args!(
            "  block_at {level}  {bar:·<BAR_WIDTH$}  {percent:3}%  {blocked} of {reviewed} blocked{note}"
        ));
    }
    if did_not_run > 0 {
        ui::say(format_args!("  {did_not_run} more did not run"));
    }
}

fn cost(tokens: Tokens, duration_ms: u64) -> String {
    format!("{tokens}, {}", text::duration(Duration::from_millis(duration_ms)))
}
