//! Moves between phases when asked to.

use serde_json::json;

use super::flow::{Flow, lock};
use super::progress::Progress;
use super::snapshot::Snapshot;
use super::{conditions, reconcile, synthesis, testing};
use crate::model::{Error, Phase, Reason, Result, text};
use crate::project::Project;
use crate::store::config::Config;
use crate::store::test_runs::TestRun;

/// How a move went.
pub struct Advanced {
    /// Where the workflow stands now.
    pub phase: String,
    /// Why it did not move; empty if it did.
    pub obstacles: Vec<Reason>,
    /// The run that the phase called for.
    pub test_run: Option<TestRun>,
}

/// Moves to the phase called `name`, or to the next one. `say` is told of slow steps.
pub fn advance(project: &Project, name: Option<&str>, say: &dyn Fn(&str)) -> Result<Advanced> {
    if let Some(advanced) = after_acceptance(project, name)? {
        return Ok(advanced);
    }
    let mut flow = Flow::require(project)?;
    let from = flow.phase();
    let (to, round) = destination(&flow, name)?;
    // A phase that was written by hand proves nothing, so conditions count from the last one seen.
    let obstacles = conditions::obstacles(&flow, flow.run.phase.unwrap_or_default(), to)?;
    if !obstacles.is_empty() {
        reconcile::catch_up(&mut flow)?;
        return Ok(Advanced { phase: flow.name_of(flow.phase()), obstacles, test_run: None });
    }
    let test = flow.test_of(to)?;
    if to == Phase::FixRound {
        let least = flow.progress.fix_round.saturating_add((from != to).into());
        let round = round.map_or(least, |round| round.max(flow.progress.fix_round)).max(1);
        flow.note(json!({"fix_round": round, "phase": format!("{to}-{round}")}))?;
    }
    reconcile::enter(&mut flow, to)?;
    if matches!(to, Phase::SynthesisComplete | Phase::MergeReady) {
        synthesis::write(&mut flow)?;
    }
    let phase = flow.name_of(to);
    // Hooks need the lock, and tests take minutes.
    drop(flow);
    let test_run = test.map(|test| testing::run(project, &test, say)).transpose()?;
    Ok(Advanced { phase, obstacles, test_run })
}

/// An accepted plan has switched its workflow off, yet has one more phase to go.
fn after_acceptance(project: &Project, name: Option<&str>) -> Result<Option<Advanced>> {
    let Some(config) = Config::read(project.repo.root())?.filter(|config| !config.active) else {
        return Ok(None);
    };
    let _lock = lock(project)?;
    let read = |name: &str| Phase::read(name).map(|(phase, _)| phase);
    let from = Progress::read(project.repo.root(), &config).phase.as_deref().and_then(read);
    let to = name.map_or(Some(Phase::MergeBackToPlan), read);
    let legal = |(from, to): &(Phase, Phase)| {
        config.workflow.has_reached(*from, Phase::Accepted)
            && config.workflow.allows_move(*from, *to)
    };
    let Some((_, to)) = from.zip(to).filter(legal) else { return Ok(None) };
    Progress::patch(project, &config, json!({"phase": to}))?;
    Ok(Some(Advanced { phase: to.to_string(), obstacles: Vec::new(), test_run: None }))
}

fn destination(snapshot: &Snapshot, name: Option<&str>) -> Result<(Phase, Option<u32>)> {
    let workflow = snapshot.workflow();
    let from = snapshot.phase();
    let phases = || workflow.definition().phases.iter().copied();
    let Some(name) = name else {
        let ended = || {
            Error::usage(format!("{from} is the last phase of {workflow}"))
                .hint("mergeseal flow finish")
        };
        return Ok((workflow.after(from).ok_or_else(ended)?, None));
    };
    let (to, round) = Phase::read(name).filter(|(to, _)| workflow.has(*to)).ok_or_else(|| {
        Error::usage(format!("{workflow} has no phase `{}`", text::line(name)))
            .hint(format!("Its phases are {}", Phase::list(phases())))
    })?;
    if !workflow.allows_move(from, to) {
        let legal = Phase::list(phases().filter(|to| workflow.allows_move(from, *to)));
        return Err(Error::usage(format!(
            "{workflow} cannot go back from {} to {to}",
            snapshot.name_of(from)
        ))
        .hint(format!("From here it can go to {legal}")));
    }
    Ok((to, round))
}
