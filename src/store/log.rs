//! The log of decisions and reviews. It is for people to read, and is never evidence.

use std::io::{Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Lock, Store};
use crate::file;
use crate::model::{Oid, Result, SCHEMA_VERSION, Time, Tokens, Verdict, redact, text};

const LOG_FILE: &str = "log.jsonl";
/// Past this size the older half is dropped.
const MOST_BYTES: u64 = 1 << 20;
/// How far back to look for an earlier delivery of the same call, or for an outage.
const RECENT_BYTES: u64 = 8 << 10;
/// Deliveries without a call id count as one call if they are this close.
const SAME_CALL_WINDOW: Duration = Duration::from_secs(2);

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Entry {
    pub schema_version: u32,
    pub time: Time,
    /// The branch that the work was on, where that is known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub branch: Option<String>,
    #[serde(flatten)]
    pub event: Logged,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "event", rename_all = "snake_case")]
pub enum Logged {
    /// The hook judged a landing, or refused something.
    Decision {
        host: String,
        /// A digest of the host's id for the call, where it gave one.
        call: Option<String>,
        command: String,
        decision: Outcome,
        reasons: Vec<String>,
    },
    /// A model reviewed a commit.
    Review {
        commit: Oid,
        reviewer: String,
        verdict: Verdict,
        round: u32,
        duration_ms: u64,
        tokens: Option<Tokens>,
    },
    /// A model judged findings again.
    Dispute {
        commit: Oid,
        reviewer: String,
        upheld: Vec<String>,
        refuted: Vec<String>,
        duration_ms: u64,
        tokens: Option<Tokens>,
    },
    /// A review was stopped before its end.
    Cancelled { commit: Oid, by: String },
    /// A reviewer could not run.
    DidNotRun { commit: Oid, reviewer: String, cause: String },
    /// A verdict was carried over by replay, saving a model call.
    Carried { commit: Oid, from: Oid, verdict: Verdict },
    /// A change was too trivial to need a model.
    Triaged { commit: Oid },
    /// A person overruled the gate, a finding or a workflow's demands.
    Overrule { subject: String, by: String, reason: String },
    /// A person granted more rounds.
    Restart { commit: Oid, by: String },
    /// A person opened the gate for a while.
    Paused { until: Time, by: String, reason: String },
    /// A person ended a pause early.
    Resumed { by: String },
    /// The user's `notify` program failed to take an event.
    NotifyFailed { about: String, cause: String },
    /// A script run by `adapt` objected at an event that can only be observed.
    Observed { command: String, message: String },
}

impl Logged {
    /// Returns the commit that it gives a verdict.
    fn judged(&self) -> Option<&Oid> {
        match self {
            Self::Review { commit, .. }
            | Self::Carried { commit, .. }
            | Self::Triaged { commit } => Some(commit),
            _ => None,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Pass,
    Deny,
    /// It would have been denied, but the policy's mode is `warn`.
    Warn,
}

impl Store {
    /// Adds to the log, without credentials. A log that cannot be written changes no answer.
    pub fn log(&self, event: Logged) {
        self.log_on(None, event);
    }

    /// Like [`Self::log`], for the work on `branch`.
    pub fn log_on(&self, branch: Option<&str>, event: Logged) {
        // The log's own time may be all that shows a pause to be over, and is about to be replaced.
        let _ = self.end_lapsed_pause();
        let _ = self.add_to_log(&Entry {
            schema_version: SCHEMA_VERSION,
            time: Time::now(),
            branch: branch.map(Into::into),
            event: cleaned(event),
        });
    }

    /// Adds `event` unless the log has it.
    pub fn log_once(&self, branch: Option<&str>, event: Logged) {
        if !self.logged().is_ok_and(|entries| entries.iter().any(|entry| entry.event == event)) {
            self.log_on(branch, event);
        }
    }

    pub(super) fn last_logged(&self) -> Option<Time> {
        Time::of_file(self.log_path().metadata().ok()?.modified().ok()?)
    }

    /// Returns the entries, oldest first, passing over any line that a crash cut short.
    pub fn logged(&self) -> Result<Vec<Entry>> {
        let mut all = Vec::new();
        // Release 0.1 kept its log in the work tree, where `git clean` reaches.
        for path in [self.shared.join(LOG_FILE), self.log_path()] {
            all.extend(entries(&file::read(&path)?.unwrap_or_default()));
        }
        Ok(all)
    }

    /// Returns the commit of `branch` that was last given a verdict. The branch may be gone.
    pub fn last_reviewed_on(&self, branch: &str) -> Option<Oid> {
        let on_branch = |entry: &Entry| entry.branch.as_deref() == Some(branch);
        let all = self.logged().ok()?;
        all.into_iter().rev().filter(on_branch).find_map(|entry| entry.event.judged().cloned())
    }

    /// Returns the last entry about a reviewer, if that says that it could not run.
    pub fn last_outage(&self) -> Option<Entry> {
        let recent = tail(&mut fs_err::File::open(self.log_path()).ok()?).ok()?;
        let is_outage = |entry: &Entry| matches!(entry.event, Logged::DidNotRun { .. });
        let has_run =
            |entry: &Entry| matches!(entry.event, Logged::Review { .. } | Logged::Dispute { .. });
        entries(&recent).rfind(|entry| is_outage(entry) || has_run(entry)).filter(is_outage)
    }

    fn log_path(&self) -> PathBuf {
        self.private.join(LOG_FILE)
    }

    fn add_to_log(&self, entry: &Entry) -> Result<()> {
        let path = self.log_path();
        let _lock = Lock::acquire(&self.private.join("locks/log"))?;
        file::make_parent(&path)?;
        let mut log =
            fs_err::OpenOptions::new().create(true).read(true).append(true).open(&path)?;
        let size = log.metadata()?.len();
        let recent = tail(&mut log)?;
        if entries(&recent).rev().take(8).any(|earlier| is_same_call(&earlier, entry)) {
            return Ok(());
        }
        let mend = if recent.last().is_some_and(|last| *last != b'\n') { "\n" } else { "" };
        log.write_all(format!("{mend}{}\n", serde_json::to_string(entry)?).as_bytes())?;
        if size > MOST_BYTES { drop_older_half(&path) } else { Ok(()) }
    }
}

fn tail(log: &mut fs_err::File) -> Result<Vec<u8>> {
    let mut recent = Vec::new();
    log.seek(SeekFrom::Start(log.metadata()?.len().saturating_sub(RECENT_BYTES)))?;
    log.read_to_end(&mut recent)?;
    Ok(recent)
}

fn entries(bytes: &[u8]) -> impl DoubleEndedIterator<Item = Entry> {
    bytes.split(|byte| *byte == b'\n').filter_map(|line| serde_json::from_slice(line).ok())
}

fn drop_older_half(path: &Path) -> Result<()> {
    let all = fs_err::read(path)?;
    let newer = &all[all.len() / 2..];
    file::write(path, &newer[memchr::memchr(b'\n', newer).map_or(0, |end| end + 1)..])
}

/// Hosts deliver some events twice, and Cursor raises two events for one shell call.
fn is_same_call(earlier: &Entry, entry: &Entry) -> bool {
    let (
        Logged::Decision { host, call, command, decision, reasons },
        Logged::Decision {
            host: new_host,
            call: new_call,
            command: new_command,
            decision: new_decision,
            reasons: new_reasons,
        },
    ) = (&earlier.event, &entry.event)
    else {
        return false;
    };
    (host, command, decision) == (new_host, new_command, new_decision)
        && match (call, new_call) {
            (Some(call), Some(new_call)) => call == new_call,
            _ => reasons == new_reasons && earlier.time.elapsed() < SAME_CALL_WINDOW,
        }
}

fn cleaned(mut event: Logged) -> Logged {
    let clean = |said: &mut String| *said = text::clip(&redact(said), 400).into();
    match &mut event {
        Logged::Decision { command, reasons, .. } => {
            [command].into_iter().chain(reasons).for_each(clean);
        }
        Logged::DidNotRun { cause: said, .. }
        | Logged::Overrule { reason: said, .. }
        | Logged::Paused { reason: said, .. }
        | Logged::NotifyFailed { cause: said, .. } => {
            clean(said);
        }
        Logged::Observed { command, message } => [command, message].into_iter().for_each(clean),
        Logged::Review { .. }
        | Logged::Dispute { .. }
        | Logged::Cancelled { .. }
        | Logged::Restart { .. }
        | Logged::Resumed { .. }
        | Logged::Carried { .. }
        | Logged::Triaged { .. } => {}
    }
    event
}
