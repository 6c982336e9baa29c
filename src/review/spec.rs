//! The spec, or task, that a review is about.

use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::confinement::Confinement;
use crate::file::{self, REVIEW_DIR};
use crate::model::{Error, Result, ReviewerSpec, text};

pub const SPECS_DIR: &str = ".specs";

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
        let parent = name.rsplit_once('.').filter(|(_, task)| task.parse::<u32>().is_ok());
        let ids = [name].into_iter().chain(parent.map(|(spec, _)| spec));
        let filed = ids
            .flat_map(|id| [format!("{id}.md"), format!("tasks/{id}.md"), format!("{id}/spec.md")]);
        let filed = filed.map(|path| (root.join(SPECS_DIR).join(path), name.to_owned()));
        let stem = Path::new(name).file_stem().unwrap_or_default().to_string_lossy().into_owned();
        let typed = [PathBuf::from(name), root.join(name)].map(|path| (path, stem.clone()));
        let Some((path, id)) = filed.chain(typed).find(|(path, _)| path.is_file()) else {
            return Ok(None);
        };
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
            Error::usage(format!("The spec `{name}` was not found"))
                .hint(format!("Give its path, or write it as {SPECS_DIR}/{}.md", text::slug(name)))
        })?;
        if spec.text.trim().is_empty() {
            return Err(Error::usage(format!("The spec {} is empty", spec.path)));
        }
        Ok(spec)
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
