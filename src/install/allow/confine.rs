//! Decides whether this process must be confined.

use std::path::{Path, PathBuf};

use super::super::catalog::local_settings_in_force;
use super::super::{Manifest, Place};
use crate::confinement::{self, ALLOWED_COMMANDS, Confinement};
use crate::model::{Error, Host, Result};
use crate::project::{Project, Scope};
use crate::{env, file, git};

/// Confines this process if `subcommand` may be running on the strength of a permission entry.
/// Returns a warning if that costs the user something.
///
/// A process cannot tell why its host let it run. So it is enough that the host has our entries
/// anywhere: an agent can leave the repository in which it was given them.
pub fn confine_if_allowed(subcommand: &str) -> Result<Option<String>> {
    let is_inherited = env::var(confinement::VARIABLE).is_some();
    let callers = env::calling_hosts();
    if !is_inherited && (callers.is_empty() || !ALLOWED_COMMANDS.contains(&subcommand)) {
        return Ok(None);
    }
    let here = std::env::current_dir()?;
    let project = Project::find(&here)?;
    let holders = holders(&callers)?;
    // The record of holders can be lost or be in another config directory, and a clone can be
    // moved, while the hosts still have the entries.
    let has_entries = |host: &Host| has_any_entries(*host, project.as_ref());
    if !is_inherited && holders.is_empty() && !callers.iter().any(has_entries) {
        return Ok(None);
    }

    // Not the library's answer, which `core.worktree` could point anywhere.
    let root = dunce::canonicalize(git::worktree_root(&here).unwrap_or(&here))?;
    let Some(project) = project else {
        Confinement { root, is_set_up: false, may_reach_remotes: false }.enter();
        return Ok(None);
    };
    let store = &project.store;
    if project.repo.root() != project.repo.common_dir()
        && dunce::canonicalize(project.repo.root())? != root
    {
        return Err(Error::usage(format!(
            "The git config of {} puts its work tree elsewhere, which our permission entry does not cover",
            root.display()
        ))
        .next("ask a person to run this command"));
    }
    if let Some(link) =
        [store.local(), store.shared(), store.private()].into_iter().find_map(link_in)
    {
        return Err(Error::usage(format!(
            "{} is a symlink, through which mergeseal's records could be written anywhere",
            link.display()
        ))
        .next("ask a person to remove that link"));
    }

    // Hosts keep an agent from the git config of the repository that it was started in, but not
    // from making another repository. A person's install vouches for this one.
    let is_installed = project.repo.main_worktree().is_some_and(|top| holders.contains(&top))
        || holders.contains(&root);
    let setting = project.repo.authors_transport_setting(is_installed);
    let scope: Option<Scope> = file::read_json(&Scope::path()?).ok().flatten();
    let is_set_up = project.has_opted_in() || scope.is_some_and(|scope| scope.everywhere);
    Confinement { root, is_set_up, may_reach_remotes: setting.is_none() }.enter();
    Ok(setting.map(|setting| {
        format!(
            "Git's setting {setting} could name a program of the author's, so nothing is fetched on the \
             strength of our permission entry. If something is missing, run git fetch first."
        )
    }))
}

/// Returns the roots of the installs that gave any of `hosts` our entries.
fn holders(hosts: &[Host]) -> Result<Vec<PathBuf>> {
    let mut roots = Vec::new();
    for path in Place::allow_manifests()? {
        let mut all = Manifest::load(&path).holders;
        roots.extend(hosts.iter().filter_map(|host| all.remove(host)).flatten());
    }
    Ok(roots)
}

fn has_any_entries(host: Host, project: Option<&Project>) -> bool {
    let Ok(home) = Place::of_user(None) else { return false };
    if host != Host::Claude {
        return super::items(&home, host).unwrap_or_default().iter().any(super::is_in_place);
    }
    let local = project.map(local_settings_in_force).unwrap_or_default();
    local.into_iter().chain([home.hooks_file(host)]).any(|path| {
        let text = file::read_text(&path).ok().flatten().unwrap_or_default();
        super::claude_lists().are_all_in(&text, &path)
    })
}

/// Returns a symlink that is `path`, or lies below it.
fn link_in(path: &Path) -> Option<PathBuf> {
    if path.is_symlink() {
        return Some(path.into());
    }
    for entry in path.read_dir().ok()?.flatten() {
        let is_plain_file = entry.file_type().is_ok_and(|kind| kind.is_file());
        if !is_plain_file && let Some(link) = link_in(&entry.path()) {
            return Some(link);
        }
    }
    None
}
