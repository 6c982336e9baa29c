//! Shares a diff out over model calls. Nothing is ever cut off.

use super::steering::steers;
use crate::git::Repo;
use crate::git::diff::{FileDiff, MOST_BYTES};
use crate::model::{Error, Oid, Result};
use crate::policy::Policy;

/// Returns what differs between two commits or trees, with the omitted files only listed.
pub fn diff(repo: &Repo, policy: &Policy, from: &Oid, to: &Oid) -> Result<Vec<FileDiff>> {
    repo.diff(from, to, |file| is_omitted(file, policy))
}

/// Returns whether the policy keeps `file` out of the diff. Code that is moved into a generated
/// directory is still shown, and so is anything that steers an agent.
pub fn is_omitted(file: &FileDiff, policy: &Policy) -> bool {
    file.sides().all(|side| {
        policy.is_generated(&side.path) && !steers(&side.path) && !policy.is_guideline(&side.path)
    })
}

/// Refuses a diff that is more than a review can send.
pub fn check_size(files: &[&FileDiff]) -> Result<()> {
    let Some(first) = files.iter().find(|file| file.is_past_the_limit) else { return Ok(()) };
    Err(Error::failed(format!(
        "Cannot review, prompt too large: with {} the diff is too long; the limit is {} kB",
        first.path(),
        MOST_BYTES / 1000
    ))
    .hint("Split the change, or have a person list generated files under `generated` in .mergeseal.toml. If neither will do, they can run mergeseal overrule"))
}

/// Returns the diff as parts of about `most` bytes at most. Only a file that is larger than that
/// spans several, and each of its pieces repeats its header.
pub fn split(files: &[&FileDiff], most: usize) -> Vec<String> {
    let mut parts = vec![String::new()];
    for file in files {
        let header = file.header();
        let mut rest = file.hunks.as_deref().unwrap_or_default();
        let mut note = "";
        loop {
            let mut end = rest.floor_char_boundary(most);
            if end < rest.len() {
                end = rest[..end].rfind('\n').map_or(end, |line_end| line_end + 1);
            }
            let piece = [&header, note, &rest[..end]].concat();
            match parts.last_mut() {
                Some(part) if part.is_empty() || part.len() + piece.len() <= most => {
                    part.push_str(&piece);
                }
                _ => parts.push(piece),
            }
            (rest, note) = (&rest[end..], "(continued from the previous part)\n");
            if rest.is_empty() {
                break;
            }
        }
    }
    parts
}

/// Returns how many bytes `files` take in a prompt.
pub fn size(files: &[&FileDiff]) -> usize {
    files.iter().map(|file| file.size()).sum()
}
