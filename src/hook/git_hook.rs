//! Notices that git's `pre-push` hook has gone, and puts it back before anything can push.

use std::path::Path;

use super::{CallAssessment, Event, EventKind, HookReply};
use crate::git::{self, Repo};
use crate::model::{Error, Exit, Reason};
use crate::{env, git_hook, permissions};

/// A script can visit any number of repositories, and each look costs a little.
const MOST_WORKTREES: usize = 8;

#[derive(Default)]
pub struct Upkeep {
    pub has_repaired: bool,
    /// What to say if the hook cannot be put back.
    pub trouble: Option<HookReply>,
}

/// A call such as `ls` opens no repository.
pub fn keep_in_place(event: &Event, assessment: &CallAssessment) -> Upkeep {
    let is_start = matches!(event.kind, EventKind::SessionStart);
    let mut dirs: Vec<&Path> = Vec::new();
    for command in assessment.readings.iter().flat_map(|reading| &reading.commands) {
        let dir = command.dir.as_deref().or(event.dir()).filter(|dir| dirs.last() != Some(dir));
        dirs.extend(dir.filter(|_| permissions::may_do_anything(command)));
    }
    if is_start {
        dirs.extend(event.dir().into_iter().chain(event.workspace.roots.iter().map(AsRef::as_ref)));
    }
    if dirs.is_empty() || env::in_review() {
        return Upkeep::default();
    }
    let mut tops: Vec<_> = dirs.into_iter().filter_map(git::worktree_root).collect();
    tops.sort();
    tops.dedup();
    let repairs: Vec<_> = tops
        .into_iter()
        .take(MOST_WORKTREES)
        .filter_map(|top| {
            // A new session also brings the rest up to date, such as the list of protected branches.
            let is_due = |repo: &Repo| {
                git_hook::is_installed(repo) && (is_start || !git_hook::is_in_place(repo))
            };
            let is_due = match assessment.projects().find(|project| project.repo.root() == top) {
                Some(open) => is_due(&open.repo),
                None => is_due(&Repo::find(top).ok()??),
            };
            is_due.then(|| git_hook::repair(top))
        })
        .collect();
    let has_repaired = repairs.iter().any(Result::is_ok);
    // What a person has chosen is said once in a session, and not at each call.
    let mut faults = repairs.into_iter().filter_map(Result::err);
    let fault = faults.find(|fault| is_start || fault.exit != Exit::Usage);
    Upkeep { has_repaired, trouble: fault.map(|fault| trouble(fault, is_start)) }
}

fn trouble(fault: Error, is_start: bool) -> HookReply {
    let Reason { why, next, .. } = fault.into();
    let message = format!(
        "mergeseal cannot keep git's pre-push hook in place, so pushes from scripts may not be gated. {why}\nNext, for a person: {next}"
    );
    if is_start { HookReply::Context(message) } else { HookReply::Notice(message) }
}
