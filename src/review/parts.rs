//! Shares a diff out over model calls. Nothing is ever cut off.

use super::steering::steers;
use crate::git::diff::FileDiff;
use crate::model::{Error, Result};
use crate::policy::{Policy, path_matches};

/// The most that one review sends, over all its calls.
const MOST_BYTES: usize = 5_000_000;

/// Returns whether the policy keeps `file` out of the diff. Code that is moved into a generated
/// directory is still shown, and so is anything that steers an agent.
pub fn is_omitted(file: &FileDiff, policy: &Policy) -> bool {
    let is_generated = |path: &str| policy.generated.iter().any(|glob| path_matches(glob, path));
    file.sides().all(|side| is_generated(&side.path) && !steers(&side.path))
}

/// Refuses `bytes` of `what` if that is more than a review can send.
pub fn check_size(what: &str, bytes: usize, most: Option<usize>) -> Result<()> {
    let most = most.unwrap_or(MOST_BYTES);
    if bytes <= most {
        return Ok(());
    }
    let (size, limit) = (bytes.div_ceil(1000), most / 1000);
    Err(Error::failed(format!(
        "Cannot review, prompt too large: {what} is {size} kB, and the limit is {limit} kB"
    )))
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
    files.iter().map(|file| file.header().len() + file.hunks.as_ref().map_or(0, String::len)).sum()
}
