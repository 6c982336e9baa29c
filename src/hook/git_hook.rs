//! Notices that git's `pre-push` hook has gone, and puts it back before anything can push.

use std::path::Path;

use super::{Event, EventKind, HookReply};
use crate::git::{self, Repo};
use crate::landing::Reading;
use crate::model::{Exit, Reason};
use crate::{env, git_hook, permissions};

/// A script can visit any number of repositories, and each look costs a little.
const MOST_WORKTREES: usize = 8;

/// Returns what to say if the hook cannot be put back. A call such as `ls` opens no repository.
pub fn keep_in_place(event: &Event, readings: &[Reading]) -> Option<HookReply> {
    let is_start = matches!(event.kind, EventKind::SessionStart);
    let mut dirs: Vec<&Path> = Vec::new();
    for command in readings.iter().flat_map(|reading| &reading.commands) {
        let dir = command.dir.as_deref().or(event.dir()).filter(|dir| dirs.last() != Some(dir));
        dirs.extend(dir.filter(|_| permissions::may_do_anything(command)));
    }
    if is_start {
        dirs.extend(event.dir().into_iter().chain(event.workspace.roots.iter().map(AsRef::as_ref)));
    }
    if dirs.is_empty() || env::in_review() {
        return None;
    }
    let mut tops: Vec<_> = dirs.into_iter().filter_map(git::worktree_root).collect();
    tops.sort();
    tops.dedup();
    let faults: Vec<_> = tops
        .into_iter()
        .take(MOST_WORKTREES)
        .filter_map(|top| {
            let repo = Repo::find(top).ok()??;
            // A new session also brings the rest up to date, such as the list of protected branches.
            let is_due =
                git_hook::is_installed(&repo) && (is_start || !git_hook::is_in_place(&repo));
            is_due.then(|| git_hook::repair(top).err())?
        })
        .collect();
    // What a person has chosen is said once in a session, and not at each call.
    let fault = faults.into_iter().find(|fault| is_start || fault.exit != Exit::Usage)?;
    let Reason { why, next, .. } = fault.into();
    let message = format!(
        "mergeseal cannot keep git's pre-push hook in place, so pushes from scripts may not be gated. {why}\nNext, for a person: {next}"
    );
    Some(if is_start { HookReply::Context(message) } else { HookReply::Notice(message) })
}
