//! `.review/progress.json`: where a workflow stands.

use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Value, json};

use crate::file::{self, REVIEW_DIR};
use crate::model::{Phase, Result, Time};
use crate::project::Project;
use crate::store::config::Config;
use crate::store::config::by_hand::{self, loosely};

/// The phase and the round. mergeseal keeps it, and the leading agent may too. It is never evidence.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Progress {
    #[serde(deserialize_with = "loosely")]
    session_id: Option<String>,
    /// One of the workflow's phases; a fix round is written `fix-round-N`.
    #[serde(deserialize_with = "loosely")]
    pub(super) phase: Option<String>,
    /// How many fix rounds have begun.
    #[serde(deserialize_with = "or_default")]
    pub(super) fix_round: u32,
    /// The commits that a review has blocked.
    #[serde(deserialize_with = "or_default")]
    pub(super) blocked: Vec<String>,
    /// The roles that have finished.
    pub(super) completed: Value,
    #[serde(deserialize_with = "or_default")]
    pub(super) follow_up: Option<Handed>,
    /// Whether the agent's context was compacted, and it has yet to be told where the work stands.
    #[serde(deserialize_with = "or_default")]
    pub(super) compacted: bool,
    /// Digests of the security reports that were there before this audit began.
    #[serde(deserialize_with = "or_default")]
    pub(super) earlier_reports: Vec<String>,
    /// The confirmed models that the last review could not use, each in a sentence.
    #[serde(deserialize_with = "or_default")]
    pub(super) lost_models: Vec<String>,
    /// Why the file counts for nothing.
    #[serde(skip)]
    fault: Option<String>,
}

/// The last follow-up that a stop was given.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct Handed {
    pub digest: String,
    /// How often the turn had been continued by then.
    pub at_loop: u64,
    pub times: u32,
}

impl Progress {
    /// Progress that another session left counts as none, and so does a file that cannot be read:
    /// the phase is also on record with the run.
    pub(super) fn read(worktree: &Path, config: &Config) -> Self {
        let ignored = |why| Self { fault: Some(why), ..Self::default() };
        let mut progress = match by_hand::read::<Self>(&path(worktree)) {
            Ok(Some(found)) if found.is_left_over(config) => ignored(
                "progress.json is ignored: its session_id is not that of config.json.".into(),
            ),
            Ok(found) => found.unwrap_or_default(),
            Err(error) => ignored(error.message),
        };
        progress.phase = progress.phase.or_else(|| config.phase.clone());
        if let Some((_, Some(round))) = progress.phase.as_deref().and_then(Phase::read) {
            progress.fix_round = progress.fix_round.max(round);
        }
        progress
    }

    /// Sets the keys of `changes`, and stamps the file with where and when.
    pub(super) fn patch(project: &Project, config: &Config, mut changes: Value) -> Result<Self> {
        let path = path(project.repo.root());
        match by_hand::read::<Self>(&path) {
            Ok(Some(old)) if old.is_left_over(config) => file::remove(&path)?,
            Ok(_) => {}
            Err(_) => fs_err::rename(&path, set_aside(project))?,
        }
        changes["session_id"] = json!(config.session_id);
        changes["workflow"] = json!(config.workflow);
        changes["branch"] = json!(branch(project));
        changes["head_sha"] = json!(project.repo.reference("HEAD"));
        changes["updated_at"] = json!(Time::now());
        by_hand::patch(&path, changes)?;
        Ok(Self::read(project.repo.root(), config))
    }

    pub(super) fn remove(project: &Project) -> Result<()> {
        file::remove(&set_aside(project))?;
        file::remove(&path(project.repo.root()))
    }

    /// Tells an agent whose own writing had no effect.
    pub(super) fn warning(&self, project: &Project) -> Option<String> {
        let was_set_aside = || {
            let error = by_hand::read::<Self>(&set_aside(project)).err()?;
            Some(format!("An earlier progress.json was set aside. {}", error.message))
        };
        self.fault.clone().or_else(was_set_aside)
    }

    fn is_left_over(&self, config: &Config) -> bool {
        are_two_sessions(self.session_id.as_deref(), config.session_id.as_deref())
    }
}

/// A file that names no session belongs to any.
pub(super) fn are_two_sessions(one: Option<&str>, other: Option<&str>) -> bool {
    // The `...` of an example, copied as it stands, names none.
    let is_named = |id: &str| id.contains(char::is_alphanumeric);
    one.zip(other).is_some_and(|(one, other)| one != other && is_named(one) && is_named(other))
}

/// Returns the checked-out branch as the state files name it.
pub(super) fn branch(project: &Project) -> String {
    project.repo.head_branch().unwrap_or_else(|| "HEAD".into())
}

fn path(worktree: &Path) -> PathBuf {
    worktree.join(REVIEW_DIR).join("progress.json")
}

fn set_aside(project: &Project) -> PathBuf {
    path(project.repo.root()).with_extension("json.broken")
}

/// An agent may use the name of one of our counters for a note of its own, which must not cost
/// it the phase.
fn or_default<'de, D: Deserializer<'de>, T: DeserializeOwned + Default>(
    from: D,
) -> Result<T, D::Error> {
    Ok(loosely(Value::deserialize(from)?).unwrap_or_default())
}
