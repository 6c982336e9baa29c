//! The review rules and conventions that a project keeps, for the paths that a change touches.

use std::collections::BTreeSet;

use yaml_rust2::Yaml;

use crate::git::Change;
use crate::model::{Oid, Result, text};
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
/// One whose front matter cannot be read is given, as a rule too many costs less than one too few.
fn applies<'a>(file: &str, mut paths: impl Iterator<Item = &'a str>) -> bool {
    let front = file.strip_prefix("---\n").and_then(|rest| rest.split_once("\n---"));
    let documents = front.and_then(|(front, _)| text::yaml(front).ok()).unwrap_or_default();
    let Some(fields) = documents.first().and_then(Yaml::as_hash) else { return true };
    let list = |wanted: &str| -> Vec<&str> {
        let is_wanted = |key: &Yaml| key.as_str().is_some_and(|it| it.eq_ignore_ascii_case(wanted));
        match fields.iter().find(|(key, _)| is_wanted(key)) {
            Some((_, Yaml::Array(items))) => items.iter().filter_map(Yaml::as_str).collect(),
            Some((_, Yaml::String(one))) => vec![one],
            _ => Vec::new(),
        }
    };
    if list("excludeAgent").iter().any(|agents| agents.contains("code-review")) {
        return false;
    }
    let globs = list("applyTo").into_iter().flat_map(|globs| globs.split(','));
    let globs: Vec<_> =
        globs.map(|it| it.trim().trim_start_matches("./").trim_start_matches('/')).collect();
    // In braces, the commas of the list are those of one glob. A name alone fits at any depth.
    let glob = format!("{{{}}}", globs.join(","));
    let fits = |path: &str| fast_glob::glob_match(&glob, path);
    glob == "{}" || paths.any(|path| fits(path) || path.rsplit('/').next().is_some_and(fits))
}

#[test]
fn front_matter_narrows_a_file_to_its_paths() {
    for (front, is_for_it) in [
        ("applyTo: \"**\"", true),
        ("applyTo: '*'", true),
        ("applyTo: \"**/*.py, **/*.{ts,tsx}\"", true),
        ("applyTo: [\"docs/**\", \"web/**\"]", true),
        ("description: Rules", true),
        ("applyTo: '**/*.tsx' # the web app", true),
        ("applyTo: ./web/**", true),
        ("applyTo: >-\n  /web/**", true),
        ("applyTo: **/*.py", true),
        ("applyTo:\n  - docs/**", false),
        ("excludeAgent:\n  - code-review", false),
        ("applyTo: \"**/*.py,docs/**\"", false),
        ("applyTo: \"**\"\nexcludeAgent: \"code-review\"", false),
        ("applyTo: \"**\"\nexcludeAgent: \"coding-agent\"", true),
    ] {
        let text = format!("---\n{front}\n---\nRule");
        assert_eq!(applies(&text, ["web/app.tsx"].into_iter()), is_for_it, "{front}");
    }
}
