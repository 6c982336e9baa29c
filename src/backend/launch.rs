//! Finds a backend's program, starts it with only the variables that it needs, and reads it.

use std::ffi::OsStr;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use serde_json::Value;

use super::{Answer, Call, Cause, Failure};
use crate::env;
use crate::model::text;
use crate::process::{self, Command, Next};

/// What any program needs to find its files, its keyring and the network. No token is among them.
#[rustfmt::skip]
const COMMON_VARIABLES: &[&str] = &[
    "PATH", "HOME", "USER", "LOGNAME", "SHELL", "TERM", "TZ", "LANG", "LANGUAGE", "LC_*", "TMPDIR",
    "XDG_*", "DBUS_SESSION_BUS_ADDRESS", "__CF_USER_TEXT_ENCODING", "NIX_LD*", "LD_LIBRARY_PATH",
    "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY", "SSL_CERT_*", "NODE_EXTRA_CA_CERTS",
    "SYSTEMROOT", "SYSTEMDRIVE", "WINDIR", "COMSPEC", "PATHEXT", "TEMP", "TMP", "USERNAME",
    "USERPROFILE", "APPDATA", "LOCALAPPDATA", "PROGRAMDATA", "PROGRAMFILES*",
];

/// How long a program gets for what needs no model, such as listing its models.
const QUERY_TIMEOUT: Duration = Duration::from_mins(1);
/// How much of the end of a program's complaints is kept.
const TAIL_BYTES: usize = 800;

/// Returns the first of `names` that is on `PATH`.
pub fn find(names: &[&str]) -> Result<PathBuf, Failure> {
    let missing = || Failure::new(Cause::NotInstalled, format!("{} not found on PATH", names[0]));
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
pub(super) fn reviewer(program: PathBuf, own: &[&str], chosen: &[String]) -> Command {
    let own: Vec<_> = own.iter().copied().chain(chosen.iter().map(String::as_str)).collect();
    scrubbed(program, &own).env(env::IN_REVIEW, "1")
}

/// Runs a command that needs no model, and returns what it printed.
pub fn query(command: Command) -> Result<String, Failure> {
    let output = command.timeout(QUERY_TIMEOUT).output()?;
    if output.succeeded() {
        return Ok(output.text());
    }
    Err(ended(output.code, &format!("{}\n{}", output.text(), output.stderr)))
}

/// Sends the prompt on stdin and hands each JSON event to `read`, until that returns the outcome.
/// The program is then stopped and not waited for, as some never exit.
pub(super) fn events(
    command: Command,
    call: &Call,
    mut read: impl FnMut(&Value) -> Option<Result<Answer, Failure>>,
) -> Result<Answer, Failure> {
    let mut on_line = |line: &str| read(&serde_json::from_str(line).ok()?);
    let exit = match lines(command.input(call.prompt), call, &mut on_line)? {
        Ending::Early(outcome) => return outcome,
        Ending::Exit(exit) => exit,
    };
    // The result may have been spread over several lines.
    on_line(&exit.stdout).unwrap_or_else(|| {
        let prose = exit.stdout.lines().filter(|line| !line.starts_with('{'));
        let said: Vec<_> = prose.chain(exit.stderr.lines()).collect();
        Err(ended(exit.code, &said.join("\n")))
    })
}

/// Runs `command` in the checkout to its end, and returns its stdout if it succeeded.
pub(super) fn output(command: Command, call: &Call) -> Result<String, Failure> {
    match lines(command, call, |_| None::<std::convert::Infallible>)? {
        Ending::Exit(Exit { code: Some(0), stdout, .. }) => Ok(stdout),
        Ending::Exit(exit) => Err(ended(exit.code, &(exit.stdout + &exit.stderr))),
    }
}

enum Ending<T> {
    Early(T),
    Exit(Exit),
}

struct Exit {
    code: Option<i32>,
    stdout: String,
    stderr: String,
}

fn lines<T>(
    command: Command,
    call: &Call,
    mut read: impl FnMut(&str) -> Option<T>,
) -> Result<Ending<T>, Failure> {
    let mut child = command.dir(call.dir).spawn()?;
    child.close_stdin();
    let deadline = Instant::now() + call.timeout;
    let (mut stdout, mut stderr) = (String::new(), String::new());
    loop {
        match child.next(deadline) {
            Next::Stdout(line) => {
                let line = String::from_utf8_lossy(&line);
                let line = line.trim_start_matches('\u{feff}');
                if let Some(outcome) = read(line) {
                    return Ok(Ending::Early(outcome));
                }
                stdout.push_str(line);
            }
            Next::Stderr(line) => stderr.push_str(&String::from_utf8_lossy(&line)),
            Next::Exited(code) => return Ok(Ending::Exit(Exit { code, stdout, stderr })),
            Next::TimedOut => {
                let (waited, said) = (text::duration(call.timeout), tail(&stderr));
                let message = format!("It timed out after {waited}. {said}");
                return Err(Failure::new(Cause::Timeout, message));
            }
            Next::Interrupted => return Err(Failure::new(Cause::Interrupted, "It was stopped")),
        }
    }
}

/// Explains a program that ended without an answer.
fn ended(code: Option<i32>, said: &str) -> Failure {
    match (code, tail(said)) {
        (Some(0), "") => Failure::new(Cause::EmptyResult, "It exited with 0 and gave no result"),
        (Some(code), "") => Failure::new(Cause::Other, format!("It exited with {code}")),
        (None, "") => Failure::new(Cause::Other, "It was killed"),
        // A list of models can push the cause out of the tail.
        (_, tail) => Failure::new(Failure::classify(said).cause, tail),
    }
}

fn tail(said: &str) -> &str {
    let said = said.trim();
    &said[said.ceil_char_boundary(said.len().saturating_sub(TAIL_BYTES))..]
}
