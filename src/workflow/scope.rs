//! `scope_paths`: what an audit looks at. The gate never reads them, so they excuse no review.

use std::path::{Component, Path};

use serde_json::Value;

use super::snapshot::Snapshot;
use crate::model::{Error, Reason, Result, text};

/// Returns the paths that someone typed in the current directory, from the top of the worktree.
pub fn of_arguments(root: &Path, typed: &[String]) -> Result<Vec<String>> {
    let here = std::env::current_dir()?;
    let from_top = |path: &String| {
        resolve(root, &here, path).map_err(|why| {
            Error::usage(why)
                .hint("Name files or directories of this repository, or leave out --scope")
        })
    };
    typed.iter().map(from_top).collect()
}

/// Returns the scope in `config.json`, which may have been written by hand. None is all.
pub fn read(snapshot: &Snapshot) -> Result<Vec<String>, Reason> {
    let root = snapshot.project.repo.root();
    let entries = match &snapshot.config.scope_paths {
        Value::Null => &[][..],
        Value::Array(list) => list,
        one => std::slice::from_ref(one),
    };
    let checked = |entry: &Value| match entry.as_str() {
        Some(path) if Path::new(path).has_root() => {
            Err(format!("The scope `{}` is not relative to the repository", text::line(path)))
        }
        Some(path) => resolve(root, root, path),
        None => Err(format!("The scope {} is not a path", text::clip(&entry.to_string(), 60))),
    };
    entries.iter().map(checked).collect::<Result<_, _>>().map_err(|why| {
        Reason::new(
            format!("{why}."),
            "correct scope_paths in .review/config.json, then mergeseal status",
        )
    })
}

/// Of a glob, the part before the first wildcard must exist.
fn resolve(root: &Path, from: &Path, written: &str) -> Result<String, String> {
    let fault = |what: &str| format!("The scope `{}` {what}", text::line(written));
    let path = written.trim().replace('\\', "/");
    let wild = path.find(['*', '?', '[', '{']).filter(|_| !from.join(&path).exists());
    let (fixed, glob) =
        path.split_at(wild.map_or(path.len(), |at| path[..at].rfind('/').map_or(0, |it| it + 1)));
    let real = dunce::canonicalize(from.join(fixed)).map_err(|_| fault("does not exist"))?;
    let root = dunce::canonicalize(root).unwrap_or_else(|_| root.into());
    let climbs = Path::new(glob).components().any(|part| part == Component::ParentDir);
    let inside = real.strip_prefix(root).ok().filter(|_| !climbs);
    let inside = inside.ok_or_else(|| fault("leads outside the repository"))?;
    let inside = inside.to_string_lossy().replace('\\', "/");
    let parts: Vec<_> = [&inside, glob].into_iter().filter(|part| !part.is_empty()).collect();
    Ok(if parts.is_empty() { ".".into() } else { parts.join("/") })
}
