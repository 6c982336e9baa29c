//! What it takes to move a worktree off the MAP engine, and how to undo it.

use std::path::{Path, PathBuf};

use clap::ValueEnum;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::env;
use crate::file::{self, REVIEW_DIR};
use crate::install::{Edit, retire_map_hooks};
use crate::model::{Error, Result, SCHEMA_VERSION, Time, Workflow};
use crate::project::Project;
use crate::store::{Key, Sealed};

const MANIFEST: &str = "migrate-manifest.json";
/// Where a legacy file goes if its present-day name is taken.
const ATTIC: &str = ".review/legacy";
const LEGACY: [(&str, &str, &str); 3] = [
    ("session_dir", ".review-session", ".review/session"),
    ("verdict", ".review-verdict.json", ".review/verdict.json"),
    ("session_summary", ".review-session.json", ".review/session-summary.json"),
];

/// `.review/migrate-manifest.json`. It is sealed, since a rollback writes what it says.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Migration {
    schema_version: u32,
    created_at: Time,
    pub actions: Vec<Action>,
    pub hooks: Vec<Edit>,
}

/// One file copied. Its paths are from the top of the worktree.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Action {
    kind: String,
    pub source: PathBuf,
    pub dest: PathBuf,
}

impl Migration {
    pub fn plan(project: &Project) -> Result<Self> {
        let root = project.repo.root();
        let mut actions = Vec::new();
        for (kind, old, new) in LEGACY {
            for source in files_under(root, Path::new(old)) {
                let moved: PathBuf = Path::new(new).iter().chain(source.iter().skip(1)).collect();
                let places = [moved, Path::new(ATTIC).join(&source)];
                if !places.iter().any(|dest| are_same(root, &source, dest)) {
                    let free =
                        places.into_iter().find(|dest| root.join(dest).symlink_metadata().is_err());
                    actions.extend(free.map(|dest| Action { kind: kind.into(), source, dest }));
                }
            }
        }
        let mut hook_files =
            [root.to_owned(), env::home()?].map(|dir| dir.join(".cursor/hooks.json")).to_vec();
        hook_files.dedup();
        let hooks = hook_files
            .iter()
            .filter_map(|path| retire_map_hooks(path).transpose())
            .collect::<Result<_>>()?;
        Ok(Self { schema_version: SCHEMA_VERSION, created_at: Time::now(), actions, hooks })
    }

    pub fn is_empty(&self) -> bool {
        self.actions.is_empty() && self.hooks.is_empty()
    }

    /// The manifest is written first, so that a run that is cut short can be undone or repeated.
    pub fn apply(&self, project: &Project) -> Result<()> {
        if self.is_empty() {
            return Ok(());
        }
        let root = project.repo.root();
        let path = manifest_path(project);
        let key = Key::load_or_create()?;
        let mut all = self.clone();
        match key.read::<Self>(&path) {
            Sealed::Valid(earlier) => {
                all.actions.extend(earlier.actions);
                all.hooks.extend(earlier.hooks);
            }
            // The MAP engine's own migration keeps a file of this name.
            Sealed::Broken | Sealed::Other | Sealed::TooNew => {
                file::write(&root.join(ATTIC).join(MANIFEST), fs_err::read(&path)?)?;
            }
            Sealed::Absent => {}
        }
        key.write(&path, &all)?;
        for action in &self.actions {
            file::write(&root.join(&action.dest), fs_err::read(root.join(&action.source))?)?;
        }
        self.hooks.iter().try_for_each(Edit::apply)
    }

    /// Undoes the migration, and keeps whatever has been changed since.
    pub fn roll_back(project: &Project) -> Result<Self> {
        let root = project.repo.root();
        let path = manifest_path(project);
        let migration: Self =
            Key::load()?.and_then(|key| key.read(&path).valid()).ok_or_else(|| {
                Error::usage(format!(
                    "There is no migration to undo: {} is missing, or is not as mergeseal wrote it",
                    path.display()
                ))
            })?;
        for edit in &migration.hooks {
            undone(edit)?.apply()?;
        }
        for action in
            migration.actions.iter().filter(|action| are_same(root, &action.source, &action.dest))
        {
            remove_with_empty_dirs(root, &action.dest)?;
        }
        let theirs = Path::new(ATTIC).join(MANIFEST);
        file::read(&root.join(&theirs))?
            .map_or_else(|| file::remove(&path), |text| file::write(&path, text))?;
        remove_with_empty_dirs(root, &theirs)?;
        if std::fs::read_dir(root.join(REVIEW_DIR))?.count() == 1 {
            remove_with_empty_dirs(root, &Path::new(REVIEW_DIR).join(".gitignore"))?;
        }
        Ok(migration)
    }
}

/// Returns the MAP engine's skills. They have the names of ours, and the user may have edited them.
pub fn old_skills(root: &Path) -> Result<Vec<PathBuf>> {
    let mut skills = Vec::new();
    for dir in [root, &env::home()?] {
        for workflow in Workflow::value_variants() {
            let skill = dir.join(".cursor/skills").join(workflow.to_string());
            let text = file::read_text(&skill.join("SKILL.md")).ok().flatten().unwrap_or_default();
            let is_old = text.contains("OMC_ROOT") || text.contains("review_gate.py");
            if is_old && !skills.contains(&skill) {
                skills.push(skill);
            }
        }
    }
    Ok(skills)
}

/// Returns the edit that brings the retired entries back, beside any that were added since.
fn undone(edit: &Edit) -> Result<Edit> {
    let now = file::read(&edit.path)?.map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    if now.is_none() || now == edit.after || now == edit.before {
        return Ok(Edit { path: edit.path.clone(), before: now, after: edit.before.clone() });
    }
    let parse = |text: &Option<String>| {
        let text = text.as_deref().unwrap_or_default().trim_start_matches('\u{feff}');
        serde_json::from_str::<Value>(text)
            .ok()
            .filter(|hooks| {
                hooks.is_object() && (hooks["hooks"].is_object() || hooks["hooks"].is_null())
            })
            .ok_or_else(|| {
                Error::usage(format!(
                    "{} has changed since the migration, and is not plain JSON",
                    edit.path.display()
                ))
                .hint(format!(
                    "Put the entries back by hand: {REVIEW_DIR}/{MANIFEST} holds the file as it was"
                ))
            })
    };
    let before = parse(&edit.before)?;
    let after = parse(&edit.after)?;
    let mut merged = parse(&now)?;
    let entries =
        |hooks: &Value, event: &str| hooks["hooks"][event].as_array().cloned().unwrap_or_default();
    for event in before["hooks"].as_object().into_iter().flat_map(|events| events.keys()) {
        let kept = entries(&after, event);
        let mut present = entries(&merged, event);
        let retired: Vec<_> = entries(&before, event)
            .into_iter()
            .filter(|entry| !kept.contains(entry) && !present.contains(entry))
            .collect();
        if !retired.is_empty() {
            present.extend(retired);
            merged["hooks"][event] = present.into();
        }
    }
    Ok(Edit {
        path: edit.path.clone(),
        before: now,
        after: Some(serde_json::to_string_pretty(&merged)? + "\n"),
    })
}

/// Returns the regular files at or under `path`. A symlink is not followed.
fn files_under(root: &Path, path: &Path) -> Vec<PathBuf> {
    match root.join(path).symlink_metadata() {
        Ok(found) if found.is_file() => vec![path.into()],
        Ok(found) if found.is_dir() => {
            let entries = std::fs::read_dir(root.join(path)).into_iter().flatten().flatten();
            let mut files: Vec<_> = entries
                .flat_map(|entry| files_under(root, &path.join(entry.file_name())))
                .collect();
            files.sort();
            files
        }
        _ => Vec::new(),
    }
}

fn are_same(root: &Path, one: &Path, other: &Path) -> bool {
    matches!([one, other].map(|path| std::fs::read(root.join(path))), [Ok(one), Ok(other)] if one == other)
}

fn remove_with_empty_dirs(root: &Path, path: &Path) -> Result<()> {
    file::remove(&root.join(path))?;
    let mut dirs = path.ancestors().skip(1).filter(|dir| !dir.as_os_str().is_empty());
    let _ = dirs.try_for_each(|dir| std::fs::remove_dir(root.join(dir)));
    Ok(())
}

fn manifest_path(project: &Project) -> PathBuf {
    project.store.local().join(MANIFEST)
}
