//! Turns a subagent's finished work into a marker, and a trusted reviewer's into a receipt.

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::json;

use super::Ending;
use crate::model::{Oid, Result, Role, SCHEMA_VERSION, Time};
use crate::project::Project;
use crate::store::markers::Marker;
use crate::store::roles::{Launch, RoleRecord};
use crate::workflow::progress::branch;
use crate::workflow::{Flow, jobs};
use crate::{file, review};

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

impl Flow<'_> {
    pub(super) fn mark(
        &mut self,
        record: &RoleRecord,
        workplace: &Project,
        source: &str,
    ) -> Result<()> {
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
            workflow: self.workflow(),
            session_id: self.config.session_id.clone(),
            job: self.job.id.clone(),
            source: source.into(),
            completed_at: Time::now(),
        };
        self.project.store.save_marker(&self.key, &marker)?;
        // A commit made during a review stays off the record, so that it gets a review of its own.
        if !jobs::has_moved_on(self.project, &self.job) {
            self.record_head()?;
        }
        // A hyperplan's lead keeps a map here, which is its own.
        let Ok(mut completed) =
            serde_json::from_value::<Option<Vec<String>>>(self.progress.completed.clone())
        else {
            return Ok(());
        };
        let completed = completed.get_or_insert_default();
        if record.role == Role::Unknown
            || completed.iter().any(|name| Role::named(name) == record.role)
        {
            return Ok(());
        }
        completed.push(record.role.to_string());
        self.note(json!({"completed": completed}))
    }

    /// Cursor reports no stop for some subagents. One that was seen at work is marked when the
    /// work goes to review.
    pub(in crate::workflow) fn mark_working_subagents(&mut self) -> Result<()> {
        let (records, markers) =
            (self.project.store.roles(&self.key, self.project.repo.root()), self.markers());
        for record in records {
            let is_marked = markers.iter().any(|marker| marker.subagent_id == record.subagent_id);
            let was_seen = record.child.is_some() && record.launch != Launch::Refused;
            if was_seen && record.stopped_at.is_none() && !record.role.reads_only() && !is_marked {
                self.mark(&record, self.project, "cursor-preToolUse")?;
                self.write_session_summary()?;
            }
        }
        Ok(())
    }

    /// A reviewer subagent reads the work tree, so its verdict is about HEAD only if that was the
    /// work tree throughout.
    pub(super) fn adopt_review(&mut self, record: &RoleRecord, ending: &Ending) -> Result<()> {
        let project = ending.workplace;
        let Some((report, head)) = ending.report.zip(project.repo.reference("HEAD")) else {
            return Ok(());
        };
        // Cursor tells only which model was asked for, and runs another without a word.
        let model =
            record.model.as_deref().filter(|_| record.launch == Launch::Named).unwrap_or("unknown");
        let counts = record.role == Role::Reviewer
            && project.policy().is_ok_and(|policy| policy.trust_subagent_reviews)
            && record.head_sha.as_ref().is_none_or(|at_start| *at_start == head)
            && !review::is_running(project, &head)
            && project.repo.git(["diff", "--quiet", "HEAD"]).output()?.succeeded();
        if counts {
            let change = project.head_change()?;
            // A report with no verdict is a review that did not run.
            if review::receipt_from_reply(project, &change, ending.host, model, report).is_ok() {
                self.conclude()?;
            }
        }
        Ok(())
    }

    pub(super) fn write_session_summary(&self) -> Result<()> {
        let records = self.project.store.roles(&self.key, self.project.repo.root());
        let summary = SessionSummary {
            schema_version: SCHEMA_VERSION,
            authoritative: false,
            note: "A copy for reading. The gate trusts only the sealed markers under .review/session/.",
            branch: branch(self.project),
            head_sha: self.head(),
            subagents: self.markers(),
            running: records
                .iter()
                .filter(|record| record.active)
                .map(|record| record.role)
                .collect(),
        };
        file::write_json(&self.project.store.local().join("session-summary.json"), &summary)
    }

    pub(in crate::workflow) fn completed_roles(&self) -> Vec<Role> {
        let mut roles: Vec<_> = self.markers().iter().map(|marker| marker.role).collect();
        roles.sort();
        roles.dedup();
        roles
    }

    fn markers(&self) -> Vec<Marker> {
        self.project
            .store
            .markers(&self.key)
            .into_iter()
            .filter(|marker| marker.job == self.job.id)
            .collect()
    }
}
