//! What has been found in one call so far. The module of each program adds to it.

use std::path::Path;
use std::rc::Rc;

use super::pulls::Pulls;
use super::repositories::Repositories;
use super::{Effect, Landing, Reading};
use crate::model::Reason;
use crate::project::{Project, Workspace};

/// What the walks so far have learnt of the whole text.
#[derive(Clone, Copy, Default)]
pub struct Survey {
    pub could_switch_off_git_hook: bool,
    /// Whether a glance has found a step that moves a branch after a landing that it had judged.
    pub moves_after_a_landing: bool,
}

#[expect(clippy::struct_excessive_bools, reason = "they are independent")]
pub struct Reader<'a> {
    pub repositories: Repositories<'a>,
    pub pulls: Pulls,
    /// While skimming, no repository is opened and no program is started.
    pub is_skimming: bool,
    pub wants_a_closer_look: bool,
    /// Whether a call that was skimmed could move a branch, here or on a remote.
    pub has_skimmed_a_move: bool,
    pub survey: Survey,
    /// See [`super::Shell`].
    pub has_agents_environment: bool,
    /// How the call that is being read was spelt.
    pub spelling: String,
    pub reading: Reading,
}

impl<'a> Reader<'a> {
    pub fn new(workspace: &'a Workspace, start: Option<&'a Path>) -> Self {
        Self {
            repositories: Repositories::new(workspace, start),
            pulls: Pulls::default(),
            is_skimming: false,
            wants_a_closer_look: false,
            has_skimmed_a_move: false,
            survey: Survey::default(),
            has_agents_environment: false,
            spelling: String::new(),
            reading: Reading::default(),
        }
    }

    pub fn skimming(workspace: &'a Workspace, start: Option<&'a Path>) -> Self {
        Self { is_skimming: true, ..Self::new(workspace, start) }
    }

    /// Returns whether to leave a call unread for now. One that `matters` is read on the next walk.
    pub fn skims(&mut self, matters: bool) -> bool {
        self.wants_a_closer_look |= matters && self.is_skimming;
        self.is_skimming
    }

    /// Adds a landing, unless another way through the text has led to the same one.
    pub fn add(&mut self, effect: Effect, context: Option<Reason>) {
        let is_same = |old: &Landing| match (&old.effect, &effect) {
            (
                Effect::Known { project, target, update },
                Effect::Known { project: p, target: t, update: u },
            ) => (project.repo.common_dir(), target, update) == (p.repo.common_dir(), t, u),
            (Effect::Unknown { reason, .. }, Effect::Unknown { reason: other, .. }) => {
                reason == other
            }
            _ => false,
        };
        if !self.reading.landings.iter().any(is_same) {
            self.reading.landings.push(Landing {
                spelling: self.spelling.clone(),
                effect,
                context,
            });
        }
    }

    pub fn add_unknown(&mut self, project: Option<&Rc<Project>>, reason: Reason) {
        self.add(Effect::Unknown { project: project.cloned(), reason }, None);
    }

    /// Adds a landing that may be in any of the agent's repositories, unless none is covered.
    pub fn add_unplaced(&mut self, reason: Reason) {
        let projects = self.repositories.own_projects();
        let covered = projects.iter().find(|project| self.repositories.covers(project));
        if covered.is_some() || projects.is_empty() {
            self.add_unknown(covered, reason);
        }
    }
}
