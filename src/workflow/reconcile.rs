//! Moves a workflow to the phase that it is due to be at, and does what that sets off.

use super::conditions::{self, Due};
use super::flow::{Flow, switch_off};
use super::{markers, queue, runs, synthesis};
use crate::model::{Phase, Result};
use crate::project::Project;
use crate::store::Key;
use crate::{file, review};

/// Acts on a phase that was written by hand, and on a commit made since the phase was reached.
/// That can start a review. Returns `None` if it has ended the workflow.
pub fn reconcile(mut flow: Flow) -> Result<Option<Flow>> {
    catch_up(&mut flow)?;
    let has_ended = flow.workflow().has_reached(flow.phase(), Phase::Accepted);
    Ok(if has_ended { None } else { Some(flow) })
}

pub fn catch_up(flow: &mut Flow) -> Result<()> {
    match conditions::due(flow)? {
        Due::Nothing => Ok(()),
        Due::RecordHead => flow.record_head(),
        Due::Enter(phase) => enter(flow, phase),
    }
}

/// Moves to `phase`, whose conditions the caller has checked, and does what it sets off.
pub fn enter(flow: &mut Flow, phase: Phase) -> Result<()> {
    flow.record_phase(phase)?;
    // A shell's `>` makes no directory.
    for dir in flow.workflow().definition().directories {
        fs_err::create_dir_all(flow.project.store.local().join(dir))?;
    }
    match phase {
        Phase::ReviewPending => {
            markers::mark_working_subagents(flow)?;
            start_review(flow.project)
        }
        Phase::Accepted | Phase::MergeBackToPlan => {
            switch_off(flow.project)?;
            runs::close(flow.project, &flow.run).map(drop)
        }
        Phase::Cleanup => tidy(flow.project, &flow.key),
        Phase::Triage | Phase::Poc | Phase::Report => queue::security::refresh(flow),
        _ => Ok(()),
    }
}

/// Moves the workflow on, if a review or a test has settled HEAD.
pub fn review_ended(project: &Project) -> Result<()> {
    Flow::open(project)?.map_or(Ok(()), |mut flow| conclude(&mut flow))
}

fn start_review(project: &Project) -> Result<()> {
    if project.head_change()?.is_empty() {
        return Ok(());
    }
    review::start(project, &review::Request::default()).map(drop)
}

/// Moves on from the review, if HEAD has a verdict.
pub fn conclude(flow: &mut Flow) -> Result<()> {
    let workflow = flow.workflow();
    let phase = flow.phase();
    if !workflow.has(Phase::ReviewPending) {
        return Ok(());
    }
    let Some(can_land) = synthesis::write(flow)? else { return Ok(()) };
    // A review run early, out of curiosity, does not end the coding.
    if workflow.has_reached(phase, Phase::FixRound) && !workflow.has_reached(phase, Phase::Merged) {
        enter(flow, if can_land { Phase::MergeReady } else { Phase::SynthesisComplete })?;
    }
    Ok(())
}

/// Removes what only a running workflow needs.
pub fn tidy(project: &Project, key: &Key) -> Result<()> {
    file::remove(&queue::FixQueue::path(project))?;
    project.store.remove_roles(key, project.repo.root())
}
