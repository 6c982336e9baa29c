//! The specs under `.specs/`, and their frontmatter.

use std::io::Read;
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use crate::store::config::by_hand::loosely;

const HEAD_BYTES: u64 = 4000;
/// A session's start reads no more entries than this.
const MOST_ENTRIES: usize = 500;

/// Flat `key: value` lines between two `---` lines, at the top of `.specs/**/*.md`.
#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Frontmatter {
    title: Option<String>,
    #[serde(deserialize_with = "loosely")]
    status: Option<SpecStatus>,
    /// The path of the plan that carries the spec out.
    implementation_plan: Option<String>,
}

#[derive(Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum SpecStatus {
    Draft,
    InReview,
    Accepted,
    Superseded,
}

/// Returns the specs that are still drafts, from the top of the worktree.
pub fn drafts(worktree: &Path) -> Vec<String> {
    let mut paths = vec![worktree.join(".specs")];
    for next in 0..MOST_ENTRIES {
        let Some(path) = paths.get(next) else { break };
        let inside: Vec<PathBuf> = std::fs::read_dir(path)
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.path())
            .collect();
        paths.extend(inside);
    }
    let specs = paths
        .iter()
        .take(MOST_ENTRIES)
        .filter(|path| path.extension().is_some_and(|end| end.eq_ignore_ascii_case("md")));
    let drafts = specs.filter(|path| {
        path.is_file()
            && frontmatter(path).is_some_and(|spec| spec.status == Some(SpecStatus::Draft))
    });
    let mut names: Vec<_> = drafts
        .filter_map(|path| Some(path.strip_prefix(worktree).ok()?.display().to_string()))
        .collect();
    names.sort();
    names
}

fn frontmatter(path: &Path) -> Option<Frontmatter> {
    let mut head = Vec::new();
    std::fs::File::open(path).ok()?.take(HEAD_BYTES).read_to_end(&mut head).ok()?;
    let head = String::from_utf8_lossy(&head);
    let mut lines = head.trim_start_matches('\u{feff}').trim_start().lines().map(str::trim);
    lines.next().filter(|first| *first == "---")?;
    let pairs = lines.take_while(|line| *line != "---").filter_map(|line| line.split_once(':'));
    let fields = pairs.map(|(key, value)| {
        (key.trim().to_lowercase(), Value::from(value.trim().trim_matches(['"', '\''])))
    });
    serde_json::from_value(fields.collect()).ok()
}
