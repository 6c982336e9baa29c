//! Sealed records that a subagent finished its work.

use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Key, Store};
use crate::file;
use crate::model::{Oid, Result, Role, Time, Workflow, text};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Marker {
    pub schema_version: u32,
    #[serde(rename = "type")]
    pub role: Role,
    pub subagent_id: String,
    pub subagent_type: String,
    pub model: Option<String>,
    /// `HEAD` in a detached checkout.
    pub branch: String,
    pub head_sha: Oid,
    pub tree_sha: Oid,
    pub workflow: Workflow,
    pub session_id: Option<String>,
    /// The id of the workflow run that it worked for.
    pub job: String,
    /// The host and the event that reported it.
    pub source: String,
    pub completed_at: Time,
}

impl Store {
    pub fn markers_dir(&self) -> PathBuf {
        self.shared.join("session")
    }

    /// Files `marker`, unless its subagent already has one at that commit.
    pub fn save_marker(&self, key: &Key, marker: &Marker) -> Result<()> {
        let path = self.marker_path(marker);
        if key.read::<Marker>(&path).valid().is_some() { Ok(()) } else { key.write(&path, marker) }
    }

    /// Returns the markers whose seals hold, oldest first. Any other file counts for nothing.
    pub fn markers(&self, key: &Key) -> Vec<Marker> {
        let commits = entries(&self.markers_dir()).flat_map(|branch| entries(&branch));
        let files = commits.flat_map(|commit| file::json_files(&commit));
        let genuine = |path: PathBuf| {
            key.read(&path).valid().filter(|marker| self.marker_path(marker) == path)
        };
        let mut markers: Vec<Marker> = files.filter_map(genuine).collect();
        markers.sort_by_key(|marker| marker.completed_at);
        markers
    }

    /// Removes the marker, and its directories if that leaves them empty.
    pub fn remove_marker(&self, marker: &Marker) -> Result<()> {
        let path = self.marker_path(marker);
        file::remove(&path)?;
        let _ = path.ancestors().skip(1).take(2).try_for_each(std::fs::remove_dir);
        Ok(())
    }

    fn marker_path(&self, marker: &Marker) -> PathBuf {
        let subagent = text::digest(&format!("{} {}", marker.job, marker.subagent_id));
        let dir =
            self.markers_dir().join(text::slug(&marker.branch)).join(marker.head_sha.as_str());
        dir.join(format!("{}-{subagent}.json", marker.role))
    }
}

fn entries(dir: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    std::fs::read_dir(dir).into_iter().flatten().flatten().map(|entry| entry.path())
}
