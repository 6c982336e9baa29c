//! Cursor's shell keeps its directory and its variables between calls, and tells the hook neither.
//! So after each command we work out where it has left the shell of its conversation.

use std::path::{Path, PathBuf};
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Event, EventKind, Host, Tool, ToolOutcome};
use crate::landing::{self, Dialect, Shell};
use crate::model::{Result, SCHEMA_VERSION, text};
use crate::shell::ExitStatus;
use crate::{env, file, git_hook};

/// With more possible directories than this, the directory counts as unknown.
const MOST_DIRS: usize = 4;
const KEPT_FOR: Duration = Duration::from_hours(30 * 24);

/// What is known of the shell of one conversation in Cursor.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct KeptShell {
    pub schema_version: u32,
    /// Each directory that it could be in; none if that is unknown.
    pub dirs: Vec<PathBuf>,
    /// Whether it has changed no variable on which git's hook rests.
    pub has_agents_environment: bool,
    /// A digest of the id of the last call. Each settings file that has our hook reports that call.
    pub last_call: Option<String>,
}

impl KeptShell {
    /// Returns the shell in which the command of `event` starts.
    pub fn of(event: &Event) -> Self {
        let mut shell = Self::stored(event);
        if let Some(cwd) = &event.cwd {
            shell.dirs = vec![cwd.clone()];
        }
        shell
    }

    fn stored(event: &Event) -> Self {
        // With several roots, a new shell could be in any.
        let (dirs, schema_version) = (event.workspace.roots.clone(), SCHEMA_VERSION);
        let new = Self { schema_version, dirs, has_agents_environment: true, last_call: None };
        match path(event).map(|path| file::read_json::<Self>(&path)) {
            None | Some(Ok(None)) => new,
            Some(Ok(Some(mut kept))) => {
                kept.dirs.retain(|dir| dir.is_dir());
                kept
            }
            Some(Err(_)) => Self { dirs: Vec::new(), ..new },
        }
    }

    /// Returns one shell for each directory that this one could be in.
    pub fn each(&self, dialect: Dialect) -> Vec<Shell<'_>> {
        let has_agents_environment = self.has_agents_environment;
        let shell = |dir| Shell { dialect, dir, has_agents_environment };
        if self.dirs.is_empty() {
            return vec![shell(None)];
        }
        self.dirs.iter().map(|dir| shell(Some(dir.as_path()))).collect()
    }
}

/// Takes note of a command that has run.
pub(super) fn follow(event: &Event) -> Result<()> {
    let (EventKind::AfterTool { tool: Tool::Shell { command, dialect }, outcome }, Some(path)) =
        (&event.kind, path(event))
    else {
        return Ok(());
    };
    let (stored, start) = (KeptShell::stored(event), KeptShell::of(event));
    let call = event.call_id.as_deref().map(text::digest);
    let ruled_out = match outcome {
        _ if call.is_some() && call == stored.last_call => return Ok(()),
        ToolOutcome::Refused => return Ok(()),
        ToolOutcome::Succeeded => Some(ExitStatus::Failure),
        ToolOutcome::Failed | ToolOutcome::Unfinished => None,
    };
    let mut endings: Vec<_> = start
        .each(*dialect)
        .into_iter()
        .flat_map(|shell| landing::endings(command, shell))
        .collect();
    if endings.iter().any(|ending| Some(ending.status) != ruled_out) {
        endings.retain(|ending| Some(ending.status) != ruled_out);
    }

    let mut next = stored.clone();
    // Nearly every session changes `PATH`, and git's hook refuses by itself if that hides mergeseal.
    let mut changed = endings.iter().flat_map(|ending| &ending.changed_variables);
    next.has_agents_environment &= !changed.any(|name| name != "PATH" && git_hook::is_switch(name));
    next.dirs =
        endings.into_iter().map(|ending| ending.dir).collect::<Option<_>>().unwrap_or_default();
    if *outcome == ToolOutcome::Unfinished && !next.dirs.is_empty() {
        // Whether the next command goes to the shell that ran this one is not known.
        next.dirs = if stored.dirs.is_empty() {
            Vec::new()
        } else {
            [&stored.dirs[..], &next.dirs].concat()
        };
    }
    next.dirs.sort();
    next.dirs.dedup();
    if next.dirs.len() > MOST_DIRS.max(event.workspace.roots.len()) {
        next.dirs.clear();
    }
    if next == stored {
        return Ok(());
    }
    if !path.exists() {
        forget_old(&path);
    }
    file::write_json(&path, &KeptShell { last_call: call, ..next })
}

fn path(event: &Event) -> Option<PathBuf> {
    let conversation = event.caller.session.as_ref().filter(|_| event.host == Host::Cursor)?;
    Some(env::state_dir().ok()?.join("shells").join(text::digest(conversation) + ".json"))
}

fn forget_old(beside: &Path) {
    for path in beside.parent().map(file::json_files).unwrap_or_default() {
        let age = path.metadata().and_then(|found| found.modified()).map(|time| time.elapsed());
        if matches!(age, Ok(Ok(age)) if age > KEPT_FOR) {
            let _ = file::remove(&path);
        }
    }
}
