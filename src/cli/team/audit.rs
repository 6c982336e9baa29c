//! Prints what `mergeseal verify --since` found.

use crate::app::verify::audit::{Audit, Outcome};
use crate::cli::ui::{self, Format, Tone};
use crate::model::{Exit, text};

const OUTCOMES: [(Outcome, &str, Tone); 4] = [
    (Outcome::Passed, "passed", Tone::Good),
    (Outcome::Overruled, "overruled", Tone::Note),
    (Outcome::Unreviewed, "unreviewed", Tone::Bad),
    (Outcome::Blocked, "blocked", Tone::Bad),
];

/// Returns 1 as the exit code if anything landed that the check would have stopped.
pub fn print(audit: &Audit, format: Format) -> Exit {
    if format.json {
        ui::json(audit);
    } else {
        print_lines(audit);
    }
    let mut outcomes = audit.changes.iter().map(|change| change.standing);
    if outcomes.all(|it| matches!(it, Outcome::Passed | Outcome::Overruled)) {
        Exit::Done
    } else {
        Exit::Blocked
    }
}

fn print_lines(audit: &Audit) {
    for change in &audit.changes {
        let subject = text::clip(&change.subject, 72);
        let mut line = format!("{} {subject} ({})", change.commit.short(), change.author);
        if change.standing == Outcome::Overruled {
            line.extend([": ", &change.why]);
        }
        for (_, name, tone) in OUTCOMES.into_iter().filter(|it| it.0 == change.standing) {
            ui::labelled(tone, &format!("{name:10}"), text::line(&line));
        }
    }
    let counts = OUTCOMES.into_iter().filter_map(|(outcome, name, _)| {
        let count = audit.changes.iter().filter(|change| change.standing == outcome).count();
        (count > 0).then(|| format!("{count} {name}"))
    });
    let (target, since) = (text::line(&audit.target), audit.since.short());
    match audit.changes.len() {
        0 => ui::say(format_args!("Nothing has landed on {target} since {since}.")),
        count => ui::say(format_args!(
            "{} landed on {target} since {since}: {}.",
            text::count(count, "change"),
            counts.collect::<Vec<_>>().join(", ")
        )),
    }
}
