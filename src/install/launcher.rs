//! The ways in which hosts start the hook, which need not find the same programs.

use std::path::Path;

use super::{Check, HOOK_COMMAND, Host};
use crate::env;
use crate::model::{Error, text};
use crate::process::{self, Command};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Launcher {
    /// As Cursor does on Unix.
    LoginShell,
    /// As Cursor does on Windows.
    PowerShell,
    /// As the others do, with the `PATH` that they were started with.
    Path,
}

impl Launcher {
    const CURSORS: Self =
        if cfg!(target_os = "windows") { Self::PowerShell } else { Self::LoginShell };
    pub const ALL: [Self; 2] = [Self::CURSORS, Self::Path];

    pub fn name(self) -> &'static str {
        match self {
            Self::LoginShell => "login shell",
            Self::PowerShell => "PowerShell",
            Self::Path => "PATH",
        }
    }

    /// Returns the check that `error` failed, with the line that cures it. It is only a note if
    /// none of `hosts` starts the hook this way.
    pub fn failure(self, error: &Error, hosts: &[Host]) -> Check {
        let program = process::find("mergeseal").or_else(|| process::own_program().ok());
        let dir = program.as_deref().and_then(Path::parent).unwrap_or(Path::new("."));
        let on_windows = format!(
            "Add {} to your account's Path variable, and start the host again",
            dir.display()
        );
        let dir = text::shell_word(&dir.to_string_lossy());
        let shell = env::path("SHELL").unwrap_or_default();
        let export = format!("export PATH={dir}:\"$PATH\"");
        let cure = match (self, shell.file_name().and_then(|name| name.to_str())) {
            (Self::PowerShell, _) => on_windows,
            (Self::Path, _) if cfg!(target_os = "windows") => on_windows,
            (_, Some("fish")) => format!("fish_add_path {dir}"),
            (Self::LoginShell, name) => format!("Add this line to ~/{}: {export}", profile(name)),
            (Self::Path, _) => format!(
                "Run {export} (or log in again, if your profile does that), then install again"
            ),
        };
        let who = match self {
            Self::LoginShell => "Cursor, which uses a login shell,",
            Self::PowerShell => "Cursor, which uses PowerShell,",
            Self::Path => "an agent started from this shell",
        };
        let check = Check::fail(self.name(), format!("{who} cannot run the hook: {error}"), cure);
        let matters = hosts.iter().any(|host| (*host == Host::Cursor) == (self == Self::CURSORS));
        if matters { check } else { check.optional() }
    }

    /// Returns the hook, set to be given `event`.
    pub(super) fn hook(self, event: &str) -> Command {
        match (self, env::path("SHELL").or_else(|| process::find("sh"))) {
            (Self::PowerShell, _) => through_powershell(event),
            (Self::LoginShell, Some(shell)) => {
                Command::new(shell).args(["-lc", HOOK_COMMAND]).input(event)
            }
            (Self::LoginShell, None) | (Self::Path, _) => {
                Command::new("mergeseal").arg("hook").input(event)
            }
        }
    }
}

/// Pipes the event in as Cursor does, which puts a byte-order mark before it and a line end after.
fn through_powershell(event: &str) -> Command {
    let script = format!(
        "$OutputEncoding = [System.Text.Encoding]::UTF8; \
         $env:MERGESEAL_EVENT | & {{ $input | {HOOK_COMMAND} }}"
    );
    Command::new(process::find("pwsh").unwrap_or_else(|| "powershell".into()))
        .args(["-NoProfile", "-NonInteractive", "-Command", &script])
        .env("MERGESEAL_EVENT", event)
}

/// Returns the file that `shell` reads at login.
fn profile(shell: Option<&str>) -> &'static str {
    let exists = |name: &&str| env::home().is_ok_and(|home| home.join(name).exists());
    match shell {
        Some("zsh") => ".zprofile",
        Some("bash") => {
            [".bash_profile", ".bash_login"].into_iter().find(exists).unwrap_or(".profile")
        }
        _ => ".profile",
    }
}
