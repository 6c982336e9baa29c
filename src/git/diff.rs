//! Diffs, as a reviewer reads them.
//!
//! git only says which blobs differ. They are compared here, out of reach of the attributes, diff
//! drivers and settings with which a change could hide its own lines.

use std::borrow::Cow;

use git2::{DiffOptions, Patch};

use super::{Change, Repo};
use crate::model::{Error, Oid, Result};

const SUBMODULE_MODE: &str = "160000";

/// One path, on one side of a diff.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Side {
    pub path: String,
    /// In octal, such as `100644`.
    pub mode: String,
    pub blob: Oid,
}

/// A file that was added, deleted, changed or moved. At least one side is there.
#[derive(Debug, Clone)]
pub struct FileDiff {
    pub old: Option<Side>,
    pub new: Option<Side>,
    /// The hunks; `None` for a binary file.
    pub hunks: Option<String>,
}

impl FileDiff {
    pub fn sides(&self) -> impl DoubleEndedIterator<Item = &Side> {
        self.old.iter().chain(&self.new)
    }

    pub fn path(&self) -> &str {
        self.sides().next_back().map_or("", |side| &side.path)
    }

    /// Returns the added and removed lines, each with its sign.
    pub fn changed_lines(&self) -> impl Iterator<Item = &str> {
        let lines = self.hunks.iter().flat_map(|hunks| hunks.lines());
        lines.filter(|line| line.starts_with(['+', '-']))
    }

    /// Returns the lines that git would put before the hunks.
    pub fn header(&self) -> String {
        let name = |prefix: &str, path: &str| quoted(&format!("{prefix}{path}")).into_owned();
        let old_path = self.old.as_ref().map_or(self.path(), |old| &old.path);
        let mut lines =
            vec![format!("diff --git {} {}", name("a/", old_path), name("b/", self.path()))];
        match (&self.old, &self.new) {
            (None, Some(new)) => lines.push(format!("new file mode {}", new.mode)),
            (Some(old), None) => lines.push(format!("deleted file mode {}", old.mode)),
            (Some(old), Some(new)) if old.mode != new.mode => {
                lines.push(format!("old mode {}\nnew mode {}", old.mode, new.mode));
            }
            _ => {}
        }
        if old_path != self.path() {
            lines.push(format!(
                "rename from {}\nrename to {}",
                quoted(old_path),
                quoted(self.path())
            ));
        }
        let [from, to] = [("a/", &self.old), ("b/", &self.new)].map(|(prefix, side)| {
            side.as_ref().map_or("/dev/null".into(), |side| name(prefix, &side.path))
        });
        match self.hunks.as_deref() {
            None => lines.push(format!("Binary files {from} and {to} differ")),
            Some("") => {}
            Some(_) => lines.push(format!("--- {from}\n+++ {to}")),
        }
        lines.join("\n") + "\n"
    }
}

/// Quotes a path that could otherwise pose as several lines.
pub fn quoted(path: &str) -> Cow<'_, str> {
    if path.contains(char::is_control) { format!("{path:?}").into() } else { path.into() }
}

impl Repo {
    /// Returns what differs between two commits or trees.
    pub fn diff(&self, from: &Oid, to: &Oid) -> Result<Vec<FileDiff>> {
        let raw =
            ["diff-tree", "-r", "-z", "--raw", "--no-abbrev", "-M", "--ignore-submodules=none"];
        let listing = self.git(raw).args([from.as_str(), to.as_str()]).run()?;
        let listing = String::from_utf8_lossy(&listing.stdout);
        let mut fields = listing.split_terminator('\0');
        let mut files = Vec::new();
        while let Some(row) = fields.next() {
            let (old, new) = sides(row, &mut fields)
                .ok_or_else(|| Error::failed(format!("git diff-tree printed an odd row: {row}")))?;
            files.push(FileDiff { old, new, hunks: None });
        }
        let sides = files.iter().flat_map(FileDiff::sides);
        self.fetch_blobs(sides.filter(|side| side.mode != SUBMODULE_MODE).map(|side| &side.blob))?;
        for file in &mut files {
            file.hunks =
                hunks(&self.content(file.old.as_ref())?, &self.content(file.new.as_ref())?)?;
        }
        Ok(files)
    }

    /// Returns whether a tracked file differs from `HEAD`.
    pub fn has_uncommitted_edits(&self) -> bool {
        let status =
            self.git(["--no-optional-locks", "status", "--porcelain", "--untracked-files=no"]);
        status.run().is_ok_and(|status| !status.stdout.is_empty())
    }

    /// Returns the `Co-authored-by` lines of the change's latest commits.
    pub fn coauthors(&self, change: &Change) -> Result<String> {
        let log = self.git([
            "log",
            "-50",
            "--no-show-signature",
            "--format=%(trailers:key=Co-authored-by)",
        ]);
        Ok(log.arg(format!("{}..{}", change.base, change.commit)).run()?.text())
    }

    /// Returns the content of one side of a diff; nothing for a side that is not there.
    pub fn content(&self, side: Option<&Side>) -> Result<Vec<u8>> {
        let Some(Side { mode, blob, .. }) = side else { return Ok(Vec::new()) };
        if mode == SUBMODULE_MODE {
            return Ok(format!("Subproject commit {blob}\n").into());
        }
        Ok(self.inner.find_blob(self.id(blob)?)?.content().into())
    }
}

/// Reads `:MODE MODE BLOB BLOB STATUS`, and the one or two paths that follow it.
fn sides<'a>(
    row: &str,
    paths: &mut impl Iterator<Item = &'a str>,
) -> Option<(Option<Side>, Option<Side>)> {
    let words: Vec<_> = row.strip_prefix(':')?.split(' ').collect();
    let [old_mode, new_mode, old_blob, new_blob, status] = words[..] else { return None };
    let old_path = paths.next()?;
    let new_path = if status.starts_with('R') { paths.next()? } else { old_path };
    let side = |path: &str, mode: &str, blob: &str| {
        let side = Side { path: path.into(), mode: mode.into(), blob: blob.parse().ok()? };
        Some((mode != "000000").then_some(side))
    };
    Some((side(old_path, old_mode, old_blob)?, side(new_path, new_mode, new_blob)?))
}

/// Returns the hunks of a unified diff; `None` if `new` is binary.
pub fn hunks(old: &[u8], new: &[u8]) -> Result<Option<String>> {
    if old == new {
        return Ok(Some(String::new()));
    }
    let Some(new) = as_text(new) else { return Ok(None) };
    let old = as_text(old).unwrap_or("(binary content)\n".into());
    let mut options = DiffOptions::new();
    options.force_text(true).indent_heuristic(true);
    let mut patch =
        Patch::from_buffers(old.as_bytes(), None, new.as_bytes(), None, Some(&mut options))?;
    let text = String::from_utf8_lossy(&patch.to_buf()?).into_owned();
    Ok(Some(text.find("\n@@ ").map_or("", |start| &text[start + 1..]).into()))
}

/// Decodes what a person could read. git calls a file binary for a single NUL, which a script can
/// carry in a comment, and UTF-16 is full of them.
fn as_text(bytes: &[u8]) -> Option<Cow<'_, str>> {
    let utf16 = |rest: &[u8], unit: fn([u8; 2]) -> u16| {
        let units: Vec<_> = rest.as_chunks().0.iter().copied().map(unit).collect();
        String::from_utf16(&units).ok().map(Cow::Owned)
    };
    match bytes {
        [0xff, 0xfe, rest @ ..] => utf16(rest, u16::from_le_bytes),
        [0xfe, 0xff, rest @ ..] => utf16(rest, u16::from_be_bytes),
        _ if memchr::memchr(0, bytes).is_none() => Some(String::from_utf8_lossy(bytes)),
        _ => {
            let text = String::from_utf8_lossy(bytes);
            let is_odd = |c: &char| *c == '\u{fffd}' || (c.is_control() && !c.is_whitespace());
            let is_readable = text.chars().filter(is_odd).count() <= bytes.len().div_ceil(10);
            is_readable.then(|| text.replace('\0', "\u{2400}").into())
        }
    }
}
