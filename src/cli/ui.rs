//! All printing. Text is made inert here, so that no caller can forget to.
//!
//! A closed pipe is not an error: the exit code must still tell the verdict.

use std::fmt::Display;
use std::io::Write;

use anstyle::{AnsiColor, Style};
use serde::Serialize;

use crate::debug_log;
use crate::model::{Error, Result, redact, text};
use crate::sandbox;

/// The `--json` flag of every reporting command.
#[derive(clap::Args, Debug, Clone, Copy, Default)]
pub struct Format {
    /// Print one JSON value and nothing else on standard output
    #[arg(long)]
    pub json: bool,
}

impl Format {
    /// Runs a command's body. An error names the sandbox that caused it, if one did.
    pub fn guard<T>(self, body: impl FnOnce() -> Result<T>) -> Result<T> {
        self.guard_plainly(|| body().map_err(sandbox::explain))
    }

    /// Runs a command's body. Under `--json` an error is printed as a JSON value too.
    pub fn guard_plainly<T>(self, body: impl FnOnce() -> Result<T>) -> Result<T> {
        body().inspect_err(|error| {
            if self.json {
                json(
                    &serde_json::json!({"ok": false, "error": error.message, "hints": error.hints}),
                );
            }
        })
    }
}

/// The colour of a label. Pipes and `NO_COLOR` get none.
#[derive(Debug, Clone, Copy)]
pub enum Tone {
    Good,
    Bad,
    Note,
}

impl Tone {
    fn style(self) -> Style {
        match self {
            Self::Good => AnsiColor::Green.on_default(),
            Self::Bad => AnsiColor::Red.on_default().bold(),
            Self::Note => AnsiColor::Yellow.on_default(),
        }
    }
}

/// Prints to standard output.
pub fn say(message: impl Display) {
    let _ = writeln!(anstream::stdout(), "{}", text::plain(&message.to_string()));
}

/// Prints one line to standard output that starts with a coloured label.
pub fn labelled(tone: Tone, label: &str, rest: impl Display) {
    let (style, rest) = (tone.style(), text::line(&rest.to_string()));
    let _ = writeln!(anstream::stdout(), "{style}{}{style:#} {rest}", text::plain(label));
}

/// Prints progress or a warning to standard error.
pub fn note(message: impl Display) {
    let _ = writeln!(anstream::stderr(), "{}", text::plain(&message.to_string()));
}

pub fn json(value: &impl Serialize) {
    let _ = serde_json::to_string_pretty(value).map(|json| raw(json + "\n"));
}

/// Prints exactly these bytes to standard output, for a program to read.
pub fn raw(bytes: impl AsRef<[u8]>) {
    let mut stdout = std::io::stdout().lock();
    let _ = stdout.write_all(bytes.as_ref()).and_then(|()| stdout.flush());
}

pub fn error(error: &Error) {
    let style = Tone::Bad.style();
    let _ = writeln!(anstream::stderr(), "{style}Error:{style:#} {}", text::plain(&error.message));
    // The message says what a user needs. The rest is for whoever is tracing a fault.
    if debug_log::is_asked_for() {
        for cause in error.causes() {
            note(format_args!("Caused by: {}", redact(&cause.to_string())));
        }
    }
    for (place, hint) in error.hints.iter().enumerate() {
        let label = if place == 0 && error.hint_is_next { "Next" } else { "Hint" };
        note(format_args!("{label}: {hint}"));
    }
}

/// Words that a verdict does not cover the content of `files`, if there are any.
pub fn not_read(files: &[String]) -> Option<String> {
    if files.is_empty() {
        return None;
    }
    let names = text::line(&text::clip(&files.join(", "), 500));
    Some(format!("The content of {} was not read: {names}", text::count(files.len(), "file")))
}
