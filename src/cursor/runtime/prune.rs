//! Removing the records of runs that are over.

use std::path::Path;
use std::time::Duration;

use super::files::runs_dir;
use super::sessions::list;
use super::{Id, RunRecord, inbox};
use crate::model::Result;

/// How many runs of one project are kept without anyone asking.
const MOST_RUNS: usize = 200;
/// A cloud run whose end nobody has asked for counts as running for this long.
const LONGEST_CLOUD_RUN: Duration = Duration::from_hours(24);

/// Removes the oldest of a project's runs once it has too many. One with a name or a tag stays.
pub(super) fn trim(project: &Path) -> Result<()> {
    let own = list(Some(project))?.into_iter().filter(|run| run.project == project);
    let unlabelled = own.skip(MOST_RUNS).filter(|run| run.name.is_none() && run.tags.is_empty());
    prune(unlabelled, false).map(drop)
}

/// Removes `runs` with their resolved inbox items, and returns their ids. A run that goes on, or
/// that waits for a decision, stays.
pub fn prune(runs: impl Iterator<Item = RunRecord>, dry_run: bool) -> Result<Vec<Id>> {
    let items = inbox::items()?;
    let mut removed = Vec::new();
    for run in runs {
        let its_items = || items.iter().filter(|item| item.run == run.id);
        let is_unconfirmed = run.cloud.as_ref().is_some_and(|cloud| cloud.run_id.is_none());
        let may_run_in_cloud =
            (is_unconfirmed || !run.has_ended()) && run.started_at.elapsed() < LONGEST_CLOUD_RUN;
        if run.is_live() || may_run_in_cloud || its_items().any(inbox::InboxItem::is_pending) {
            continue;
        }
        if !dry_run {
            its_items().try_for_each(inbox::InboxItem::remove)?;
            fs_err::remove_dir_all(runs_dir()?.join(run.id.as_str()))?;
        }
        removed.push(run.id);
    }
    Ok(removed)
}
