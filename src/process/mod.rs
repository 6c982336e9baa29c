//! The only door to child processes. Every child has a deadline and a stdin of its own.

mod child;
mod detach;
pub mod interrupt;

use std::ffi::{OsStr, OsString};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::OnceLock;
use std::time::{Duration, Instant};

use child::Leash;
pub use child::{Child, Next};
pub use detach::{RELAY_ARGUMENT, detach, relay};

use crate::confinement::{self, Confinement};
use crate::model::{Error, Result, redact, text};
use crate::{env, platform};

/// Git sets these for its hooks. A child that inherited them would work on the wrong repository.
const REPOSITORY_VARIABLES: [&str; 7] = [
    "GIT_DIR",
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_OBJECT_DIRECTORY",
    "GIT_NAMESPACE",
    "GIT_PREFIX",
];

/// Looks `program` up on `PATH`, finding `.cmd` shims on Windows too.
pub fn find(program: impl AsRef<OsStr>) -> Option<PathBuf> {
    match Confinement::current() {
        Some(confinement) => which::which_in(program, Some(confinement.search_path()), "/").ok(),
        None => which::which(program).ok(),
    }
}

/// Returns each `program` on `PATH`, the first to be found first.
pub fn find_all(program: &str) -> Vec<PathBuf> {
    which::which_all(program).map(Iterator::collect).unwrap_or_default()
}

/// Set where the hook runs inside another program, as it does in the tests' inner run.
static OWN_PROGRAM: OnceLock<PathBuf> = OnceLock::new();

/// Returns the mergeseal executable that this code belongs to.
pub fn own_program() -> std::io::Result<PathBuf> {
    OWN_PROGRAM.get().cloned().map_or_else(std::env::current_exe, Ok)
}

/// Says that the running program is not mergeseal, and that `path` is. Only the first call counts.
pub fn set_own_program(path: PathBuf) {
    OWN_PROGRAM.get_or_init(|| path);
}

/// Stops each process that was started with `name=value` in its environment. That finds the
/// descendants that have lost their parents, where the platform tells.
pub fn stop_marked(name: &str, value: &str) {
    let mut marked = platform::started_with(&format!("{name}={value}"));
    marked.retain(|pid| *pid != std::process::id());
    platform::stop(&marked, platform::Stop::Now);
}

/// A program to run, with no shell in between.
#[must_use]
pub struct Command {
    inner: std::process::Command,
    input: Option<Vec<u8>>,
    timeout: Duration,
    foreground: bool,
    leash: Option<Leash>,
}

/// What a finished child left.
#[derive(Debug)]
pub struct Output {
    /// `None` if a signal ended it.
    pub code: Option<i32>,
    pub stdout: Vec<u8>,
    pub stderr: String,
}

impl Output {
    pub fn succeeded(&self) -> bool {
        self.code == Some(0)
    }

    /// Returns stdout without its final line break.
    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.stdout).trim_end_matches(['\r', '\n']).to_owned()
    }
}

impl Command {
    pub fn new(program: impl AsRef<OsStr>) -> Self {
        let program = find(&program).map_or_else(|| program.as_ref().to_owned(), OsString::from);
        let mut inner = std::process::Command::new(program);
        for name in REPOSITORY_VARIABLES {
            inner.env_remove(name);
        }
        if let Some(confinement) = Confinement::current() {
            inner.env("PATH", confinement.search_path()).env(confinement::VARIABLE, "1");
        }
        Self {
            inner,
            input: None,
            timeout: Duration::from_mins(10),
            foreground: false,
            leash: None,
        }
    }

    /// Returns the platform's shell, set to run a line that a person wrote for it.
    pub fn shell(line: &str) -> Self {
        let [shell, flag] = platform::SHELL;
        let mut command = Self::new(shell).arg(flag);
        platform::add_line(&mut command.inner, line);
        command
    }

    pub fn arg(mut self, arg: impl AsRef<OsStr>) -> Self {
        self.inner.arg(arg);
        self
    }

    pub fn args(mut self, args: impl IntoIterator<Item: AsRef<OsStr>>) -> Self {
        self.inner.args(args);
        self
    }

    pub fn dir(mut self, dir: impl AsRef<Path>) -> Self {
        self.inner.current_dir(dir);
        self
    }

    pub fn env(mut self, name: impl AsRef<OsStr>, value: impl AsRef<OsStr>) -> Self {
        self.inner.env(name, value);
        self
    }

    /// Drops each inherited variable that `keep` does not want. Call it before [`Self::env`].
    pub fn inherit_only(mut self, keep: impl Fn(&str) -> bool) -> Self {
        for (name, _) in env::all().filter(|(name, _)| !name.to_str().is_some_and(&keep)) {
            self.inner.env_remove(name);
        }
        self
    }

    /// Writes `input` to the child's stdin, then closes it.
    pub fn input(mut self, input: impl Into<Vec<u8>>) -> Self {
        self.input = Some(input.into());
        self
    }

    /// Sets the deadline of [`Self::output`] and [`Self::run`]; ten minutes by default.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.timeout = timeout;
        self
    }

    /// Leaves the child in our process group, where it may ask for a passphrase at the terminal.
    pub fn foreground(mut self) -> Self {
        self.foreground = true;
        self
    }

    /// Reads no more than `most_bytes` of each of the child's streams, and lets nothing that it
    /// starts outlive it.
    pub fn leashed(mut self, most_bytes: u64) -> Self {
        let mark = uuid::Uuid::new_v4().simple().to_string();
        self.inner.env(Leash::VARIABLE, &mark);
        self.leash = Some(Leash { mark, most_bytes });
        self
    }

    /// Starts the child. Without [`Self::input`] its stdin stays open, for [`Child::send`].
    pub fn spawn(mut self) -> Result<Child> {
        if !self.foreground {
            platform::own_group(&mut self.inner);
        }
        self.inner.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let process = self.inner.spawn().map_err(|error| {
            Error::failed(format!("`{}` could not be started: {error}", self.name()))
                .caused_by(error)
        })?;
        let mut child = Child::watch(process, self.leash);
        if let Some(input) = self.input {
            child.send(input);
            child.close_stdin();
        }
        Ok(child)
    }

    /// Runs the child to its end. Any exit code is an answer; a missed deadline is an error.
    pub fn output(self) -> Result<Output> {
        let (shown, timeout) = (self.shown(), self.timeout);
        let mut child = self.spawn()?;
        child.close_stdin();
        let deadline = Instant::now() + timeout;
        let (mut stdout, mut stderr) = (Vec::new(), Vec::new());
        loop {
            match child.next_unless(deadline, || false) {
                Next::Stdout(line) => stdout.extend(line),
                Next::Stderr(line) => stderr.extend(line),
                Next::Exited(code) => {
                    return Ok(Output {
                        code,
                        stdout,
                        stderr: String::from_utf8_lossy(&stderr).into(),
                    });
                }
                Next::TimedOut => {
                    let waited = text::duration(timeout);
                    return Err(Error::failed(format!("`{shown}` did not finish in {waited}")));
                }
                Next::Interrupted => {
                    return Err(Error::failed(format!("`{shown}` was interrupted")));
                }
            }
        }
    }

    /// Like [`Self::output`], but a failure is an error that quotes the child.
    pub fn run(self) -> Result<Output> {
        let shown = self.shown();
        let output = self.output()?;
        if output.succeeded() {
            return Ok(output);
        }
        let said = redact(&text::clip(output.stderr.trim(), 1000));
        let status = output.code.map_or("was killed".into(), |code| format!("exited with {code}"));
        Err(Error::failed(format!("`{shown}` {status}: {said}")))
    }

    /// Hands the terminal to the child, such as a pager, until it ends. Returns its exit code.
    ///
    /// It has no deadline, as it waits for a person.
    pub fn at_terminal(mut self) -> Result<Option<i32>> {
        let mut child = self.inner.stdin(Stdio::piped()).spawn()?;
        if let Some(mut stdin) = child.stdin.take() {
            // A person may quit before the end of the text.
            let _ = stdin.write_all(&self.input.unwrap_or_default());
        }
        Ok(child.wait()?.code())
    }

    fn name(&self) -> String {
        let program = Path::new(self.inner.get_program());
        program.file_name().unwrap_or_default().to_string_lossy().into()
    }

    fn shown(&self) -> String {
        let args = self.inner.get_args().map(|arg| text::shell_word(&arg.to_string_lossy()));
        let words: Vec<_> = [self.name()].into_iter().chain(args).collect();
        text::clip(&redact(&words.join(" ")), 200).into()
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    fn sh(script: &str) -> Command {
        Command::new("sh").args(["-c", script])
    }

    #[test]
    fn large_input_and_output_do_not_deadlock() {
        let input = "line\n".repeat(100_000);
        assert_eq!(sh("cat").input(input.clone()).run().unwrap().stdout, input.as_bytes());
    }

    #[test]
    fn a_failure_quotes_the_child() {
        let error = sh("echo no >&2; exit 3").run().unwrap_err();
        assert_eq!(error.message, "`sh -c 'echo no >&2; exit 3'` exited with 3: no");
    }

    #[test]
    fn a_missed_deadline_is_an_error() {
        let error = sh("sleep 600").timeout(Duration::from_millis(10)).output().unwrap_err();
        assert!(error.message.contains("did not finish"), "{error}");
    }

    #[test]
    fn a_grandchild_that_keeps_stdout_open_is_not_waited_for() {
        let output = sh("sleep 600 & printf done").timeout(Duration::from_mins(1)).run().unwrap();
        assert_eq!(output.text(), "done");
    }

    #[test]
    fn a_child_keeps_its_id_until_it_is_dropped() {
        let deadline = Instant::now() + Duration::from_mins(1);
        let mut child = sh("printf $$; exit 3").spawn().unwrap();
        let Next::Stdout(pid) = child.next(deadline) else { panic!("it printed nothing") };
        assert!(matches!(child.next(deadline), Next::Exited(Some(3))));
        let probe = format!("kill -0 {}", String::from_utf8(pid).unwrap());
        assert!(sh(&probe).output().unwrap().succeeded());
        drop(child);
        assert!(!sh(&probe).output().unwrap().succeeded());
    }
}
