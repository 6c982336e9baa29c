//! Sealed records of the subagents that were spawned, and of which conversations lead.

use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Key, Store};
use crate::file;
use crate::model::{Oid, Result, Role, Time, Workflow, text};

/// One subagent, from its spawn to its stop.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct RoleRecord {
    pub schema_version: u32,
    pub subagent_id: String,
    pub subagent_type: String,
    pub role: Role,
    pub model: Option<String>,
    pub workflow: Workflow,
    pub session_id: Option<String>,
    pub worktree: PathBuf,
    /// The conversation that spawned it.
    pub conversation_id: Option<String>,
    pub launch: Launch,
    /// Its own conversation, once that is known.
    pub child: Option<Binding>,
    /// HEAD as it started.
    pub head_sha: Option<Oid>,
    pub active: bool,
    pub started_at: Time,
    pub stopped_at: Option<Time>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Launch {
    /// The host names it on each call, so there is nothing to infer.
    Named,
    Foreground,
    Background,
    /// Its start was refused, which Cursor does not always enforce.
    Refused,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Binding {
    pub conversation_id: String,
    /// False if it was only inferred from which spawns were open.
    pub certain: bool,
}

impl Store {
    pub fn save_role(&self, key: &Key, record: &RoleRecord) -> Result<()> {
        key.write(&self.role_path(&record.subagent_id), record)
    }

    pub fn role(&self, key: &Key, subagent_id: &str) -> Option<RoleRecord> {
        key.read(&self.role_path(subagent_id)).valid()
    }

    /// Returns the worktree's records whose seals hold, oldest first.
    pub fn roles(&self, key: &Key, worktree: &Path) -> Vec<RoleRecord> {
        let files = file::json_files(&self.roles_dir());
        let records = files.iter().filter_map(|path| key.read::<RoleRecord>(path).valid());
        let mut records: Vec<_> = records.filter(|record| record.worktree == worktree).collect();
        records.sort_by_key(|record| record.started_at);
        records
    }

    pub fn remove_roles(&self, key: &Key, worktree: &Path) -> Result<()> {
        let _ = std::fs::remove_dir_all(self.leads_dir());
        let records = self.roles(key, worktree);
        records.iter().try_for_each(|record| file::remove(&self.role_path(&record.subagent_id)))
    }

    pub fn is_lead(&self, conversation: &str) -> bool {
        self.lead_path(conversation).exists()
    }

    pub fn save_lead(&self, conversation: &str) -> Result<()> {
        if self.is_lead(conversation) {
            Ok(())
        } else {
            file::write(&self.lead_path(conversation), "")
        }
    }

    fn lead_path(&self, conversation: &str) -> PathBuf {
        self.leads_dir().join(text::digest(conversation))
    }

    fn leads_dir(&self) -> PathBuf {
        self.private.join("leads").join(text::digest(&self.local.to_string_lossy()))
    }

    /// Two ids can share a slug, so one that is not its own slug gets a digest too.
    fn role_path(&self, id: &str) -> PathBuf {
        let slug = text::slug(id.trim_start_matches(['.', '_', '/']));
        let name = if slug == id { slug } else { format!("{slug}-{}", text::digest(id)) };
        self.roles_dir().join(name + ".json")
    }

    fn roles_dir(&self) -> PathBuf {
        self.shared.join("roles")
    }
}
