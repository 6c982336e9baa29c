//! Calls the hook below the command line, which costs a fraction of starting the binary.
//!
//! The hook reads `HOME` and `PATH`, and a test must not change its own environment. So the test
//! program runs itself again in the world's environment, and that inner run answers call after call.
//! Each call opens the repository and the store afresh, as the binary would.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Cursor, PipeReader, Read, Write};
use std::path::Path;
use std::process::{Child, Stdio};

use super::world::is_quick_suite;
use super::{Ran, World, assert_no_panic};

const BUILT: &str = env!("CARGO_BIN_EXE_mergeseal");
/// Only an inner run has this in its environment.
const INNER_RUN: &str = "MERGESEAL_TEST_INNER_RUN";
/// Stdout and stderr share one pipe, so that what a call says comes before its answer. This starts
/// each line that is not the hook's stderr.
const ANSWER: &str = "\x01";

thread_local! {
    /// Each thread has its own, so calls that a test makes at once still race as processes.
    static CURRENT: RefCell<Option<InnerRun>> = const { RefCell::new(None) };
}

/// Reads each payload after a line with its length, until its input ends.
#[test]
#[ignore = "it is no test, but the inner run that answers calls to the hook"]
#[expect(clippy::disallowed_methods, reason = "the variable is the tests' own")]
fn answer_calls() {
    if std::env::var_os(INNER_RUN).is_none() {
        return;
    }
    mergeseal::set_own_program(BUILT.into());
    let say = |line: &str| write!(std::io::stdout(), "\n{ANSWER}{line}\n").unwrap();
    say("ready");
    let mut input = std::io::stdin().lock();
    let mut length = String::new();
    while input.read_line(&mut length).unwrap() > 0 {
        let mut payload = vec![0; std::mem::take(&mut length).trim().parse().unwrap()];
        input.read_exact(&mut payload).unwrap();
        mergeseal::answer_hook(Cursor::new(payload), move |answer| say(&answer.to_string()));
    }
}

struct InnerRun {
    child: Child,
    output: BufReader<PipeReader>,
    /// The environment that it was started in, which names its world.
    env: BTreeMap<String, String>,
}

impl InnerRun {
    fn start(world: &World) -> Self {
        let (output, writer) = std::io::pipe().unwrap();
        let child = world
            .command(std::env::current_exe().unwrap())
            .args(["--exact", "support::inner_run::answer_calls", "--ignored", "--nocapture"])
            // With more threads the harness would speak up after a minute, among the answers.
            .arg("--test-threads=1")
            .env(INNER_RUN, "1")
            .current_dir(&world.home)
            .stdin(Stdio::piped())
            .stdout(writer.try_clone().unwrap())
            .stderr(writer)
            .spawn()
            .unwrap();
        let mut run = Self { child, output: BufReader::new(output), env: world.env.clone() };
        assert_eq!(run.next_answer().stdout, "ready\n");
        run
    }

    fn call(&mut self, payload: &[u8]) -> Ran {
        let message = [format!("{}\n", payload.len()).as_bytes(), payload].concat();
        self.child.stdin.as_mut().unwrap().write_all(&message).unwrap();
        self.next_answer()
    }

    fn next_answer(&mut self) -> Ran {
        let mut stderr = String::new();
        loop {
            let mut line = String::new();
            assert!(self.output.read_line(&mut line).unwrap() > 0, "the hook died:\n{stderr}");
            if let Some(answer) = line.strip_prefix(ANSWER) {
                // The line break that set the answer apart.
                stderr.pop();
                return Ran { code: Some(0), stdout: answer.into(), stderr };
            }
            stderr += &line;
        }
    }
}

impl Drop for InnerRun {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

impl World {
    /// Returns the hook's answer, which must be all that it has to say.
    ///
    /// It starts the binary only where a test has put another in its place, and in the suites that
    /// keep to what users have.
    #[track_caller]
    pub fn call_hook(&self, payload: impl AsRef<[u8]>) -> Ran {
        let is_built =
            self.bin.join("mergeseal").read_link().is_ok_and(|it| it == Path::new(BUILT));
        if !is_quick_suite() || !is_built {
            return self.hook(payload);
        }
        let ran = CURRENT.with_borrow_mut(|current| {
            current.take_if(|run| run.env != self.env);
            current.get_or_insert_with(|| InnerRun::start(self)).call(payload.as_ref())
        });
        assert_no_panic(&ran);
        assert_eq!(ran.stderr, "", "the hook printed more than its answer");
        ran
    }
}
