//! `.review/critic-queue.json`: what the critics hold against a plan.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::debate::Debate;
use super::{Item, Resolution, missing};
use crate::file;
use crate::model::{Error, Exit, Phase, Reason, Result, Time, text};
use crate::project::Project;
use crate::store::config::Config;
use crate::store::config::by_hand::{self, loosely};
use crate::workflow::flow::{lock, switch_off};
use crate::workflow::progress::{Progress, are_two_sessions};
use crate::workflow::runs;
use crate::workflow::snapshot::Snapshot;

#[derive(Debug, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct CriticQueue {
    #[serde(deserialize_with = "loosely")]
    session_id: Option<String>,
    /// The round of the debate, from 1.
    #[serde(deserialize_with = "loosely")]
    pub round: Option<u32>,
    #[serde(deserialize_with = "loosely")]
    pub pending_items: Vec<Item>,
}

impl CriticQueue {
    pub fn path(project: &Project) -> PathBuf {
        project.store.local().join("critic-queue.json")
    }

    pub fn read(project: &Project) -> Result<Option<Self>> {
        by_hand::read(&Self::path(project))
    }

    pub fn is_of(&self, config: &Config) -> bool {
        !are_two_sessions(self.session_id.as_deref(), config.session_id.as_deref())
    }
}

/// Returns what stands between the plan and `accepted`.
pub fn acceptance_lacks(snapshot: &Snapshot) -> Result<Vec<Reason>> {
    let queue = CriticQueue::read(snapshot.project)?.filter(|queue| queue.is_of(&snapshot.config));
    let mut lacks =
        Debate::read(snapshot.project, queue.as_ref().and_then(|queue| queue.round)).lacks();
    let open: Vec<_> = queue.iter().flat_map(|queue| &queue.pending_items).map(Item::id).collect();
    if !open.is_empty() {
        let ids = open.join(",");
        lacks.push(Reason::new(
            format!("The critic queue holds {}: {ids}.", text::count(open.len(), "open item")),
            format!(
                "revise the plan, and run mergeseal advance-critic-queue . {}",
                text::shell_word(&ids)
            ),
        ));
    }
    Ok(lacks)
}

/// Drops the resolved items and, with none left, accepts the plan if its debate report allows.
/// Returns the answer in the MAP engine's keys. If the report does not allow it, that is an error,
/// and the items are dropped all the same.
pub fn advance_critic_queue(project: &Project, resolution: &Resolution) -> Result<Value> {
    let _lock = lock(project)?;
    let path = CriticQueue::path(project);
    let here = project.repo.root();
    let mut queue = CriticQueue::read(project)?.ok_or_else(|| missing(&path))?;
    let config = Config::read(here)?;
    if let Some(other) =
        config.as_ref().filter(|config| config.active && !config.workflow.has(Phase::Accepted))
    {
        return Err(Error::new(Exit::Blocked, format!("{} has no critic rounds", other.workflow)));
    }
    let unknown = resolution.apply([&mut queue.pending_items]);
    let remaining = queue.pending_items.len();
    let phase = if remaining == 0 { Phase::Accepted } else { Phase::Revise };
    let mut answer = json!({
        "ok": true,
        "queue_action": if remaining == 0 { "deleted" } else { "updated" },
        "pending_remaining": remaining,
        "phase": phase,
        "unknown_ids": unknown,
    });

    let lacks =
        if remaining == 0 { Debate::read(project, queue.round).lacks() } else { Vec::new() };
    if remaining > 0 || !lacks.is_empty() {
        // An empty queue keeps its round, or the report that it lacks would be named wrongly.
        let step = resolution.increment_round && remaining > 0;
        let round = queue.round.unwrap_or(1).saturating_add(step.into());
        let changes = json!({"round": round, "pending_items": queue.pending_items, "updated_at": Time::now()});
        by_hand::patch(&path, changes)?;
        if let Some(first) = lacks.first() {
            let all: Vec<_> = lacks.iter().map(|lack| lack.why.as_str()).collect();
            let why =
                format!("The queue is empty now, but the plan is not accepted. {}", all.join(" "));
            return Err(Error::new(Exit::Blocked, why).hint(first.next.to_string()));
        }
    } else {
        file::remove(&path)?;
        if !config.as_ref().is_some_and(|config| queue.is_of(config)) {
            answer["deactivate_skipped"] = "the queue is not of the session in config.json".into();
            return Ok(answer);
        }
        switch_off(project)?;
        project.store.open_workflow_run(here)?.map(|run| runs::close(project, &run)).transpose()?;
        answer["deactivated"] = true.into();
    }
    Progress::patch(project, &config.unwrap_or_default(), json!({"phase": phase}))?;
    Ok(answer)
}
