//! The durable record of one run.

use std::collections::BTreeSet;
use std::fmt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Id;
use super::files::{path, write_private};
use super::terms::Terms;
use crate::cursor::transport::{RunEvent, Transport};
use crate::file;
use crate::model::{Error, Exit, Result, SCHEMA_VERSION, Time, Tokens, text};
use crate::store::Lock;

/// A worker that has not taken up its run by now never will.
const LONGEST_QUEUE: Duration = Duration::from_mins(1);

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "RunRecord")]
pub struct RunRecord {
    pub schema_version: u32,
    pub id: Id,
    pub kind: RunKind,
    pub status: RunStatus,
    pub name: Option<String>,
    pub tags: BTreeSet<String>,
    pub project: PathBuf,
    pub prompt: String,
    #[serde(flatten)]
    pub terms: Terms,
    /// The transport that got the prompt.
    pub transport: Option<Transport>,
    /// Cursor's own id, which is valid on that transport alone.
    pub session_id: Option<String>,
    pub resumed_from: Option<Id>,
    pub cloud: Option<CloudRun>,
    /// The mergeseal process that drives the run.
    pub pid: Option<u32>,
    pub started_at: Time,
    pub ended_at: Option<Time>,
    pub answer: Option<String>,
    pub error: Option<String>,
    /// What a read-only run changed, against its terms.
    pub changed_files: Vec<String>,
    pub tokens: Option<Tokens>,
    #[serde(flatten)]
    pub counts: Counts,
}

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
pub struct Counts {
    pub tool_calls: usize,
    pub rejected_tool_calls: usize,
    pub unknown_events: usize,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum RunKind {
    /// Driven from this machine, over one of the transports.
    Local,
    /// Launched through the API, and running with no process here.
    Cloud,
    /// Only holds what an agent that we did not start has sent over MCP.
    Backchannel,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum RunStatus {
    Queued,
    Running,
    Finished,
    Failed,
    TimedOut,
    Cancelled,
    /// The process that drove it died.
    Abandoned,
}

impl fmt::Display for RunStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct CloudRun {
    /// Cursor's id for this run of the agent; absent until the request is confirmed.
    pub run_id: Option<String>,
    pub url: Option<String>,
    /// A digest of the request, by which a repeated launch is recognised.
    pub(super) request: String,
}

impl RunRecord {
    pub(super) fn new(kind: RunKind, project: &Path, prompt: &str, terms: Terms) -> Self {
        Self {
            schema_version: SCHEMA_VERSION,
            id: Id::new("run"),
            kind,
            status: RunStatus::Queued,
            name: None,
            tags: BTreeSet::new(),
            project: project.into(),
            prompt: prompt.into(),
            terms,
            transport: None,
            session_id: None,
            resumed_from: None,
            cloud: None,
            pid: None,
            started_at: Time::now(),
            ended_at: None,
            answer: None,
            error: None,
            changed_files: Vec::new(),
            tokens: None,
            counts: Counts::default(),
        }
    }

    pub(super) fn save(&self) -> Result<()> {
        write_private(&path(&self.id, "run.json")?, self)
    }

    /// Reads the record, and notices if the process behind it has died.
    pub fn load(id: &Id) -> Result<Self> {
        let record = Self::read(id)?;
        let may_be_dead = match record.status {
            RunStatus::Queued => record.started_at.elapsed() > LONGEST_QUEUE,
            status => status == RunStatus::Running,
        };
        if record.kind == RunKind::Local
            && may_be_dead
            && let Some(_unheld) = Lock::try_acquire(&path(id, "alive")?)?
        {
            // It may have ended in good order since the first reading.
            let mut record = Self::read(id)?;
            if !record.has_ended() {
                record.status = RunStatus::Abandoned;
                record.error = Some(format!(
                    "Cursor may still be at work, unchecked. To stop it: mergeseal cursor sessions cancel {id}"
                ));
            }
            return Ok(record);
        }
        Ok(record)
    }

    fn read(id: &Id) -> Result<Self> {
        file::read_json(&path(id, "run.json")?)?.ok_or_else(|| unknown_run(id.as_str()))
    }

    /// Changes the stored record. A run can be named while it is still writing to it.
    pub(super) fn update(id: &Id, change: impl FnOnce(&mut Self)) -> Result<Self> {
        let _lock = Lock::acquire(&path(id, "lock")?)?;
        let mut record = Self::read(id)?;
        change(&mut record);
        record.save()?;
        Self::read(id)
    }

    /// Stores how the run ended, after `fill` has added what else is known.
    pub(super) fn end(
        id: &Id,
        status: RunStatus,
        error: Option<String>,
        fill: impl FnOnce(&mut Self),
    ) -> Result<Self> {
        // The log comes first, so that whoever sees the run as ended finds all its events.
        let logged =
            id.append(RunEvent::Ended { status: status.to_string(), error: error.clone() });
        let record = Self::update(id, |record| {
            fill(record);
            (record.status, record.error, record.ended_at) = (status, error, Some(Time::now()));
        });
        logged.and(record)
    }

    pub fn has_ended(&self) -> bool {
        !matches!(self.status, RunStatus::Queued | RunStatus::Running)
    }

    /// Returns whether a process on this machine is working on it.
    pub fn is_live(&self) -> bool {
        self.kind == RunKind::Local && !self.has_ended()
    }

    pub fn exit(&self) -> Exit {
        match self.status {
            RunStatus::Finished => Exit::Done,
            _ if !self.changed_files.is_empty() => Exit::Blocked,
            _ => Exit::DidNotRun,
        }
    }

    /// Returns the record with its long texts cut short, for a list.
    #[must_use]
    pub fn brief(mut self) -> Self {
        self.prompt = text::clip(&self.prompt, 200).into();
        self.answer = self.answer.map(|answer| text::clip(&answer, 200).into());
        self
    }
}

pub(super) fn unknown_run(name: &str) -> Error {
    Error::usage(format!("There is no run called `{}`", text::clip(name, 80)))
        .hint("`mergeseal cursor sessions list --all` shows the runs")
}
