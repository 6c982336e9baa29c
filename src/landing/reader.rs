//! Gathers the landings of one call, and holds the repositories that it had to open.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::changes::{Changes, Made};
use super::view::{Ground, View};
use super::{Effect, Landing, Reading, advice, could_land, gh, printed, releases};
use crate::model::{Reason, Result};
use crate::project::{Project, Workspace};
use crate::shell::{Answer, Call, Programs, Word};

pub struct Reader<'a> {
    workspace: &'a Workspace,
    start: Option<&'a Path>,
    /// While skimming, no repository is opened and no program is started.
    is_skimming: bool,
    pub wants_a_closer_look: bool,
    projects: Vec<(PathBuf, Option<Rc<Project>>)>,
    coverage: Vec<(PathBuf, bool)>,
    printed: printed::Sources,
    pub pulls: gh::Pulls,
    /// How the call that is being read was spelt.
    pub spelling: String,
    pub reading: Reading,
}

impl<'a> Reader<'a> {
    pub fn new(workspace: &'a Workspace, start: Option<&'a Path>) -> Self {
        Self {
            workspace,
            start,
            is_skimming: false,
            wants_a_closer_look: false,
            projects: Vec::new(),
            coverage: Vec::new(),
            printed: printed::Sources::default(),
            pulls: gh::Pulls::default(),
            spelling: String::new(),
            reading: Reading::default(),
        }
    }

    pub fn skimming(workspace: &'a Workspace, start: Option<&'a Path>) -> Self {
        Self { is_skimming: true, ..Self::new(workspace, start) }
    }

    /// Returns whether to leave a call unread for now. One that `matters` is read on the next walk.
    pub fn skims(&mut self, matters: bool) -> bool {
        self.wants_a_closer_look |= matters;
        self.is_skimming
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
        let is_on_disk = matches!(ground, Ground::OnDisk(_));
        let neighbour = (!is_on_disk).then(|| self.own_projects().into_iter().next()).flatten();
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
        let projects = self.own_projects();
        let covered = projects.iter().find(|project| self.covers(project));
        if covered.is_some() || projects.is_empty() {
            self.add_unknown(covered, reason);
        }
    }
}

impl Programs for Reader<'_> {
    type Facts = Changes;

    fn run(&mut self, call: &Call, changes: &Changes) -> Answer<Changes> {
        if let Some(source) = self.printed.watch(call)
            && !self.skims(true)
        {
            self.unreadable(source.as_str(), "a program prints it for a shell to run");
        }
        let has = |wanted: &[&str]| {
            call.words[1..]
                .windows(wanted.len())
                .any(|words| words.iter().zip(wanted).all(|(word, wanted)| word == *wanted))
        };
        let program = match call.words[0].program() {
            // `"$GIT" push origin main` is a push, and `"$EDITOR" file` is not.
            name if Word::from(name).is_opaque() && has(&["pr", "merge"]) => "gh",
            name if Word::from(name).is_opaque()
                && super::git::looks_like_a_push(&call.words[1..]) =>
            {
                "git"
            }
            name => name,
        };
        let read = match program {
            "git" | "hub" => Self::git,
            "git-push" | "git-send-pack" => Self::dashed_git,
            "gh" => Self::gh,
            "glab" => Self::glab,
            "curl" | "wget" | "http" | "https" | "xh" => Self::http,
            "mergeseal" if has(&["review"]) && !self.is_skimming => {
                return Answer::leaves(Changes { has_reviewed: true, ..changes.clone() });
            }
            _ if !self.is_skimming => {
                return releases::apply(self, call, changes).unwrap_or_default();
            }
            _ => return Answer::default(),
        };
        if !self.is_skimming {
            self.spelling = advice::spell(call.words);
        }
        read(self, call, changes)
    }

    fn unreadable(&mut self, text: &str, why: &str) {
        self.reading.incomplete = true;
        // A shell's start-up file is often not bash, and often has an alias for a push.
        let is_idle = |line: &str| {
            line.starts_with('#') || (line.starts_with("alias ") && !line.contains([';', '&']))
        };
        let lines: Vec<_> = text.lines().filter(|line| !is_idle(line.trim_start())).collect();
        if could_land(&lines.join("\n")) {
            let line = lines.into_iter().find(|line| could_land(line)).unwrap_or(text);
            self.spelling = advice::spell(
                &line.split_whitespace().take(24).map(Word::from).collect::<Vec<_>>(),
            );
            self.add_unplaced(advice::unreadable(why));
        }
    }
}
