//! The spec, or task, that a review is about.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::confinement::Confinement;
use crate::file::{self, REVIEW_DIR, SPEC_DIRS};
use crate::model::{Error, Result, ReviewerSpec, text};

pub const SPECS_DIR: &str = SPEC_DIRS[0];
/// flow-next keeps its specs here, and its memory and scripts beside them.
pub const FLOW_NEXT_DIR: &str = ".flow";

/// A spec as it is in the work tree, since a plan is reviewed before anything is committed.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Spec {
    pub id: String,
    /// From the top of the repository, where it is inside it.
    pub path: String,
    pub text: String,
}

impl Spec {
    /// Reads the spec that `name` is the path or the id of. A task such as `auth.2` that has no
    /// file of its own has that of `auth`.
    pub fn find(root: &Path, name: &str) -> Result<Option<Self>> {
        let Some((path, id)) = locate(root, name)? else { return Ok(None) };
        // Agents keep their plans outside the repository too. Only prose may come from there.
        refuse_outside_if_confined(&path)?;
        let real = dunce::canonicalize(&path)?;
        let is_markdown = real.extension().is_some_and(|it| it.eq_ignore_ascii_case("md"));
        let (path, text) = read_inside(root, &path).or_else(|error| match real.parent() {
            Some(dir) if is_markdown => read_inside(dir, &real),
            _ => Err(error),
        })?;
        Ok(Some(Self { id, path, text }))
    }

    pub fn open(root: &Path, name: &str) -> Result<Self> {
        let spec = Self::find(root, name)?.ok_or_else(|| {
            Error::usage(Self::not_found(name))
                .hint(format!("Give its path, or write it as {SPECS_DIR}/{}.md", text::slug(name)))
        })?;
        if spec.text.trim().is_empty() {
            return Err(Error::usage(format!("The spec {} is empty", spec.path)));
        }
        Ok(spec)
    }

    /// Returns whether `name` is of a task that was not found, in whose place this is its spec.
    pub fn stands_in_for(&self, name: &str) -> bool {
        !self.id.ends_with(split_task(name).1)
    }

    /// Says that `name` names no spec, and where one was looked for.
    pub fn not_found(name: &str) -> String {
        format!(
            "The spec `{}` was not found as a path, or in {}",
            text::line(name),
            SPEC_DIRS.join(", ")
        )
    }

    /// Returns the reviewer that the front matter names as `default_review`.
    pub fn default_review(&self) -> Result<Option<ReviewerSpec>> {
        let mut lines = self.text.trim_start().lines().map(str::trim);
        if lines.next() != Some("---") {
            return Ok(None);
        }
        let mut fields =
            lines.take_while(|line| *line != "---").filter_map(|line| line.split_once(':'));
        let field = fields.find(|(key, _)| key.trim().eq_ignore_ascii_case("default_review"));
        let value = field.and_then(|(_, value)| value.split(" #").next());
        let value = value.map(|value| value.trim().trim_matches(['"', '\'']));
        let invalid = |error| Error::usage(format!("default_review in {}: {error}", self.path));
        value
            .filter(|value| !value.is_empty())
            .map(|value| value.parse().map_err(invalid))
            .transpose()
    }
}

/// Returns the file that `name` stands for, and the id that a receipt gives it.
fn locate(root: &Path, name: &str) -> Result<Option<(PathBuf, String)>> {
    let filed = |id: &str| {
        let names = [format!("{id}.md"), format!("tasks/{id}.md"), format!("{id}/spec.md")];
        let mut paths =
            SPEC_DIRS.iter().flat_map(|dir| names.iter().map(move |it| root.join(dir).join(it)));
        paths.find(|path| path.is_file())
    };
    let with_parent = |id: &str| {
        if let Some(path) = filed(id) {
            return Some((path, id.to_owned()));
        }
        let parent = split_task(id).0;
        let path = filed(parent)?;
        // flow-next gives each task a file, so one without is not known to exist.
        let is_known = !path.starts_with(root.join(".flow"));
        Some((path, if is_known { id } else { parent }.to_owned()))
    };
    let typed = || {
        let path = [PathBuf::from(name), root.join(name)].into_iter().find(|it| it.is_file())?;
        let stem = path.file_stem()?.to_string_lossy().into_owned();
        Some((path, stem))
    };
    match with_parent(name).or_else(typed) {
        None => Ok(with_title(root, name)?.and_then(|id| with_parent(&id))),
        found => Ok(found),
    }
}

/// Splits `auth.2` into `auth` and `.2`. The id of a spec has no second part.
fn split_task(id: &str) -> (&str, &str) {
    let dot = id.rfind('.').filter(|at| id[at + 1..].parse::<u32>().is_ok());
    id.split_at(dot.unwrap_or(id.len()))
}

/// flow-next puts a spec's title in its id, which people leave out: `fn-1.2` is `fn-1-add-div.2`.
fn with_title(root: &Path, short: &str) -> Result<Option<String>> {
    let (spec, task) = split_task(short);
    if spec.rsplit_once('-').is_none_or(|(_, number)| number.parse::<u32>().is_err()) {
        return Ok(None);
    }
    let entries = SPEC_DIRS.iter().flat_map(|dir| std::fs::read_dir(root.join(dir))).flatten();
    let titled = |name: &str| {
        let (full, _) = split_task(name.strip_suffix(".md")?);
        full.strip_prefix(spec)?.starts_with('-').then(|| format!("{full}{task}"))
    };
    let ids: BTreeSet<_> =
        entries.flatten().filter_map(|entry| titled(entry.file_name().to_str()?)).collect();
    if ids.len() > 1 {
        let all = text::line(&Vec::from_iter(ids).join(", "));
        return Err(
            Error::usage(format!("`{short}` could be any of {all}")).hint("Give the whole id")
        );
    }
    Ok(ids.into_iter().next())
}

/// Our permission entry must not be a way to send any file on this machine to a model.
pub fn refuse_outside_if_confined(path: &Path) -> Result<()> {
    let Some(confinement) = Confinement::current() else { return Ok(()) };
    confinement.require_set_up()?;
    confinement.inside(path).map(drop).ok_or_else(|| outside(path))
}

fn outside(path: &Path) -> Error {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let copy = text::shell_word(&format!("{REVIEW_DIR}/inputs/{name}"));
    let original =
        text::shell_word(&std::path::absolute(path).unwrap_or_default().to_string_lossy());
    Error::usage(format!("{} is outside the repository", path.display())).next(format!(
        "mkdir -p {REVIEW_DIR}/inputs && cp {original} {copy}, and then give the review that copy"
    ))
}

/// Returns a file's path from `root`, and its text. It will be sent to a model, so it must be the
/// repository's own.
pub(super) fn read_inside(root: &Path, path: &Path) -> Result<(String, String)> {
    let missing = || Error::usage(format!("The file {} was not found", path.display()));
    let real = dunce::canonicalize(path).ok().filter(|real| real.is_file()).ok_or_else(missing)?;
    let inside = real.strip_prefix(dunce::canonicalize(root)?).map_err(|_| outside(path))?;
    let text = file::read_text(&real)?.ok_or_else(missing)?;
    Ok((inside.to_string_lossy().replace('\\', "/"), text.replace("\r\n", "\n")))
}
