//! Turns commands and MCP calls into the moves of protected branches that they would make.

mod advice;
mod api;
mod changes;
mod covered_remote;
mod dispatch;
mod forge_call;
mod gh;
mod git;
mod glab;
mod jj;
mod mcp;
mod merges;
mod other_tools;
mod pre_push;
mod pulls;
mod reader;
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

use crate::git::Target;
use crate::model::{Oid, Reason};
use crate::project::{Project, Workspace};
use crate::shell::{self, Ending, STEPS, STEPS_OF_A_SKIM, Trees, Word};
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
    /// The pushes that could not be resolved, and that git's own hook will judge as they run.
    pub left_to_git: Vec<String>,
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

/// The shell that would run a command.
#[derive(Clone, Copy)]
pub struct Shell<'a> {
    pub dialect: Dialect,
    /// Where it is, if that is known.
    pub dir: Option<&'a Path>,
    /// Whether it has the environment that the host gave it, with the mark by which git's hook
    /// knows an agent.
    pub has_agents_environment: bool,
}

impl Shell<'_> {
    fn bash(&self, text: &str) -> Word {
        match self.dialect {
            Dialect::Bash => text.into(),
            Dialect::PowerShell => shell::powershell::to_bash(text).into(),
        }
    }
}

pub fn read_shell(text: &str, shell: Shell, workspace: &Workspace) -> Reading {
    let (text, mut trees) = (shell.bash(text), Trees::default());
    // Nearly every command lands nothing, which a first walk shows without opening a repository.
    let mut dispatcher = Dispatcher::new(Reader::skimming(workspace, shell.dir));
    let mut walk = shell::walk(&text, shell.dir, STEPS_OF_A_SKIM, &mut trees, &mut dispatcher);
    while dispatcher.reader.wants_a_closer_look {
        let survey = dispatcher.reader.survey;
        let Shell { has_agents_environment, dir, .. } = shell;
        dispatcher = Dispatcher::new(Reader {
            survey,
            has_agents_environment,
            ..Reader::new(workspace, dir)
        });
        walk = shell::walk(&text, dir, STEPS, &mut trees, &mut dispatcher);
    }
    let mut reading = dispatcher.reader.reading;
    reading.incomplete |= walk.is_incomplete;
    Reading { commands: walk.commands, ..reading }
}

/// Returns the states in which `text` could have left the shell.
pub fn endings(text: &str, shell: Shell) -> Vec<Ending> {
    let workspace = Workspace::default();
    let mut dispatcher = Dispatcher::new(Reader::skimming(&workspace, shell.dir));
    let (bash, mut trees) = (shell.bash(text), Trees::default());
    let mut walk = shell::walk(&bash, shell.dir, STEPS, &mut trees, &mut dispatcher);
    for ending in &mut walk.endings {
        ending.dir.take_if(|_| walk.is_incomplete && text.contains("cd "));
    }
    walk.endings
}
