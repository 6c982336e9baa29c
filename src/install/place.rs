//! Where an install goes: into one repository, or among a user's own settings.

use std::path::{Path, PathBuf};

use super::{Host, host};
use crate::model::{Error, Result, text};
use crate::policy::Policy;
use crate::project::Project;
use crate::{env, file, git_hook};

const ALLOW_MANIFEST: &str = "allowed";

pub enum Place {
    Project(Box<Project>),
    User {
        home: PathBuf,
        /// What `--target` named.
        target: Option<PathBuf>,
    },
}

impl Place {
    /// Returns the top of the worktree that holds `dir`.
    pub fn of_project(dir: &Path) -> Result<Self> {
        let project = Project::open(
            &dunce::canonicalize(dir)
                .map_err(|_| Error::usage(format!("There is no directory {}", dir.display())))?,
        )
        .map_err(|error| error.hint("Name a clone, or run `git init` there first"))?;
        if project.repo.root() == project.repo.common_dir() {
            return Err(Error::usage(format!("{} is a bare repository", dir.display()))
                .hint("Name one of its worktrees"));
        }
        Ok(Self::Project(project.into()))
    }

    /// `target` stands in for the home, unless it is named like a host's own directory.
    pub fn of_user(target: Option<&Path>) -> Result<Self> {
        let target = target.map(std::path::absolute).transpose()?;
        let home = match &target {
            Some(dir) if host_owning(dir).is_some() => dir.parent().unwrap_or(dir).into(),
            Some(dir) => dir.clone(),
            None => env::home()?,
        };
        Ok(Self::User { home: resolved(&home), target })
    }

    pub fn project(&self) -> Option<&Project> {
        match self {
            Self::Project(project) => Some(project),
            Self::User { .. } => None,
        }
    }

    pub fn root(&self) -> &Path {
        match self {
            Self::Project(project) => project.repo.root(),
            Self::User { home, .. } => home,
        }
    }

    /// Returns the host whose own directory `--target` named.
    pub fn sole_host(&self) -> Option<Host> {
        match self {
            Self::Project(_) => None,
            Self::User { target, .. } => host_owning(target.as_ref()?),
        }
    }

    pub(super) fn host_dir(&self, host: Host) -> PathBuf {
        let usual = self.root().join(host.dir_name());
        match self {
            Self::Project(_) if host == Host::Copilot => self.root().join(".github"),
            Self::User { target: None, .. } => env::moved_host_dir(host).unwrap_or(usual),
            Self::Project(_) | Self::User { .. } => usual,
        }
    }

    pub(super) fn hooks_file(&self, host: Host) -> PathBuf {
        self.host_dir(host).join(host::hooks_file(host))
    }

    /// Returns whether `path` is this install's to look after. A user may keep several directories
    /// for one host, and switch between them with its variable.
    pub(super) fn reaches(&self, path: &Path) -> bool {
        self.project().is_some()
            || Host::ALL.iter().any(|host| path.starts_with(self.host_dir(*host)))
    }

    /// Returns the path of the manifest. Each worktree and each `--target` has its own.
    pub(super) fn manifest_path(&self) -> Result<PathBuf> {
        let (dir, usual_root) = match self {
            Self::Project(project) => {
                (project.store.private().into(), project.repo.main_worktree())
            }
            Self::User { .. } => (env::config_dir()?, env::home().ok().map(|home| resolved(&home))),
        };
        Ok(if usual_root.as_deref() == Some(self.root()) {
            dir.join("install.json")
        } else {
            dir.join(format!("install-{}.json", text::digest(&self.root().to_string_lossy())))
        })
    }

    /// Returns whether the last install here was told to write no permission entries.
    pub fn has_declined_entries(&self) -> bool {
        self.manifest_path().is_ok_and(|path| super::Manifest::load(&path).no_allow)
    }

    /// Returns the user's settings in which this install's permission entries go.
    pub fn home(&self) -> Result<Self> {
        match self {
            Self::Project(_) => Self::of_user(None),
            Self::User { target, .. } => Self::of_user(target.as_deref()),
        }
    }

    /// Returns the path of the manifest of the permission entries in this home.
    pub(super) fn allow_manifest_path(&self) -> Result<PathBuf> {
        let own = self.manifest_path()?;
        let name = own.file_name().unwrap_or_default().to_string_lossy();
        Ok(own.with_file_name(name.replacen("install", ALLOW_MANIFEST, 1)))
    }

    /// Returns that path for each home that has one.
    pub(super) fn allow_manifests() -> Result<Vec<PathBuf>> {
        let mut paths = file::json_files(&env::config_dir()?);
        paths.retain(|path| {
            path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(ALLOW_MANIFEST))
        });
        Ok(paths)
    }

    /// Returns whether another worktree or `--target` has an install, which needs what they share.
    /// The main worktree has no equals: it stands for the whole repository.
    pub(super) fn has_siblings(&self) -> Result<bool> {
        let main_worktree = self.project().and_then(|project| project.repo.main_worktree());
        if main_worktree.as_deref() == Some(self.root()) {
            return Ok(false);
        }
        let own = self.manifest_path()?;
        let is_manifest = |path: &PathBuf| {
            path.file_name().is_some_and(|name| name.to_string_lossy().starts_with("install"))
        };
        Ok(file::json_files(own.parent().unwrap_or(&own))
            .iter()
            .any(|path| is_manifest(path) && *path != own))
    }

    /// Returns the globs to act on when there is no mergeseal to ask.
    pub(super) fn protected(&self) -> Vec<String> {
        self.project().map_or_else(|| Policy::default().protected, git_hook::fallback_branches)
    }

    /// Returns `path` from the root, so that a manifest outlives a move of the repository.
    pub(super) fn relative<'a>(&self, path: &'a Path) -> &'a Path {
        path.strip_prefix(self.root()).unwrap_or(path)
    }

    /// Returns `path` as a person should read it.
    pub fn show(&self, path: &Path) -> String {
        match self {
            Self::Project(_) => self.relative(path).display().to_string(),
            Self::User { .. } => path.display().to_string(),
        }
    }

    /// Returns `mergeseal VERB` with the flag that names this place.
    pub fn command(&self, verb: &str) -> String {
        let (flag, dir) = match self {
            Self::Project(project) => ("--project", project.repo.root()),
            Self::User { target: Some(target), .. } => ("--target", target.as_path()),
            Self::User { target: None, .. } => return format!("mergeseal {verb}"),
        };
        format!("mergeseal {verb} {flag} {}", text::shell_word(&dir.to_string_lossy()))
    }
}

/// Gives one spelling to all the names of `dir`, whether or not it exists yet.
fn resolved(dir: &Path) -> PathBuf {
    let through =
        |above| Some(dunce::canonicalize(above).ok()?.join(dir.strip_prefix(above).ok()?));
    dir.ancestors().find_map(through).unwrap_or_else(|| dir.into()).components().collect()
}

fn host_owning(dir: &Path) -> Option<Host> {
    Host::ALL.into_iter().find(|host| dir.ends_with(host.dir_name()))
}
