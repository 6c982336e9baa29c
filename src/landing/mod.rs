//! Turns commands and MCP calls into the moves of protected branches that they would make.

use std::path::Path;
use std::rc::Rc;

use serde_json::Value;

use crate::git::Target;
use crate::model::{Oid, Reason};
use crate::project::{Project, Workspace};
use crate::shell;

/// One call that would move a protected branch of a covered repository.
pub struct Landing {
    /// The call as a person would recognise it, such as `gh pr merge 412`.
    pub spelling: String,
    pub effect: Effect,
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
}

/// All that was learnt from one call.
#[derive(Default)]
pub struct Reading {
    pub landings: Vec<Landing>,
    /// Every simple command that could run, in order.
    pub commands: Vec<shell::Command>,
    /// Whether some of the text could not be followed, so that `commands` may lack some.
    pub incomplete: bool,
}

impl Reading {
    /// Records what follows from the call being let through, such as an armed auto-merge.
    pub fn let_through(&self) {}
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    Bash,
    PowerShell,
}

/// Reads a shell command that would start in `dir`.
pub fn read_shell(
    _text: &str,
    _dialect: Dialect,
    _dir: Option<&Path>,
    _workspace: &Workspace,
) -> Reading {
    Reading::default()
}

/// Reads a call to an MCP tool, whose name has no server prefix.
pub fn read_mcp(
    _tool: &str,
    _input: &Value,
    _dir: Option<&Path>,
    _workspace: &Workspace,
) -> Reading {
    Reading::default()
}

/// Reads what git gives its `pre-push` hook: the remote's name or URL, and the lines on stdin.
pub fn read_pre_push(_project: &Rc<Project>, _remote: &str, _updates: &str) -> Reading {
    Reading::default()
}

/// Returns whether text that could not be understood might hold a push or a merge.
pub fn could_land(text: &str) -> bool {
    text.contains("push") || text.contains("merge")
}
