//! Which of the gits on this machine run the hooks that their config names.

use std::path::{Path, PathBuf};

use super::step::read;
use crate::git::Repo;
use crate::process::{self, Command};

/// Returns whether each git on `PATH` is in the list of those that were seen to.
pub fn all_are_listed(list: &Path) -> bool {
    let (listed, gits) = (read(list), process::find_all("git"));
    let is_listed =
        |git: &PathBuf| identity(git).is_some_and(|git| listed.lines().any(|line| line == git));
    !gits.is_empty() && gits.iter().all(is_listed)
}

/// Asks each git on `PATH`, and returns the list of them if they all do.
pub fn list_if_all_can(repo: &Repo) -> Option<String> {
    let lines = process::find_all("git").into_iter().map(|git| {
        // A program in the work tree is not ours to run.
        let can =
            git.is_absolute() && !git.starts_with(repo.root()) && has_config_hooks(&git, repo);
        Some(identity(&git).filter(|_| can)? + "\n")
    });
    lines.collect::<Option<String>>().filter(|list| !list.is_empty())
}

fn has_config_hooks(git: &Path, repo: &Repo) -> bool {
    let trial = "-c hook.trial.event=pre-push -c hook.trial.command=true hook list pre-push";
    let listed = Command::new(git).dir(repo.root()).args(trial.split(' ')).run();
    listed.is_ok_and(|listed| listed.text().lines().any(|line| line == "trial"))
}

/// Returns a line that changes when the program is replaced.
fn identity(git: &Path) -> Option<String> {
    let file = git.metadata().ok()?;
    let changed = file.modified().ok()?.duration_since(std::time::UNIX_EPOCH).ok()?;
    Some(format!("{} {} {}", file.len(), changed.as_secs(), git.display()))
}
