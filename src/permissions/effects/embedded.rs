//! The paths in text that a command is given: a patch, or code in another language.

use super::{Access, Effects};
use crate::permissions::Content;

const WRITES: [&str; 6] =
    ["File.write", "Bun.write", "write_text", "write_bytes", "writeFile", "appendFile"];
const WRITING_MODES: [&str; 5] = ["'w'", "'wb'", "'w+'", "'r+'", "'a'"];
const REMOVALS: [&str; 6] = ["os.remove", "unlink", "rmtree", "rmSync", "rename", "truncate"];
const READS: [&str; 4] = ["read", "load", "open", "require"];

/// How many variables that hold a path are remembered.
const MOST_NAMES: usize = 16;

/// Returns the files that a unified diff, or a patch in Codex's format, changes.
pub fn patched(patch: &str) -> impl Iterator<Item = &str> {
    let headers = ["--- a/", "+++ b/", "*** Add File: ", "*** Update File: ", "*** Delete File: "];
    patch.lines().filter_map(move |line| {
        headers.iter().find_map(|header| line.strip_prefix(header))?.split('\t').next()
    })
}

/// The code is not parsed. A string in it that is nothing but a hidden path counts as read, and as
/// changed if a statement that holds it, or a variable set to it, has a word for that.
pub fn code(code: &str, effects: &mut Effects) {
    let code = code.replace('"', "'");
    let mut named: Vec<(&str, String)> = Vec::new();
    for statement in code.split(['\n', ';']) {
        let has = |words: &[&str]| words.iter().any(|word| statement.contains(word));
        let mut paths = paths(statement);
        if let (Some(name), [path]) = (assigned(statement), &paths[..])
            && !has(&READS)
            && named.len() < MOST_NAMES
        {
            named.push((name, path.clone()));
        }
        let is_used = |name: &str| statement.split(|c| !is_in_name(c)).any(|word| word == name);
        paths.extend(named.iter().filter(|(name, _)| is_used(name)).map(|(_, path)| path.clone()));
        if paths.is_empty() {
            continue;
        }
        let access = match (removes(statement), has(&WRITES) || opens_to_write(statement)) {
            (true, _) => Access::Remove,
            (false, true) => Access::Write(Content::Unknown),
            (false, false) => Access::Read,
        };
        effects.add(paths, &access);
    }
}

/// Only the code counts: not a key such as `'unlink'`, nor a name such as `renamed`.
fn removes(statement: &str) -> bool {
    statement.split('\'').step_by(2).any(|code| {
        let ends = REMOVALS.iter().flat_map(|word| code.match_indices(word));
        ends.into_iter().any(|(at, word)| !code[at + word.len()..].starts_with('d'))
    })
}

/// A key such as `['a']` or `get('w')` is no mode.
fn opens_to_write(statement: &str) -> bool {
    let mut modes = WRITING_MODES.iter().flat_map(|mode| statement.match_indices(mode));
    modes.any(|(at, _)| {
        [",", "=", ":", "open(", "Sync("]
            .iter()
            .any(|end| statement[..at].trim_end().ends_with(end))
    })
}

fn paths(statement: &str) -> Vec<String> {
    let is_path = |text: &&str| {
        (text.starts_with('.') || text.contains("/.")) && !text.contains([' ', '(', ')'])
    };
    // A path such as `/.config/x` is the end of one that the code puts together.
    let whole = |path: &str| if path.starts_with("/.") { format!("*{path}") } else { path.into() };
    statement.split('\'').skip(1).filter(is_path).map(whole).collect()
}

/// Returns `p` for `p = ...` and for `const p = ...`.
fn assigned(statement: &str) -> Option<&str> {
    let (left, _) = statement.split_once('=')?;
    left.split_whitespace().last().filter(|name| name.chars().all(is_in_name))
}

fn is_in_name(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}
