//! Runs one of our own commands for a tool, so that the two cannot come to differ.

use std::path::Path;
use std::time::{Duration, Instant};

use serde_json::Value;

use crate::model::{Error, Result};
use crate::process::{self, Command, Next};

/// Time for all the retries of a throttled request, and for `doctor --live`.
const PATIENCE: u32 = 600;

/// `mergeseal WORDS --json`.
#[must_use]
pub struct OwnCommand {
    words: Vec<String>,
    operands: Vec<String>,
    input: String,
}

pub struct Printed {
    pub json: Value,
    /// What it told a person on standard error.
    pub notes: String,
}

impl OwnCommand {
    pub fn new(words: &str) -> Self {
        let words = words.split(' ').chain(["--json"]).map(Into::into).collect();
        Self { words, operands: Vec::new(), input: String::new() }
    }

    pub fn flag(mut self, name: &str, is_given: bool) -> Self {
        self.words.extend(is_given.then(|| format!("--{name}")));
        self
    }

    /// The value is joined to its flag, so that it can never be read as another.
    pub fn option(mut self, name: &str, value: Option<impl std::fmt::Display>) -> Self {
        self.words.extend(value.map(|value| format!("--{name}={value}")));
        self
    }

    pub fn operands<'a>(mut self, operands: impl IntoIterator<Item = &'a String>) -> Self {
        self.operands.extend(operands.into_iter().cloned());
        self
    }

    /// Gives it a prompt, which may be too long for an argument.
    pub fn prompt(mut self, prompt: &str) -> Self {
        self.operands.push("-".into());
        self.input = prompt.into();
        self
    }

    /// Returns what it printed, unless it takes longer than `seconds`.
    pub fn within(self, dir: &Path, seconds: u32) -> Result<Option<Printed>> {
        let command = Command::new(process::own_program()?).args(self.words).arg("--");
        let mut child = command.args(self.operands).dir(dir).input(self.input).spawn()?;
        let deadline = Instant::now() + Duration::from_secs(seconds.max(5).into());
        let (mut stdout, mut stderr) = (Vec::new(), Vec::new());
        loop {
            match child.next(deadline) {
                Next::Stdout(line) => stdout.extend(line),
                Next::Stderr(line) => stderr.extend(line),
                Next::Exited(_) => break,
                Next::TimedOut | Next::Interrupted => return Ok(None),
            }
        }
        let notes = String::from_utf8_lossy(&stderr).trim().to_owned();
        let json = serde_json::from_slice(&stdout).map_err(|_| Error::failed(&notes))?;
        Ok(Some(Printed { json, notes }))
    }

    /// Like [`Self::within`], for a command that must end. Its error becomes the tool's.
    pub fn run(self, dir: &Path) -> Result<Printed> {
        let printed = self.within(dir, PATIENCE)?;
        let printed = printed.ok_or_else(|| Error::failed("The command did not finish"))?;
        if printed.json["ok"] == false && printed.json["error"].is_string() {
            let ask = "Ask the user. If they agree, call this again with `confirm: true`";
            return Err(Error::failed(printed.notes.replace("Add --yes", ask)));
        }
        Ok(printed)
    }
}
