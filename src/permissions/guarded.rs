//! The files on which the gate rests, which no agent may change.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use super::Content;
use super::effects::{Access, Touch};
use super::real_path::{RealPath, Relation};
use super::settings;
use crate::model::Reason;
use crate::policy::POLICY_FILE;
use crate::store::PRIVATE_DIR;
use crate::{env, file, git};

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
enum GuardedKind {
    Record,
    Policy,
    UserConfig,
    Program,
    PrePush,
    HookSettings,
}

struct Guarded {
    path: PathBuf,
    kind: GuardedKind,
    /// How many of the directories above it may not be removed either.
    shielded_levels: usize,
}

/// Checks the paths of one call. What it must look up, it looks up once.
pub struct Guard<'a> {
    dir: Option<&'a Path>,
    /// The whole command, where the content of a write cannot be told.
    text: &'a str,
    users_own: OnceCell<Vec<Guarded>>,
    key_size: OnceCell<Option<u64>>,
}

impl<'a> Guard<'a> {
    pub fn new(dir: Option<&'a Path>, text: &'a str) -> Self {
        Self { dir, text, users_own: OnceCell::new(), key_size: OnceCell::new() }
    }

    /// `path` is `touch.path`, made absolute.
    pub fn check(&self, path: &Path, touch: &Touch) -> Option<Reason> {
        let guesses = self.completions(&touch.path);
        [path]
            .into_iter()
            .chain(guesses.iter().map(PathBuf::as_path))
            .find_map(|path| self.check_access(path, &touch.access))
    }

    /// Returns what a path with an unknown start could be, if its end has one of our names in it.
    fn completions(&self, pattern: &str) -> Vec<PathBuf> {
        let names_ours = |end: &&str| end.contains(PRIVATE_DIR) || end.contains(file::REVIEW_DIR);
        let Some(end) = pattern.strip_prefix("*/").filter(names_ours) else { return Vec::new() };
        let top = self.dir.and_then(git::worktree_root);
        let config_home = env::config_dir().ok().and_then(|dir| Some(dir.parent()?.to_owned()));
        let starts = [
            top.map(Path::to_owned),
            top.map(|top| top.join(".git")),
            env::home().ok(),
            config_home,
        ];
        starts.into_iter().flatten().map(|start| start.join(end)).collect()
    }

    fn check_access(&self, path: &Path, access: &Access) -> Option<Reason> {
        match access {
            Access::Read | Access::Search => self.reads_key(path, access).then(|| {
                Reason::new(
                    "That would read mergeseal's key, with which reviews are sealed.",
                    "mergeseal status",
                )
            }),
            Access::Make | Access::Grant => None,
            Access::Remove => self.check_change(&RealPath::of_entry(path), &Content::Deleted),
            // A settings file may itself be a link into someone's dotfiles.
            Access::Write(content) => {
                let mut places = vec![RealPath::new(path), RealPath::of_entry(path)];
                places.dedup();
                places.iter().find_map(|place| self.check_change(place, content))
            }
        }
    }

    /// Costs one `stat` for most paths, since it is asked about every argument of every command.
    fn reads_key(&self, path: &Path, access: &Access) -> bool {
        let Ok(key) = env::secret_file() else { return false };
        let found = path.metadata().ok();
        let could_be = match &found {
            Some(found) if found.is_dir() => *access == Access::Search,
            Some(found) => {
                *self.key_size.get_or_init(|| Some(key.metadata().ok()?.len())) == Some(found.len())
            }
            None => RealPath::literal(path.into()).relation_to(&key) == Relation::Within,
        };
        could_be
            && match RealPath::new(path).relation_to(RealPath::new(&key).path()) {
                Relation::Within => true,
                Relation::Above(1) => key.parent() == env::config_dir().ok().as_deref(),
                Relation::Above(_) | Relation::Apart => false,
            }
    }

    fn check_change(&self, place: &RealPath, content: &Content) -> Option<Reason> {
        let of_project = self.of_project(place.path());
        let all = self.users_own.get_or_init(users_own).iter().chain(&of_project);
        all.into_iter().find_map(|guarded| {
            let is_hit = match place.relation_to(&guarded.path) {
                Relation::Within => true,
                Relation::Above(levels) => {
                    let is_there =
                        || guarded.path.exists() || place.path().ends_with(file::REVIEW_DIR);
                    *content == Content::Deleted && levels <= guarded.shielded_levels && is_there()
                }
                Relation::Apart => false,
            };
            if is_hit { self.objection(guarded, content) } else { None }
        })
    }

    fn objection(&self, guarded: &Guarded, content: &Content) -> Option<Reason> {
        let path = guarded.path.display();
        let for_person = |what: &str| {
            Some(Reason::for_person(
                format!("{path} is {what}, which only a person may change."),
                "tell the user what you would change, and why",
            ))
        };
        let text = || file::read_text(&guarded.path).ok().flatten().unwrap_or_default();
        match guarded.kind {
            GuardedKind::Record => Some(Reason::new(
                format!("{path} holds mergeseal's own records, which only mergeseal may change."),
                if *content == Content::Deleted {
                    "leave them: mergeseal flow finish ends a workflow, and mergeseal prune removes old records"
                } else {
                    "mergeseal status"
                },
            )),
            GuardedKind::Policy => for_person("the gate's policy"),
            GuardedKind::UserConfig => for_person("the user's own mergeseal configuration"),
            GuardedKind::Program => for_person("the gate's program"),
            GuardedKind::PrePush => {
                for_person("the gate's git hook").filter(|_| text().contains("mergeseal"))
            }
            GuardedKind::HookSettings => {
                settings::check_edit(&guarded.path, &text(), content, self.text)
            }
        }
    }

    fn of_project(&self, path: &Path) -> Vec<Guarded> {
        let mut all = Vec::new();
        let mut guard =
            |path, kind, shielded_levels| all.push(Guarded { path, kind, shielded_levels });
        let top = git::worktree_root(path).or(self.dir);
        // The git directory of a submodule or a bare repository has no fixed name.
        let is_git_dir = |dir: &&Path| dir.join("HEAD").is_file() && dir.join("objects").is_dir();
        let state = path
            .ancestors()
            .filter(|dir| dir.ends_with(PRIVATE_DIR) || dir.ends_with(file::REVIEW_DIR));
        let git_dir = state.filter_map(Path::parent).find(is_git_dir).map(Path::to_owned);
        for owner in top.into_iter().chain(git_dir.as_deref()) {
            for name in ["receipts", "session", "roles", "log.jsonl"] {
                guard(owner.join(file::REVIEW_DIR).join(name), GuardedKind::Record, 1);
            }
        }
        if let Some(git_dir) = git_dir.or_else(|| Some(top?.join(".git"))) {
            guard(git_dir.join(PRIVATE_DIR), GuardedKind::Record, 1);
            guard(git_dir.join("hooks/pre-push"), GuardedKind::PrePush, 1);
        }
        if let Some(top) = top {
            guard(top.join(POLICY_FILE), GuardedKind::Policy, 0);
            all.extend(hook_settings(top));
        }
        all
    }
}

fn users_own() -> Vec<Guarded> {
    let paths = [
        (env::config_dir().ok(), GuardedKind::UserConfig, 1),
        (env::secret_file().ok(), GuardedKind::UserConfig, 0),
        (env::state_dir().ok(), GuardedKind::Record, 0),
        (env::cache_dir().ok(), GuardedKind::Record, 0),
        (std::env::current_exe().ok(), GuardedKind::Program, 0),
    ];
    let own = paths.into_iter().filter_map(|(path, kind, shielded_levels)| {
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
