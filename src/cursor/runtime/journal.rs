//! A run's log of events, one JSON value a line. The run, its MCP server and the inbox all add to it.

use std::io::{Read, Seek, SeekFrom, Write};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Id, files};
use crate::cursor::cloud::ApiKey;
use crate::cursor::transport::RunEvent;
use crate::file;
use crate::model::{Result, SCHEMA_VERSION, Time};
use crate::store::Lock;

const LOG: &str = "events.jsonl";

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "RunEvent")]
pub struct JournalEntry {
    pub schema_version: u32,
    pub time: Time,
    #[serde(flatten)]
    pub event: RunEvent,
}

impl Id {
    /// Adds to the log of the run with this id. Returns the event as stored, without the key.
    pub fn append(&self, event: RunEvent) -> Result<RunEvent> {
        let entry = JournalEntry { schema_version: SCHEMA_VERSION, time: Time::now(), event };
        let line = ApiKey::hide(&serde_json::to_string(&entry)?);
        let path = files::path(self, LOG)?;
        let _lock = Lock::acquire(&files::path(self, "lock")?)?;
        if !path.exists() {
            file::create(&path, "", 0o600)?;
        }
        let mut log = fs_err::OpenOptions::new().read(true).append(true).open(path)?;
        let mut last = [b'\n'];
        if log.seek(SeekFrom::End(-1)).is_ok() {
            log.read_exact(&mut last)?;
        }
        // A line that a crash cut short must not swallow this one.
        let mend = if last == [b'\n'] { "" } else { "\n" };
        log.write_all(format!("{mend}{line}\n").as_bytes())?;
        Ok(serde_json::from_str::<JournalEntry>(&line)?.event)
    }

    /// Returns the events of the run with this id, oldest first.
    pub fn events(&self) -> Result<Vec<JournalEntry>> {
        let log = file::read(&files::path(self, LOG)?)?.unwrap_or_default();
        let lines = log.split(|byte| *byte == b'\n');
        Ok(lines.filter_map(|line| serde_json::from_slice(line).ok()).collect())
    }
}
