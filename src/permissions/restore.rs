//! What `git checkout` and `git restore` would put in a guarded file.

use std::path::Path;

use super::Content;
use crate::git::Repo;

/// A file as git has it.
pub struct Restored {
    pub content: Content,
    /// Whether it only undoes edits, or comes from the default branch.
    pub is_established: bool,
    /// Whether the default branch has this file at all.
    pub is_on_default_branch: bool,
}

impl Restored {
    /// Looks `path` up in `revision`, or without one in the index. `None` if git would not touch it.
    pub fn of(path: &Path, revision: Option<&str>) -> Option<Self> {
        let unknown =
            Self { content: Content::Unknown, is_established: false, is_on_default_branch: false };
        let repo = path.ancestors().skip(1).find_map(|dir| Repo::find(dir).ok().flatten())?;
        let name = path.strip_prefix(repo.root()).ok()?.to_string_lossy().replace('\\', "/");
        let commit = revision.and_then(|revision| repo.find_commit(revision));
        let found = match (revision, &commit) {
            (_, Some(commit)) => repo.file_at(commit, &name),
            // With no `--`, the first word may be one more path.
            (Some(word), None) if !repo.root().join(word).exists() => return Some(unknown),
            _ => repo.staged_file(&name).transpose()?.map(Some),
        };
        let Ok(found) = found else { return Some(unknown) };
        let default = repo.default_target().tip.and_then(|tip| repo.file_at(&tip, &name).ok()?);
        let is_default = default.is_some() && default == found;
        let content = found.map(|bytes| Content::Whole(String::from_utf8_lossy(&bytes).into()));
        Some(Self {
            content: content.unwrap_or(Content::Deleted),
            is_established: is_default || commit.is_none() || commit == repo.find_commit("HEAD"),
            is_on_default_branch: default.is_some(),
        })
    }
}
