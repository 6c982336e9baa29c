//! The Cursor CLI: where it is, how to start it, and which models it has.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use crate::env;
use crate::launch::{self, Cause, Failure};
use crate::model::{Host, Result};
use crate::process::{self, Command};

pub const INSTALL: &str = "Install the Cursor CLI (cursor-agent) from https://cursor.com/cli";
pub const LOGIN: &str = "cursor-agent login (or set CURSOR_API_KEY)";

/// Cursor's own variables. `CURSOR_BACKEND_URL` is left out, as it would choose who answers.
pub const VARIABLES: [&str; 5] = [
    "CURSOR_API_KEY",
    "CURSOR_AUTH_TOKEN",
    "CURSOR_CONFIG_DIR",
    "CURSOR_DATA_DIR",
    "AGENT_CLI_CREDENTIAL_STORE",
];

pub const SETTINGS: &str = "cli-config.json";

/// Finds the CLI under either of its names.
pub fn program() -> Result<PathBuf, Failure> {
    static FOUND: OnceLock<Result<PathBuf, Failure>> = OnceLock::new();
    let find = || match (launch::find(&["cursor-agent"]), process::find("agent")) {
        (Err(_), Some(agent)) if is_cursors(&agent) => Ok(agent),
        (Err(missing), Some(agent)) => {
            let why = format!("{}, and {} is not Cursor's", missing.message, agent.display());
            Err(Failure::new(Cause::NotInstalled, why))
        }
        (found, _) => found,
    };
    FOUND.get_or_init(find).clone()
}

/// Other vendors also call their program `agent`, and must get neither the code nor the key.
fn is_cursors(agent: &Path) -> bool {
    // Cursor's installer links both names to a file called `cursor-agent`.
    let real = dunce::canonicalize(agent).unwrap_or_default();
    if real.file_stem().is_some_and(|name| name == "cursor-agent") {
        return true;
    }
    // Its version is a date and a commit, and nothing else: 2026.11.05-86047df.
    let version = regex_lite::Regex::new(r"^20\d\d\.\d\d\.\d\d(-\d\d)*-[0-9a-f]{7,}$");
    let said = launch::query(launch::scrubbed(agent, &[""; 0]).arg("--version"));
    said.is_ok_and(|said| version.is_ok_and(|version| version.is_match(said.trim())))
}

/// Keeps the CLI from running a repository's `.envrc` or opening a browser.
pub fn headless(command: Command) -> Command {
    command.env("DIRENV_DISABLE", "1").env("NO_OPEN_BROWSER", "1")
}

/// Asks `cursor` for its models. That is free, and fails without a login, so it is also the probe.
pub fn models(cursor: Command) -> Result<Vec<String>, Failure> {
    let listing = launch::query(cursor.arg("models"))?;
    let is_id = |id: &&str| id.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c));
    let ids = listing.lines().filter_map(|line| Some(line.split_once(" - ")?.0.trim()));
    match ids.filter(is_id).map(str::to_owned).collect::<Vec<_>>() {
        ids if ids.is_empty() => Err(Failure::classify(&format!("It lists no models. {listing}"))),
        ids => Ok(ids),
    }
}

/// Returns the file of the user's CLI settings, whether or not it exists yet.
pub fn settings_file() -> Result<PathBuf> {
    let dir = match (env::path("CURSOR_CONFIG_DIR"), env::path("XDG_CONFIG_HOME")) {
        (Some(dir), _) => dir,
        (None, Some(base)) if base.join("cursor").join(SETTINGS).exists() => base.join("cursor"),
        (None, _) => env::host_dir(Host::Cursor)?,
    };
    Ok(dir.join(SETTINGS))
}
