//! Git's `pre-push` hook, which sees the pushes that no reader of commands can.

mod script;
mod switches;

pub use script::{script, spellings};
#[allow(unused_imports, reason = "for the reader of pushes")]
pub use switches::is_switch;

use crate::git::Repo;
use crate::platform;

/// Returns whether a `git push` in this worktree is sure to run this release's hook with its refs.
///
/// That holds for any `git` on this process's `PATH`, unless the command gives `--no-verify` or
/// changes something that [`is_switch`] names.
#[allow(dead_code, reason = "for the reader of pushes")]
pub fn is_in_place(repo: &Repo) -> bool {
    let hook = repo.common_dir().join("hooks/pre-push");
    !repo
        .config_entries()
        .iter()
        .any(|(key, _)| key == "core.hookspath" || key.starts_with("hook."))
        && hook.metadata().is_ok_and(|file| platform::is_executable(&file))
        && std::fs::read_to_string(hook).is_ok_and(|text| script::is_current(&text))
}
