//! `mergeseal status --all`

use std::path::Path;

use serde_json::json;

use crate::briefing::Row;
use crate::briefing::overview::{Item, Overview};
use crate::cli::ui::{self, Format, Tone};
use crate::env;
use crate::model::{Exit, Result, StandingName, text};

pub fn run(format: Format) -> Result<Exit> {
    let overview = Overview::of_all(&std::env::current_dir()?)?;
    if format.json {
        ui::json(&json!({"work": overview.work}));
    } else if overview.work.is_empty() {
        ui::say("No reviewed work is waiting to land.");
    } else {
        print(&overview.work);
    }
    overview.notes.iter().for_each(|note| ui::note(text::line(note)));
    Ok(Exit::Done)
}

/// Prints a line for each item, in columns.
pub fn print(work: &[Item]) {
    let rows: Vec<_> = work.iter().map(cells).collect();
    let mut widths = [0; 6];
    for (column, cell) in rows.iter().flat_map(|row| row.iter().enumerate()) {
        widths[column] = widths[column].max(cell.chars().count());
    }
    let mut page = ui::Page::default();
    for (item, row) in work.iter().zip(&rows) {
        let padded = row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}"));
        let line = padded.collect::<Vec<_>>().join("  ");
        page.add_labelled(tone(shown(&item.row)), &row[0], line[row[0].len()..].trim_end());
    }
    page.print();
}

fn shown(row: &Row) -> StandingName {
    if row.needs_a_person() { StandingName::NeedsPerson } else { row.standing }
}

fn cells(item: &Item) -> [String; 6] {
    let row = &item.row;
    let repository = item.repository.file_name().unwrap_or_default().to_string_lossy();
    let next = match item.step() {
        // A review that is under way, or is the agent's to ask for, needs nothing of the reader.
        Some(("show", _)) if env::agent_mark().is_some() => item.next().unwrap_or_default(),
        Some(("show", name)) => format!("mergeseal -C {} show {name}", short(&item.dir)),
        _ => String::new(),
    };
    let cells = [
        label(shown(row), row.rests_on_a_person),
        &repository,
        row.branch.as_deref().unwrap_or(row.commit.short()),
        &text::age(row.since.elapsed()),
        &row.summary,
        &next,
    ];
    cells.map(text::line)
}

/// What rests on a person's decision is never called passed.
pub fn label(standing: StandingName, rests_on_a_person: bool) -> &'static str {
    match standing {
        StandingName::NeedsPerson => "needs you",
        StandingName::Blocked => "blocked",
        StandingName::Reviewing => "reviewing",
        StandingName::Unreviewed => "unreviewed",
        StandingName::Passed if !rests_on_a_person => "passed",
        StandingName::Passed | StandingName::Overruled => "overruled",
    }
}

pub fn tone(standing: StandingName) -> Tone {
    match standing {
        StandingName::NeedsPerson | StandingName::Blocked => Tone::Bad,
        StandingName::Reviewing | StandingName::Unreviewed | StandingName::Overruled => Tone::Note,
        StandingName::Passed => Tone::Good,
    }
}

/// Returns `dir` as a shell takes it, with `~` for the home.
fn short(dir: &Path) -> String {
    let below_home = env::home().ok().and_then(|home| dir.strip_prefix(home).ok());
    match below_home.filter(|rest| rest.components().next().is_some()) {
        Some(rest) => format!("~/{}", text::shell_word(&rest.to_string_lossy())),
        None => text::shell_word(&dir.to_string_lossy()),
    }
}
