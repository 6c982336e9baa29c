//! Subagents: which may be spawned, who is calling, and the marks that they leave.

mod attribution;
mod casting;

pub use attribution::{Conversation, note_lead, role_of};
pub use casting::Casting;
pub(super) use casting::is_cast;
use serde_json::json;

use super::snapshot::Snapshot;
use super::{Flow, markers, reconcile};
use crate::model::{Phase, Reason, Result, Role, SCHEMA_VERSION, Time, text};
use crate::project::Project;
use crate::review;
use crate::store::Key;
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

/// Returns why this subagent may not be spawned now.
pub fn misfit(snapshot: &Snapshot, subagent: &Subagent) -> Option<Reason> {
    let workflow = snapshot.workflow();
    let phase = snapshot.phase();
    let recorded = record_of(snapshot, subagent)
        .filter(|record| record.active && record.launch != Launch::Refused);
    let role = subagent.casting.role(&snapshot.config, phase);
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
            snapshot.name_of(phase),
            Phase::list(phases.iter().copied())
        );
        let next = phases.iter().find(|to| workflow.allows_move(phase, **to));
        return Some(Reason::new(
            why,
            next.map_or("mergeseal status".into(), |to| format!("mergeseal flow advance {to}")),
        ));
    }
    (!is_cast(&snapshot.config, role)).then(|| {
        Reason::new(
            format!("`roles` in .review/config.json leaves out the {role}."),
            format!("ask the user whether to add {role} to it"),
        )
    })
}

/// Records a spawn or a start. A second report of the same one changes nothing.
pub fn started(flow: &mut Flow, subagent: &Subagent) -> Result<()> {
    let is_refused = subagent.launch == Launch::Refused;
    let known = record_of(flow, subagent)
        .filter(|record| record.active && (record.launch == Launch::Refused) == is_refused);
    if let Some(mut known) = known {
        if known.model.is_some() || subagent.model.is_none() {
            return Ok(());
        }
        known.model = subagent.model.map(Into::into);
        return flow.project.store.save_role(&flow.key, &known);
    }
    let record = RoleRecord { head_sha: flow.head(), ..new_record(flow, subagent) };
    if let Some(parent) = subagent.parent
        && subagent.launch != Launch::Named
    {
        attribution::note_spawner(flow, parent)?;
    }
    flow.project.store.save_role(&flow.key, &record)?;
    let last_spawn = json!({
        "subagent_id": record.subagent_id, "subagent_type": record.subagent_type,
        "logical_role": record.role, "at": record.started_at,
    });
    flow.note(json!({"last_spawn": last_spawn}))?;
    markers::write_session_summary(flow)
}

/// Records a stop, and marks the work if it was completed. A second report changes nothing.
pub fn stopped(flow: &mut Flow, subagent: &Subagent, ending: &Ending) -> Result<()> {
    let mut record = record_of(flow, subagent).unwrap_or_else(|| new_record(flow, subagent));
    if record.stopped_at.is_some() {
        return Ok(());
    }
    record.model = subagent.model.map(Into::into).or(record.model);
    let told = ending.conversation.map(|id| Binding { conversation_id: id.into(), certain: true });
    record.child = told.or(record.child);
    // The marker comes first, so that a crash here is mended by the next report of the stop.
    if ending.completed && record.launch != Launch::Refused {
        markers::mark(
            flow,
            &record,
            ending.workplace,
            &format!("{}-{}", ending.host, ending.event),
        )?;
        adopt_review(flow, &record, ending)?;
    }
    record.active = false;
    record.stopped_at = Some(Time::now());
    flow.project.store.save_role(&flow.key, &record)?;
    markers::write_session_summary(flow)
}

/// A reviewer subagent reads the work tree, so its verdict is about HEAD only if that was the
/// work tree throughout.
fn adopt_review(flow: &mut Flow, record: &RoleRecord, ending: &Ending) -> Result<()> {
    let project = ending.workplace;
    let Some((report, head)) = ending.report.zip(project.repo.reference("HEAD")) else {
        return Ok(());
    };
    // Cursor tells only which model was asked for, and runs another without a word.
    let model = match &record.model {
        Some(model) if record.launch == Launch::Named => model,
        _ => "unknown",
    };
    let counts = record.role == Role::Reviewer
        && project.policy().is_ok_and(|policy| policy.trust_subagent_reviews)
        && record.head_sha.as_ref().is_none_or(|at_start| *at_start == head)
        && !project.store.is_reviewing(&head)
        && project.repo.git(["diff", "--quiet", "HEAD"]).output()?.succeeded();
    if counts {
        let change = project.head_change()?;
        // A report with no verdict is a review that did not run.
        if review::receipt_from_reply(project, &change, ending.host, model, report).is_ok() {
            reconcile::conclude(flow)?;
        }
    }
    Ok(())
}

fn record_of(snapshot: &Snapshot, subagent: &Subagent) -> Option<RoleRecord> {
    let record = snapshot.project.store.role(&Key::load().ok()??, &subagent.id());
    record.filter(|record| {
        (record.workflow, &record.session_id) == (snapshot.workflow(), &snapshot.config.session_id)
    })
}

fn new_record(snapshot: &Snapshot, subagent: &Subagent) -> RoleRecord {
    let role = subagent.casting.role(&snapshot.config, snapshot.phase());
    RoleRecord {
        schema_version: SCHEMA_VERSION,
        subagent_id: subagent.id(),
        subagent_type: subagent.casting.agent_type.into(),
        role: if subagent.launch == Launch::Refused { Role::Unknown } else { role },
        model: subagent.model.map(Into::into),
        workflow: snapshot.workflow(),
        session_id: snapshot.config.session_id.clone(),
        worktree: snapshot.project.repo.root().into(),
        conversation_id: subagent.parent.map(Into::into),
        launch: subagent.launch,
        child: None,
        head_sha: None,
        active: true,
        started_at: Time::now(),
        stopped_at: None,
    }
}
