//! Finds a backend's program, starts it with only the variables that it needs, and reads it.

pub mod call;
mod failure;

use std::ffi::OsStr;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use serde_json::Value;

pub use call::{Answer, Call};
pub use failure::{Cause, Failure};

use crate::confinement::Confinement;
use crate::env;
use crate::model::text;
use crate::process::{self, Child, Command, Next};

/// What any program needs to find its files, its keyring and the network. No token is among them.
#[rustfmt::skip]
const COMMON_VARIABLES: &[&str] = &[
    "PATH", "HOME", "USER", "LOGNAME", "SHELL", "TERM", "TZ", "LANG", "LANGUAGE", "LC_*", "TMPDIR",
    "XDG_*", "DBUS_SESSION_BUS_ADDRESS", "__CF_USER_TEXT_ENCODING", "NIX_LD*", "LD_LIBRARY_PATH",
    "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY", "NODE_USE_ENV_PROXY", "KRB5*",
    "SSL_CERT_*", "NIX_SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS", "NODE_USE_SYSTEM_CA", "*_CA_BUNDLE",
    "SYSTEMROOT", "SYSTEMDRIVE", "WINDIR", "COMSPEC", "PATHEXT", "TEMP", "TMP", "USERNAME",
    "USERPROFILE", "APPDATA", "LOCALAPPDATA", "PROGRAMDATA", "PROGRAMFILES*",
];

/// The credentials of each cloud. A reviewer gets them only if it is set to use that cloud.
pub const AWS_VARIABLES: &[&str] = &["AWS_*"];
pub const AZURE_VARIABLES: &[&str] = &["AZURE_*"];
pub const GOOGLE_VARIABLES: &[&str] =
    &["GOOGLE_*", "GCLOUD_PROJECT", "CLOUDSDK_*", "CLOUD_ML_REGION", "VERTEX_*"];

/// How long a program gets for what needs no model, such as listing its models.
const QUERY_TIMEOUT: Duration = Duration::from_mins(1);
/// How long after its result a program may still fail.
const LAST_WORD: Duration = Duration::from_millis(750);
/// How much of the end of a program's complaints is kept.
const TAIL_BYTES: usize = 800;

/// The most that a reviewer's program may print in one call, with all that its tools have read.
pub const MOST_OUTPUT_BYTES: u64 = 32_000_000;

/// Returns the failure of a program that has printed [`MOST_OUTPUT_BYTES`].
pub fn flooded() -> Failure {
    let limit = MOST_OUTPUT_BYTES / 1_000_000;
    Failure::new(Cause::TooMuchOutput, format!("It printed more than the limit of {limit} MB"))
}

/// Returns the first of `names` that is on `PATH`.
pub fn find(names: &[&str]) -> Result<PathBuf, Failure> {
    let missing = || {
        let mut why = format!("{} not found on PATH", names[0]);
        if Confinement::current().is_some() {
            why.push_str(" outside the worktree, where our permission entry requires it to be");
        }
        Failure::new(Cause::NotInstalled, why)
    };
    names.iter().find_map(process::find).ok_or_else(missing)
}

/// Returns `program`, set to inherit only the common variables and `own`, where a final `*`
/// matches any ending. None of mergeseal's own settings is passed on.
pub fn scrubbed(program: impl AsRef<OsStr>, own: &[impl AsRef<str>]) -> Command {
    let patterns = || COMMON_VARIABLES.iter().copied().chain(own.iter().map(AsRef::as_ref));
    Command::new(program).inherit_only(|name| {
        let name = name.to_ascii_uppercase();
        let fits = |pattern: &str| fast_glob::glob_match(pattern.to_ascii_uppercase(), &name);
        !name.starts_with("MERGESEAL_") && patterns().any(fits)
    })
}

/// Like [`scrubbed`], adding the variables that the user chose to pass on.
pub fn reviewer(program: PathBuf, own: &[&str], chosen: &[String]) -> Command {
    let own: Vec<_> = own.iter().copied().chain(chosen.iter().map(String::as_str)).collect();
    scrubbed(program, &own).env(env::IN_REVIEW, "1")
}

/// Runs a command that needs no model, and returns what it printed.
pub fn query(command: Command) -> Result<String, Failure> {
    let output = command.timeout(QUERY_TIMEOUT).output()?;
    if output.succeeded() {
        return Ok(output.text());
    }
    Err(ended(output.code.into(), &format!("{}\n{}", output.text(), output.stderr)))
}

/// Sends the prompt on stdin and hands each JSON event to `read`, until that returns the outcome.
pub fn events(
    command: Command,
    call: &Call,
    mut read: impl FnMut(&Value) -> Option<Result<Answer, Failure>>,
) -> Result<Answer, Failure> {
    let mut run = Running::start(command.input(call.prompt), call)?;
    let mut parse = |line: &str| read(&text::json(line.as_bytes()).ok()?);
    let mut outcome = None;
    while outcome.is_none()
        && let Some(line) = run.line()?
    {
        outcome = parse(&line);
    }
    // The result may have been spread over several lines.
    let answer = outcome.or_else(|| parse(&run.stdout)).ok_or_else(|| run.failure())??;
    // Some programs never exit, so this one gets only a moment to take its result back.
    run.deadline = Instant::now() + LAST_WORD;
    while let Ok(Some(_)) = run.line() {}
    if matches!(run.exit, Some(Ending::Code(1..))) { Err(run.failure()) } else { Ok(answer) }
}

/// Runs `command` in the checkout to its end, and returns its stdout if it succeeded.
pub fn output(command: Command, call: &Call) -> Result<String, Failure> {
    let mut run = Running::start(command, call)?;
    while run.line()?.is_some() {}
    if run.exit == Some(Ending::Code(0)) { Ok(run.stdout) } else { Err(run.failure()) }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Ending {
    Code(i32),
    Killed,
}

impl From<Option<i32>> for Ending {
    fn from(code: Option<i32>) -> Self {
        code.map_or(Self::Killed, Self::Code)
    }
}

/// A reviewer's program, with all that it has printed. Dropping it stops the program.
struct Running {
    child: Child,
    timeout: Duration,
    deadline: Instant,
    stdout: String,
    stderr: String,
    exit: Option<Ending>,
}

impl Running {
    fn start(command: Command, call: &Call) -> Result<Self, Failure> {
        let mut child = command.dir(call.dir).leashed(MOST_OUTPUT_BYTES).spawn()?;
        child.close_stdin();
        let (timeout, deadline) = (call.timeout, Instant::now() + call.timeout);
        Ok(Self {
            child,
            timeout,
            deadline,
            stdout: String::new(),
            stderr: String::new(),
            exit: None,
        })
    }

    /// Returns the next line of stdout, or `None` once the program has ended.
    fn line(&mut self) -> Result<Option<String>, Failure> {
        while self.exit.is_none() {
            let next = self.child.next(self.deadline);
            if self.child.has_flooded() {
                return Err(flooded());
            }
            match next {
                Next::Stdout(line) => {
                    let line =
                        String::from_utf8_lossy(&line).trim_start_matches('\u{feff}').to_owned();
                    self.stdout.push_str(&line);
                    return Ok(Some(line));
                }
                Next::Stderr(line) => self.stderr.push_str(&String::from_utf8_lossy(&line)),
                Next::Exited(code) => self.exit = Some(code.into()),
                Next::TimedOut => {
                    let (waited, said) = (text::duration(self.timeout), tail(&self.stderr));
                    let message = format!("It timed out after {waited}. {said}");
                    return Err(Failure::new(Cause::Timeout, message));
                }
                Next::Interrupted => {
                    return Err(Failure::new(Cause::Interrupted, "It was stopped"));
                }
            }
        }
        Ok(None)
    }

    fn failure(&self) -> Failure {
        let prose = self.stdout.lines().filter(|line| !line.starts_with('{'));
        let said: Vec<_> = prose.chain(self.stderr.lines()).collect();
        ended(self.exit.unwrap_or(Ending::Killed), &said.join("\n"))
    }
}

/// Explains a program that ended without an answer.
fn ended(ending: Ending, said: &str) -> Failure {
    match (ending, tail(said)) {
        (Ending::Code(0), "") => {
            Failure::new(Cause::EmptyResult, "It exited with 0 and gave no result")
        }
        (Ending::Code(code), "") => Failure::new(Cause::Other, format!("It exited with {code}")),
        (Ending::Killed, "") => Failure::new(Cause::Other, "It was killed"),
        // A list of models can push the cause out of the tail.
        (_, tail) => Failure::new(Failure::classify(said).cause, tail),
    }
}

fn tail(said: &str) -> &str {
    let said = said.trim();
    &said[said.ceil_char_boundary(said.len().saturating_sub(TAIL_BYTES))..]
}
