//! Workers that outlive their caller.
//!
//! A host that kills a timed-out command also kills its descendants, even those in another session.
//! So a worker is forked twice: a relay starts it and exits, leaving it to the init process.

use std::ffi::OsStr;
use std::path::Path;
use std::process::Stdio;

use super::Command;
use crate::model::{Error, Result};
use crate::platform;

/// The first argument of the relay.
pub const RELAY_ARGUMENT: &str = "--relay";

/// Runs `mergeseal ARGS` in `dir` as a worker that nobody waits for.
pub fn detach(dir: &Path, args: impl IntoIterator<Item: AsRef<OsStr>>) -> Result<()> {
    let relay = ourselves()?.arg(RELAY_ARGUMENT).args(args).current_dir(dir).status()?;
    if relay.success() { Ok(()) } else { Err(Error::failed("The worker could not be started")) }
}

/// The relay's whole life.
pub fn relay(args: impl IntoIterator<Item: AsRef<OsStr>>) -> Result<()> {
    platform::leave_session();
    let mut worker = ourselves()?;
    platform::own_group(&mut worker);
    worker.args(args).spawn()?;
    Ok(())
}

/// A host waits for a hook's pipes to close, so a worker must hold none of them.
fn ourselves() -> Result<std::process::Command> {
    platform::keep_streams_from_children();
    let mut command = Command::new(super::own_program()?).inner;
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    Ok(command)
}
