//! A repository together with its policy and its store, and which repositories the gate covers.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::git::{self, Change, Repo, Target};
use crate::model::{Oid, Result, SCHEMA_VERSION, Signer};
use crate::policy::{Mode, POLICY_FILE, Policy, Protected, Settings, Source};
use crate::store::Store;
use crate::{env, file};

/// The setting that `install --project` leaves in git's config.
pub const OPT_IN_SETTING: &str = "mergeseal.enabled";

pub struct Project {
    pub repo: Repo,
    pub store: Store,
    settings: OnceCell<Settings>,
}

impl Project {
    pub fn new(repo: Repo) -> Self {
        Self { store: Store::of(&repo), repo, settings: OnceCell::new() }
    }

    /// Opens the project that holds `dir`, if one does.
    pub fn find(dir: &Path) -> Result<Option<Self>> {
        Ok(Repo::find(dir)?.map(Self::new))
    }

    pub fn open(dir: &Path) -> Result<Self> {
        Repo::open(dir).map(Self::new)
    }

    /// Opens the project of the current directory.
    pub fn here() -> Result<Self> {
        Self::open(&std::env::current_dir()?)
    }

    /// For reports that must not touch the network. Call it before the policy is read.
    #[must_use]
    pub fn offline(self) -> Self {
        Self { repo: self.repo.offline(), ..self }
    }

    /// For CI, where the work tree is the change's own: the defaults stand in for a missing policy.
    pub fn ignoring_work_tree(self) -> Self {
        Self { settings: Settings::load_committed(&self.repo).into(), ..self }
    }

    /// For judging the past, by the policy that the default branch had at the tip of `target`.
    pub fn with_policy_at(self, target: &Target) -> Self {
        Self { settings: Settings::load_at(&self.repo, target).into(), ..self }
    }

    /// Reads the policy once, on first use: open the project again after a fetch.
    pub fn settings(&self) -> &Settings {
        self.settings.get_or_init(|| Settings::load(&self.repo))
    }

    pub fn policy(&self) -> Result<&Policy> {
        self.settings().policy.as_ref().map_err(Clone::clone)
    }

    pub fn protected(&self) -> &Protected {
        &self.settings().protected
    }

    /// Returns whose published records count. A work tree cannot name anyone: it may be the change's.
    pub fn signers(&self) -> &[Signer] {
        match self.settings().source {
            Source::Branch(_) => &self.settings().signers,
            Source::WorkTree(_) | Source::Defaults => &[],
        }
    }

    pub fn only_warns(&self) -> bool {
        self.policy().is_ok_and(|policy| policy.mode == Mode::Warn)
    }

    pub fn has_opted_in(&self) -> bool {
        self.repo.config(OPT_IN_SETTING) == Some("true")
            || self.settings().source != Source::Defaults
            || self.repo.root().join(POLICY_FILE).exists()
    }

    /// Returns the target that someone named. Unnamed, it is the checked-out branch if that is
    /// protected, and otherwise the default branch.
    pub fn target(&self, name: Option<&str>) -> Target {
        match self.repo.head_branch() {
            Some(branch) if name.is_none() => self.target_of(&branch),
            _ => self.repo.named_target(name),
        }
    }

    /// Like [`Self::target`], for work at `commit`. If that is the checked-out branch and its pull
    /// request is stacked on another, the unnamed target is that one's branch.
    pub fn target_for(&self, commit: &Oid, name: Option<&str>) -> Target {
        let repo = &self.repo;
        let stacked_on = || {
            let base = repo.config(&base_setting(&repo.head_branch()?))?;
            let target = repo.target(repo.main_remote(), base);
            (target.tip.is_some() && repo.reference("HEAD")? == *commit).then_some(target)
        };
        name.is_none().then(stacked_on).flatten().unwrap_or_else(|| self.target(name))
    }

    /// Notes the base of the pull request of `branch`, or that it has none. Git carries the note along
    /// when the branch is renamed, and drops it with the branch. It decides no landing.
    pub fn note_base(&self, branch: &str, base: Option<&str>) {
        let (repo, setting) = (&self.repo, base_setting(branch));
        let base = base.filter(|base| *base != repo.default_target().branch);
        if repo.config(&setting) != base {
            let change = match base {
                Some(base) => ["--", &setting, base],
                None => ["--unset", "--", &setting],
            };
            // Without the note the review is against the default branch, which is only dearer.
            let _ = repo.git(["config", "--local"]).args(change).run();
        }
    }

    /// Returns the usual target of `branch`, whichever one is checked out.
    pub fn target_of(&self, branch: &str) -> Target {
        let repo = &self.repo;
        if !self.protected().contains(branch) {
            return repo.default_target();
        }
        let tracked = repo.config(&format!("branch.{branch}.remote"));
        let remote = tracked.filter(|remote| repo.remotes().contains(remote));
        repo.target(remote.or_else(|| repo.main_remote()), branch)
    }

    /// Returns HEAD, measured against its usual target.
    pub fn head_change(&self) -> Result<Change> {
        let head = self.repo.commit("HEAD")?;
        self.repo.change(&head, &self.target_for(&head, None))
    }
}

fn base_setting(branch: &str) -> String {
    format!("branch.{branch}.mergeseal-base")
}

/// What a user-level install chose. Without one, the agent's workspace is covered.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Scope {
    pub schema_version: u32,
    /// Whether a workspace is covered even if it has not opted in.
    pub everywhere: bool,
}

impl Scope {
    pub fn new(everywhere: bool) -> Self {
        Self { schema_version: SCHEMA_VERSION, everywhere }
    }

    pub fn path() -> Result<PathBuf> {
        Ok(env::config_dir()?.join("scope.json"))
    }

    /// A file that cannot be read narrows nothing.
    fn is_narrowed() -> bool {
        let scope = Self::path().and_then(|path| file::read_json::<Self>(&path));
        scope.is_ok_and(|scope| scope.is_some_and(|scope| !scope.everywhere))
    }
}

/// The directories that an agent was given to work in.
#[derive(Debug, Clone, Default)]
pub struct Workspace {
    pub roots: Vec<PathBuf>,
}

impl Workspace {
    /// Returns whether the gate applies to `project`.
    pub fn covers(&self, project: &Project) -> bool {
        project.has_opted_in() || self.roots.iter().any(|root| root_covers(root, project))
    }
}

fn root_covers(root: &Path, project: &Project) -> bool {
    let Ok(root) = dunce::canonicalize(root) else { return false };
    let own = git::worktree_root(&root).and_then(|top| Project::find(top).ok().flatten());
    let is_same = own.as_ref().is_some_and(|own| {
        own.repo.common_dir() == project.repo.common_dir()
            || shares_a_remote(&own.repo, &project.repo)
    });
    let is_inside = project.repo.root().starts_with(&root);
    (is_same || is_inside) && (own.is_some_and(|own| own.has_opted_in()) || !Scope::is_narrowed())
}

/// A second clone of the workspace's repository lands on the same branches.
fn shares_a_remote(one: &Repo, other: &Repo) -> bool {
    let urls = |repo: &Repo| -> Vec<String> {
        let url = |remote| repo.config(&format!("remote.{remote}.url")).map(str::to_owned);
        repo.remotes().into_iter().filter_map(url).collect()
    };
    let theirs = urls(other);
    urls(one).iter().any(|url| theirs.contains(url))
}
