//! The user's list of the clones that have reviews, by which `status --all` finds them.

use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Store;
use crate::model::{Result, SCHEMA_VERSION, text};
use crate::{env, file};

/// It only says where to look, so it needs no seal.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct KnownClone {
    pub schema_version: u32,
    /// The top of its main worktree; for a bare repository, its own directory.
    pub root: PathBuf,
}

impl Store {
    /// Puts this clone on the list. If that fails, it is only missing from a report.
    pub fn enlist(&self) {
        let Some(root) = self.shared.parent() else { return };
        if let Ok(path) = path_of(root)
            && !matches!(file::read_json::<KnownClone>(&path), Ok(Some(_)))
        {
            let known = KnownClone { schema_version: SCHEMA_VERSION, root: root.into() };
            let _ = file::write_json(&path, &known);
        }
    }
}

/// Returns the root of each clone on the list, whether or not it is still there.
pub fn roots() -> Result<Vec<PathBuf>> {
    let read = |path: &PathBuf| file::read_json::<KnownClone>(path).ok().flatten();
    let mut roots: Vec<_> =
        file::json_files(&dir()?).iter().filter_map(read).map(|known| known.root).collect();
    roots.sort();
    Ok(roots)
}

pub fn is_gone(root: &Path) -> bool {
    !root.join(".git").exists() && !root.join("HEAD").exists()
}

/// Returns the files that list a clone which has gone.
pub fn prunable() -> Vec<PathBuf> {
    let gone = roots().unwrap_or_default().into_iter().filter(|root| is_gone(root));
    gone.filter_map(|root| path_of(&root).ok()).filter(|path| path.exists()).collect()
}

fn dir() -> Result<PathBuf> {
    Ok(env::state_dir()?.join("clones"))
}

fn path_of(root: &Path) -> Result<PathBuf> {
    Ok(dir()?.join(format!("{}.json", text::digest(&root.to_string_lossy()))))
}
