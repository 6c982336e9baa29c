//! Git's `pre-push` hook, which sees the pushes that no reader of commands can.
//!
//! It is always named in git's config, where no other tool competes for it. Git before 2.54 does not
//! look there, so while the machine has one, the script also takes the `pre-push` file and calls
//! whoever had it. [`put_in`] works from the files as they are, so it serves to repair as well.

mod config;
mod gits;
mod hooks_dir;
mod lefthook;
mod redirect;
mod script;
mod skipping;
mod step;
mod switches;

use std::path::{Path, PathBuf};

use config::Entry;
use hooks_dir::{HooksDir, NAME};
pub use lefthook::{has_lefthook_line, lefthook_files};
pub use script::{SIGNATURE, fallback_branches, spellings};
pub use skipping::{
    changed_switch, could_switch_off, is_another_git, may_be_skipped_by, names_a_switch,
};
pub use step::Step;
use step::{entries, exists, name, read};
pub use switches::{is_own_key, is_own_switch, is_switch};

use crate::git::{ConfigScope, Repo};
use crate::model::{Error, Result};
use crate::project::{OPT_IN_SETTING, Project};
use crate::store::{Lock, PRIVATE_DIR};

/// Returns whether a `git push` in this worktree is sure to run this release's hook with its refs.
///
/// That holds for any `git` on this process's `PATH`, unless the command gives `--no-verify` or
/// changes something that [`is_switch`] names. It reads only files and config.
pub fn is_in_place(repo: &Repo) -> bool {
    let own = own_dir(repo);
    let is_in_config = match config::entry(repo) {
        Entry::Absent => false,
        Entry::Ours if script::is_current(&read(&own.join(NAME))) => true,
        // The script in the hooks directory would leave the push to that entry.
        Entry::Ours | Entry::Altered => return false,
    };
    !config::is_event_off(repo)
        && (dir_in_use(repo).runs_ours()
            || (is_in_config && gits::all_are_listed(&own.join("gits"))))
}

/// Returns the script that the oldest git here would run, or should.
pub fn path(repo: &Repo) -> PathBuf {
    let dir = dir_in_use(repo);
    if !dir.has_ours() && gits::all_are_listed(&own_dir(repo).join("gits")) {
        return own_dir(repo).join(NAME);
    }
    dir.slot()
}

/// Returns what must be done for git to run our hook in this worktree; nothing, if all is well.
pub fn put_in(project: &Project) -> Result<Vec<Step>> {
    let repo = &project.repo;
    if config::is_event_off(repo) {
        return Err(Error::usage("git's config switches every pre-push hook off")
            .hint("Remove hook.pre-push.enabled from the file that this names: git config --show-origin hook.pre-push.enabled"));
    }
    let (own, script) = (own_dir(repo), script::script(project));
    let (usual, redirected) = (usual_dir(repo), redirected_dir(repo));
    let mut steps = Vec::from_iter(Step::write(&own.join(NAME), &script));

    // A script that is there stays: some other shell may have had an older git on its `PATH`.
    let list = own.join("gits");
    if !usual.has_ours() && !redirected.has_ours() {
        let known = gits::all_are_listed(&list).then(|| read(&list));
        if let Some(gits) = known.or_else(|| gits::list_if_all_can(repo)) {
            steps.extend(Step::write(&list, &gits));
            steps.extend(config::put_in(repo, None, false));
            return Ok(steps);
        }
    }
    steps.extend(Step::remove(&list));
    steps.extend(lefthook::put_in(repo, &own));

    let theirs = config::their_hooks_dir(repo);
    let scope = theirs.as_ref().map(|(_, scope)| *scope);
    let theirs = theirs.map_or_else(|| usual.0.clone(), |(dir, _)| dir);
    // A tool that took over from husky has asked git where the hooks are, and installed its own in
    // our directory. They would stop running if git were sent back to the usual one.
    let has_guests = || config::has_shared_redirect(repo) && redirect::has_guests(&redirected);
    if is_same_dir(&theirs, &usual.0)
        && !has_guests()
        && !usual.0.is_symlink()
        && scope != Some(ConfigScope::Worktree)
    {
        steps.extend(usual.put_in(&script)?);
        steps.extend(config::put_in(repo, None, false));
        return Ok(steps);
    }
    if scope == Some(ConfigScope::Environment) {
        return Err(Error::usage("the environment sets core.hooksPath, which outranks every file")
            .hint("Set it in a file instead of in the GIT_CONFIG variables: git config --global core.hooksPath DIR"));
    }
    let file = own.join("redirect");
    steps.extend(redirect::put_in(&redirected, &theirs, &script)?);
    steps.extend(Step::write(&file, &config::redirect_text(&redirected.0)));
    let is_outranked = !is_same_dir(&dir_in_use(repo).0, &redirected.0);
    if scope == Some(ConfigScope::Worktree) {
        steps.extend(config::put_in(
            repo,
            config::has_shared_redirect(repo).then_some(&*file),
            false,
        ));
        steps.extend(is_outranked.then(|| config::redirect_worktree(repo, &file)));
    } else {
        steps.extend(config::put_in(repo, Some(&file), is_outranked));
    }
    Ok(steps)
}

/// Returns what must be done to leave git's hooks as they would be without us.
pub fn take_out(repo: &Repo) -> Vec<Step> {
    let (own, usual) = (own_dir(repo), usual_dir(repo));
    let theirs = config::their_hooks_dir(repo).map_or_else(|| usual.0.clone(), |(dir, _)| dir);
    let in_use = dir_in_use(repo);
    let stands_in_for_lfs =
        in_use.has_ours() && in_use.chained().is_none() && repo.common_dir().join("lfs").is_dir();
    let mut steps = config::take_out(repo);
    steps.extend(lefthook::take_out(repo));
    steps.extend(usual.take_out());
    steps.extend(redirect::take_out(&redirected_dir(repo), &theirs));
    steps.extend(entries(&own).into_iter().map(Step::Remove));
    steps.extend(exists(&own).then_some(Step::Sweep(own)));
    steps.extend(stands_in_for_lfs.then_some(Step::InviteLfs));
    steps
}

/// Returns whether `mergeseal install` has put the hook into this clone.
pub fn is_installed(repo: &Repo) -> bool {
    let has_manifest = || {
        let files = entries(&repo.common_dir().join(PRIVATE_DIR));
        files.iter().any(|file| name(file).starts_with("install") && name(file) != "install.lock")
    };
    // The user's own config can have that setting too, for every repository.
    repo.config_values(OPT_IN_SETTING).next_back().is_some_and(|(value, scope)| {
        value == "true" && (scope == ConfigScope::Clone || has_manifest())
    })
}

/// Puts the hook back in the worktree at `dir`, if it has gone or is out of date.
pub fn repair(dir: &Path) -> Result<()> {
    let project = Project::open(dir)?;
    if put_in(&project)?.is_empty() {
        return Ok(());
    }
    let _lock = Lock::acquire(&project.store.private().join("install.lock"))?;
    // Another call may have repaired it meanwhile, or a person may have uninstalled it.
    let project = Project::open(dir)?;
    if !is_installed(&project.repo) {
        return Ok(());
    }
    put_in(&project)?.iter().try_for_each(|step| step.apply(&project.repo))?;
    if config::entry(&Repo::open(dir)?) != Entry::Ours {
        return Err(Error::usage("a setting that outranks ours changes the hook called mergeseal")
            .hint("Remove the one that this lists last: git config --show-origin --get-regexp ^hook.mergeseal"));
    }
    Ok(())
}

/// Returns the hook that git would run without us, if `core.hooksPath` names its directory.
pub fn their_hook(repo: &Repo) -> Option<PathBuf> {
    config::their_hooks_dir(repo).map(|(dir, _)| dir.join(NAME))
}

/// Returns whether `core.hooksPath` set to `value` would name the directory that git has already.
pub fn is_their_dir(repo: &Repo, value: &str) -> bool {
    let now = config::their_hooks_dir(repo).map_or_else(|| usual_dir(repo).0, |(dir, _)| dir);
    is_same_dir(&config::expanded(repo, value), &now)
}

/// Holds our settings for git, and the copy of the script that they name.
fn own_dir(repo: &Repo) -> PathBuf {
    repo.common_dir().join(PRIVATE_DIR).join("git-hook")
}

fn usual_dir(repo: &Repo) -> HooksDir {
    HooksDir(repo.common_dir().join("hooks"))
}

fn redirected_dir(repo: &Repo) -> HooksDir {
    HooksDir(repo.common_dir().join(PRIVATE_DIR).join("hooks"))
}

fn dir_in_use(repo: &Repo) -> HooksDir {
    config::hooks_dir(repo).map_or_else(|| usual_dir(repo), HooksDir)
}

fn is_same_dir(one: &Path, other: &Path) -> bool {
    one == other || one.canonicalize().is_ok_and(|one| other.canonicalize().is_ok_and(|o| o == one))
}
