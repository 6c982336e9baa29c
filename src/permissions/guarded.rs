//! The files on which the gate rests, which no agent may change.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::effects::ModeChange;
use super::git_config;
use super::real_path::{RealPath, Relation};
use crate::policy::POLICY_FILE;
use crate::process;
use crate::store::PRIVATE_DIR;
use crate::{env, file, git, git_hook, platform};

/// The files, below a project or a home directory, in which hosts keep their hooks.
const HOOK_SETTINGS: [&str; 7] = [
    ".claude/settings.json",
    ".claude/settings.local.json",
    ".cursor/hooks.json",
    ".codex/hooks.json",
    ".github/hooks/mergeseal.json",
    ".copilot/hooks/mergeseal.json",
    ".copilot/settings.json",
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum GuardedKind {
    Record,
    Policy,
    UserConfig,
    Program,
    PrePush,
    GitConfig,
    LefthookSettings,
    HookSettings,
}

#[derive(Clone)]
pub struct Guarded {
    pub path: PathBuf,
    pub kind: GuardedKind,
    /// How many of the directories above it may not be removed either.
    pub shielded_levels: usize,
}

impl Guarded {
    /// Returns the paths by which a search could harm it: its own, those above, and those within.
    pub fn places(&self) -> Vec<PathBuf> {
        /// The files of one directory of records are named much alike.
        const SAMPLES: usize = 40;
        let is_there = self.path.exists();
        let mut places: Vec<PathBuf> =
            self.path.ancestors().filter(|_| is_there).map(Into::into).collect();
        if self.kind == GuardedKind::Record && !self.path.is_file() {
            // By the time that the search runs there may be one.
            places.push(self.path.join("record.json"));
        }
        let mut unread = vec![self.path.clone()];
        while let Some(dir) = unread.pop().filter(|_| places.len() < SAMPLES * SAMPLES) {
            for entry in dir.read_dir().into_iter().flatten().flatten().take(SAMPLES) {
                // A lock holds nothing, and is made again.
                if entry.file_name() != "locks" && entry.file_name() != "install.lock" {
                    unread.extend(
                        entry.file_type().is_ok_and(|it| it.is_dir()).then(|| entry.path()),
                    );
                    places.push(entry.path());
                }
            }
        }
        places
    }

    /// Returns whether `change`, made to `place`, would keep mergeseal or a host from using this.
    pub fn is_harmed_by(&self, change: ModeChange, place: &RealPath, relation: Relation) -> bool {
        let is_reached = relation == Relation::Within || change.is_recursive;
        let is_run = !matches!(
            self.kind,
            GuardedKind::Policy
                | GuardedKind::HookSettings
                | GuardedKind::GitConfig
                | GuardedKind::LefthookSettings
        );
        let is_plain_file =
            place.path().metadata().is_ok_and(|it| it.is_file() && !platform::is_executable(&it));
        let mut needed = ModeChange::READ;
        if relation != Relation::Within || (is_run && !is_plain_file) {
            needed |= ModeChange::RUN;
        }
        if is_reached && self.kind == GuardedKind::Record {
            needed |= ModeChange::WRITE;
        }
        let reaches_key = |key: PathBuf| match place.relation_to(RealPath::new(&key).path()) {
            Relation::Within => true,
            Relation::Above(_) => change.is_recursive,
            Relation::Apart => false,
        };
        let shares_key = change.shares
            && self.kind == GuardedKind::UserConfig
            && env::secret_file().is_ok_and(reaches_key);
        change.lost & needed != 0 || shares_key
    }
}

/// The hosts' settings in each worktree that has been looked at.
pub type KnownSettings = HashMap<PathBuf, Vec<Guarded>>;

/// Returns what is guarded in the repository that holds `path`, or else in `dir`.
pub fn of_project(path: &Path, dir: Option<&Path>, known: &mut KnownSettings) -> Vec<Guarded> {
    let mut all = Vec::new();
    let mut guard = |path, kind, shielded_levels| all.push(Guarded { path, kind, shielded_levels });
    let top = git::worktree_root(path).or(dir);
    // The git directory of a submodule or a bare repository has no fixed name.
    let is_git_dir = |dir: &&Path| dir.join("HEAD").is_file() && dir.join("objects").is_dir();
    let names = [PRIVATE_DIR, file::REVIEW_DIR, "hooks", "config"];
    let state = path.ancestors().filter(|dir| names.iter().any(|name| dir.ends_with(name)));
    let git_dir = state.filter_map(Path::parent).find(is_git_dir).map(Path::to_owned);
    for owner in top.into_iter().chain(git_dir.as_deref()) {
        for name in ["receipts", "session", "roles", "log.jsonl"] {
            guard(owner.join(file::REVIEW_DIR).join(name), GuardedKind::Record, 1);
        }
    }
    if let Some(git_dir) = git_dir.or_else(|| Some(top?.join(".git"))) {
        guard(git_dir.join(PRIVATE_DIR), GuardedKind::Record, 1);
        guard(git_dir.join("hooks/pre-push"), GuardedKind::PrePush, 1);
        guard(git_dir.join("hooks/pre-push.legacy"), GuardedKind::PrePush, 1);
        guard(git_dir.join("config"), GuardedKind::GitConfig, 0);
    }
    if path.ends_with("config.worktree") {
        guard(path.into(), GuardedKind::GitConfig, 0);
    }
    if let Some(top) = top {
        guard(top.join(POLICY_FILE), GuardedKind::Policy, 0);
        // Only where it could be the one meant, as there are many names to try.
        if path.to_string_lossy().contains("lefthook") {
            for settings in git_hook::lefthook_files(top) {
                guard(settings, GuardedKind::LefthookSettings, 0);
            }
        }
        all.extend_from_slice(known.entry(top.into()).or_insert_with(|| hook_settings(top)));
    }
    all
}

pub fn users_own() -> Vec<Guarded> {
    let paths = [
        (env::config_dir().ok(), GuardedKind::UserConfig, 1),
        (env::secret_file().ok(), GuardedKind::UserConfig, 0),
        (env::state_dir().ok(), GuardedKind::Record, 0),
        (env::cache_dir().ok(), GuardedKind::Record, 0),
        (process::own_program().ok(), GuardedKind::Program, 0),
    ];
    let gits =
        git_config::users_files().into_iter().map(|path| (Some(path), GuardedKind::GitConfig, 0));
    let own = paths.into_iter().chain(gits).filter_map(|(path, kind, shielded_levels)| {
        Some(Guarded { path: RealPath::new(&path?).path().into(), kind, shielded_levels })
    });
    let home = env::home().map(|home| RealPath::new(&home));
    own.chain(home.iter().flat_map(|home| hook_settings(home.path()))).collect()
}

/// Lists each file under its own name and, if it is a link, under its real one too.
fn hook_settings(owner: &Path) -> Vec<Guarded> {
    let paths = HOOK_SETTINGS.iter().flat_map(|name| {
        let path = owner.join(name);
        // Most of these do not exist, and `exists` finds that out in one system call.
        let real = path.exists().then(|| dunce::canonicalize(&path).ok()).flatten();
        [real.filter(|real| *real != path), Some(path)]
    });
    paths
        .flatten()
        .map(|path| Guarded { path, kind: GuardedKind::HookSettings, shielded_levels: 1 })
        .collect()
}
