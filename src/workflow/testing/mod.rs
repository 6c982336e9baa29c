//! Runs a refactor's test command and the policy's checks, and seals what happened.

mod dependencies;
mod junit;

use std::collections::VecDeque;
use std::path::Path;
use std::time::{Duration, Instant};

use junit::{FailedTest, XmlFiles};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Flow, markers};
use crate::confinement::Confinement;
use crate::gate::demands::Demands;
use crate::git::checkout::Checkout;
use crate::git::{Change, Repo};
use crate::model::{Error, Oid, Reason, Result, SCHEMA_VERSION, Time, redact, text};
use crate::process::{Command, Next};
use crate::project::Project;
use crate::store::config::Config;
use crate::store::config::by_hand::{self, loosely};
use crate::store::test_runs::{Purpose, Test, TestRun};
use crate::store::{Key, Lock};

const TIMEOUT: Duration = Duration::from_hours(1);
const RETRIES: u32 = 2;
const MOST_RETRIES: u32 = 5;
const KEPT_LINES: usize = 40;
/// What `install` and the roles leave uncommitted in the course of a workflow. None of it is code.
const NOT_CODE: [&str; 8] = [
    ".specs",
    ".flow",
    ".review",
    ".claude",
    ".codex",
    ".cursor",
    ".github/hooks",
    ".mergeseal.toml",
];

/// `.review/quarantine-tests.json`: tests whose failure does not fail a baseline or a regression run.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Quarantine {
    /// Exact test ids: a JUnit `name`, alone or after its `classname` or `file`.
    #[serde(deserialize_with = "loosely")]
    tests: Vec<String>,
    /// An older name for `tests`.
    #[serde(deserialize_with = "loosely")]
    quarantined: Vec<String>,
}

impl Quarantine {
    fn excuses(&self, test: &FailedTest) -> bool {
        self.tests.iter().chain(&self.quarantined).any(|id| test.is_called(id))
    }
}

/// Does what a review must do before a model is paid. Returns why `change` cannot land if a check
/// fails.
pub fn run_demanded(project: &Project, change: &Change, say: &dyn Fn(&str)) -> Result<Vec<Reason>> {
    // The work is going to review, whatever the phase says.
    Flow::open(project)?.map(|mut flow| markers::mark_working_subagents(&mut flow)).transpose()?;
    if Confinement::current().is_none() {
        return run_checks(project, change, say);
    }
    let demands = Demands::gather(project, change)?;
    let mut failures = Vec::new();
    for (test, last) in &demands.tests {
        match last {
            Some(run) if run.passed => {}
            Some(run) => {
                say_output(run, say);
                let Reason { why, next, .. } = failure(run, &demands);
                let again = command_for(project, "run-checks", change);
                let next = format!("{next}. If the cause lay outside the code: {again}");
                failures.push(Reason::new(why, next));
            }
            None => {
                // In a sandbox the key can be read, but not made.
                Key::load_or_create()?;
                let command = command_for(project, "run-checks", change);
                return Err(not_while_confined(test).next(command));
            }
        }
    }
    Ok(failures)
}

/// Returns `mergeseal SUBCOMMAND`, with what it needs to be about `change`.
pub fn command_for(project: &Project, subcommand: &str, change: &Change) -> String {
    let mut words = vec!["mergeseal".into(), subcommand.to_owned()];
    if project.repo.reference("HEAD").as_ref() != Some(&change.commit) {
        words.push(change.commit.short().into());
    }
    if change.target != project.target_for(&change.commit, None) {
        words.extend(["--target".into(), text::shell_word(&change.target.to_string())]);
    }
    words.join(" ")
}

fn not_while_confined(test: &Test) -> Error {
    Error::failed(format!(
        "`{}` has not been run at {}. It runs the author's code, which the permission entry for \
         reviews does not cover, so it must run in your ordinary shell first. Then give this \
         review again, with the same arguments.",
        text::clip(&test.command, 120),
        test.commit.short()
    ))
}

/// Behind a bar, no line of the author's can pose as one of ours.
fn say_output(run: &TestRun, say: &dyn Fn(&str)) {
    for line in run.output.lines() {
        say(&format!("| {line}"));
    }
}

fn failure(run: &TestRun, demands: &Demands) -> Reason {
    let test = &run.test;
    let why = format!("`{}` failed at {}: {}.", test.command, test.commit.short(), cause(run));
    Reason::new(why, demands.cure(test))
}

/// Runs each command that `change` must pass and has not. Returns why it cannot land if one fails.
///
/// It writes only in the work tree and the temporary directory, so that it works in a sandbox.
pub fn run_checks(project: &Project, change: &Change, say: &dyn Fn(&str)) -> Result<Vec<Reason>> {
    let mut failures = Vec::new();
    let demands = Demands::gather(project, change)?;
    for (test, last) in &demands.tests {
        if last.as_ref().is_some_and(|run| run.passed) {
            continue;
        }
        let run = run(project, test, say)?;
        if !run.passed {
            say_output(&run, say);
            failures.push(failure(&run, &demands));
        }
    }
    Ok(failures)
}

/// Runs `test` on exactly its commit, and seals the report.
pub(super) fn run(project: &Project, test: &Test, say: &dyn Fn(&str)) -> Result<TestRun> {
    if Confinement::current().is_some() {
        return Err(not_while_confined(test));
    }
    let (repo, key) = (&project.repo, Key::load_or_create()?);
    // Two runs in one work tree would trip over each other, and the second may not be needed.
    let before = project.store.test_run(&key, test);
    let _lock = Lock::acquire(&project.store.local().join("tests.lock"))?;
    if let Some(meanwhile) =
        project.store.test_run(&key, test).filter(|run| Some(run) != before.as_ref())
    {
        return Ok(meanwhile);
    }
    // The agent writes the quarantine and the workflow's config, so neither has a say over what
    // the policy demands.
    let (mut quarantine, mut retries) = (None, RETRIES);
    if test.purpose != Purpose::Check {
        quarantine = by_hand::read(&project.store.local().join("quarantine-tests.json"))?;
        let config = Config::read_active(repo.root())?.unwrap_or_default();
        retries = config.regression_retries.unwrap_or(RETRIES).min(MOST_RETRIES);
    }

    // The work tree has the installed dependencies, so it serves whenever it is that commit.
    let differs = difference(repo, &test.commit, true)?;
    let scratch = tempfile::tempdir()?;
    let checkout = differs.as_ref().map(|_| Checkout::plain(repo, scratch.path(), &test.commit));
    let checkout = checkout.transpose()?;
    let dir = checkout.as_ref().map_or(repo.root(), |checkout| checkout.root());
    let place = differs.map_or_else(String::new, |how| {
        format!(", in a clean checkout with no installed dependencies, because {how}")
    });
    say(&format!("Running `{}` at {}{place}", text::line(&test.command), test.commit.short()));

    let (started, quarantine) = (Instant::now(), quarantine.unwrap_or_default());
    let mut run = attempt(test, dir, &quarantine)?;
    while !run.passed && run.exit_code.is_some() && run.attempts <= retries {
        say(&format!("Attempt {} failed ({}); trying again", run.attempts, cause(&run)));
        run = TestRun { attempts: run.attempts + 1, ..attempt(test, dir, &quarantine)? };
    }
    if checkout.is_none() && difference(repo, &test.commit, false)?.is_some() {
        return Err(Error::failed(format!(
            "Tracked files changed while `{}` ran, so the run says nothing about {}",
            test.command,
            test.commit.short()
        ))
        .hint("Commit or undo the changes, and run it again"));
    }
    run.duration_ms = started.elapsed().as_millis().try_into().unwrap_or(u64::MAX);
    project.store.save_test_run(&key, &run)?;
    Ok(run)
}

/// Returns how the code in the work tree differs from `commit`, if it does.
fn difference(repo: &Repo, commit: &Oid, with_untracked: bool) -> Result<Option<String>> {
    if repo.reference("HEAD").as_ref() != Some(commit) {
        // The commit may be a snapshot of the work tree.
        let is_on_head = repo.first_parents(commit).nth(1) == repo.reference("HEAD");
        let tree = is_on_head.then(|| repo.work_tree().ok()).flatten();
        let paths = tree.map(|tree| repo.changed_paths(commit, &tree)).transpose()?;
        let matters = |path: &String| with_untracked || repo.has_path(commit, path);
        let is_the_same = paths.is_some_and(|paths| !paths.iter().any(matters));
        return Ok((!is_the_same).then(|| "another commit is checked out".into()));
    }
    let untracked = if with_untracked { "-uall" } else { "-uno" };
    let status = repo
        .git(["--no-optional-locks", "status", "--porcelain", "-z", "--no-renames", untracked])
        .run()?;
    let status = String::from_utf8_lossy(&status.stdout);
    let is_code = |(state, path): &(&str, &str)| {
        let is_last_report = *state == "?? " && junit::is_report(&repo.root().join(path));
        !is_last_report && !NOT_CODE.iter().any(|place| Path::new(path).starts_with(place))
    };
    let entries = status.split_terminator('\0').filter_map(|entry| entry.split_at_checked(3));
    let paths: Vec<_> = entries.filter(is_code).map(|(_, path)| path).collect();
    let named = text::line(&text::clip(&paths.join(", "), 200));
    Ok((!paths.is_empty()).then(|| format!("these are neither committed nor ignored: {named}")))
}

/// Returns why a run failed, in a few words.
pub fn cause(run: &TestRun) -> String {
    match run.exit_code {
        _ if !run.failed_tests.is_empty() => text::clip(&run.failed_tests.join(", "), 300).into(),
        Some(code) => format!("exit code {code}"),
        None => format!("it was killed, or ran longer than {}", text::duration(TIMEOUT)),
    }
}

fn attempt(test: &Test, dir: &Path, quarantine: &Quarantine) -> Result<TestRun> {
    let before = XmlFiles::now(dir, &test.command);
    let (exit_code, output) = execute(&test.command, dir)?;
    let failures = XmlFiles::now(dir, &test.command).failures_since(&before).unwrap_or_default();
    let (excused, failed): (Vec<_>, Vec<_>) =
        failures.iter().partition(|test| quarantine.excuses(test));
    let is_excused = exit_code.is_some() && !excused.is_empty();
    Ok(TestRun {
        schema_version: SCHEMA_VERSION,
        test: test.clone(),
        passed: failed.is_empty() && (exit_code == Some(0) || is_excused),
        attempts: 1,
        exit_code,
        failed_tests: failed.into_iter().map(FailedTest::id).collect(),
        quarantined: excused.into_iter().map(FailedTest::id).collect(),
        output,
        duration_ms: 0,
        timestamp: Time::now(),
    })
}

/// Returns the exit code, and the last lines of output.
fn execute(command: &str, dir: &Path) -> Result<(Option<i32>, String)> {
    let mut child =
        dependencies::in_reach(Command::shell(command), dir).dir(dir).input([]).spawn()?;
    let (deadline, mut lines) = (Instant::now() + TIMEOUT, VecDeque::new());
    let code = loop {
        match child.next(deadline) {
            Next::Stdout(line) | Next::Stderr(line) => lines.push_back(line),
            Next::Exited(code) => break code,
            Next::TimedOut => break None,
            Next::Interrupted => return Err(Error::failed(format!("`{command}` was interrupted"))),
        }
        if lines.len() > KEPT_LINES {
            lines.pop_front();
        }
    };
    let clean = |line: &Vec<u8>| {
        text::clip(&redact(String::from_utf8_lossy(line).trim_end()), 400).into_owned()
    };
    Ok((code, lines.iter().map(clean).collect::<Vec<_>>().join("\n")))
}
