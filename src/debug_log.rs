//! The trace that `MERGESEAL_DEBUG_LOG` asks for, since a host shows little of what a hook does.

use std::io::Write;
use std::path::PathBuf;

use crate::model::{Result, Time, redact, text};
use crate::{env, file};

const VARIABLE: &str = "MERGESEAL_DEBUG_LOG";
/// Past this size a log in the state directory starts over.
const MOST_BYTES: u64 = 1 << 20;

/// A log, known by the name that it has in the state directory unless the variable names a file.
#[derive(Clone, Copy)]
pub struct DebugLog(&'static str);

pub const HOOK: DebugLog = DebugLog("hook.log");
pub const ADAPT: DebugLog = DebugLog("adapt.log");

pub fn is_asked_for() -> bool {
    env::var(VARIABLE).is_some_and(|value| !matches!(&*value, "0" | "false"))
}

impl DebugLog {
    /// Logs a line if the variable is set. If it is not, the line is never put together.
    pub fn if_asked(self, line: impl FnOnce() -> String) {
        if is_asked_for() {
            self.always(&line());
        }
    }

    pub fn always(self, line: &str) {
        // A log that cannot be written must not change the answer.
        let _ = self.append(line);
    }

    fn append(self, line: &str) -> Result<()> {
        let path = match env::var(VARIABLE).as_deref() {
            None | Some("0" | "1" | "false" | "true") => self.in_state_dir()?,
            Some(path) => path.into(),
        };
        file::make_parent(&path)?;
        // Hosts run several hooks at once, and the process id tells their lines apart.
        let line = text::line(&redact(line));
        let entry =
            format!("{} [{}] {}\n", Time::now(), std::process::id(), text::clip(&line, 4000));
        let mut log = fs_err::OpenOptions::new().create(true).append(true).open(path)?;
        Ok(log.write_all(entry.as_bytes())?)
    }

    fn in_state_dir(self) -> Result<PathBuf> {
        let path = env::state_dir()?.join(self.0);
        if path.metadata().is_ok_and(|log| log.len() > MOST_BYTES) {
            fs_err::rename(&path, path.with_extension("log.old"))?;
        }
        Ok(path)
    }
}
