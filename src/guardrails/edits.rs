//! Cursor reports every change to a file as a `Write` of all of it. Claude Code would mostly have
//! sent an `Edit`, and a guard that reads `new_string` finds nothing in a `Write`.

use std::collections::HashSet;
use std::path::Path;

use serde_json::{Value, json};

/// One of Claude Code's two tools that change a file.
#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
#[value(rename_all = "PascalCase")]
pub enum FileTool {
    Edit,
    Write,
}

impl FileTool {
    pub const ALL: [Self; 2] = [Self::Edit, Self::Write];

    pub fn name(self) -> &'static str {
        match self {
            Self::Edit => "Edit",
            Self::Write => "Write",
        }
    }
}

/// Returns the events in which a hook hears of Cursor's `write`, which is in Claude's form already.
///
/// `heard` are the tools that the hook's matcher fits. With none, that is not known, and the hook
/// gets a change to a file both ways.
pub fn as_claude_would(write: Value, heard: &[FileTool]) -> Vec<Value> {
    let input = &write["tool_input"];
    let (Some(path), Some(new)) = (input["file_path"].as_str(), input["content"].as_str()) else {
        return vec![write];
    };
    let is_for = |tool| heard.is_empty() || heard.contains(&tool);
    let (has_crlf, new) = (new.contains("\r\n"), as_claude_reads(new));
    let (edit, may_be_write) = if write["hook_event_name"] == "PreToolUse" {
        match on_disk(&Path::new(write["cwd"].as_str().unwrap_or_default()).join(path)) {
            Some(saved) => {
                let old = as_claude_reads(&saved);
                // An `Edit` keeps a file's line endings.
                let is_rewritten = !keeps_half(&old, &new) || (has_crlf && !saved.contains("\r\n"));
                (Some(replacement(&old, &new)), is_rewritten)
            }
            None => (None, true),
        }
    } else {
        // The old text is gone, so all of the file counts as new. One report of that is enough.
        ((!heard.contains(&FileTool::Write)).then(|| (String::new(), new)), true)
    };

    let edit = edit.filter(|_| is_for(FileTool::Edit)).map(|(old, new)| {
        let mut edit = write.clone();
        edit["tool_name"] = FileTool::Edit.name().into();
        edit["tool_input"] =
            json!({"file_path": path, "old_string": old, "new_string": new, "replace_all": false});
        edit
    });
    let is_written = heard.is_empty() || (may_be_write && is_for(FileTool::Write));
    is_written.then_some(write).into_iter().chain(edit).collect()
}

fn on_disk(path: &Path) -> Option<String> {
    // Reading a pipe or a device might never end.
    let bytes = path.is_file().then(|| std::fs::read(path).ok())??;
    Some(String::from_utf8_lossy(&bytes).into())
}

fn as_claude_reads(text: &str) -> String {
    text.trim_start_matches('\u{feff}').replace("\r\n", "\n")
}

/// A change that keeps less of a file may as well have been a `Write` over it. Braces and blank
/// lines do not count, since any two files share those.
fn keeps_half(old: &str, new: &str) -> bool {
    let kept: HashSet<_> = new.lines().collect();
    let lines = old.lines().filter(|line| line.contains(char::is_alphanumeric));
    let (stay, go): (Vec<_>, Vec<_>) = lines.partition(|line| kept.contains(line));
    !stay.is_empty() && stay.len() >= go.len()
}

/// Returns the `old_string` and `new_string` that turn `old` into `new`: the lines from the first
/// change to the last, and as many around them as make `old_string` unique, as `Edit` demands.
fn replacement(old: &str, new: &str) -> (String, String) {
    let [old_lines, new_lines] =
        [old, new].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
    let is_same = |(a, b): &(&&str, &&str)| a == b;
    let mut before = old_lines.iter().zip(&new_lines).take_while(is_same).count();
    let from_the_end = old_lines[before..].iter().rev().zip(new_lines[before..].iter().rev());
    let mut after = from_the_end.take_while(is_same).count();
    let mut step = 1;
    loop {
        let [from, to] =
            [&old_lines, &new_lines].map(|lines| lines[before..lines.len() - after].concat());
        let is_unique = !from.is_empty() && old.find(&from) == old.rfind(&from);
        if is_unique || before + after == 0 {
            return (from, to);
        }
        if before > 0 {
            before = before.saturating_sub(step);
        } else {
            after = after.saturating_sub(step);
        }
        // Doubled, so that a long file of equal lines takes few tries.
        step *= 2;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_replacement_holds_little_more_than_what_changed() {
        for (old, new, from, to) in [
            ("a\nb\nc\n", "a\nB\nc\n", "b\n", "B\n"),
            ("a\nb\n", "a\nb\nc\n", "b\n", "b\nc\n"),
            ("a\nb\n", "z\na\nb\n", "a\n", "z\na\n"),
            ("a\nb\nc\n", "a\nc\n", "b\n", ""),
            ("a\nx\nb\nx\n", "a\nx\nb\ny\n", "b\nx\n", "b\ny\n"),
            ("", "a", "", "a"),
        ] {
            assert_eq!(replacement(old, new), (from.into(), to.into()), "{old:?} to {new:?}");
        }
    }

    #[test]
    fn making_the_replacement_gives_the_new_file() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut text = || -> String {
            let length = random.usize(1..12);
            (0..length).map(|_| ["a\n", "b\n", "\n", "é"][random.usize(..4)]).collect()
        };
        for _ in 0..2000 {
            let (old, new) = (text(), text());
            let (from, to) = replacement(&old, &new);
            assert_eq!(old.matches(&from).count(), 1, "{old:?} to {new:?}");
            assert_eq!(old.replace(&from, &to), new, "{old:?}");
        }
    }
}
