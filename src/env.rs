//! The only reader of the environment, and the user's directories that it names.
#![expect(clippy::disallowed_methods, reason = "this is the one door")]

use std::ffi::OsString;
use std::path::PathBuf;

use crate::model::{Error, Host, Result};

/// Set for a reviewer, so that its own hooks start no review. It never lifts a denial, because
/// anything that launches an agent can set it.
pub const IN_REVIEW: &str = "MERGESEAL_IN_REVIEW";

/// Set for a delegated run, to the id of its record.
pub const IN_RUN: &str = "MERGESEAL_RUN";

/// What each host sets in the shell that it gives its agent.
pub const AGENT_MARKS: [&str; 8] = [
    "CLAUDECODE",
    "CURSOR_AGENT",
    "AI_AGENT",
    "CODEX_THREAD_ID",
    "CODEX_SANDBOX",
    "COPILOT_CLI",
    IN_REVIEW,
    IN_RUN,
];

/// Returns the variable's value. Empty counts as unset.
pub fn var(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

/// Unlike [`var`], this is also true of a variable that is empty.
pub fn is_set(name: &str) -> bool {
    std::env::var_os(name).is_some()
}

pub fn path(name: &str) -> Option<PathBuf> {
    std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

pub fn all() -> impl Iterator<Item = (OsString, OsString)> {
    std::env::vars_os()
}

/// Returns the variable that shows this process to be an agent's, if there is one.
pub fn agent_mark() -> Option<&'static str> {
    AGENT_MARKS.into_iter().find(|name| var(name).is_some())
}

/// Returns the hosts in whose agent's shell this process runs. One agent may have started another.
pub fn calling_hosts() -> Vec<Host> {
    let is_calling = |host: &Host| {
        let marks: &[&str] = match host {
            Host::Cursor => &["CURSOR_AGENT", "CURSOR_SANDBOX"],
            Host::Claude => &["CLAUDECODE"],
            Host::Codex => &["CODEX_THREAD_ID", "CODEX_SANDBOX", "CODEX_SANDBOX_NETWORK_DISABLED"],
            Host::Copilot => &["COPILOT_CLI"],
        };
        marks.iter().any(|name| var(name).is_some())
    };
    Host::ALL.into_iter().filter(is_calling).collect()
}

/// Returns the directory of the user's own settings for `host`.
pub fn host_dir(host: Host) -> Result<PathBuf> {
    match moved_host_dir(host) {
        Some(dir) => Ok(dir),
        None => Ok(home()?.join(host.dir_name())),
    }
}

/// Returns the directory of `host`, if a variable has moved it out of the home.
pub fn moved_host_dir(host: Host) -> Option<PathBuf> {
    match host {
        Host::Cursor => None,
        Host::Claude => path("CLAUDE_CONFIG_DIR"),
        Host::Codex => path("CODEX_HOME"),
        Host::Copilot => path("COPILOT_HOME"),
    }
}

pub fn is_agent_mark(name: &str) -> bool {
    AGENT_MARKS.contains(&name)
}

pub fn in_review() -> bool {
    var(IN_REVIEW).is_some()
}

pub fn home() -> Result<PathBuf> {
    std::env::home_dir().ok_or_else(|| Error::usage("HOME is not set"))
}

/// Returns the directory of the key and the user's config.
pub fn config_dir() -> Result<PathBuf> {
    own_dir("XDG_CONFIG_HOME", ".config")
}

/// Returns the directory of what can be made again, such as clean checkouts.
pub fn cache_dir() -> Result<PathBuf> {
    own_dir("XDG_CACHE_HOME", ".cache")
}

/// Returns the directory of records that belong to no one repository.
pub fn state_dir() -> Result<PathBuf> {
    own_dir("XDG_STATE_HOME", ".local/state")
}

pub fn secret_file() -> Result<PathBuf> {
    path("MERGESEAL_SECRET_FILE").map_or_else(|| Ok(config_dir()?.join("secret")), Ok)
}

fn own_dir(variable: &str, under_home: &str) -> Result<PathBuf> {
    let base = match path(variable).filter(|path| path.is_absolute()) {
        Some(base) => base,
        None => home()?.join(under_home),
    };
    Ok(base.join("mergeseal"))
}
