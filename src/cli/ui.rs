//! All printing. Text is made inert here, so that no caller can forget to.
//!
//! A closed pipe is not an error: the exit code must still tell the verdict.

use std::fmt::Display;
use std::io::{IsTerminal, Write};

use anstyle::{AnsiColor, Style};
use serde::Serialize;

use crate::model::{Error, Result, redact, text};
use crate::process::{self, Command};
use crate::{debug_log, env, sandbox};

// The `--json` flag of every reporting command.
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
    pub fn style(self) -> Style {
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

/// Text with some lines in colour. It is inert like all that is printed.
#[derive(Default)]
pub struct Page(String);

impl Page {
    pub fn add(&mut self, line: &str) {
        self.0.extend([&text::plain(line).replace('\n', " "), "\n"]);
    }

    pub fn add_labelled(&mut self, tone: Tone, label: &str, rest: &str) {
        let (style, label) = (tone.style(), text::line(label));
        self.0.extend([format!("{style}{label}{style:#}")]);
        self.add(rest);
    }

    pub fn print(&self) {
        let _ = write!(anstream::stdout(), "{}", self.0);
    }

    /// Prints it through the pager, if a person is there to read it.
    pub fn page(&self) {
        let Some(pager) = pager() else { return self.print() };
        let text = match anstream::AutoStream::choice(&std::io::stdout()) {
            anstream::ColorChoice::Never => anstream::adapter::strip_str(&self.0).to_string(),
            _ => self.0.clone(),
        };
        // Ctrl-C is the pager's to answer. If it ended us, the shell and the pager would share the keys.
        let _ = process::interrupt::catch();
        // 126 and 127 are how a shell says that it could not start the program.
        if matches!(pager.input(text).at_terminal(), Err(_) | Ok(Some(126 | 127))) {
            self.print();
        }
    }
}

/// It is never git's `core.pager`, which the author of a change could have set.
fn pager() -> Option<Command> {
    if env::agent_mark().is_some() || !std::io::stdout().is_terminal() {
        return None;
    }
    let pager = match env::var("PAGER") {
        Some(line) => Command::shell(&line),
        None if env::is_set("PAGER") || env::var("TERM").is_none_or(|it| it == "dumb") => {
            return None;
        }
        None => Command::new(process::find("less")?),
    };
    // As git has it: keep the colours, and quit at once if all fits on one screen.
    Some(pager.env("LESS", env::var("LESS").unwrap_or_else(|| "FRX".into())))
}

/// Puts `question` to a person. Returns `None` once their input has ended.
pub fn ask(question: &str) -> Result<Option<String>> {
    raw(format!("{} ", text::line(question)));
    let mut answer = String::new();
    let has_ended = std::io::stdin().read_line(&mut answer)? == 0;
    Ok((!has_ended).then(|| answer.trim().into()))
}

/// Returns a Markdown code block that no line can close, since none holds a fence. A mention or a
/// tag is broken as well, for the bots and mail readers that look at the raw text.
pub fn code_block(lines: &[String], most_characters: usize) -> String {
    let lines: Vec<_> = lines.iter().map(|line| text::plain(line).replace('\n', " ")).collect();
    let inert = lines
        .join("\n")
        .replace("```", "`\u{200b}`\u{200b}`\u{200b}")
        .replace('@', "@\u{200b}")
        .replace('<', "<\u{200b}");
    format!("```text\n{}\n```\n", text::clip(&inert, most_characters))
}

/// Prints progress or a warning to standard error.
pub fn note(message: impl Display) {
    let _ = writeln!(anstream::stderr(), "{}", text::plain(&message.to_string()));
}

pub fn json(value: &impl Serialize) {
    let _ = serde_json::to_string_pretty(value).map(|json| raw(text::plain_json(&json) + "\n"));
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

#[test]
fn nothing_breaks_out_of_a_code_block() {
    let block = code_block(&["a\n```\n@team </details> `````".into(), "```".into()], 1000);
    assert_eq!(block.matches("```").count(), 2);
    assert!(!block.contains("@team") && !block.contains("</details>"), "{block}");
}
