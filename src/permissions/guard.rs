//! Tells what would harm a guarded file from what only comes near one.

use std::cell::{OnceCell, RefCell};
use std::path::{Path, PathBuf};

use super::effects::{Access, Search, Touch};
use super::guarded::{Guarded, GuardedKind, KnownSettings, of_project, users_own};
use super::real_path::{RealPath, Relation};
use super::restore::Restored;
use super::{Content, git_config, settings};
use crate::model::Reason;
use crate::shell::Word;
use crate::store::PRIVATE_DIR;
use crate::{env, file, git, git_hook};

/// Checks the paths of one call. What it must look up, it looks up once.
pub struct Guard<'a> {
    dir: Option<&'a Path>,
    /// The whole command, where the content of a write cannot be told.
    text: &'a str,
    users_own: OnceCell<Vec<Guarded>>,
    settings: RefCell<KnownSettings>,
    key_size: OnceCell<Option<u64>>,
}

impl<'a> Guard<'a> {
    pub fn new(dir: Option<&'a Path>, text: &'a str) -> Self {
        Self {
            dir,
            text,
            users_own: OnceCell::new(),
            settings: RefCell::default(),
            key_size: OnceCell::new(),
        }
    }

    /// `path` is `touch.path`, made absolute.
    pub fn check(&self, path: &Path, touch: &Touch) -> Option<Reason> {
        let guesses = self.completions(&touch.path);
        [path]
            .into_iter()
            .chain(guesses.iter().map(PathBuf::as_path))
            .find_map(|path| self.check_access(path, &touch.access))
    }

    /// Checks what is done to the files that `search` finds. `path` stands for all of them.
    pub fn check_found(&self, search: &Search, path: &Path, touch: &Touch) -> Option<Reason> {
        let root = RealPath::new(path.parent()?);
        let is_plain = !Word::from(search.root.as_str()).pattern().contains(['*', '?', '[']);
        let of_project = of_project(root.path(), self.dir, &mut self.settings.borrow_mut());
        let all: Vec<_> = self.users_own.get_or_init(users_own).iter().chain(&of_project).collect();
        if !is_plain
            || all.iter().any(|guarded| root.relation_to(&guarded.path) == Relation::Within)
        {
            return self.check(path, touch);
        }
        // A sweep of a whole project is ordinary work, unless it asks for one of our files by name,
        // or deletes by a pattern that takes in a file which sets the gate up.
        let is_sweep = git::worktree_root(root.path()).is_none_or(|top| top == root.path())
            && !root.path().ends_with(".git")
            && !all.iter().any(|guarded| {
                guarded.path.parent() == Some(root.path()) && guarded.shielded_levels > 0
            });
        let mut places: Vec<_> = all
            .iter()
            .filter(|it| it.path.starts_with(root.path()))
            .flat_map(|it| it.places())
            .collect();
        places.sort();
        places.dedup();
        let is_deleted_setup = |place: &PathBuf| {
            touch.access == Access::Remove
                && all.iter().any(|it| it.path == *place && it.kind != GuardedKind::Record)
                && search.fits_name(place)
        };
        let is_picked = |place: &&PathBuf| {
            place.strip_prefix(root.path()).is_ok_and(|below| search.may_pick(place, below))
                && (!is_sweep || search.names(place) || is_deleted_setup(place))
        };
        places.iter().filter(is_picked).find_map(|place| self.check_access(place, &touch.access))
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
            Access::Make => None,
            Access::Mode(change) => {
                let place = RealPath::new(path);
                self.first_objection(&place, |guarded, relation| {
                    let is_near = match relation {
                        Relation::Within => true,
                        Relation::Above(levels) => {
                            levels <= guarded.shielded_levels && guarded.path.exists()
                        }
                        Relation::Apart => false,
                    };
                    let is_harmed = is_near && guarded.is_harmed_by(*change, &place, relation);
                    is_harmed.then(|| self.objection(guarded, &Content::Deleted))?
                })
            }
            Access::Restore(revision) => {
                self.first_objection(&RealPath::of_entry(path), |guarded, relation| {
                    (relation == Relation::Within)
                        .then(|| self.check_restore(guarded, revision.as_deref()))?
                })
            }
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
        self.first_objection(place, |guarded, relation| {
            let is_hit = match relation {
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

    fn check_restore(&self, guarded: &Guarded, revision: Option<&str>) -> Option<Reason> {
        let restored = Restored::of(&guarded.path, revision)?;
        let is_harmless = match (&restored.content, guarded.kind) {
            (Content::Whole(text), _)
                if file::read(&guarded.path)
                    .is_ok_and(|now| now.as_deref() == Some(text.as_bytes())) =>
            {
                true
            }
            // The copy in the work tree counts only while the default branch has none.
            (Content::Whole(_), GuardedKind::Policy) => {
                restored.is_established && restored.is_on_default_branch
            }
            // Its entries may be those of another release.
            (Content::Whole(text), GuardedKind::HookSettings) => {
                restored.is_established && settings::runs_the_gate(text)
            }
            _ => false,
        };
        if is_harmless { None } else { self.objection(guarded, &restored.content) }
    }

    fn first_objection(
        &self,
        place: &RealPath,
        objection: impl Fn(&Guarded, Relation) -> Option<Reason>,
    ) -> Option<Reason> {
        let of_project = of_project(place.path(), self.dir, &mut self.settings.borrow_mut());
        let mut all = self.users_own.get_or_init(users_own).iter().chain(&of_project);
        all.find_map(|guarded| objection(guarded, place.relation_to(&guarded.path)))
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
                // pre-commit's own hook is the one that calls ours.
                let behind = file::read_text(&guarded.path.with_extension("legacy")).ok().flatten();
                let leads_to_us =
                    [text(), behind.unwrap_or_default()].iter().any(|it| it.contains("mergeseal"));
                for_person("the gate's git hook").filter(|_| leads_to_us)
            }
            GuardedKind::GitConfig => {
                git_config::check_edit(&guarded.path, &text(), content, self.text)
            }
            GuardedKind::LefthookSettings => {
                let is_kept = self.text.contains(">>")
                    || content
                        .applied_to(&text())
                        .is_some_and(|after| git_hook::has_lefthook_line(&after));
                (git_hook::has_lefthook_line(&text()) && !is_kept).then(|| {
                    Reason::new(
                        format!("The `rc` line in {path} has lefthook call the gate's git hook."),
                        "make the change with your edit tool, leaving that line as it is",
                    )
                })
            }
            GuardedKind::HookSettings => {
                settings::check_edit(&guarded.path, &text(), content, self.text)
            }
        }
    }
}
