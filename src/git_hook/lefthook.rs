//! Keeps pushes judged when lefthook writes its hook over ours.
//!
//! Its `rc` setting names a file that each of its hooks reads first. A job would not do: lefthook
//! skips those when it finds no changed files, as when the branch has been pushed already.

use std::path::{Path, PathBuf};

use super::step::{Step, exists, read};
use crate::git::Repo;

const SCRIPT: &str = include_str!("../../hooks-templates/git/lefthook.sh");
const LINE: &str =
    r#"rc: '"$(git rev-parse --git-common-dir)/mergeseal/git-hook/lefthook.sh"' # mergeseal"#;
const STEMS: [&str; 3] = ["lefthook", ".lefthook", ".config/lefthook"];
const ENDINGS: [&str; 5] = ["yml", "yaml", "toml", "json", "jsonc"];

pub fn put_in(repo: &Repo, own_dir: &Path) -> Vec<Step> {
    let Some(main) = files(repo.root(), "").find(|path| exists(path)) else {
        return take_out(repo);
    };
    let beside = format!("{}-local.yml", main.with_extension("").display());
    let local =
        files(repo.root(), "-local").find(|path| exists(path)).unwrap_or_else(|| beside.into());
    let name =
        local.strip_prefix(repo.root()).unwrap_or(&local).to_string_lossy().replace('\\', "/");
    let (shared, own) = (read(&main), read(&local));
    let is_committed = repo
        .find_commit("HEAD")
        .is_some_and(|head| repo.file_at(&head, &name).is_ok_and(|file| file.is_some()));
    let has_hook = shared.contains("pre-push") || own.contains("pre-push");
    if !has_hook || is_committed || sets_rc(&shared) || sets_rc(&own) || !takes_a_line(&local, &own)
    {
        return take_out(repo);
    }
    let hidden = (!exists(&local)).then(|| Step::line(&exclude(repo), &exclusion(&name), true));
    [
        Step::write(&own_dir.join("lefthook.sh"), SCRIPT),
        hidden.flatten(),
        Step::line(&local, LINE, true),
    ]
    .into_iter()
    .flatten()
    .collect()
}

pub fn take_out(repo: &Repo) -> Vec<Step> {
    let mut steps: Vec<_> =
        files(repo.root(), "-local").filter_map(|path| Step::line(&path, LINE, false)).collect();
    for name in STEMS.map(|stem| format!("{stem}-local.yml")) {
        // If someone has added to the file that we made, it stays theirs and stays unseen.
        if read(&repo.root().join(&name)).lines().all(|line| line == LINE) {
            steps.extend(Step::line(&exclude(repo), &exclusion(&name), false));
        }
    }
    steps
}

pub fn has_lefthook_line(settings: &str) -> bool {
    settings.lines().any(|line| line == LINE)
}

/// Returns the files of the worktree at `top` that could have our line.
pub fn lefthook_files(top: &Path) -> impl Iterator<Item = PathBuf> {
    files(top, "-local")
}

/// Returns the names that lefthook reads its settings from, in its own order.
fn files<'a>(top: &'a Path, suffix: &'a str) -> impl Iterator<Item = PathBuf> + 'a {
    let named = move |ending| STEMS.map(|stem| top.join(format!("{stem}{suffix}.{ending}")));
    ENDINGS.into_iter().flat_map(named)
}

fn sets_rc(settings: &str) -> bool {
    let key = |line: &str| {
        line.split([':', '='])
            .next()
            .map(|key| key.trim_matches(['"', '\'', ' ', '\u{feff}']) == "rc")
    };
    settings.lines().any(|line| line != LINE && key(line) == Some(true))
}

/// Returns whether the file is YAML to which a key can be added at the end.
fn takes_a_line(path: &Path, text: &str) -> bool {
    let text = text.trim_start_matches('\u{feff}');
    let first = text.lines().find(|line| !line.trim().is_empty() && !line.starts_with(['#', '-']));
    path.extension().is_some_and(|ending| ending == "yml" || ending == "yaml")
        && !first.is_some_and(|line| line.starts_with(['{', ' ']))
        && !text.contains('\0')
        && !text.contains("\n...")
}

fn exclude(repo: &Repo) -> PathBuf {
    repo.common_dir().join("info/exclude")
}

/// Git reads the brackets as a plain letter, and they tell our line from a person's.
fn exclusion(name: &str) -> String {
    format!("/{}", name.replace(".yml", ".ym[l]"))
}
