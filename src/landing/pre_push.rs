//! What git itself says that a push will do.

use std::rc::Rc;

use super::changes::{Changes, Tip};
use super::covered_remote::{CoveredRemote, Write, WriteKind};
use super::reader::Reader;
use super::{Effect, Reading, Update, advice, tags, writes};
use crate::env;
use crate::forge::Address;
use crate::git::Target;
use crate::model::{Error, Oid};
use crate::project::{Project, Workspace};

/// Reads what git gives its `pre-push` hook: the remote's name or URL, and the lines on stdin.
pub fn read_pre_push(project: &Rc<Project>, remote: &str, updates: &str) -> Reading {
    let workspace = Workspace::default();
    let mut reader = Reader::new(&workspace, None);
    let repo = &project.repo;
    if remote == "." && !repo.remotes().is_empty() {
        return reader.reading;
    }
    let named = || CoveredRemote {
        project: project.clone(),
        remote: (remote != ".").then(|| crate::model::redact(remote)),
    };
    let by_url = (!repo.remotes().contains(&remote))
        .then(|| CoveredRemote::at(project, &Address::of_url(remote, repo.root())));
    let covered = by_url.flatten().unwrap_or_else(named);
    for line in updates.lines().filter(|line| !line.trim().is_empty()) {
        // The source is as it was typed, and so may hold spaces.
        let fields: Vec<_> = line.trim_end().rsplitn(4, ' ').collect();
        let parsed = match fields[..] {
            [old, name, new, source] => {
                commit(old).ok().zip(commit(new).ok()).map(|(old, new)| (old, name, new, source))
            }
            _ => None,
        };
        let Some((old, name, new, source)) = parsed else {
            reader.spelling = "git push".into();
            reader.add_unknown(
                Some(project),
                advice::unreadable("git's list of refs is not in its usual form"),
            );
            continue;
        };
        if let Some(tag) = name.strip_prefix("refs/tags/") {
            reader.spelling = advice::spell(&["git", "push", remote, tag].map(Into::into));
            // Where people are gated too, theirs is still the decision to move or delete a tag.
            if old.is_some() && env::agent_mark().is_some() {
                tags::replace(&mut reader, &covered, &tag.into());
            } else if let Some(new) = new {
                tags::land(&mut reader, &covered, &tag.into(), &Tip::At(new));
            }
            continue;
        }
        let Some(branch) = name.strip_prefix("refs/heads/") else { continue };
        let source = if new.is_some() { source.trim_start_matches("refs/heads/") } else { "" };
        reader.spelling =
            advice::spell(&["git", "push", remote, &format!("{source}:{branch}")].map(Into::into));
        // By now git has dropped each update that loses commits without being forced.
        let write = Write {
            branch: branch.into(),
            tip: new.clone().map_or(Tip::Absent, Tip::At),
            kind: WriteKind::Push { forced: true },
        };
        let target = Target { remote: covered.remote.clone(), branch: branch.into(), tip: old };
        if !covered.protects(&write.branch) {
            writes::land(&mut reader, &covered, &write, &Changes::default());
        } else if !covered.catches_up(&target, &write.tip, true) {
            let update = new.map_or(Update::Delete, |commit| Update::Push { commit, forced: true });
            reader.add(Effect::Known { project: project.clone(), target, update }, None);
        }
    }
    reader.reading
}

/// Git writes zeros for a ref that does not exist.
fn commit(id: &str) -> Result<Option<Oid>, Error> {
    Ok(Some(id.parse()?).filter(|_| id.bytes().any(|digit| digit != b'0')))
}
