//! Turns commands and MCP calls into the moves of protected branches that they would make.

mod address;
mod advice;
mod api;
mod changes;
mod covered_remote;
mod dispatch;
mod forge_call;
mod gh;
mod git;
mod glab;
mod mcp;
mod merges;
mod other_tools;
mod pre_push;
mod printed;
mod pulls;
mod reader;
mod releases;
mod repositories;
mod simulated_repo;
mod stacks;
mod tags;
mod unasked;
mod writes;

use std::path::Path;
use std::rc::Rc;

use dispatch::Dispatcher;
pub use mcp::read_mcp;
pub use pre_push::read_pre_push;
use reader::Reader;

use crate::command::OtherTool;
use crate::git::Target;
use crate::model::{Oid, Reason};
use crate::project::{Project, Workspace};
use crate::shell;
use crate::store::armed::Armed;

/// One call that would move a protected branch of a covered repository.
pub struct Landing {
    /// The call as a person would recognise it, such as `gh pr merge 412`.
    pub spelling: String,
    pub effect: Effect,
    /// What to say first if the gate refuses it. By itself it refuses nothing.
    pub context: Option<Reason>,
}

pub enum Effect {
    Known {
        project: Rc<Project>,
        target: Target,
        update: Update,
    },
    /// What would land, or where, cannot be known before the call runs.
    Unknown {
        project: Option<Rc<Project>>,
        reason: Reason,
    },
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Update {
    /// Sets the branch to `commit`; only if `forced` may that drop commits.
    Push {
        commit: Oid,
        forced: bool,
    },
    /// Merges `commit` on the forge.
    Merge {
        commit: Oid,
        pull_request: Option<u64>,
    },
    Delete,
    /// Makes a protected tag. The target is the branch that has `commit`, or that it is meant for.
    Tag {
        name: String,
        commit: Oid,
    },
    /// Moves or deletes a protected tag.
    Retag {
        name: String,
    },
}

impl Update {
    /// Returns the commit that would land; `None` for a deletion.
    pub fn commit(&self) -> Option<&Oid> {
        match self {
            Self::Push { commit, .. } | Self::Merge { commit, .. } | Self::Tag { commit, .. } => {
                Some(commit)
            }
            Self::Delete | Self::Retag { .. } => None,
        }
    }
}

/// All that was learnt from one call.
#[derive(Default)]
pub struct Reading {
    pub landings: Vec<Landing>,
    /// Every simple command that could run, in order.
    pub commands: Vec<shell::Command>,
    /// Whether some of the text could not be followed, so that `commands` may lack some.
    pub incomplete: bool,
    /// The branches about whose auto-merge later pushes must ask the forge, or with `None` need not.
    arming: Vec<(Rc<Project>, String, Option<Armed>)>,
}

impl Reading {
    /// Notes which branches to ask the forge about. The call may yet not run, so it arms nothing.
    pub fn let_through(&self) {
        for (project, branch, armed) in &self.arming {
            // The call has been allowed by now, and a hook has no one to tell of a full disk.
            let _ = match armed {
                Some(armed) => project.store.arm(branch, armed),
                None => project.store.disarm(branch),
            };
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    Bash,
    PowerShell,
}

/// Reads a shell command that would start in `dir`.
pub fn read_shell(
    text: &str,
    dialect: Dialect,
    dir: Option<&Path>,
    workspace: &Workspace,
) -> Reading {
    let translated = (dialect == Dialect::PowerShell).then(|| shell::powershell::to_bash(text));
    let text = translated.as_deref().unwrap_or(text);
    // Nearly every command lands nothing, which a first walk shows without opening a repository.
    let mut dispatcher = Dispatcher::new(Reader::skimming(workspace, dir));
    let mut commands = shell::walk(text, dir, &mut dispatcher);
    if dispatcher.reader.wants_a_closer_look {
        dispatcher = Dispatcher::new(Reader::new(workspace, dir));
        commands = shell::walk(text, dir, &mut dispatcher);
    }
    Reading { commands, ..dispatcher.reader.reading }
}

/// Returns whether text that could not be understood might hold a push or a merge.
pub fn could_land(text: &str) -> bool {
    const SURE: [&str; 14] = [
        "send-pack",
        "git/refs",
        "repo sync",
        "mr accept",
        "mergepullrequest",
        "pullrequestautomerge",
        "enqueuepullrequest",
        "createcommitonbranch",
        "merge_pull_request",
        "merge_merge_request",
        "accept_merge_request",
        "push_files",
        "create_or_update_file",
        "/merge",
    ];
    let text = text.to_ascii_lowercase();
    let has = |word: &str| memchr::memmem::find(text.as_bytes(), word.as_bytes()).is_some();
    // Not `pushd`, `items.push(x)` or `mergeseal`.
    let has_verb = |verb: &str| {
        memchr::memmem::find_iter(text.as_bytes(), verb).any(|at| {
            !text[at + verb.len()..]
                .starts_with(|c: char| c.is_ascii_alphanumeric() || "(_".contains(c))
        })
    };
    (has("git") && has_verb("push"))
        || (["gh", "glab", "hub"].into_iter().any(has_verb) && has_verb("merge"))
        || (has("repos/") && (has("/contents/") || has_verb("/merges")))
        || SURE.into_iter().any(has_verb)
        || OtherTool::is_in(&text)
}
