//! Where the files of a run are kept.

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::Id;
use crate::cursor::cloud::ApiKey;
use crate::model::Result;
use crate::{env, file};

pub fn runs_dir() -> Result<PathBuf> {
    Ok(env::state_dir()?.join("runs"))
}

/// Returns whether this user has ever handed Cursor a job.
pub fn has_run() -> bool {
    runs_dir().is_ok_and(|dir| dir.exists())
}

/// Returns the path of one of a run's files.
pub fn path(run: &Id, name: &str) -> Result<PathBuf> {
    Ok(runs_dir()?.join(run.as_str()).join(name))
}

/// Writes a file that only the user can read, without the key in it.
pub fn write_private(path: &Path, value: &impl Serialize) -> Result<()> {
    let json = ApiKey::hide(&serde_json::to_string_pretty(value)?) + "\n";
    if path.exists() { file::write(path, json) } else { file::create(path, json, 0o600).map(drop) }
}
