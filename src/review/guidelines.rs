//! The review rules and conventions that a project keeps, for the paths that a change touches.

use std::collections::BTreeSet;

use crate::git::Change;
use crate::model::{Oid, Result};
use crate::project::Project;

const MOST_BYTES_EACH: usize = 16_000;
const MOST_BYTES: usize = 32_000;
/// Files of these names are written for whoever writes the code, and not for its reviewer.
const CONVENTIONS: [&str; 2] = ["agents.md", "claude.md"];

pub struct Guideline {
    pub path: String,
    /// Empty if there was no room left.
    pub text: String,
    pub is_cut: bool,
    pub is_convention: bool,
}

/// Returns those that bear on `paths`, as they were before `change`.
pub fn read(project: &Project, change: &Change, paths: &[&str]) -> Result<Vec<Guideline>> {
    let repo = &project.repo;
    let before = last_landed(project, change)?;
    let mut dirs = BTreeSet::from([""]);
    for path in paths {
        dirs.extend(path.match_indices('/').map(|(end, _)| &path[..=end]));
    }
    let mut guidelines: Vec<Guideline> = Vec::new();
    let mut seen = BTreeSet::new();
    let mut room = MOST_BYTES;
    for glob in project.policy()?.guideline_globs() {
        for dir in &dirs {
            for path in repo.find_files(&before, dir, &glob)? {
                let Some(saved) = repo.text_at(&before, &path) else { continue };
                let whole = saved.trim_start_matches('\u{feff}').replace("\r\n", "\n");
                let whole = whole.trim();
                let below = paths.iter().filter_map(|path| path.strip_prefix(dir));
                // CLAUDE.md is often a copy of AGENTS.md, or a link to it.
                if whole.is_empty()
                    || !applies(whole, below)
                    || !seen.insert((dir, whole.to_owned()))
                {
                    continue;
                }
                let text = &whole[..whole.floor_char_boundary(room.min(MOST_BYTES_EACH))];
                room -= text.len();
                let name = path.rsplit('/').next().unwrap_or_default().to_lowercase();
                guidelines.push(Guideline {
                    text: text.into(),
                    is_cut: text.len() < whole.len(),
                    is_convention: CONVENTIONS.contains(&name.as_str()),
                    path,
                });
            }
        }
    }
    Ok(guidelines)
}

/// Returns the base, unless the author could have written that too, as on a stack of branches.
fn last_landed(project: &Project, change: &Change) -> Result<Oid> {
    let (repo, target) = (&project.repo, &change.target);
    if project.protected().contains(&target.branch)
        && target.remote.as_deref() == repo.main_remote()
    {
        return Ok(change.base.clone());
    }
    Ok(repo.change(&change.commit, &repo.default_target())?.base)
}

/// Copilot's files say in their front matter which paths, and which of its agents, they are for.
fn applies<'a>(text: &str, mut paths: impl Iterator<Item = &'a str>) -> bool {
    let Some((front, _)) = text.strip_prefix("---\n").and_then(|rest| rest.split_once("\n---"))
    else {
        return true;
    };
    let value = |wanted: &str| {
        let mut pairs = front.lines().filter_map(|line| line.split_once(':'));
        let (_, value) = pairs.find(|(key, _)| key.trim().eq_ignore_ascii_case(wanted))?;
        Some(value.replace(['"', '\'', ' '], "")).filter(|value| !value.is_empty())
    };
    if value("excludeAgent").is_some_and(|agents| agents.contains("code-review")) {
        return false;
    }
    let Some(globs) = value("applyTo") else { return true };
    let globs = globs.strip_prefix('[').and_then(|list| list.strip_suffix(']')).unwrap_or(&globs);
    // In braces, the commas of the list are those of one glob. A name alone fits at any depth.
    let glob = format!("{{{globs}}}");
    let fits = |path: &str| fast_glob::glob_match(&glob, path);
    paths.any(|path| fits(path) || path.rsplit('/').next().is_some_and(fits))
}

#[test]
fn front_matter_narrows_a_file_to_its_paths() {
    for (front, is_for_it) in [
        ("applyTo: \"**\"", true),
        ("applyTo: '*'", true),
        ("applyTo: \"**/*.py, **/*.{ts,tsx}\"", true),
        ("applyTo: [\"docs/**\", \"web/**\"]", true),
        ("description: Rules", true),
        ("applyTo: \"**/*.py,docs/**\"", false),
        ("applyTo: \"**\"\nexcludeAgent: \"code-review\"", false),
        ("applyTo: \"**\"\nexcludeAgent: \"coding-agent\"", true),
    ] {
        let text = format!("---\n{front}\n---\nRule");
        assert_eq!(applies(&text, ["web/app.tsx"].into_iter()), is_for_it, "{front}");
    }
}
