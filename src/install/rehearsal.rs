//! A scratch repository in which to ask the registered command about a landing, as a host would.
//!
//! The user's own repository will not do: it may hold nothing unreviewed, and a made-up event
//! must not reach its log or count as a sign of life from a host.

use std::ffi::OsStr;
use std::path::PathBuf;
use std::time::Duration;

use serde_json::{Value, json};
use tempfile::TempDir;

use super::{Check, HOOK_COMMAND};
use crate::model::{Error, Result, text};
use crate::policy::POLICY_FILE;
use crate::process::{self, Command};
use crate::{env, file, git};

/// The landing: it merges `feature` into `main` on the remote, and needs no forge.
const MERGE: &str = "git push origin feature:main";

/// How a host starts the hook.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Launcher {
    /// As Cursor does.
    LoginShell,
    /// As the others do, with the `PATH` that they were started with.
    Path,
}

pub struct Rehearsal {
    scratch: TempDir,
}

impl Rehearsal {
    /// Returns a repository whose `feature` is one unreviewed commit ahead of `origin/main`.
    pub fn new() -> Result<Self> {
        let rehearsal = Self { scratch: tempfile::Builder::new().prefix("mergeseal-").tempdir()? };
        file::write(&rehearsal.repo().join(POLICY_FILE), "")?;
        rehearsal.git(["init", "--template=", "--initial-branch=feature"]).run()?;
        rehearsal.git(["remote", "add", "origin", "."]).run()?;
        let base = commit("refs/remotes/origin/main", None, "Hello.");
        let change =
            commit("refs/heads/feature", Some("refs/remotes/origin/main"), "Hello, world.");
        rehearsal.git(["fast-import"]).input(base + &change).run()?;
        Ok(rehearsal)
    }

    /// Sends the merge to the registered command. Returns the refusal, or `None` if it passed.
    pub fn ask(&self, launcher: Launcher) -> Result<Option<String>> {
        let event = json!({
            "hook_event_name": "beforeShellExecution", "cursor_version": "0", "conversation_id": "",
            "workspace_roots": [self.repo()], "cwd": "", "command": MERGE,
        });
        let shell = env::path("SHELL").or_else(|| process::find("sh"));
        let hook = match shell.filter(|_| launcher == Launcher::LoginShell) {
            Some(shell) => Command::new(shell).args(["-lc", HOOK_COMMAND]),
            None => Command::new("mergeseal").arg("hook"),
        };
        let hook = self.contain(hook).input(event.to_string()).timeout(Duration::from_mins(1));
        let printed = hook.run()?.text();
        // A profile may print before the hook does.
        let mut starts = printed.match_indices('{').map(|(at, _)| &printed[at..]);
        let reply = starts.find_map(|rest| {
            serde_json::Deserializer::from_str(rest)
                .into_iter::<Value>()
                .next()?
                .ok()
                .filter(|reply| reply["permission"].is_string())
        });
        let reply =
            reply.ok_or_else(|| Error::failed(format!("`{HOOK_COMMAND}` gave no answer")))?;
        Ok((reply["permission"] == "deny")
            .then(|| reply["user_message"].as_str().unwrap_or_default().into()))
    }

    /// Returns the failure of `launcher` to run the hook, with the line that cures it.
    pub fn unreachable(launcher: Launcher, error: &Error) -> Check {
        let dir = process::find("mergeseal").or_else(|| std::env::current_exe().ok());
        let dir = dir.as_deref().and_then(std::path::Path::parent).unwrap_or(".".as_ref());
        let dir = text::shell_word(&dir.to_string_lossy());
        let cure = match env::path("SHELL")
            .as_deref()
            .and_then(std::path::Path::file_name)
            .and_then(OsStr::to_str)
        {
            Some("fish") => format!("fish_add_path {dir}"),
            shell => format!("Add this line to {}: export PATH={dir}:\"$PATH\"", profile(shell)),
        };
        let (name, who) = match launcher {
            Launcher::LoginShell => ("login shell", "Cursor, which uses a login shell,"),
            Launcher::Path => ("PATH", "An agent started from here"),
        };
        Check::fail(name, format!("{who} cannot run the hook: {error}"), cure)
    }

    fn repo(&self) -> PathBuf {
        self.scratch.path().join("repo")
    }

    fn git<'a>(&self, args: impl IntoIterator<Item = &'a str>) -> Command {
        git::command(&self.repo(), args)
    }

    /// Keeps what `command` stores, and the key that it seals with, inside the scratch directory.
    fn contain(&self, command: Command) -> Command {
        let scratch = self.scratch.path();
        command
            .dir(self.repo())
            .env("XDG_STATE_HOME", scratch.join("state"))
            .env("MERGESEAL_SECRET_FILE", scratch.join("secret"))
    }
}

/// Returns the file that `shell` reads at login.
fn profile(shell: Option<&str>) -> &'static str {
    let exists = |name: &&str| env::home().is_ok_and(|home| home.join(&name[2..]).exists());
    match shell {
        Some("zsh") => "~/.zprofile",
        Some("bash") => {
            ["~/.bash_profile", "~/.bash_login"].into_iter().find(exists).unwrap_or("~/.profile")
        }
        _ => "~/.profile",
    }
}

/// Returns a commit in the language of `git fast-import`, which needs no identity and runs no hook.
fn commit(reference: &str, parent: Option<&str>, greeting: &str) -> String {
    let from = parent.map(|parent| format!("from {parent}\n")).unwrap_or_default();
    format!(
        "commit {reference}\ncommitter mergeseal <> 0 +0000\ndata <<END\nSay \"{greeting}\"\nEND\n{from}\
         M 644 inline greet.sh\ndata <<END\necho '{greeting}'\nEND\n"
    )
}
