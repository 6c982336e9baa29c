//! Carries a run out, keeping its record and holding it to its terms.

use std::path::PathBuf;
use std::time::Duration;

use super::record::Counts;
use super::tree::TreeSnapshot;
use super::{Id, RunRecord, RunStatus, approval, files, prune, recap, terms};
use crate::cursor::cli;
use crate::cursor::transport::{
    self, Observer, PermissionAnswer, PermissionRequest, Resume, RunEvent, ToolStatus, TurnAnswer,
    TurnRequest,
};
use crate::env;
use crate::launch::{Cause, Failure};
use crate::model::{Error, Result, text};
use crate::policy::{CursorConfig, McpServer};
use crate::process::{self, interrupt};
use crate::store::Lock;

/// The hidden subcommand of `cursor` that carries out a background run.
pub const WORKER_COMMAND: &str = "worker";

/// What our MCP server needs in order to find the same files as we do.
const PLACE_VARIABLES: [&str; 4] =
    ["XDG_STATE_HOME", "XDG_CONFIG_HOME", "XDG_CACHE_HOME", "MERGESEAL_SECRET_FILE"];

/// A run that has a record, and has not begun.
#[must_use]
pub struct Prepared(pub(super) RunRecord);

impl Prepared {
    /// Leaves the run to a worker, and returns at once.
    pub fn detach(self) -> Result<RunRecord> {
        process::detach(&self.0.project, ["cursor", WORKER_COMMAND, self.0.id.as_str()])?;
        Ok(self.0)
    }

    /// Runs to the end, showing each event to `progress`. The error tells why the run failed.
    pub fn execute(
        self,
        config: &CursorConfig,
        progress: &mut dyn FnMut(&RunEvent),
    ) -> Result<(RunRecord, Option<Error>)> {
        let (run, id) = (&self.0, &self.0.id);
        interrupt::catch()?;
        let _alive = Lock::acquire(&files::path(id, "alive")?)?;
        RunRecord::update(id, |run| {
            (run.status, run.pid) = (RunStatus::Running, Some(std::process::id()));
        })?;
        let mut recorder = Recorder {
            run,
            config,
            progress,
            cancel_file: files::path(id, "cancel")?,
            counts: Counts::default(),
            has_backchannel: false,
            trouble: None,
        };
        let (outcome, changed) = recorder.drive_and_compare();
        recorder.report_lost_backchannel();
        let outcome = recorder.trouble.map_or(outcome, |trouble| Err(trouble.into()));

        let (status, answer, error) = match outcome {
            Ok(answer) => (RunStatus::Finished, Some(answer), None),
            Err(_) if interrupt::has_happened() => {
                (RunStatus::Cancelled, None, Some(transport::cancelled().into()))
            }
            Err(failure) => (status_after(failure.cause), None, Some(with_cure(failure))),
        };
        let (status, error) = if changed.is_empty() {
            (status, error)
        } else {
            (RunStatus::Failed, Some(breach(run, &changed)))
        };
        let record =
            RunRecord::end(id, status, error.as_ref().map(ToString::to_string), |record| {
                record.tokens = answer.as_ref().and_then(|answer| answer.tokens);
                record.answer = answer.map(|answer| answer.text);
                (record.changed_files, record.counts) = (changed, recorder.counts);
            })?;
        // Housekeeping must not turn a finished run into a failure.
        let _ = prune::trim(&record.project);
        Ok((record, error))
    }
}

/// The whole life of the worker behind [`Prepared::detach`].
pub fn work(id: &Id, config: &CursorConfig) -> Result<()> {
    match RunRecord::load(id)? {
        run if run.status == RunStatus::Queued => {
            Prepared(run).execute(config, &mut |_| {}).map(drop)
        }
        run => Err(Error::usage(format!("{id} is not waiting for a worker ({})", run.status))),
    }
}

fn status_after(cause: Cause) -> RunStatus {
    match cause {
        Cause::Timeout => RunStatus::TimedOut,
        Cause::Interrupted => RunStatus::Cancelled,
        _ => RunStatus::Failed,
    }
}

pub(super) fn with_cure(failure: Failure) -> Error {
    let cure = match failure.cause {
        Cause::NotInstalled => {
            format!("{}, or run `mergeseal cursor sdk install`", cli::INSTALL)
        }
        Cause::Login => format!("Run {}", cli::LOGIN),
        Cause::UnknownModel => "`mergeseal cursor models` lists the models".into(),
        Cause::Timeout => {
            "Allow more time with --timeout, or more silence with --idle-timeout".into()
        }
        _ => return failure.into(),
    };
    Error::from(failure).hint(cure)
}

fn breach(run: &RunRecord, changed: &[String]) -> Error {
    let (mode, files) = (run.terms.mode, text::line(&changed.join(", ")));
    Error::failed(format!(
        "The project changed during a read-only run ({mode} mode): {}",
        text::clip(&files, 1000)
    ))
    .hint("Nothing was undone; look with `git status` and `git diff`")
}

struct Recorder<'a> {
    run: &'a RunRecord,
    config: &'a CursorConfig,
    progress: &'a mut dyn FnMut(&RunEvent),
    cancel_file: PathBuf,
    counts: Counts,
    has_backchannel: bool,
    /// A run whose record cannot be kept is stopped.
    trouble: Option<Error>,
}

impl Recorder<'_> {
    /// No transport is reliably read-only, so the tree is compared however the run ended.
    fn drive_and_compare(&mut self) -> (Result<TurnAnswer, Failure>, Vec<String>) {
        let terms = &self.run.terms;
        if !terms.mode.is_read_only() || terms.repository.is_some() {
            return (self.drive(), Vec::new());
        }
        let compared = TreeSnapshot::take(&self.run.project).and_then(|before| {
            let outcome = self.drive();
            Ok((outcome, before.changes()?))
        });
        compared.unwrap_or_else(|error| (Err(error.into()), Vec::new()))
    }

    fn drive(&mut self) -> Result<TurnAnswer, Failure> {
        let (run, config, terms) = (self.run, self.config, &self.run.terms);
        let recap = run.resumed_from.as_ref().map(RunRecord::load).transpose()?.as_ref().map(recap);
        let resume = run.session_id.as_deref().zip(recap.as_deref());
        let seconds = |seconds: u32| Duration::from_secs(seconds.into());
        let job = TurnRequest {
            mode: terms.mode,
            model: terms.model.as_deref(),
            resume: resume.map(|(session_id, recap)| Resume { session_id, recap }),
            cloud: terms.repository.as_ref(),
            backchannel: (config.backchannel != Some(false))
                .then(|| backchannel(run))
                .transpose()?,
            servers: config.mcp_servers.clone(),
            setting_sources: &config.setting_sources,
            trusted_tools: &terms::trusted_tools(config),
            mark: (env::IN_RUN, run.id.as_str()),
            idle_timeout: seconds(terms.idle_timeout),
            ..TurnRequest::new(config, &run.project, &run.prompt, seconds(terms.timeout))
        };
        let outcome = transport::run(terms.route, &job, self);
        if outcome.as_ref().is_err_and(|failure| status_after(failure.cause) != RunStatus::Failed) {
            process::stop_marked(env::IN_RUN, run.id.as_str());
        }
        // A repeated Ctrl-C must not cut short the check of the tree.
        interrupt::take();
        outcome
    }

    /// Some builds of Cursor ignore the servers that they are given, and say nothing.
    fn report_lost_backchannel(&mut self) {
        let events = || self.run.id.events().unwrap_or_default();
        if self.has_backchannel && !events().iter().any(|entry| entry.event == RunEvent::Connected)
        {
            self.event(RunEvent::notice(
                "Cursor did not start the backchannel. To register it with the project, run \
                 `mergeseal install --mcp`, then `cursor-agent mcp enable mergeseal`.",
            ));
        }
    }

    fn keep(&mut self, event: RunEvent) -> Result<()> {
        let id = &self.run.id;
        match &event {
            RunEvent::Started { transport, backchannel } => {
                self.has_backchannel = *backchannel;
                RunRecord::update(id, |record| record.transport = Some(*transport))?;
            }
            // Saved at once, so that even a run that is killed can be resumed.
            RunEvent::Session { session_id } => {
                RunRecord::update(id, |record| record.session_id = Some(session_id.clone()))?;
            }
            RunEvent::Tool { status: ToolStatus::Started, .. } => self.counts.tool_calls += 1,
            RunEvent::Unknown { .. } => self.counts.unknown_events += 1,
            event if event.is_refusal() => self.counts.rejected_tool_calls += 1,
            _ => {}
        }
        (self.progress)(&id.append(event)?);
        Ok(())
    }
}

impl Observer for Recorder<'_> {
    fn event(&mut self, event: RunEvent) {
        if let Err(trouble) = self.keep(event) {
            self.trouble.get_or_insert(trouble);
        }
    }

    fn is_cancelled(&self) -> bool {
        self.trouble.is_some() || self.cancel_file.exists()
    }

    fn approve(
        &mut self,
        request: &PermissionRequest,
        check: &dyn Fn() -> Result<(), Failure>,
    ) -> Result<PermissionAnswer, Failure> {
        let check =
            || if self.cancel_file.exists() { Err(transport::cancelled()) } else { check() };
        let asking = approval::Asking::new(self.run, request, &check);
        match &self.config.approval_command {
            _ if self.run.terms.unattended => Ok(PermissionAnswer::reject("the run is unattended")),
            Some(command) => asking.ask_command(command),
            None => asking.ask_inbox(self.progress),
        }
    }
}

fn backchannel(run: &RunRecord) -> Result<McpServer> {
    let places = PLACE_VARIABLES.iter().filter_map(|name| Some((*name, env::var(name)?)));
    let variables = places.chain([(env::IN_RUN, run.id.to_string())]);
    Ok(McpServer {
        command: process::own_program()?.to_string_lossy().into(),
        args: vec!["mcp".into(), "--project".into(), run.project.to_string_lossy().into()],
        env: variables.map(|(name, value)| (name.into(), value)).collect(),
    })
}
