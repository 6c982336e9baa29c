//! Keeps the rows of a repository for as long as nothing that they rest on has changed.
//!
//! Judging a branch costs about as much as a whole `status`, and most repositories are as they were
//! at the last look. The rows are only ever shown: the gate and `show` read the records.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::rows::{self, Row, Tips};
use crate::model::{Result, SCHEMA_VERSION, text};
use crate::project::Project;
use crate::store::config::Config;
use crate::{env, file};

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Cached {
    pub schema_version: u32,
    /// A digest of all that the rows were worked out from.
    pub inputs: String,
    pub rows: Vec<Row>,
}

/// Like [`rows::of`], and as a rule far quicker.
pub fn rows_of(project: &Project, tips: &Tips) -> Result<(Vec<Row>, Vec<String>)> {
    let name = text::digest(&project.repo.root().to_string_lossy());
    let path = env::cache_dir()?.join(format!("overview/{name}.json"));
    let inputs = inputs(project, tips)?;
    if let Ok(Some(cached)) = file::read_json::<Cached>(&path)
        && cached.inputs == inputs
    {
        return Ok((cached.rows, Vec::new()));
    }
    let (rows, faults) = rows::of(project, tips)?;
    let cached = Cached { schema_version: SCHEMA_VERSION, inputs, rows };
    if faults.is_empty() {
        // Where it cannot be written, as in a sandbox, the next look is as slow as this one.
        let _ = file::write_json(&path, &cached);
    }
    Ok((cached.rows, faults))
}

fn inputs(project: &Project, tips: &Tips) -> Result<String> {
    let (repo, store) = (&project.repo, &project.store);
    let mut hasher = DefaultHasher::new();
    env!("CARGO_PKG_VERSION").hash(&mut hasher);
    (&tips.local, &tips.remote).hash(&mut hasher);
    for worktree in &tips.worktrees {
        (&worktree.branch, &worktree.head).hash(&mut hasher);
    }
    for remote in repo.remotes().into_iter().filter(|name| Some(*name) != repo.main_remote()) {
        repo.tips(&format!("refs/remotes/{remote}/")).hash(&mut hasher);
    }
    (repo.config_entries(), repo.default_target().branch).hash(&mut hasher);
    serde_json::to_string(&project.policy().ok())?.hash(&mut hasher);
    // A record is never written again, so its name stands for it.
    store.record_files().hash(&mut hasher);
    let others = [env::secret_file()?, Config::path(repo.root())];
    for path in others.iter().chain(&store.version1_dirs()).chain(&store.workflow_run_files()) {
        (path, written(path)).hash(&mut hasher);
    }
    Ok(format!("{:016x}", hasher.finish()))
}

fn written(path: &Path) -> Option<std::time::SystemTime> {
    path.metadata().ok()?.modified().ok()
}
