//! What runs propose, and the permissions that they wait for. An item is resolved exactly once.

use std::fmt;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::files::write_private;
use super::{Id, JournalEntry, RunRecord, sessions};
use crate::cursor::transport::{PermissionRequest, RunEvent};
use crate::model::{Error, Finding, Result, SCHEMA_VERSION, Time, redact};
use crate::notify::{self, Event, Notice};
use crate::project::Project;
use crate::store::Lock;
use crate::{env, file};

/// How many of its run's events are shown with a proposal.
const CONTEXT_EVENTS: usize = 10;

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "InboxItem")]
pub struct InboxItem {
    pub schema_version: u32,
    pub id: Id,
    pub kind: ItemKind,
    pub status: ItemStatus,
    pub text: String,
    pub run: Id,
    pub project: PathBuf,
    /// For an overrule, the finding as it stood. Its id alone means something else on each branch.
    pub finding: Option<Finding>,
    /// For an approval, what Cursor asked.
    pub request: Option<Value>,
    pub created_at: Time,
    pub resolved_at: Option<Time>,
    /// What whoever resolved it had to say.
    pub note: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
pub enum ProposalKind {
    Question,
    #[serde(alias = "hand-off", alias = "hand_off")]
    Handoff,
    #[serde(alias = "memory_update")]
    Memory,
    #[serde(alias = "task_update")]
    Task,
    #[serde(alias = "tool", alias = "tool-request")]
    ToolRequest,
    Overrule,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ItemKind {
    Approval,
    #[serde(untagged)]
    Proposal(ProposalKind),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ItemStatus {
    Pending,
    Accepted,
    Rejected,
    Done,
    Archived,
    Cancelled,
    /// An approval that its run no longer waits for.
    Expired,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(inline)]
pub enum Decision {
    Accept,
    Reject,
    Done,
    Archive,
    Cancel,
}

impl fmt::Display for ItemKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl fmt::Display for ItemStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl InboxItem {
    pub fn proposal(run: &RunRecord, kind: ProposalKind, text: &str) -> Self {
        Self {
            schema_version: SCHEMA_VERSION,
            id: Id::new("proposal"),
            kind: ItemKind::Proposal(kind),
            status: ItemStatus::Pending,
            text: text.into(),
            run: run.id.clone(),
            project: run.project.clone(),
            finding: None,
            request: None,
            created_at: Time::now(),
            resolved_at: None,
            note: None,
        }
    }

    pub(super) fn approval(run: &RunRecord, request: &PermissionRequest) -> Result<Self> {
        Ok(Self {
            id: Id::new("approval"),
            kind: ItemKind::Approval,
            request: Some(serde_json::to_value(request)?),
            ..Self::proposal(run, ProposalKind::ToolRequest, &redact(request.title()))
        })
    }

    /// Puts the item in the inbox. Returns it with the event that tells its run so.
    pub fn submit(self) -> Result<(Self, RunEvent)> {
        let (id, kind) = (self.id.to_string(), self.kind.to_string());
        let event = self.run.append(RunEvent::Proposal { id, kind, text: self.text.clone() })?;
        write_private(&path(&self.id)?, &self)?;
        if let Ok(Some(project)) = Project::find(&self.project) {
            let what = format!("{} in the inbox: {}", self.kind, self.text);
            let notice = Notice::new(&project, Event::Inbox, &what, "inbox");
            notify::send(&project, &self.id.to_string(), &notice);
        }
        Ok((self, event))
    }

    pub fn load(id: &Id) -> Result<Self> {
        file::read_json(&path(id)?)?.ok_or_else(|| {
            Error::usage(format!("The inbox has no item {id}")).hint("`mergeseal inbox` lists them")
        })
    }

    pub fn is_pending(&self) -> bool {
        self.status == ItemStatus::Pending
    }

    pub(super) fn remove(&self) -> Result<()> {
        file::remove(&path(&self.id)?)
    }

    fn is_orphaned(&self) -> bool {
        self.kind == ItemKind::Approval
            && self.is_pending()
            && !RunRecord::load(&self.run).is_ok_and(|run| run.is_live())
    }

    /// The caller holds the inbox's lock.
    fn close(mut self, status: ItemStatus, note: Option<String>) -> Result<Self> {
        (self.status, self.note, self.resolved_at) = (status, note.clone(), Some(Time::now()));
        // Logged first, so that a waiting run's log has the decision before what follows from it.
        self.run.append(RunEvent::Decision {
            id: self.id.to_string(),
            decision: status.to_string(),
            note,
        })?;
        write_private(&path(&self.id)?, &self)?;
        Ok(self)
    }
}

fn dir() -> Result<PathBuf> {
    Ok(env::state_dir()?.join("inbox"))
}

fn path(id: &Id) -> Result<PathBuf> {
    Ok(dir()?.join(format!("{id}.json")))
}

/// Returns every item, oldest first. A damaged one is passed over.
pub(super) fn items() -> Result<Vec<InboxItem>> {
    let files = file::json_files(&dir()?);
    let mut items: Vec<InboxItem> =
        files.iter().filter_map(|path| file::read_json(path).ok()?).collect();
    for item in items.iter_mut().filter(|item| item.is_orphaned()) {
        item.status = ItemStatus::Expired;
    }
    items.sort_by_key(|item| item.created_at);
    Ok(items)
}

pub fn items_of(run: &Id) -> Result<Vec<InboxItem>> {
    Ok(items()?.into_iter().filter(|item| item.run == *run).collect())
}

#[derive(Debug, Serialize)]
pub struct Inbox {
    pub proposals: Vec<Proposal>,
    pub approvals: Vec<InboxItem>,
}

#[derive(Debug, Serialize)]
pub struct Proposal {
    #[serde(flatten)]
    pub item: InboxItem,
    /// The last things that its run did or said.
    pub events: Vec<JournalEntry>,
}

impl Inbox {
    /// Returns the pending items of all projects; with `resolved_too`, the rest as well.
    pub fn read(resolved_too: bool) -> Result<Self> {
        let shown = items()?.into_iter().filter(|item| resolved_too || item.is_pending());
        let (approvals, proposals): (_, Vec<_>) =
            shown.partition(|item| item.kind == ItemKind::Approval);
        let with_events = |item: InboxItem| {
            let mut events = item.run.events()?;
            events.retain(|entry| {
                !matches!(
                    entry.event,
                    RunEvent::Thinking { .. } | RunEvent::Status { .. } | RunEvent::Unknown { .. }
                )
            });
            events.drain(..events.len().saturating_sub(CONTEXT_EVENTS));
            Ok(Proposal { item, events })
        };
        Ok(Self {
            proposals: proposals.into_iter().map(with_events).collect::<Result<_>>()?,
            approvals,
        })
    }
}

/// Resolves an item. Accepting an overrule calls `overrule`; if that fails, the item stays pending.
pub fn resolve(
    id: &Id,
    decision: Decision,
    note: Option<String>,
    overrule: impl FnOnce(&InboxItem) -> Result<()>,
) -> Result<InboxItem> {
    sessions::refuse_inside_run("resolve what is in the inbox")?;
    let _lock = Lock::acquire(&dir()?.join("lock"))?;
    let item = InboxItem::load(id)?;
    if !item.is_pending() || item.is_orphaned() {
        let status = if item.is_pending() { ItemStatus::Expired } else { item.status };
        return Err(Error::usage(format!("{id} is already resolved ({status})")));
    }
    if (decision, item.kind) == (Decision::Accept, ItemKind::Proposal(ProposalKind::Overrule)) {
        overrule(&item)?;
    }
    let status = match decision {
        Decision::Accept => ItemStatus::Accepted,
        Decision::Reject => ItemStatus::Rejected,
        Decision::Done => ItemStatus::Done,
        Decision::Archive => ItemStatus::Archived,
        Decision::Cancel => ItemStatus::Cancelled,
    };
    item.close(status, note)
}

/// Closes an approval unless it has been answered. Returns it as it finally stands.
pub(super) fn expire(id: &Id, why: &str) -> Result<InboxItem> {
    let _lock = Lock::acquire(&dir()?.join("lock"))?;
    match InboxItem::load(id)? {
        item if item.is_pending() => item.close(ItemStatus::Expired, Some(why.into())),
        item => Ok(item),
    }
}
