//! What this process may not do while it may be running on the strength of our permission entry.
//!
//! `install` lets a few commands past a host's prompt and out of its sandbox. The author of a change
//! chooses their arguments and writes the files around them. So such a command is *confined*: it
//! runs nothing of the author's, and touches no file outside the repository on the author's word.
//!
//! This is state of the whole process, and the doors to git and to child processes consult it. A
//! value that was passed from call to call could be forgotten by one of them.

use std::ffi::OsString;
use std::path::{Component, Path, PathBuf};
use std::sync::OnceLock;

use crate::env;
use crate::model::{Error, Result, text};

/// The subcommands that the permission entries name.
pub const ALLOWED_COMMANDS: [&str; 6] =
    ["review", "review-backend", "status", "show", "log", "explain"];

/// Tells a worker that the command which started it was confined.
pub const VARIABLE: &str = "MERGESEAL_CONFINED";

static CURRENT: OnceLock<Confinement> = OnceLock::new();

pub struct Confinement {
    /// The real path of the worktree, in which the author can write.
    pub root: PathBuf,
    /// Whether the gate is on there. If not, it may be any repository on this machine.
    pub is_set_up: bool,
    /// False if the author may have told git which program to reach a remote with.
    pub may_reach_remotes: bool,
}

impl Confinement {
    /// Confines this process and its workers, for good.
    pub fn enter(self) {
        CURRENT.get_or_init(|| self);
    }

    pub fn current() -> Option<&'static Self> {
        CURRENT.get()
    }

    /// Fails unless the author may name files of this worktree to be read or written.
    pub fn require_set_up(&self) -> Result<()> {
        if self.is_set_up {
            return Ok(());
        }
        let root = text::shell_word(&self.root.to_string_lossy());
        Err(Error::usage(format!(
            "mergeseal is not set up in {root}, so our permission entry does not cover its files"
        ))
        .next(format!("ask a person to run: mergeseal install --project {root}")))
    }

    /// Returns `path` from the top of the worktree, if that is where it really leads. It need not
    /// exist yet.
    pub fn inside(&self, path: &Path) -> Option<PathBuf> {
        let path = std::path::absolute(path).ok()?;
        let (existing, real) =
            path.ancestors().find_map(|dir| Some((dir, dunce::canonicalize(dir).ok()?)))?;
        let rest = path.strip_prefix(existing).ok()?;
        if rest.components().any(|part| part == Component::ParentDir) {
            return None;
        }
        Some(real.strip_prefix(&self.root).ok()?.join(rest))
    }

    /// Returns `PATH` without the directories of the worktree, such as a virtualenv's, where the
    /// author could put a `git` or a reviewer.
    pub fn search_path(&self) -> OsString {
        // Someone who keeps their home in git would be left with none of their own programs.
        let is_home = env::home().is_ok_and(|home| self.inside(&home).is_some());
        let is_authors = |dir: &Path| dir.is_relative() || (!is_home && self.inside(dir).is_some());
        let all = env::path("PATH").unwrap_or_default();
        let kept = std::env::split_paths(&all).filter(|dir| !is_authors(dir));
        std::env::join_paths(kept).unwrap_or_default()
    }
}
