//! Whether a workflow's work has been merged.

use std::time::Duration;

use super::snapshot::Snapshot;
use crate::model::{Next, Oid, Phase, Reason, redact, text};
use crate::project::Project;

const FETCH_TIME: Duration = Duration::from_secs(30);
/// How far down the target to look for a squash.
const DEPTH: usize = 50;

/// Fetches the target, since a merge on the forge leaves no trace in the clone. Returns why the
/// work cannot be said to be merged.
pub fn obstacle(snapshot: &Snapshot) -> Option<Reason> {
    let target = snapshot.project.target(None);
    if is_merged(snapshot) {
        return None;
    }
    if let Some(remote) = &target.remote
        && let Err(error) =
            snapshot.project.repo.fetch_branch_within(remote, &target.branch, FETCH_TIME)
    {
        let cause = redact(&text::clip(&text::line(&error.message), 300));
        return Some(Reason::new(
            format!("{target} could not be fetched, so no merge can be seen ({cause})."),
            Next::Fetch { remote: remote.clone(), branch: target.branch.clone() },
        ));
    }
    (!is_merged(snapshot)).then(|| {
        let why = format!("{target} does not have this work, so it has not been merged.");
        Reason::new(why, "merge it; if it is not to be merged: mergeseal flow advance cleanup")
    })
}

/// Judges by the target as it was last fetched.
pub fn is_merged(snapshot: &Snapshot) -> bool {
    let (project, run) = (snapshot.project, &snapshot.run);
    let branch =
        run.branches.last().map(|name| project.repo.reference(&format!("refs/heads/{name}")));
    let Some(tip) = branch.clone().flatten().or_else(|| run.tips.last().cloned()) else {
        return false;
    };
    // The target also has the commit that a workflow started from.
    let was_ready =
        snapshot.workflow().has_reached(run.phase.unwrap_or_default(), Phase::MergeReady);
    let has_work = was_ready || run.tips.first() != Some(&tip) || !snapshot.markers().is_empty();
    has_work && target_has(project, &tip, branch == Some(None))
}

fn target_has(project: &Project, tip: &Oid, is_branch_deleted: bool) -> bool {
    let (repo, target) = (&project.repo, project.target(None));
    let (Ok(change), Some(target_tip)) = (repo.change(tip, &target), &target.tip) else {
        return false;
    };
    // After a squash or a rebase, making the change once more alters nothing.
    let holds_it = |commit: Oid| {
        let merged = repo.replay(&change.base, tip, &commit).ok().flatten();
        merged.is_some() && merged == repo.tree_of(&commit).ok()
    };
    let mut since = repo.first_parents(target_tip).take(DEPTH).take_while(|it| *it != change.base);
    // A forge may have squashed more than this clone has seen, but the branch is then deleted.
    change.is_empty() || (is_branch_deleted && !change.is_fast_forward()) || since.any(holds_it)
}
