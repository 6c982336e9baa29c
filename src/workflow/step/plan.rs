//! The steps of `map-hyperplan`.

use super::tasks::{self, advance};
use super::value::Step;
use crate::model::{Phase, Result, text};
use crate::workflow::queue::debate::{Debate, write_report};
use crate::workflow::queue::{CriticQueue, OpenWork};
use crate::workflow::snapshot::Snapshot;

pub fn step(snapshot: &Snapshot) -> Result<Step> {
    if !snapshot.workflow().has_reached(snapshot.phase(), Phase::Debate) {
        return Ok(Step::to(tasks::rest_of_phase(snapshot)));
    }
    let queue = CriticQueue::read(snapshot.project)?.filter(|queue| queue.is_of(&snapshot.config));
    let debate = Debate::read(snapshot.project, queue.and_then(|queue| queue.round));
    let open = OpenWork::of(snapshot)?;
    let next = next(snapshot, &debate, open.as_ref());
    let is_spent = match &open {
        Some(open) => open.is_spent(snapshot),
        None => !debate.p0s.is_empty() && debate.newest > snapshot.round_limit(),
    };
    let step = if is_spent { Step::if_the_user_agrees(&next) } else { Step::to(next) };
    let of_reports = debate.lacks().into_iter().map(|lack| lack.why);
    Ok(step.lacking(open.map(|open| open.lack()).into_iter().chain(of_reports)))
}

fn next(snapshot: &Snapshot, debate: &Debate, open: Option<&OpenWork>) -> String {
    let is_debating = snapshot.phase() == Phase::Debate;
    match (debate.to_write, open) {
        (Some(round), _) if is_debating => format!(
            "{} with session_id, round, claims and unresolved, and put what the plan must change in .review/critic-queue.json, then {}",
            write_report(round),
            advance(Phase::Revise)
        ),
        (Some(_), _) => advance(Phase::Debate),
        (None, Some(_)) if is_debating => advance(Phase::Revise),
        (None, Some(open)) => format!(
            "have a planner answer each item of .review/critic-queue.json, then name the resolved ones: mergeseal advance-critic-queue . {} --increment-round",
            text::shell_word(&open.ids().join(","))
        ),
        (None, None) if debate.p0s.is_empty() => advance(Phase::Accepted),
        (None, None) => format!(
            "have a planner settle the P0, then {}, then {}. If it cannot be settled, ask the user",
            write_report(debate.newest.saturating_add(1)),
            advance(Phase::Accepted)
        ),
    }
}
