//! The repositories that one call is about. Each is opened once, however often it comes up.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::address::Address;
use super::advice;
use super::changes::{Changes, Made};
use super::site::Site;
use super::view::{Ground, View};
use crate::model::Result;
use crate::project::{Project, Workspace};

pub struct Repositories<'a> {
    workspace: &'a Workspace,
    /// The directory that the call starts in.
    start: Option<&'a Path>,
    projects: Vec<(PathBuf, Option<Rc<Project>>)>,
    coverage: Vec<(PathBuf, bool)>,
}

impl<'a> Repositories<'a> {
    pub fn new(workspace: &'a Workspace, start: Option<&'a Path>) -> Self {
        Self { workspace, start, projects: Vec::new(), coverage: Vec::new() }
    }

    /// Returns the worktree that holds `dir`, or `None` if that is surely in no repository.
    pub fn view(&mut self, dir: Option<&Path>, changes: &Changes) -> Option<View> {
        let made =
            dir.and_then(|dir| dir.ancestors().find_map(|top| Some((top, changes.made.get(top)?))));
        let lost = |reason| (Ground::Lost(reason), PathBuf::from("?"), PathBuf::from("?"));
        let (ground, key, top) = match (made, dir) {
            (Some((top, Made::Repository)), _) => (Ground::New, top.into(), top.into()),
            (Some((top, Made::Worktree(of))), _) => {
                let mut without = changes.clone();
                without.made.edit().remove(top);
                let view = self.view(Some(of), &without)?;
                (view.ground, view.key, top.into())
            }
            (None, Some(dir)) => match self.project(dir.ancestors().find(|dir| dir.exists())?) {
                Ok(Some(project)) => {
                    let (key, top) = (project.repo.common_dir().into(), project.repo.root().into());
                    (Ground::OnDisk(project), key, top)
                }
                Ok(None) if dir.exists() => return None,
                Ok(None) => lost(advice::unknown_directory()),
                Err(error) => lost(error.into()),
            },
            (None, None) => lost(advice::unknown_directory()),
        };
        let neighbour = match ground {
            Ground::OnDisk(_) => None,
            Ground::New | Ground::Lost(_) => self.own_projects().into_iter().next(),
        };
        Some(View { ground, key, top, neighbour, inline: Vec::new(), changes: changes.clone() })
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

    pub fn covers(&mut self, project: &Project) -> bool {
        let root = project.repo.root();
        if let Some((_, covered)) = self.coverage.iter().find(|(known, _)| known == root) {
            return *covered;
        }
        let covered = self.workspace.covers(project);
        self.coverage.push((root.into(), covered));
        covered
    }

    /// Finds the covered repository at `address`, looking from `view` and from the workspace.
    pub fn site_at(&mut self, view: Option<&View>, address: &Address) -> Option<Site> {
        if let Some(Ground::OnDisk(project)) = view.map(|view| &view.ground)
            && let Some(site) = self.covered_site(project, address)
        {
            return Some(site);
        }
        self.own_projects().iter().find_map(|project| self.covered_site(project, address))
    }

    fn covered_site(&mut self, project: &Rc<Project>, address: &Address) -> Option<Site> {
        let site = Site::at(project, address)?;
        self.covers(project).then_some(site)
    }
}
