//! What must hold before a workflow may be at a phase, and so which phase it is due to be at.

use super::snapshot::Snapshot;
use super::{merge, queue, runs, scope};
use crate::gate::{self, Status};
use crate::model::{Phase, Reason, Result};
use crate::project::Project;

/// What it takes to bring the record into step with the files and with HEAD.
pub enum Due {
    Nothing,
    /// HEAD has moved, and that sets nothing off in this phase.
    RecordHead,
    Enter(Phase),
}

/// Reads the active workflow, at the phase that the next hook call will bring it to.
pub fn upcoming(project: &Project) -> Result<Option<Snapshot<'_>>> {
    let Some(mut snapshot) = Snapshot::read(project)? else { return Ok(None) };
    if let Due::Enter(phase) = due(&snapshot)? {
        if snapshot.written_phase().is_some() {
            snapshot.progress.phase = Some(snapshot.name_of(phase));
        }
        snapshot.run.phase = Some(phase);
    }
    let has_ended = snapshot.workflow().has_reached(snapshot.phase(), Phase::Accepted);
    Ok((!has_ended).then_some(snapshot))
}

/// Looks for a phase that was written by hand, and for a commit made since the phase was reached.
pub fn due(snapshot: &Snapshot) -> Result<Due> {
    let phase = snapshot.phase();
    if snapshot.run.phase == Some(phase) {
        let has_moved_on = runs::has_moved_on(snapshot.project, &snapshot.run);
        let must_enter_again = match phase {
            Phase::MergeReady => has_moved_on || snapshot.was_raised,
            // A coder who goes on committing must not set off a review with each commit.
            Phase::ReviewPending => has_moved_on && !is_being_reviewed(snapshot),
            _ if has_moved_on => return Ok(Due::RecordHead),
            _ => false,
        };
        if !must_enter_again {
            return Ok(Due::Nothing);
        }
    }
    if obstacles(snapshot, snapshot.run.phase.unwrap_or_default(), phase)?.is_empty() {
        return Ok(Due::Enter(phase));
    }
    // The phase has not been earned, so the workflow goes back to the one before its gate.
    let workflow = snapshot.workflow();
    Ok(Due::Enter(if workflow.has(Phase::MergeReady) {
        Phase::SynthesisComplete
    } else if workflow.has(Phase::Accepted) {
        Phase::Revise
    } else {
        phase
    }))
}

fn is_being_reviewed(snapshot: &Snapshot) -> bool {
    snapshot.run.tips.iter().any(|tip| snapshot.project.store.is_reviewing(tip))
}

/// Returns what keeps the workflow from going to `to`, counting the phases that it would skip.
pub fn obstacles(snapshot: &Snapshot, from: Phase, to: Phase) -> Result<Vec<Reason>> {
    let workflow = snapshot.workflow();
    if workflow.has_reached(to, Phase::Accepted) {
        return queue::acceptance_lacks(snapshot);
    }
    if workflow.has_reached(to, Phase::Hunt) {
        return Ok(scope::read(snapshot).err().into_iter().collect());
    }
    let needs_gate = to == Phase::MergeReady
        || (workflow.has_reached(to, Phase::MergeReady)
            && !workflow.has_reached(from, Phase::MergeReady));
    if !needs_gate {
        return Ok(Vec::new());
    }
    let status = gate::status(snapshot.project, None)?;
    let has_merged = match to {
        Phase::MergeReady => from == to,
        _ => merge::is_merged(snapshot),
    };
    if has_nothing_to_land(&status) && !has_merged {
        let why =
            format!("{} has all of this branch, so there is nothing to merge.", status.target);
        return Ok(vec![Reason::new(
            why,
            "commit the change, and run mergeseal flow advance review-pending",
        )]);
    }
    Ok(status.reasons)
}

pub fn has_nothing_to_land(status: &Status) -> bool {
    status.base.as_ref() == Some(&status.commit)
}
