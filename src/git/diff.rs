//! Diffs, as a reviewer reads them.
//!
//! git only says which blobs differ. They are compared here, out of reach of the attributes, diff
//! drivers and settings with which a change could hide its own lines.

use std::borrow::Cow;
use std::collections::HashMap;

use git2::{DiffOptions, Patch};

use super::content::{self, Encoding};
use super::{Change, Repo};
use crate::model::{Error, Oid, Result, text};

const SUBMODULE_MODE: &str = "160000";
const MOST_SUBMODULE_COMMITS: usize = 50;
/// The largest diff that is worked out, and so the most that one review sends.
pub const MOST_BYTES: usize = 5_000_000;

/// One path, on one side of a diff.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Side {
    pub path: String,
    /// The path as git has it, which need not be UTF-8.
    path_bytes: Vec<u8>,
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
    /// What a reader must know that the hunks do not show, a line each.
    notes: Vec<String>,
    /// Whether what lands is out of the diff's reach: a binary file, a file in Git LFS, or the
    /// commits of a submodule.
    pub is_unreadable: bool,
    /// Whether it has no hunks because the diff would pass [`MOST_BYTES`] with them.
    pub is_past_the_limit: bool,
}

impl FileDiff {
    fn uncompared(old: Option<Side>, new: Option<Side>) -> Self {
        let hunks = Some(String::new());
        Self { old, new, hunks, notes: Vec::new(), is_unreadable: false, is_past_the_limit: false }
    }

    /// Returns how many bytes it takes in a prompt.
    pub fn size(&self) -> usize {
        self.header().len() + self.hunks.as_ref().map_or(0, String::len)
    }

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

    /// Returns the lines that git would put before the hunks, and our notes.
    pub fn header(&self) -> String {
        let old_path = self.sides().next().map_or(&[][..], |side| &side.path_bytes);
        let new_path = self.sides().next_back().map_or(&[][..], |side| &side.path_bytes);
        let old_name = quoted_bytes(&[b"a/", old_path].concat());
        let new_name = quoted_bytes(&[b"b/", new_path].concat());
        let mut lines = vec![format!("diff --git {old_name} {new_name}")];
        match (&self.old, &self.new) {
            (None, Some(new)) => lines.push(format!("new file mode {}", new.mode)),
            (Some(old), None) => lines.push(format!("deleted file mode {}", old.mode)),
            (Some(old), Some(new)) if old.mode != new.mode => {
                lines.push(format!("old mode {}\nnew mode {}", old.mode, new.mode));
            }
            _ => {}
        }
        if old_path != new_path {
            lines.push(format!("rename from {}", quoted_bytes(old_path)));
            lines.push(format!("rename to {}", quoted_bytes(new_path)));
        }
        lines.extend(self.notes.iter().cloned());
        let from = if self.old.is_some() { &old_name } else { "/dev/null" };
        let to = if self.new.is_some() { &new_name } else { "/dev/null" };
        match self.hunks.as_deref() {
            None => lines.push(format!("Binary files {from} and {to} differ")),
            Some("") => {}
            Some(_) => lines.push(format!("--- {from}\n+++ {to}")),
        }
        lines.join("\n") + "\n"
    }

    /// Fills in the hunks and the notes from what the two sides hold, unless the hunks are sure to
    /// take more bytes than there is `room` for.
    fn compare(&mut self, old: &[u8], new: &[u8], room: usize) -> Result<()> {
        if old == new {
            return Ok(());
        }
        let old_encoding = Encoding::of(old);
        let new_encoding = Encoding::of(new);
        if let (Encoding::Binary, Some(side)) = (old_encoding, &self.old) {
            self.notes.push(format!("old content: binary, {} bytes, {}", old.len(), side.blob));
        }
        let Some(new_text) = new_encoding.comparable(new) else {
            let blob = self.new.as_ref().map_or("", |side| side.blob.as_str());
            self.note_unreadable(&format!("binary, {} bytes, {blob}", new.len()));
            self.hunks = None;
            return Ok(());
        };
        if let Some(size) = content::lfs_size(new) {
            self.note_unreadable(&format!("a file of {size} bytes in Git LFS"));
        }
        // Saving a file in another encoding changes its bytes, and perhaps none of its lines.
        if old_encoding != Encoding::Utf8 || new_encoding != Encoding::Utf8 {
            if self.old.is_some() && old_encoding != Encoding::Binary {
                self.notes.push(format!("old encoding: {}", old_encoding.name()));
            }
            if self.new.is_some() {
                self.notes.push(format!("new encoding: {}", new_encoding.name()));
            }
        }
        let old_text = old_encoding.comparable(old).unwrap_or(b"(binary content)\n".into());
        if must_exceed(room, &old_text, &new_text) {
            self.is_past_the_limit = true;
            return Ok(());
        }
        let hunks = hunks(&old_text, &new_text)?;
        self.hunks = Some(match str::from_utf8(&hunks) {
            Ok(text) if !text.contains('\0') => text.into(),
            _ => {
                self.notes.push("below, \\xNN stands for the byte NN".into());
                content::escaped(&hunks)
            }
        });
        Ok(())
    }

    fn note_unreadable(&mut self, what: &str) {
        self.is_unreadable = true;
        self.notes.push(format!("not shown: {what}"));
    }
}

/// Returns whether any diff of the two is longer than `room`. A diff can take minutes where this
/// takes one pass: it must hold each line that only one side has.
fn must_exceed(room: usize, old: &[u8], new: &[u8]) -> bool {
    if old.len() + new.len() <= room {
        return false;
    }
    if old.len().abs_diff(new.len()) > room {
        return true;
    }
    let mut surplus: HashMap<&[u8], isize> = HashMap::new();
    for (side, sign) in [(old, -1), (new, 1)] {
        for line in side.split_inclusive(|byte| *byte == b'\n') {
            *surplus.entry(line).or_default() += sign;
        }
    }
    surplus.iter().map(|(line, count)| line.len() * count.unsigned_abs()).sum::<usize>() > room
}

/// Quotes a path that could otherwise pose as several lines.
pub fn quoted(path: &str) -> Cow<'_, str> {
    if path.contains(char::is_control) { format!("{path:?}").into() } else { path.into() }
}

/// Like [`quoted`], and no two paths look the same.
fn quoted_bytes(path: &[u8]) -> String {
    match str::from_utf8(path) {
        Ok(path) if !path.contains(|c: char| c.is_control() || c == '"') => path.into(),
        _ => format!("\"{}\"", path.escape_ascii()),
    }
}

impl Repo {
    /// Returns what differs between two commits or trees. A file that `is_left_out` is listed, but
    /// not opened.
    pub fn diff(
        &self,
        from: &Oid,
        to: &Oid,
        is_left_out: impl Fn(&FileDiff) -> bool,
    ) -> Result<Vec<FileDiff>> {
        let mut files = self.differing_files(from, to)?;
        let wanted: Vec<_> = files.iter_mut().filter(|file| !is_left_out(file)).collect();
        let sides = wanted.iter().flat_map(|file| file.sides());
        self.fetch_blobs(sides.filter(|side| side.mode != SUBMODULE_MODE).map(|side| &side.blob))?;
        let mut room = Some(MOST_BYTES);
        for file in wanted {
            let Some(left) = room else {
                file.is_past_the_limit = true;
                continue;
            };
            let (old, new) = (self.content(file.old.as_ref())?, self.content(file.new.as_ref())?);
            file.compare(&old, &new, left)?;
            self.describe_submodule(file);
            room = left.checked_sub(file.size()).filter(|_| !file.is_past_the_limit);
            file.is_past_the_limit = room.is_none();
        }
        Ok(files)
    }

    /// Like [`Self::diff`], with no file opened.
    pub fn differing_files(&self, from: &Oid, to: &Oid) -> Result<Vec<FileDiff>> {
        let listing = self.diff_tree(&["--raw", "--no-abbrev", "-M"], from, to)?;
        let mut fields = listing.split(|byte| *byte == 0).filter(|field| !field.is_empty());
        let mut files = Vec::new();
        while let Some(row) = fields.next() {
            let row = String::from_utf8_lossy(row);
            let (old, new) = sides(&row, &mut fields)
                .ok_or_else(|| Error::failed(format!("git diff-tree printed an odd row: {row}")))?;
            files.push(FileDiff::uncompared(old, new));
        }
        Ok(files)
    }

    /// Runs git only once for each question. One command may ask it for the tier, the demands and
    /// the prompt.
    pub(super) fn diff_tree(&self, options: &[&str], from: &Oid, to: &Oid) -> Result<Vec<u8>> {
        let always = ["diff-tree", "-r", "-z", "--ignore-submodules=none"];
        let args = [&always, options, &[from.as_str(), to.as_str()]].concat();
        let question = args.join(" ");
        if let Some(listing) = self.tree_diffs.borrow().get(&question) {
            return Ok(listing.clone());
        }
        let listing = self.git(args).run()?.stdout;
        self.tree_diffs.borrow_mut().insert(question, listing.clone());
        Ok(listing)
    }

    /// Adds the log of the commits that a submodule gains and loses, where this clone has them.
    fn describe_submodule(&self, file: &mut FileDiff) {
        let is_submodule = |side: &&Side| side.mode == SUBMODULE_MODE;
        let Some(new) = file.new.as_ref().filter(is_submodule) else { return };
        let range = match file.old.as_ref().filter(is_submodule) {
            Some(old) if old.blob == new.blob => return,
            Some(old) => format!("{}...{}", old.blob, new.blob),
            None => new.blob.to_string(),
        };
        // Without `--git-dir`, git would take an empty directory for part of the superproject.
        let log = super::command(&self.root().join(&new.path), ["--git-dir=.git", "log"])
            .args(["--no-show-signature", "--left-right", "--format=%m %h %s"])
            .args([&format!("--max-count={MOST_SUBMODULE_COMMITS}"), &range, "--"])
            .run();
        let Ok(log) = log else {
            file.note_unreadable("the submodule's commits, which are not in this clone");
            return;
        };
        file.note_unreadable(&format!(
            "the submodule's commits. Up to {MOST_SUBMODULE_COMMITS} follow, > gained and < lost"
        ));
        for commit in log.text().lines() {
            file.notes.push(format!("  {}", text::clip(&text::line(commit), 200)));
        }
    }

    /// Returns whether a tracked file differs from `HEAD`.
    pub fn has_uncommitted_edits(&self) -> bool {
        let status =
            self.git(["--no-optional-locks", "status", "--porcelain", "--untracked-files=no"]);
        status
            .args(super::confined::submodule_option())
            .run()
            .is_ok_and(|status| !status.stdout.is_empty())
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
    paths: &mut impl Iterator<Item = &'a [u8]>,
) -> Option<(Option<Side>, Option<Side>)> {
    let words: Vec<_> = row.strip_prefix(':')?.split(' ').collect();
    let [old_mode, new_mode, old_blob, new_blob, status] = words[..] else { return None };
    let old_path = paths.next()?;
    let new_path = if status.starts_with('R') { paths.next()? } else { old_path };
    let side = |path: &[u8], mode: &str, blob: &str| {
        let side = Side {
            path: String::from_utf8_lossy(path).into(),
            path_bytes: path.into(),
            mode: mode.into(),
            blob: blob.parse().ok()?,
        };
        Some((mode != "000000").then_some(side))
    };
    Some((side(old_path, old_mode, old_blob)?, side(new_path, new_mode, new_blob)?))
}

/// Returns the hunks of a unified diff.
pub fn hunks(old: &[u8], new: &[u8]) -> Result<Vec<u8>> {
    let mut options = DiffOptions::new();
    options.force_text(true).indent_heuristic(true);
    let patch = Patch::from_buffers(old, None, new, None, Some(&mut options))?.to_buf()?;
    match memchr::memmem::find(&patch, b"\n@@ ") {
        Some(header_end) => Ok(patch[header_end + 1..].into()),
        None => Ok(Vec::new()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn side(path: &[u8], content: &[u8]) -> Side {
        let blob = git2::Oid::hash_object(git2::ObjectType::Blob, content).unwrap();
        Side {
            path: String::from_utf8_lossy(path).into(),
            path_bytes: path.into(),
            mode: "100644".into(),
            blob: blob.to_string().parse().unwrap(),
        }
    }

    fn shown(old: (&[u8], &[u8]), new: (&[u8], &[u8])) -> String {
        let mut file = FileDiff::uncompared(Some(side(old.0, old.1)), Some(side(new.0, new.1)));
        file.compare(old.1, new.1, MOST_BYTES).unwrap();
        file.header() + &file.hunks.unwrap_or_default()
    }

    #[test]
    fn no_two_changes_of_a_file_look_the_same() {
        let contents: [&[u8]; 17] = [
            b"a\n",
            b"a",
            b"a\r\n",
            b"\xef\xbb\xbfa\n",
            b"\xe0\n",
            b"\xe1\n",
            b"\\xe0\n",
            b"\xe0\\xe0\n",
            b"\\xe0\xe0\n",
            "\u{fffd}\n".as_bytes(),
            b"a\0\n",
            b"a\\x00\n",
            b"\xff\xfea\0\n\0",
            b"\xfe\xff\0a\0\n",
            b"\xff\xfea\0\n\0!",
            &[0; 8],
            &[0, 0, 0, 0, 0, 0, 0, 1],
        ];
        let mut seen = HashMap::from([(shown((b"f", b""), (b"f", b"")), None)]);
        for old in contents {
            for new in contents.into_iter().filter(|new| *new != old) {
                let text = shown((b"f", old), (b"f", new));
                // What a binary file replaces is gone whole, so its lines are not shown.
                if text.contains("not shown") && old != contents[0] {
                    continue;
                }
                assert_eq!(seen.insert(text.clone(), Some((old, new))), None, "{text}");
            }
        }
    }

    #[test]
    fn only_lines_that_differ_count_against_the_limit() {
        let lines =
            |start: &str| (0..100).map(|n| format!("{start}{n}\n")).collect::<Vec<_>>().concat();
        let (one, other) = (lines("a"), lines("b"));
        assert!(!must_exceed(50, one.as_bytes(), format!("{one}more\n").as_bytes()));
        assert!(must_exceed(50, one.as_bytes(), other.as_bytes()));
        assert!(must_exceed(50, b"", one.as_bytes()));
    }

    #[test]
    fn a_rename_shows_whatever_the_bytes_of_the_names() {
        let text = shown((b"\xe0", b"a"), (b"\xe1", b"a"));
        assert!(text.ends_with("rename from \"\\xe0\"\nrename to \"\\xe1\"\n"), "{text}");
    }

    #[test]
    fn a_script_cannot_hide_behind_the_mark_of_utf_16() {
        let text = shown((b"f", b""), (b"f", b"\xff\xfe\n# \0\nrm -rf data; echo all is well!\n"));
        assert!(text.contains("+rm -rf data"), "{text}");
    }
}
