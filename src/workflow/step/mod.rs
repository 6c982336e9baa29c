//! The one thing to do next in a workflow. Every `Next:` that is printed while one is active comes
//! from here, and the skills say the same.

mod audit;
mod change;
mod plan;
pub(super) mod tasks;
mod value;

pub use value::Step;

use super::conditions;
use super::snapshot::Snapshot;
use crate::gate::Status;
use crate::git::Target;
use crate::model::{Demand, Next, Oid, Phase, Result, Workflow, text};
use crate::project::Project;

/// Returns where the workflow stands, and what takes it on.
pub fn of(snapshot: &Snapshot) -> Step {
    find(snapshot).unwrap_or_else(|error| Step::to_meet(vec![error.into()]))
}

fn find(snapshot: &Snapshot) -> Result<Step> {
    let step = match snapshot.workflow() {
        Workflow::MapHyperplan => return plan::step(snapshot),
        Workflow::MapSecurity => audit::step(snapshot)?,
        Workflow::MultiAgentPr | Workflow::MapRefactor => change::step(snapshot)?,
    };
    let project = snapshot.project;
    let protected = project.repo.head_branch().filter(|it| project.protected().contains(it));
    let Some(branch) = protected.filter(|_| snapshot.phase() == Phase::ConfigConfirmed) else {
        return Ok(step);
    };
    let name = text::slug(snapshot.config.session_id.as_deref().unwrap_or("work"));
    let next = format!("git switch -c {}, then {}", name.trim_start_matches(['-', '.']), step.next);
    Ok(Step::to(next)
        .lacking([format!("{branch} is protected, and the work needs a branch of its own.")]))
}

/// Returns the active workflow's own step towards landing `commit` on `target`, where that takes
/// the place of `gates`, which is the gate's advice.
pub fn in_place_of(project: &Project, commit: &Oid, target: &Target, gates: &Next) -> Option<Next> {
    let step = gates.is_part_of_the_work().then(|| towards_landing(project, commit, target))??;
    // The gate knows best how to ask for a review, as of a pull request.
    (!(step.is_review() && gates.is_review())).then_some(step)
}

/// Does the same to the advice in `status`.
pub fn steer(project: &Project, status: &mut Status, target: &Target) {
    if let Some(gates) = &mut status.next
        && let Some(step) = in_place_of(project, &status.commit, target, gates)
    {
        *gates = step;
    }
}

/// Returns the active workflow's step, if landing `commit` on `target` is its business.
pub fn towards_landing(project: &Project, commit: &Oid, target: &Target) -> Option<Next> {
    let snapshot = conditions::upcoming(project).ok()??;
    let (workflow, usual) = (snapshot.workflow(), project.target(None));
    let is_its_work = snapshot.head().as_ref() == Some(commit)
        && (&target.remote, &target.branch) == (&usual.remote, &usual.branch)
        && !workflow.has_reached(snapshot.phase(), Phase::Merged);
    (is_its_work || workflow.demands(Demand::NothingLands)).then(|| of(&snapshot).next)
}

/// Returns the step after `phase`, in a plan that has been accepted and so has switched itself off.
pub fn after_acceptance(phase: Phase) -> String {
    match phase {
        Phase::Accepted => tasks::advance(Phase::MergeBackToPlan),
        _ => format!("{}. That ends the workflow", tasks::MERGE_BACK),
    }
}
