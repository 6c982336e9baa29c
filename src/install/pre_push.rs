//! What `install`, `uninstall` and `doctor` say of git's `pre-push` hook.

use std::path::PathBuf;

use super::{Check, Edit, Place};
use crate::git::Repo;
use crate::git_hook::{self, SIGNATURE, Step};
use crate::project::Project;

const NAME: &str = "pre-push";

/// Returns whether git will ask mergeseal before a push, and if not, how to make it.
pub fn check(place: &Place, project: &Project) -> Check {
    let hook = git_hook::path(&project.repo);
    let shown = place.show(&hook);
    let only_tidies = |step: &Step| matches!(step, Step::Remove(_) | Step::Sweep(_));
    let check = match git_hook::put_in(project) {
        Err(error) => return Check::of_error(NAME, error).tolerated(),
        Ok(steps) if steps.iter().all(only_tidies) || git_hook::is_in_place(&project.repo) => {
            return Check::ok(NAME, format!("{shown} asks mergeseal"));
        }
        Ok(_) if !read_lossily(&hook).contains(SIGNATURE) => {
            format!("{shown} does not ask mergeseal")
        }
        Ok(_) if hook.metadata().is_ok_and(|file| !crate::platform::is_executable(&file)) => {
            format!("{shown} is not executable, so git skips it")
        }
        Ok(_) => format!("{shown} or git's config for it is out of date"),
    };
    let check = Check::fail(NAME, check, place.command("install"));
    // Git's hook comes with an install into this clone, which a teammate need not have run.
    if git_hook::is_installed(&project.repo) { check } else { check.tolerated() }
}

/// Returns what a person should know of `steps`, beyond which files change.
pub fn notes(place: &Place, steps: &[Step]) -> Vec<Check> {
    let note = |step: &Step| match step {
        Step::Write { aside: Some(aside), .. } => {
            Some(format!("your own hook moves to {}, and still runs after ours", place.show(aside)))
        }
        Step::Write { path, .. } if path.ends_with("redirect") => Some(
            "git now finds its hooks in a directory of ours, which runs yours from where they are"
                .into(),
        ),
        Step::Move { to, .. } => {
            Some(format!("the hook that ours called is now {}", place.show(to)))
        }
        _ => None,
    };
    steps.iter().filter_map(note).map(|detail| Check::note(NAME, detail)).collect()
}

/// Returns `steps` as changes to files, to be shown. Those in our own directory are left out, except
/// for the script.
pub fn as_edits(project: &Project, steps: &[Step]) -> Vec<Edit> {
    let text = |path: &PathBuf| path.symlink_metadata().is_ok().then(|| read_lossily(path));
    let edit = |path: &PathBuf, before, after| Some(Edit { path: path.clone(), before, after });
    let edits = steps.iter().filter_map(|step| match step {
        Step::Write { path, text: after, aside } => {
            edit(path, text(path).filter(|_| aside.is_none()), Some(after.clone()))
        }
        Step::Move { from, to } => edit(to, text(to), text(from)),
        Step::Remove(path) => edit(path, text(path), None),
        Step::Sweep(_) | Step::InviteLfs => None,
        Step::Include { config, path } => {
            let lines = |path| format!("[includeIf \"gitdir:**\"]\n\tpath = {path}\n");
            match path {
                Some(path) => edit(config, Some(String::new()), Some(lines(path.as_str()))),
                None => edit(config, Some(lines("...")), Some(String::new())),
            }
        }
        Step::Line { path, line, is_wanted: true } => {
            edit(path, text(path).map(|_| String::new()), Some(format!("{line}\n")))
        }
        Step::Line { path, line, is_wanted: false } => {
            edit(path, Some(format!("{line}\n")), Some(String::new()))
        }
    });
    let is_shown =
        |edit: &Edit| !edit.path.starts_with(project.store.private()) || edit.path.ends_with(NAME);
    edits.filter(is_shown).collect()
}

/// Returns a reminder for each hook that still asks mergeseal by a line that a person wrote.
pub fn leftovers(repo: &Repo, steps: &[Step]) -> Vec<Check> {
    let usual = [repo.common_dir().join("hooks").join(NAME), repo.root().join(".husky").join(NAME)];
    let mut hooks: Vec<_> = git_hook::their_hook(repo).into_iter().chain(usual).collect();
    hooks.dedup();
    let goes = |hook: &PathBuf| {
        steps.iter().any(
            |step| matches!(step, Step::Remove(path) | Step::Move { to: path, .. } if path == hook),
        )
    };
    hooks.retain(|hook| !goes(hook) && read_lossily(hook).contains("mergeseal pre-push"));
    let note = |hook: &PathBuf| {
        Check::note(NAME, format!("{} still asks mergeseal", hook.display()))
            .cure("Remove that line from it")
    };
    hooks.iter().map(note).collect()
}

/// A hook may be a compiled program.
fn read_lossily(path: &std::path::Path) -> String {
    String::from_utf8_lossy(&std::fs::read(path).unwrap_or_default()).into()
}
