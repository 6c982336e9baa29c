//! The queues of open work: fixes, critics' objections and security findings.
//!
//! A queue only drives the work. Emptying one clears no block.

mod critic;
pub(super) mod debate;
mod fix;
mod item;
mod open;
pub(super) mod security;

use std::path::Path;

pub(super) use critic::acceptance_lacks;
pub use critic::{CriticQueue, advance_critic_queue};
pub use fix::{FixQueue, advance_fix_queue};
pub use item::Item;
pub(super) use open::OpenWork;
pub use security::{SecurityQueue, triage};

use crate::file;
use crate::model::{Error, Exit, Phase, Result, Workflow, text};
use crate::project::Project;

/// The arguments of the two `advance-*-queue` commands.
pub struct Resolution {
    pub ids: Vec<String>,
    pub increment_round: bool,
}

impl Resolution {
    /// Drops the resolved items. Returns the ids that named none.
    fn apply<'a>(&self, lists: impl IntoIterator<Item = &'a mut Vec<Item>>) -> Vec<String> {
        let mut unknown = self.ids.clone();
        for list in lists {
            unknown.retain(|id| !list.iter().any(|item| item.answers_to(id)));
            list.retain(|item| !self.ids.iter().any(|id| item.answers_to(id)));
        }
        unknown
    }
}

/// Moves an ended session's queues aside, and an audit's findings, which would fill the next one's.
pub(super) fn archive(project: &Project, workflow: Workflow, session: &str) -> Result<()> {
    let mut paths = vec![CriticQueue::path(project), SecurityQueue::path(project)];
    if workflow.has(Phase::Triage) {
        paths.extend(security::reports_with_findings(project));
    }
    paths
        .iter()
        .filter(|path| path.exists())
        .try_for_each(|path| move_aside(project, session, path))
}

/// Moves a file into the session's own folder of reports.
fn move_aside(project: &Project, session: &str, path: &Path) -> Result<()> {
    let folder = project.store.local().join("reports").join(text::slug(session));
    let moved = folder.join(path.file_name().unwrap_or_default());
    file::make_parent(&moved)?;
    Ok(fs_err::rename(path, moved)?)
}

fn missing(path: &Path) -> Error {
    Error::new(Exit::Blocked, format!("{} is missing", path.display()))
}
