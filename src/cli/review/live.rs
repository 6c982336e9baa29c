//! A line for each reviewer that is at work, for a person who watches a review.

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::cli::ui;
use crate::env;
use crate::model::text;
use crate::store::jobs::Asked;

/// The lines are taken away when it is dropped.
pub struct Live(ProgressBar);

impl Live {
    /// Returns `None` unless a person's terminal can redraw a line.
    pub fn new() -> Option<Self> {
        let style = ProgressStyle::with_template("{msg}").ok()?;
        let bar =
            ProgressBar::new_spinner().with_style(style).with_finish(ProgressFinish::AndClear);
        (env::agent_mark().is_none() && !bar.is_hidden()).then_some(Self(bar))
    }

    pub fn show(&self, asked: &[Asked]) {
        let line = |it: &Asked| {
            format!(
                "  {} is reading, {}",
                text::line(&it.reviewer),
                text::duration(it.since.elapsed())
            )
        };
        let lines = asked.iter().map(line).collect::<Vec<_>>().join("\n");
        if self.0.message() != lines {
            self.0.set_message(lines);
        }
    }

    /// Prints `line` above the live ones.
    pub fn note(&self, line: &str) {
        self.0.suspend(|| ui::note(line));
    }
}
