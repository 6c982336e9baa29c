//! Tries each real transport, and keeps a row of versions and results for each trial.

use std::path::PathBuf;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Id;
use crate::cursor::transport::sdk::SdkStatus;
use crate::cursor::transport::{self, Observer, RunEvent, Transport, TurnRequest};
use crate::launch;
use crate::launch::{Cause, Failure};
use crate::model::{Error, Result, SCHEMA_VERSION, Time, text};
use crate::policy::{CursorConfig, RunMode};
use crate::process::interrupt;
use crate::{env, file, git};

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "CompatibilityRow")]
pub struct Row {
    pub schema_version: u32,
    pub time: Time,
    pub platform: String,
    pub mergeseal_version: String,
    pub cli_version: Option<String>,
    pub sdk_version: Option<String>,
    pub results: Vec<Trial>,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Trial {
    pub transport: Transport,
    pub ok: bool,
    pub cause: Option<Cause>,
    pub error: Option<String>,
}

impl Trial {
    pub fn result(&self) -> String {
        self.cause.map_or("ok".into(), |cause| cause.to_string())
    }
}

struct Unwatched;

impl Observer for Unwatched {
    fn event(&mut self, _: RunEvent) {}
}

/// Puts one small prompt through each transport, in an empty directory.
pub fn record_trial(config: &CursorConfig) -> Result<(Row, PathBuf)> {
    interrupt::catch()?;
    let empty = tempfile::tempdir()?;
    let job =
        TurnRequest::new(config, empty.path(), "Reply with the word ok.", Duration::from_mins(2));
    let try_out =
        |transport: Transport| match transport::run(transport.route(), &job, &mut Unwatched) {
            Ok(_) => Ok(Trial { transport, ok: true, cause: None, error: None }),
            Err(failure) if failure.cause == Cause::Interrupted => Err(failure.into()),
            Err(Failure { cause, message, .. }) => {
                Ok(Trial { transport, ok: false, cause: Some(cause), error: Some(message) })
            }
        };
    let cli_version = transport::cli(config).and_then(|cli| launch::query(cli.arg("--version")));
    let row = Row {
        schema_version: SCHEMA_VERSION,
        time: Time::now(),
        platform: format!("{} {}", std::env::consts::OS, std::env::consts::ARCH),
        mergeseal_version: env!("CARGO_PKG_VERSION").into(),
        cli_version: cli_version.ok().map(|version| text::line(&version)),
        sdk_version: SdkStatus::of(config).version,
        results: Transport::ALL.into_iter().map(try_out).collect::<Result<_>>()?,
    };
    let path = dir()?.join(format!("{}.json", Id::new("trial")));
    file::write_json(&path, &row)?;
    Ok((row, path))
}

/// Has `transport` change one word in a scratch repository, and looks at the file afterwards.
pub fn try_edit(config: &CursorConfig, transport: Transport) -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let greeting = scratch.path().join("greeting.txt");
    file::write(&greeting, "hello\n")?;
    git::command(scratch.path(), ["init", "--template="]).run()?;
    let prompt = "In greeting.txt, replace the word hello with goodbye. Change nothing else.";
    let job = TurnRequest {
        mode: RunMode::Edit,
        // Under a reviewer's mark, our own hook would refuse the edit.
        mark: ("MERGESEAL_TRIAL", "1"),
        ..TurnRequest::new(config, scratch.path(), prompt, Duration::from_mins(2))
    };
    let answer = transport::run(transport.route(), &job, &mut Unwatched)?;
    if file::read_text(&greeting)?.is_some_and(|now| now.trim() == "goodbye") {
        return Ok(());
    }
    let said = text::line(&text::clip(&answer.text, 200));
    Err(Error::failed(format!("Cursor did not make the edit, and said: {said}")))
}

/// Returns the rows, oldest first.
pub fn rows() -> Result<Vec<Row>> {
    let files = file::json_files(&dir()?);
    let mut rows: Vec<Row> = files.iter().filter_map(|path| file::read_json(path).ok()?).collect();
    rows.sort_by_key(|row| row.time);
    Ok(rows)
}

fn dir() -> Result<PathBuf> {
    Ok(env::state_dir()?.join("compatibility"))
}
