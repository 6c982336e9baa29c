//! Turns a subagent's finished work into a marker.

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;

use super::progress::branch;
use super::{Flow, runs};
use crate::file;
use crate::model::{Oid, Result, Role, SCHEMA_VERSION, Time};
use crate::project::Project;
use crate::store::markers::Marker;
use crate::store::roles::RoleRecord;

/// `.review/session-summary.json`: the workflow's subagents, for people and scripts. Never read back.
#[derive(Serialize, JsonSchema)]
pub struct SessionSummary {
    schema_version: u32,
    /// Always false.
    authoritative: bool,
    note: &'static str,
    branch: String,
    head_sha: Option<Oid>,
    /// The markers of those that have finished.
    subagents: Vec<Marker>,
    /// The roles of those that have not.
    running: Vec<Role>,
}

pub fn mark(flow: &mut Flow, record: &RoleRecord, workplace: &Project, source: &str) -> Result<()> {
    let Some(head_sha) = workplace.repo.reference("HEAD") else { return Ok(()) };
    let marker = Marker {
        schema_version: SCHEMA_VERSION,
        role: record.role,
        subagent_id: record.subagent_id.clone(),
        subagent_type: record.subagent_type.clone(),
        model: record.model.clone(),
        branch: branch(workplace),
        tree_sha: workplace.repo.tree_of(&head_sha)?,
        head_sha,
        workflow: flow.workflow(),
        session_id: flow.config.session_id.clone(),
        job: flow.run.id.clone(),
        source: source.into(),
        completed_at: Time::now(),
    };
    flow.project.store.save_marker(&flow.key, &marker)?;
    // A commit made during a review stays off the record, so that it gets a review of its own.
    if !runs::has_moved_on(flow.project, &flow.run) {
        flow.record_head()?;
    }
    // A hyperplan's lead keeps a map here, which is its own.
    let Ok(mut completed) =
        serde_json::from_value::<Option<Vec<String>>>(flow.progress.completed.clone())
    else {
        return Ok(());
    };
    let completed = completed.get_or_insert_default();
    if record.role == Role::Unknown || completed.iter().any(|name| Role::named(name) == record.role)
    {
        return Ok(());
    }
    completed.push(record.role.to_string());
    flow.note(json!({"completed": completed}))
}

/// Cursor reports no stop for some subagents. One that was seen at work is marked when the
/// work goes to review.
pub fn mark_working_subagents(flow: &mut Flow) -> Result<()> {
    for record in flow.unmarked_workers() {
        mark(flow, &record, flow.project, "cursor-preToolUse")?;
        write_session_summary(flow)?;
    }
    Ok(())
}

pub fn write_session_summary(flow: &Flow) -> Result<()> {
    let records = flow.project.store.roles(&flow.key, flow.project.repo.root());
    let summary = SessionSummary {
        schema_version: SCHEMA_VERSION,
        authoritative: false,
        note: "A copy for reading. The gate trusts only the sealed markers under .review/session/.",
        branch: branch(flow.project),
        head_sha: flow.head(),
        subagents: flow.markers(),
        running: records.iter().filter(|record| record.active).map(|record| record.role).collect(),
    };
    file::write_json(&flow.project.store.local().join("session-summary.json"), &summary)
}
