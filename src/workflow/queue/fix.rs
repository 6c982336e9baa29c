//! `.review/fix-queue.json`: what blocks the change.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Item, Resolution, missing};
use crate::file;
use crate::model::{Error, Exit, Phase, Result, Time};
use crate::project::Project;
use crate::store::config::Config;
use crate::store::config::by_hand::{self, loosely};
use crate::workflow::flow::lock;
use crate::workflow::progress::{Progress, are_two_sessions, branch};

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct FixQueue {
    #[serde(deserialize_with = "loosely")]
    session_id: Option<String>,
    #[serde(deserialize_with = "loosely")]
    branch: Option<String>,
    /// The commit that the items were found in.
    #[serde(deserialize_with = "loosely")]
    head_sha: Option<String>,
    /// How many fix rounds came before.
    #[serde(deserialize_with = "loosely")]
    pub round: u32,
    #[serde(deserialize_with = "loosely")]
    p0_issues: Vec<Item>,
    /// Every other item that blocks.
    #[serde(deserialize_with = "loosely")]
    p1_issues: Vec<Item>,
}

impl FixQueue {
    pub fn path(project: &Project) -> PathBuf {
        project.store.local().join("fix-queue.json")
    }

    /// Returns the queue, unless it is about another session, branch or commit.
    pub fn current(project: &Project, config: &Config) -> Result<Option<Self>> {
        let head = project.repo.reference("HEAD");
        Ok(by_hand::read(&Self::path(project))?.filter(|queue: &Self| {
            let is_head = |named: &String| {
                head.as_ref().is_some_and(|head| head.as_str().starts_with(&named.to_lowercase()))
            };
            !are_two_sessions(queue.session_id.as_deref(), config.session_id.as_deref())
                && queue.branch.as_ref().is_none_or(|named| *named == branch(project))
                && queue.head_sha.as_ref().is_none_or(is_head)
        }))
    }

    pub fn items(self) -> Vec<Item> {
        self.p0_issues.into_iter().chain(self.p1_issues).collect()
    }

    /// Makes `items` the queue of HEAD. An empty queue has no file.
    pub fn save(project: &Project, config: &Config, round: u32, items: Vec<Item>) -> Result<()> {
        let (p0_issues, p1_issues) = items.into_iter().partition(Item::is_p0);
        if by_hand::read::<Self>(&Self::path(project)).is_err() {
            file::remove(&Self::path(project))?;
        }
        let session_id = config.session_id.clone();
        Self { session_id, round, p0_issues, p1_issues, ..Self::default() }.write(project)
    }

    fn is_empty(&self) -> bool {
        self.p0_issues.is_empty() && self.p1_issues.is_empty()
    }

    fn write(&self, project: &Project) -> Result<()> {
        if self.is_empty() {
            return file::remove(&Self::path(project));
        }
        let changes = json!({
            "session_id": self.session_id,
            "branch": branch(project),
            "head_sha": project.repo.reference("HEAD"),
            "round": self.round,
            "p0_issues": self.p0_issues,
            "p1_issues": self.p1_issues,
            "updated_at": Time::now(),
        });
        by_hand::patch(&Self::path(project), changes)
    }
}

/// Drops the resolved items, and returns the answer in the MAP engine's keys.
pub fn advance_fix_queue(project: &Project, resolution: &Resolution) -> Result<Value> {
    let _lock = lock(project)?;
    let path = FixQueue::path(project);
    let mut queue: FixQueue = by_hand::read(&path)?.ok_or_else(|| missing(&path))?;
    let config = Config::read(project.repo.root())?.unwrap_or_default();
    let workflow = config.workflow;
    let phase = [Phase::Regression, Phase::SynthesisComplete]
        .into_iter()
        .find(|phase| workflow.has(*phase));
    let phase =
        phase.ok_or_else(|| Error::new(Exit::Blocked, format!("{workflow} has no fix rounds")))?;

    let step = resolution.increment_round.into();
    let fix_round = Progress::read(project.repo.root(), &config).fix_round.saturating_add(step);
    let unknown = resolution.apply([&mut queue.p0_issues, &mut queue.p1_issues]);
    queue.round = queue.round.saturating_add(step);
    queue.write(project)?;
    Progress::patch(project, &config, json!({"phase": phase, "fix_round": fix_round}))?;
    Ok(json!({
        "ok": true,
        "queue_action": if queue.is_empty() { "deleted" } else { "updated" },
        "p0_remaining": queue.p0_issues.len(),
        "p1_remaining": queue.p1_issues.len(),
        "phase": phase,
        "queue_round": queue.round,
        "progress_fix_round": fix_round,
        "round": queue.round,
        "unknown_ids": unknown,
    }))
}
