//! Our settings for git. They are in files of our own, which git's config includes.
//!
//! So they go when those files do, and a tool that sets `core.hooksPath` again does not undo them.

use std::path::{Path, PathBuf};

use super::script::SIGNATURE;
use super::step::{Step, entries, read};
use crate::git::{ConfigScope, Repo};

/// An include that always holds. Plain `include.path` is often set by a project's own setup.
pub const INCLUDE_KEY: &str = "includeIf.gitdir:**.path";
const SHARED_FILE: &str = "mergeseal/git-hook/config";
/// Git adds the hook's arguments. A person who deletes the script must still be able to push.
const COMMAND: &str = r#"mergeseal_hook() { set -- "$(git rev-parse --git-common-dir)/mergeseal/git-hook/pre-push" "$@"; [ ! -f "$1" ] || MERGESEAL_FROM_CONFIG=1 sh "$@"; }; mergeseal_hook"#;

/// What git's config says of the hook called `mergeseal`.
#[derive(Debug, PartialEq, Eq)]
pub enum Entry {
    Absent,
    Ours,
    /// It is switched off, or it runs something else.
    Altered,
}

pub fn entry(repo: &Repo) -> Entry {
    if !repo.config_entries().iter().any(|(key, _)| key.starts_with("hook.mergeseal.")) {
        return Entry::Absent;
    }
    let is_ours = repo.config("hook.mergeseal.command") == Some(COMMAND)
        && repo.config("hook.mergeseal.event") == Some("pre-push")
        && repo.config("hook.mergeseal.enabled") == Some("true");
    if is_ours { Entry::Ours } else { Entry::Altered }
}

/// Returns whether someone has switched every `pre-push` hook off.
pub fn is_event_off(repo: &Repo) -> bool {
    let is_true = |value: &str| ["true", "yes", "on", "1"].contains(&value.to_lowercase().as_str());
    repo.config("hook.pre-push.enabled").is_some_and(|value| !is_true(value))
}

/// Returns the steps that register the hook. With `redirect`, that file is included too.
pub fn put_in(repo: &Repo, redirect: Option<&Path>, is_outranked: bool) -> Vec<Step> {
    // By its full path, so that in a clone that has been moved git finds no such file, and goes
    // back to the owner's hooks. Otherwise it would look for all hooks where ours used to be.
    let include = redirect.map(|file| format!("[include]\n\tpath = {}\n", quoted(&slashed(file))));
    let text = format!(
        "{SIGNATURE}.\n[hook \"mergeseal\"]\n\tevent = pre-push\n\tcommand = {}\n\tenabled = true\n{}",
        quoted(COMMAND),
        include.unwrap_or_default()
    );
    let config = repo.common_dir().join("config");
    let mut steps = Vec::from_iter(Step::write(&repo.common_dir().join(SHARED_FILE), &text));
    if is_outranked || entry(repo) == Entry::Altered || !read(&config).contains(SHARED_FILE) {
        steps.push(Step::Include { config, path: Some(SHARED_FILE.into()) });
    }
    steps
}

/// Returns whether what all worktrees share includes a redirect.
pub fn has_shared_redirect(repo: &Repo) -> bool {
    read(&repo.common_dir().join(SHARED_FILE)).contains("[include]")
}

/// Returns the text of the file that sends git to the hooks in `dir`.
pub fn redirect_text(dir: &Path) -> String {
    format!("{SIGNATURE}.\n[core]\n\thooksPath = {}\n", quoted(&slashed(dir)))
}

/// Returns the step that includes `redirect` in this worktree's own config, which outranks the rest.
pub fn redirect_worktree(repo: &Repo, redirect: &Path) -> Step {
    Step::Include { config: repo.git_dir().join("config.worktree"), path: Some(slashed(redirect)) }
}

pub fn take_out(repo: &Repo) -> Vec<Step> {
    let common = repo.common_dir();
    let git_dirs = entries(&common.join("worktrees")).into_iter().chain([common.into()]);
    let files = git_dirs.map(|dir| dir.join("config.worktree")).chain([common.join("config")]);
    let ours = files.filter(|config| read(config).contains("mergeseal/git-hook/"));
    ours.map(|config| Step::Include { config, path: None }).collect()
}

/// Returns the directory that `core.hooksPath` names, whether by our doing or not.
pub fn hooks_dir(repo: &Repo) -> Option<PathBuf> {
    repo.config("core.hookspath").map(|value| expanded(repo, value))
}

/// Returns the directory that `core.hooksPath` would name without us, and who says so.
pub fn their_hooks_dir(repo: &Repo) -> Option<(PathBuf, ConfigScope)> {
    let mut values = repo.config_values("core.hookspath");
    let (value, scope) = values.rfind(|(value, _)| !value.ends_with("/mergeseal/hooks"))?;
    Some((expanded(repo, value), scope))
}

/// Returns the directory that a value of `core.hooksPath` names.
pub fn expanded(repo: &Repo, value: &str) -> PathBuf {
    match (value.strip_prefix("~/"), crate::env::home()) {
        (Some(under_home), Ok(home)) => home.join(under_home),
        _ => repo.root().join(value),
    }
}

fn slashed(path: &Path) -> String {
    path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/")
}

fn quoted(value: &str) -> String {
    format!("\"{}\"", value.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n"))
}
