//! One of Cursor's programs as a child that writes a JSON value per line.

use std::collections::VecDeque;
use std::path::Path;
use std::time::{Duration, Instant};

use serde_json::Value;

use super::turn::{TICK, Turn};
use super::{Cause, Failure, cancelled, explained};
use crate::cursor::cli;
use crate::cursor::cloud::{ApiKey, KEY_VARIABLE};
use crate::launch;
use crate::model::text;
use crate::policy::{Argv, CursorConfig};
use crate::process::{Child, Command, Next};

/// How many lines of stderr are kept to explain a failure.
const TAIL: usize = 12;

pub struct Program {
    pub child: Child,
    stderr: VecDeque<String>,
}

pub enum Line {
    /// A line of stdout. One that is not JSON comes as a string.
    Out(Value),
    Err(String),
}

/// Returns the Cursor CLI, with no arguments of ours.
pub fn cli(config: &CursorConfig) -> Result<Command, Failure> {
    match &config.command {
        Some(argv) => named(argv),
        None => Ok(scrubbed(&cli::program()?)),
    }
}

/// Returns a program that the user named.
pub fn named(argv: &Argv) -> Result<Command, Failure> {
    Ok(scrubbed(&launch::find(&[argv.program()])?).args(argv.args()))
}

/// Returns `program` with the basic variables and Cursor's key, and no other token.
pub fn scrubbed(program: &Path) -> Command {
    let command = cli::headless(launch::scrubbed(program, &cli::VARIABLES));
    match ApiKey::find() {
        // The CLI would otherwise save the key to disk.
        Ok(key) => {
            command.env(KEY_VARIABLE, key.reveal()).env("AGENT_CLI_CREDENTIAL_STORE", "memory")
        }
        Err(_) => command,
    }
}

impl Program {
    pub fn start(command: Command, turn: &mut Turn) -> Result<Self, Failure> {
        turn.heard();
        turn.check()?;
        let mut command = command.dir(turn.job.dir).env(turn.job.mark.0, turn.job.mark.1);
        // A delegated run may be long, and may be meant to leave a server running.
        if turn.job.mark.0 == crate::env::IN_REVIEW {
            command = command.leashed(launch::MOST_OUTPUT_BYTES);
        }
        Ok(Self { child: command.spawn()?, stderr: VecDeque::new() })
    }

    /// Returns the next value on stdout. The caller expects one, so an exit is a failure.
    pub fn next_value(&mut self, turn: &mut Turn) -> Result<Value, Failure> {
        loop {
            if let Line::Out(value) = self.next_line(turn)? {
                return Ok(value);
            }
        }
    }

    pub fn next_line(&mut self, turn: &mut Turn) -> Result<Line, Failure> {
        loop {
            turn.check()?;
            if let Some(line) = self.poll(TICK)? {
                // Warnings on stderr are no sign of progress.
                if matches!(line, Line::Out(_)) {
                    turn.heard();
                }
                return Ok(line);
            }
        }
    }

    pub fn poll(&mut self, wait: Duration) -> Result<Option<Line>, Failure> {
        let trimmed = |line: &[u8]| String::from_utf8_lossy(line).trim().to_owned();
        let next = self.child.next(Instant::now() + wait);
        if self.child.has_flooded() {
            return Err(launch::flooded());
        }
        match next {
            Next::Stdout(line) | Next::Stderr(line) if line.trim_ascii().is_empty() => Ok(None),
            Next::Stdout(line) => {
                Ok(Some(Line::Out(text::json(&line).unwrap_or_else(|_| trimmed(&line).into()))))
            }
            Next::Stderr(line) => {
                if self.stderr.len() == TAIL {
                    self.stderr.pop_front();
                }
                self.stderr.push_back(trimmed(&line));
                Ok(Some(Line::Err(trimmed(&line))))
            }
            Next::Exited(code) => Err(self.exited(code)),
            Next::TimedOut => Ok(None),
            Next::Interrupted => Err(cancelled()),
        }
    }

    /// Gives a child whose work is done a moment to save its session. Some never exit.
    pub fn let_finish(&mut self) {
        let deadline = Instant::now() + Duration::from_secs(1);
        while matches!(self.child.next(deadline), Next::Stdout(_) | Next::Stderr(_)) {}
    }

    fn exited(&mut self, code: Option<i32>) -> Failure {
        let how = code.map_or("was killed".into(), |code| format!("exited with {code}"));
        match self.stderr.make_contiguous().join("\n") {
            said if said.is_empty() => {
                Failure::new(Cause::EmptyResult, format!("Cursor {how} and gave no answer"))
            }
            said => explained(&format!("Cursor {how}"), &said),
        }
    }
}
