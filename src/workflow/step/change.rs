//! The steps of the workflows that take a change to its merge: `multi-agent-pr` and `map-refactor`.

use super::tasks::{self, MERGE, advance};
use super::value::Step;
use crate::gate::demands::Demands;
use crate::gate::{self, Status};
use crate::model::{Next, Phase, Result, Role, Standing};
use crate::workflow::conditions::has_nothing_to_land;
use crate::workflow::queue::OpenWork;
use crate::workflow::snapshot::Snapshot;
use crate::workflow::{merge, testing};

const NO_CODER: &str = "No coder has finished, so there is no coder marker.";
const REVIEW: Next = Next::Review { commit: None, target: None };

pub fn step(snapshot: &Snapshot) -> Result<Step> {
    let (workflow, phase) = (snapshot.workflow(), snapshot.phase());
    if workflow.has_reached(phase, Phase::Merged) {
        return Ok(Step::to(tasks::rest_of_phase(snapshot)));
    }
    // A review that was run early leaves a queue too.
    let queue = OpenWork::of(snapshot)?;
    if queue.is_none() && !workflow.has_reached(phase, Phase::FixRound) {
        return before_the_review(snapshot);
    }
    let status = gate::status(snapshot.project, None)?;
    let step = towards_the_merge(snapshot, &status, queue.as_ref())?;
    let gates = status.reasons.into_iter().map(|reason| reason.why);
    Ok(step.lacking(queue.map(|queue| queue.lack()).into_iter().chain(gates)))
}

fn before_the_review(snapshot: &Snapshot) -> Result<Step> {
    let usual = tasks::rest_of_phase(snapshot);
    let lacks_coder = || snapshot.workers(Role::Coder) == 0;
    Ok(match snapshot.phase() {
        Phase::Coding | Phase::Implement if lacks_coder() => {
            Step::to(usual).lacking([NO_CODER.into()])
        }
        Phase::Testing if lacks_coder() => {
            Step::to(format!("have a coder make or check the change, then {usual}"))
                .lacking([NO_CODER.into()])
        }
        Phase::Baseline => match snapshot.test_run(Phase::Baseline)? {
            None => Step::to(advance(Phase::Baseline))
                .lacking(["The tests have not been run at this commit.".into()]),
            Some(run) if run.passed => Step::to(usual),
            Some(run) => {
                Step::to(format!("show the user what fails before the refactor, then {usual}"))
                    .lacking([format!("The tests fail at this commit: {}.", testing::cause(&run))])
            }
        },
        _ => Step::to(usual),
    })
}

fn towards_the_merge(
    snapshot: &Snapshot,
    status: &Status,
    queue: Option<&OpenWork>,
) -> Result<Step> {
    let (project, phase) = (snapshot.project, snapshot.phase());
    // Its worker is about to move the phase, and would undo any other move.
    if phase == Phase::ReviewPending && project.store.is_reviewing(&status.commit) {
        return Ok(Step::to(REVIEW));
    }
    if status.next.as_ref().is_some_and(|next| !next.is_part_of_the_work()) {
        return Ok(Step { lacks: Vec::new(), ..Step::to_meet(status.reasons.clone()) });
    }
    if (phase == Phase::MergeReady || has_nothing_to_land(status)) && merge::is_merged(snapshot) {
        return Ok(Step::to(advance(Phase::Merged)));
    }
    if has_nothing_to_land(status) {
        let why =
            format!("{} has all of this branch, so there is nothing to merge.", status.target);
        return Ok(Step::to(by_a_coder(snapshot, "make the change and commit it")).lacking([why]));
    }

    let demands = Demands::gather(project, &project.head_change()?)?;
    let is_blocked = status.standing.is_blocked();
    if let Some(run) = demands.failed().next().filter(|_| !is_blocked && !status.can_land) {
        let fix = by_a_coder(snapshot, "fix what fails and commit");
        let again = "If the cause lay outside the code: mergeseal run-checks";
        let why = format!("The tests fail at this commit: {}.", testing::cause(run));
        return Ok(Step::to(format!("{fix}. {again}{}", demands.way_out(&run.test))).lacking([why]));
    }
    if is_blocked || queue.is_some() {
        return Ok(fix_round(snapshot, status, queue));
    }
    // The move to the review marks a coder whose stop Cursor has not reported.
    let is_at_work = || snapshot.unmarked_workers().iter().any(|it| it.role == Role::Coder);
    if !status.can_land && demands.lacks_coder() && !is_at_work() {
        return Ok(Step::to(by_a_coder(snapshot, "make or check the change")));
    }
    let lacks_regression = !status.can_land
        && snapshot.workflow().has(Phase::Regression)
        && snapshot.test_run(Phase::Regression)?.is_none();
    Ok(match phase {
        _ if lacks_regression => Step::to(advance(Phase::Regression)),
        Phase::MergeReady if status.can_land => Step::to(format!(
            "{MERGE}, then {}. If the user does not want it merged: {}",
            advance(Phase::Merged),
            advance(Phase::Cleanup)
        )),
        Phase::ReviewPending | Phase::SynthesisComplete if status.can_land => {
            Step::to(advance(Phase::MergeReady))
        }
        Phase::ReviewPending => Step::to(REVIEW),
        _ => Step::to(advance(Phase::ReviewPending)),
    })
}

fn fix_round(snapshot: &Snapshot, status: &Status, queue: Option<&OpenWork>) -> Step {
    let what = match queue {
        Some(_) => "the items of .review/fix-queue.json",
        None => "what mergeseal show lists",
    };
    let mut fix = format!("have a coder fix {what} and commit, then {}", after_a_commit(snapshot));
    let has_begun = snapshot.phase() == Phase::FixRound;
    if !has_begun {
        fix = format!("{}, then {fix}", advance(Phase::FixRound));
    }
    if !has_begun && queue.is_some_and(|queue| queue.is_spent(snapshot)) {
        return Step::if_the_user_agrees(&fix);
    }
    Step::to(fix + &dispute(&status.standing))
}

/// Returns the advice to add for a finding that has not been disputed yet, if there is one.
pub fn dispute(standing: &Standing) -> String {
    let Standing::Blocked { open, .. } = standing else { return String::new() };
    let undisputed = open.iter().find(|finding| finding.ruling.is_none());
    undisputed.map_or_else(String::new, |finding| {
        format!(". If {0} is wrong: mergeseal review --dispute {0} \"why\"", finding.id)
    })
}

fn by_a_coder(snapshot: &Snapshot, work: &str) -> String {
    let step = format!("have a coder {work}, then {}", after_a_commit(snapshot));
    if snapshot.workflow().spawn_phases(Role::Coder).contains(&snapshot.phase()) {
        step
    } else {
        format!("{}, then {step}", advance(Phase::FixRound))
    }
}

/// A refactor runs its tests first, and any other change goes straight to review.
fn after_a_commit(snapshot: &Snapshot) -> String {
    advance(snapshot.workflow().after(Phase::FixRound).unwrap_or(Phase::ReviewPending))
}
