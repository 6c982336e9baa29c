//! Subagents: which may be spawned, who is calling, and the marks that they leave.

mod attribution;
mod casting;
mod markers;

pub use attribution::{Conversation, role_of};
pub use casting::Casting;
pub(super) use casting::is_cast;
#[cfg(test)]
pub use markers::SessionSummary;
use serde_json::json;

use super::Flow;
use crate::model::{Phase, Reason, Result, Role, SCHEMA_VERSION, Time, text};
use crate::project::Project;
use crate::store::roles::{Binding, Launch, RoleRecord};

/// A subagent, as the host describes it at its spawn, start or stop.
#[derive(Debug, Clone)]
pub struct Subagent<'a> {
    pub id: Option<&'a str>,
    pub casting: Casting<'a>,
    pub model: Option<&'a str>,
    /// The conversation that spawned it.
    pub parent: Option<&'a str>,
    pub launch: Launch,
}

/// How a subagent ended.
pub struct Ending<'a> {
    pub completed: bool,
    pub report: Option<&'a str>,
    /// Its own conversation, if the host now tells.
    pub conversation: Option<&'a str>,
    /// The host, and its name for the event.
    pub host: &'a str,
    pub event: &'a str,
    /// The worktree that it worked in, which may be its own.
    pub workplace: &'a Project,
}

impl Subagent<'_> {
    /// Some Cursor releases send no ids. A spawn and its stop still agree on the type and the task.
    fn id(&self) -> String {
        let Casting { agent_type, prompt, .. } = self.casting;
        let made = || {
            format!(
                "unnamed-{}",
                text::digest(&format!("{} {prompt}", Role::plain_name(agent_type)))
            )
        };
        self.id.map_or_else(made, Into::into)
    }
}

impl Flow<'_> {
    /// Returns why this subagent may not be spawned now.
    pub fn misfit(&self, subagent: &Subagent) -> Option<Reason> {
        let (workflow, phase) = (self.workflow(), self.phase());
        let recorded = self
            .record_of(subagent)
            .filter(|record| record.active && record.launch != Launch::Refused);
        let role = subagent.casting.role(&self.config, phase);
        // Cursor reports a spawn twice, and only the first report says whether it is read-only.
        if recorded.is_some_and(|record| record.role.reads_only()) || subagent.casting.readonly {
            return None;
        }
        let phases = workflow.spawn_phases(role);
        let name = text::clip(subagent.casting.agent_type, 60);
        if phases.is_empty() {
            return Some(Reason::new(
                format!("{workflow} has no part for the {role} role, which `{name}` plays."),
                "mergeseal status",
            ));
        }
        if !phases.contains(&phase) {
            let why = format!(
                "{workflow} is at {}, and the {role} role is spawned only in {}.",
                self.name_of(phase),
                Phase::list(phases.iter().copied())
            );
            let next = phases.iter().find(|to| workflow.allows_move(phase, **to));
            return Some(Reason::new(
                why,
                next.map_or("mergeseal status".into(), |to| format!("mergeseal flow advance {to}")),
            ));
        }
        (!is_cast(&self.config, role)).then(|| {
            Reason::new(
                format!("`roles` in .review/config.json leaves out the {role}."),
                format!("ask the user whether to add {role} to it"),
            )
        })
    }

    /// Records a spawn or a start. A second report of the same one changes nothing.
    pub fn subagent_started(&mut self, subagent: &Subagent) -> Result<()> {
        let is_refused = subagent.launch == Launch::Refused;
        let known = self
            .record_of(subagent)
            .filter(|record| record.active && (record.launch == Launch::Refused) == is_refused);
        if let Some(mut known) = known {
            if known.model.is_some() || subagent.model.is_none() {
                return Ok(());
            }
            known.model = subagent.model.map(Into::into);
            return self.project.store.save_role(&self.key, &known);
        }
        let record = RoleRecord { head_sha: self.head(), ..self.new_record(subagent) };
        if let Some(parent) = subagent.parent.filter(|_| subagent.launch != Launch::Named) {
            self.note_spawner(parent)?;
        }
        self.project.store.save_role(&self.key, &record)?;
        let last_spawn = json!({
            "subagent_id": record.subagent_id, "subagent_type": record.subagent_type,
            "logical_role": record.role, "at": record.started_at,
        });
        self.note(json!({"last_spawn": last_spawn}))?;
        self.write_session_summary()
    }

    /// Records a stop, and marks the work if it was completed. A second report changes nothing.
    pub fn subagent_stopped(&mut self, subagent: &Subagent, ending: &Ending) -> Result<()> {
        let mut record = self.record_of(subagent).unwrap_or_else(|| self.new_record(subagent));
        if record.stopped_at.is_some() {
            return Ok(());
        }
        record.model = subagent.model.map(Into::into).or(record.model);
        let told =
            ending.conversation.map(|id| Binding { conversation_id: id.into(), certain: true });
        record.child = told.or(record.child);
        // The marker comes first, so that a crash here is mended by the next report of the stop.
        if ending.completed && record.launch != Launch::Refused {
            self.mark(&record, ending.workplace, &format!("{}-{}", ending.host, ending.event))?;
            self.adopt_review(&record, ending)?;
        }
        (record.active, record.stopped_at) = (false, Some(Time::now()));
        self.project.store.save_role(&self.key, &record)?;
        self.write_session_summary()
    }

    fn record_of(&self, subagent: &Subagent) -> Option<RoleRecord> {
        let record = self.project.store.role(&self.key, &subagent.id());
        record.filter(|record| {
            (record.workflow, &record.session_id) == (self.workflow(), &self.config.session_id)
        })
    }

    fn new_record(&self, subagent: &Subagent) -> RoleRecord {
        let role = subagent.casting.role(&self.config, self.phase());
        RoleRecord {
            schema_version: SCHEMA_VERSION,
            subagent_id: subagent.id(),
            subagent_type: subagent.casting.agent_type.into(),
            role: if subagent.launch == Launch::Refused { Role::Unknown } else { role },
            model: subagent.model.map(Into::into),
            workflow: self.workflow(),
            session_id: self.config.session_id.clone(),
            worktree: self.project.repo.root().into(),
            conversation_id: subagent.parent.map(Into::into),
            launch: subagent.launch,
            child: None,
            head_sha: None,
            active: true,
            started_at: Time::now(),
            stopped_at: None,
        }
    }
}
