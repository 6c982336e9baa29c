//! The repositories that one call is about. Each is opened once, however often it comes up.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::advice;
use super::changes::{Changes, Head, Made};
use super::covered_remote::CoveredRemote;
use super::simulated_repo::{RepoSource, SimulatedRepo};
use crate::forge::Address;
use crate::git_hook;
use crate::model::Result;
use crate::project::{Project, Workspace};
use crate::shell::Word;

pub struct Repositories<'a> {
    workspace: &'a Workspace,
    /// The directory that the call starts in.
    start: Option<&'a Path>,
    projects: Vec<(PathBuf, Option<Rc<Project>>)>,
    coverage: Vec<(PathBuf, bool)>,
    git_hooks: Vec<(PathBuf, bool)>,
}

impl<'a> Repositories<'a> {
    pub fn new(workspace: &'a Workspace, start: Option<&'a Path>) -> Self {
        Self { workspace, start, projects: Vec::new(), coverage: Vec::new(), git_hooks: Vec::new() }
    }

    /// Returns the worktree that holds `dir`, or `None` if that is surely in no repository.
    pub fn simulate(&mut self, dir: Option<&Path>, changes: &Changes) -> Option<SimulatedRepo> {
        let made =
            dir.and_then(|dir| dir.ancestors().find_map(|top| Some((top, changes.made.get(top)?))));
        let lost = |reason| (RepoSource::Lost(reason), PathBuf::from("?"), PathBuf::from("?"));
        let (source, key, top) = match (made, dir) {
            (Some((top, Made::Repository)), _) => (RepoSource::New, top.into(), top.into()),
            (Some((top, Made::Worktree(of))), _) => {
                let mut without = changes.clone();
                without.made.edit().remove(top);
                let simulated = self.simulate(Some(of), &without)?;
                (simulated.source, simulated.key, top.into())
            }
            (None, Some(dir)) => match self.project(dir.ancestors().find(|dir| dir.exists())?) {
                Ok(Some(project)) => {
                    let key = project.repo.common_dir().into();
                    let top = project.repo.root().into();
                    (RepoSource::OnDisk(project), key, top)
                }
                Ok(None) if dir.exists() => return None,
                Ok(None) => lost(advice::unknown_directory()),
                Err(error) => lost(error.into()),
            },
            (None, None) => lost(advice::unknown_directory()),
        };
        let neighbour = match source {
            RepoSource::OnDisk(_) => None,
            RepoSource::New | RepoSource::Lost(_) => self.own_projects().into_iter().next(),
        };
        let (inline, changes) = (Vec::new(), changes.clone());
        let mut simulated = SimulatedRepo { source, key, top, neighbour, inline, changes };
        if simulated.changes.is_blurred {
            simulated.forget_branches(advice::not_followed());
            simulated.check_out(Head::Branch(Word::unknown()));
        }
        Some(simulated)
    }

    fn project(&mut self, dir: &Path) -> Result<Option<Rc<Project>>> {
        if let Some((_, project)) = self.projects.iter().find(|(known, _)| known == dir) {
            return Ok(project.clone());
        }
        let project = Project::find(dir)?.map(Rc::new);
        self.projects.push((dir.into(), project.clone()));
        Ok(project)
    }

    /// Returns the repositories that the agent works in, the one it starts in first.
    pub fn own_projects(&mut self) -> Vec<Rc<Project>> {
        let dirs = self.start.into_iter().chain(self.workspace.roots.iter().map(PathBuf::as_path));
        let mut projects: Vec<Rc<Project>> = Vec::new();
        for project in dirs.filter_map(|dir| self.project(dir).ok().flatten()).collect::<Vec<_>>() {
            if projects.iter().all(|known| known.repo.common_dir() != project.repo.common_dir()) {
                projects.push(project);
            }
        }
        projects
    }

    /// A shell whose directory is unknown from the start is taken to be in the agent's repository.
    pub fn only_project_of_a_lost_shell(&mut self) -> Option<Rc<Project>> {
        let [project] = self.own_projects().try_into().ok()?;
        (self.start.is_none() && self.covers(&project)).then_some(project)
    }

    pub fn covers(&mut self, project: &Project) -> bool {
        once_for(project, &mut self.coverage, || self.workspace.covers(project))
    }

    pub fn has_git_hook(&mut self, project: &Project) -> bool {
        once_for(project, &mut self.git_hooks, || git_hook::is_in_place(&project.repo))
    }

    /// Finds the covered repository at `address`, looking from `simulated` and from the workspace.
    pub fn remote_at(
        &mut self,
        simulated: Option<&SimulatedRepo>,
        address: &Address,
    ) -> Option<CoveredRemote> {
        if let Some(RepoSource::OnDisk(project)) = simulated.map(|simulated| &simulated.source)
            && let Some(covered) = self.covered_remote(project, address)
        {
            return Some(covered);
        }
        self.own_projects().iter().find_map(|project| self.covered_remote(project, address))
    }

    fn covered_remote(
        &mut self,
        project: &Rc<Project>,
        address: &Address,
    ) -> Option<CoveredRemote> {
        let covered = CoveredRemote::at(project, address)?;
        self.covers(project).then_some(covered)
    }
}

fn once_for(project: &Project, answers: &mut Vec<(PathBuf, bool)>, ask: impl Fn() -> bool) -> bool {
    let root = project.repo.root();
    if let Some((_, answer)) = answers.iter().find(|(known, _)| known == root) {
        return *answer;
    }
    let answer = ask();
    answers.push((root.into(), answer));
    answer
}
