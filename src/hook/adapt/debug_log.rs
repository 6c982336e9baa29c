//! The adapter's log, since a host shows little of what a hook does.

use std::io::Write;
use std::path::PathBuf;

use crate::model::{Result, Time, redact, text};
use crate::{env, file};

const VARIABLE: &str = "MERGESEAL_DEBUG_LOG";
/// Past this size the log in the state directory starts over.
const MOST_BYTES: u64 = 1 << 20;

pub fn if_asked(line: &str) {
    if env::var(VARIABLE).is_some_and(|value| !matches!(&*value, "0" | "false")) {
        always(line);
    }
}

pub fn always(line: &str) {
    // A log that cannot be written must not change the answer.
    let _ = append(line);
}

fn append(line: &str) -> Result<()> {
    let named =
        env::var(VARIABLE).filter(|value| !matches!(&**value, "0" | "1" | "false" | "true"));
    let path = named.map_or_else(own_path, |path| Ok(path.into()))?;
    file::make_parent(&path)?;
    let entry = format!("{} {}\n", Time::now(), text::clip(&text::line(&redact(line)), 4000));
    Ok(fs_err::OpenOptions::new()
        .create(true)
        .append(true)
        .open(path)?
        .write_all(entry.as_bytes())?)
}

fn own_path() -> Result<PathBuf> {
    let path = env::state_dir()?.join("adapt.log");
    if path.metadata().is_ok_and(|log| log.len() > MOST_BYTES) {
        fs_err::rename(&path, path.with_extension("log.old"))?;
    }
    Ok(path)
}
