//! Tells when a host's sandbox is why a command could not run, and how to get out of it.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use crate::git::Repo;
use crate::model::{Error, Exit, Host, Reason};
use crate::{env, file};

/// What a host sets for the commands that it may have sandboxed. They are no proof: Codex also
/// sets its own for a command that a rule has let out.
const VARIABLES: [(&str, Host); 4] = [
    ("CURSOR_SANDBOX", Host::Cursor),
    ("CODEX_SANDBOX", Host::Codex),
    ("CODEX_SANDBOX_NETWORK_DISABLED", Host::Codex),
    ("SANDBOX_RUNTIME", Host::Claude),
];

/// Returns `error`, with the sandbox named if this process is in one.
pub fn explain(error: Error) -> Error {
    if error.exit != Exit::DidNotRun || error.hint_is_next {
        return error;
    }
    if let Some(Reason { why, next, .. }) = refuses_writes() {
        let message = format!("{why} {}", error.message);
        return Error { message, hints: Vec::new(), ..error }.next(next.to_string());
    }
    match may_refuse_network() {
        Some(Reason { why, next, .. }) => error.hint(format!("{why} If so, {next}")),
        None => error,
    }
}

/// Like [`explain`], for a command that belongs inside the sandbox and must not be told to leave it.
pub fn explain_from_inside(error: Error) -> Error {
    let Some(host) = announced().filter(|_| error.hints == [Error::DISK_HINT]) else {
        return error;
    };
    let message = format!("This command ran in {host}'s sandbox. {}", error.message);
    let next = if env::secret_file().is_ok_and(|key| !key.exists()) {
        "mergeseal review, which may leave the sandbox and makes the key"
    } else {
        "run it again, with TMPDIR set to a directory in which the sandbox lets it write"
    };
    Error { message, hints: Vec::new(), ..error }.next(next)
}

/// Returns the sandbox in which an agent runs us, if it keeps us from our own directories.
pub fn refuses_writes() -> Option<Reason> {
    let host = announced().or_else(|| env::calling_hosts().first().copied())?;
    let closed = own_dirs().into_iter().find(|dir| is_closed(dir))?;
    let why = format!(
        "This command ran in {host}'s sandbox, which does not let it write to {}.",
        closed.display()
    );
    Some(Reason::new(why, way_out(host)))
}

/// Returns the sandbox that may be why a server could not be reached.
pub fn may_refuse_network() -> Option<Reason> {
    let host = announced()?;
    let why = format!("{host}'s sandbox may have kept this command from the network.");
    Some(Reason::new(why, way_out(host)))
}

fn announced() -> Option<Host> {
    VARIABLES.into_iter().find(|(name, _)| env::var(name).is_some()).map(|(_, host)| host)
}

fn way_out(host: Host) -> String {
    let request = match host {
        Host::Cursor => r#"with required_permissions: ["all"]"#,
        Host::Claude => "with dangerouslyDisableSandbox: true",
        Host::Codex => r#"with escalated permissions (sandbox_permissions: "require_escalated")"#,
        Host::Copilot => "and ask to bypass the sandbox for it",
    };
    format!(
        "run it outside the sandbox. Give it alone, with no pipe, redirection or cd, which our \
         permission entry does not cover. Put the subcommand first, and any argument that is not a plain \
         word in single quotes. If it is still stopped, run it {request}, or ask a person \
         to run: mergeseal install --project . --host {}",
        host.name()
    )
}

/// Returns the directories that a review must write in.
fn own_dirs() -> Vec<PathBuf> {
    let repo = Repo::find(Path::new(".")).ok().flatten();
    let mut dirs: Vec<_> = repo.iter().map(|repo| repo.common_dir().to_owned()).collect();
    dirs.extend(env::cache_dir());
    if let Ok(key) = env::secret_file()
        && !key.exists()
    {
        dirs.extend(key.parent().map(Path::to_owned));
    }
    dirs
}

/// Sandboxes differ in what `access` and a file's mode say, so the only test is to try.
fn is_closed(dir: &Path) -> bool {
    let Some(existing) = dir.ancestors().find(|dir| dir.is_dir()) else { return false };
    let trial = tempfile::Builder::new().prefix(file::PARTIAL_PREFIX).tempfile_in(existing);
    trial.is_err_and(|error| {
        matches!(error.kind(), ErrorKind::ReadOnlyFilesystem | ErrorKind::PermissionDenied)
    })
}
