//! Moves between phases when asked to.

use serde_json::json;

use super::flow::{Flow, lock};
use super::progress::Progress;
use super::snapshot::Snapshot;
use super::{conditions, merge, models, reconcile, step, synthesis, testing};
use crate::gate::{self, demands::Demands};
use crate::model::{Demand, Error, Phase, Reason, Result, text};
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
    // These can take seconds, and hooks need the lock.
    let mut unmerged = None;
    if let Some(snapshot) = Snapshot::read(project)? {
        let (to, _) = destination(&snapshot, name)?;
        warn_of_costs(&snapshot, to, say);
        unmerged = (to == Phase::Merged).then(|| merge::obstacle(&snapshot)).flatten();
    }
    let mut flow = Flow::require(project)?;
    let from = flow.phase();
    let (to, round) = destination(&flow, name)?;
    // A phase that was written by hand proves nothing, so conditions count from the last one seen.
    let mut obstacles = conditions::obstacles(&flow, flow.run.phase.unwrap_or_default(), to)?;
    obstacles.extend(unmerged);
    if !obstacles.is_empty() {
        reconcile::catch_up(&mut flow)?;
        return Ok(Advanced { phase: flow.name_of(flow.phase()), obstacles, test_run: None });
    }
    let test = flow.test_of(to)?;
    if to == Phase::FixRound {
        let is_new = from != to && !fails_only_its_tests(&flow);
        let least = flow.progress.fix_round.saturating_add(is_new.into());
        let round = round.map_or(least, |round| round.max(flow.progress.fix_round).max(1));
        let name = if round == 0 { to.to_string() } else { format!("{to}-{round}") };
        flow.note(json!({"fix_round": round, "phase": name}))?;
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

/// Tells the lead what the review that lies ahead will cost beyond what the user confirmed.
fn warn_of_costs(snapshot: &Snapshot, to: Phase, say: &dyn Fn(&str)) {
    let (project, workflow) = (snapshot.project, snapshot.workflow());
    if !workflow.demands(Demand::TierReviewers)
        || workflow.has_reached(to, Phase::SynthesisComplete)
    {
        return;
    }
    let change = project.head_change().ok();
    let outgrown = change.and_then(|change| models::outgrown_with_names(project, &change));
    let lost = if to == Phase::ReviewPending { models::lost_models(project) } else { Vec::new() };
    outgrown.into_iter().chain(lost).for_each(|warning| say(&format!("Warning: {warning}")));
}

/// Rounds limit what is paid for reviews, and a test costs none.
fn fails_only_its_tests(snapshot: &Snapshot) -> bool {
    let project = snapshot.project;
    let demands = project.head_change().and_then(|change| Demands::gather(project, &change));
    demands.is_ok_and(|demands| demands.failed().next().is_some())
        && gate::status(project, None).is_ok_and(|status| !status.standing.is_blocked())
}

/// Returns the step that an accepted plan has left, though it has switched its workflow off.
pub fn step_after_acceptance(project: &Project) -> Option<String> {
    let config = Config::read(project.repo.root()).ok()?.filter(|config| !config.active)?;
    let (phase, _) = Phase::read(&Progress::read(project.repo.root(), &config).phase?)?;
    config.workflow.has_reached(phase, Phase::Accepted).then(|| step::after_acceptance(phase))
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
        return Ok((step::tasks::following(snapshot).ok_or_else(ended)?, None));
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
