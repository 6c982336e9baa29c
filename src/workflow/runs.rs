//! Keeps the record of which commits are a workflow's work, for as long as it matters.

use crate::gate::{self, Judgement, demands::has_landed};
use crate::landing::Update;
use crate::model::{Demand, Oid, Result};
use crate::project::Project;
use crate::store::Key;
use crate::store::demands::WorkflowRun;

/// Returns `run` with HEAD and its branch counted as its work.
pub fn at_head(project: &Project, mut run: WorkflowRun) -> WorkflowRun {
    project.repo.reference("HEAD").into_iter().for_each(|head| run.add_tip(head));
    // Work that began on a protected branch and moved off it has no claim to what comes there next.
    run.branches.retain(|branch| !project.protected().contains(branch));
    let branch = project.repo.head_branch().filter(|branch| !run.branches.contains(branch));
    run.branches.extend(branch);
    run
}

/// Returns whether HEAD is work of `run` that is not on record. A mere look at another branch is not.
pub fn has_moved_on(project: &Project, run: &WorkflowRun) -> bool {
    let Some(branch) = project.repo.head_branch() else { return false };
    let has_moved = project.repo.reference("HEAD").as_ref() != run.tips.last();
    let was_made_here = || {
        project.repo.reflog_messages("HEAD").first().is_some_and(|step| step.starts_with("commit"))
    };
    has_moved
        && (run.branches.contains(&branch)
            || run.branches.iter().all(|known| project.protected().contains(known))
            || was_made_here())
}

/// Returns whether this worktree has left the run's branches, and done nothing since but check out.
pub fn is_looking_elsewhere(project: &Project, run: &WorkflowRun) -> bool {
    let is_own = |branch: &str| run.branches.iter().any(|own| own == branch);
    let steps = project.repo.reflog_messages("HEAD");
    let mut left = steps
        .iter()
        .map_while(|step| step.strip_prefix("checkout: moving from ")?.split(' ').next());
    project.repo.head_branch().is_some_and(|branch| !is_own(&branch))
        && left.any(|branch| is_own(branch) && !project.protected().contains(branch))
}

/// Turns an open run into a record that lasts until its commits have landed. Returns whether the
/// gate still refuses any of them.
pub fn close(project: &Project, open: &WorkflowRun) -> Result<bool> {
    let repo = &project.repo;
    let live =
        open.branches.iter().filter_map(|branch| repo.reference(&format!("refs/heads/{branch}")));
    let ends: Vec<_> = open.tips.last().cloned().into_iter().chain(live).collect();
    let mut closed = WorkflowRun { open: false, ..open.clone() };
    for end in &ends {
        closed.add_tip(end.clone());
    }

    let lasts = !closed.workflow.demands(Demand::NothingLands) && !has_landed(repo, &closed);
    let is_refused = |commit: Oid| {
        let update = Update::Merge { commit, pull_request: None };
        matches!(gate::judge(project, &project.target(None), &update), Judgement::Shut(_))
    };
    let is_unmet = lasts && ends.into_iter().any(is_refused);
    if !is_unmet {
        // With all its demands met, what comes later under the same branch name is other work.
        closed.branches.clear();
    }
    if lasts {
        project.store.save_workflow_run(&Key::load_or_create()?, &closed)?;
    }
    project.store.remove_workflow_run(open)?;
    Ok(is_unmet)
}

/// Forgets the runs that are over, and their markers.
pub fn prune(project: &Project, key: &Key) -> Result<()> {
    let repo = &project.repo;
    let store = &project.store;
    let branches: Vec<_> =
        repo.references("refs/heads/*")?.iter().filter_map(|name| repo.reference(name)).collect();
    let target = repo.default_target().tip;
    let is_unlanded_work = |tip: &Oid| {
        branches.iter().any(|branch| repo.contains(branch, tip))
            && target.as_ref().is_none_or(|target| !repo.contains(target, tip))
    };
    let mut live = Vec::new();
    for run in store.workflow_runs()? {
        // A squash on the forge leaves no trace of the commits, but their branch is then deleted.
        let is_gone = || run.branches.is_empty() && !run.tips.iter().any(is_unlanded_work);
        if !run.open && (has_landed(repo, &run) || is_gone()) {
            store.remove_workflow_run(&run)?;
        } else {
            live.push(run.id);
        }
    }
    let markers = store.markers(key);
    let mut spent = markers
        .iter()
        .filter(|marker| !live.contains(&marker.job) && !is_unlanded_work(&marker.head_sha));
    spent.try_for_each(|marker| store.remove_marker(marker))
}
