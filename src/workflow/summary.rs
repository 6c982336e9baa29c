//! Where the work stands: for `status`, and for an agent that has lost its context.

use std::fmt;

use serde::Serialize;

use super::conditions::{self, Due};
use super::queue::{self, Item};
use super::snapshot::Snapshot;
use super::subagents::is_cast;
use super::{follow_up, knowledge, testing};
use crate::gate::demands::Demands;
use crate::model::{Demand, Phase, Reason, Result, Role, Tier, Workflow, text};
use crate::project::Project;
use crate::store::Key;

#[derive(Debug, Serialize)]
pub struct Summary {
    pub workflow: Workflow,
    pub session_id: Option<String>,
    pub phase: String,
    pub phases: Vec<String>,
    pub tier: Option<Tier>,
    pub models_needed: Option<usize>,
    pub fix_round: u32,
    /// The roles that have a marker.
    pub completed: Vec<Role>,
    /// The workflow's roles that may be spawned now.
    pub may_spawn: Vec<Role>,
    /// What the present phase still needs.
    pub lacks: Vec<String>,
    pub warnings: Vec<String>,
    pub next: String,
}

/// Returns the state of the active workflow, at the phase that the next hook call will bring it to.
/// It changes nothing, and starts no review.
pub fn summary(project: &Project) -> Result<Option<Summary>> {
    let Some(mut snapshot) = Snapshot::read(project)? else { return Ok(None) };
    if let Due::Enter(phase) = conditions::due(&snapshot)? {
        if snapshot.written_phase().is_some() {
            snapshot.progress.phase = Some(snapshot.name_of(phase));
        }
        snapshot.run.phase = Some(phase);
    }
    if snapshot.workflow().has_reached(snapshot.phase(), Phase::Accepted) {
        return Ok(None);
    }
    Ok(Some(summarise(&snapshot)))
}

/// Returns where the work stands.
pub fn summarise(snapshot: &Snapshot) -> Summary {
    let workflow = snapshot.workflow();
    let phase = snapshot.phase();
    let demands = match snapshot.project.head_change() {
        Ok(change) if workflow.demands(Demand::TierReviewers) && !change.is_empty() => {
            Demands::gather(snapshot.project, &change).ok()
        }
        _ => None,
    };
    let lacks = what_it_lacks(snapshot).unwrap_or_else(|error| vec![error.into()]);
    let onward = match workflow.after(phase) {
        _ if phase == Phase::MergeReady => "merge, then mergeseal flow advance merged".into(),
        Some(next) => format!("mergeseal flow advance {next}"),
        None => "mergeseal flow finish".into(),
    };
    let mut warnings = knowledge::warnings(snapshot.project);
    warnings.extend(snapshot.progress.warning(snapshot.project));
    if let Some(written) = &snapshot.progress.phase
        && snapshot.written_phase().is_none()
    {
        warnings.push(format!(
            "progress.json names the phase `{}`, which {workflow} does not have.",
            text::clip(written, 60)
        ));
    }
    let name = |listed: &Phase| {
        if *listed == phase { snapshot.name_of(phase) } else { listed.to_string() }
    };
    let (cast, left_out): (Vec<_>, Vec<_>) =
        workflow.definition().spawns.iter().partition(|(role, _)| is_cast(&snapshot.config, *role));
    // The map outlives its workflow, and may have been written for another.
    if phase == Phase::ConfigConfirmed && !left_out.is_empty() {
        let roles: Vec<_> = left_out.iter().map(|(role, _)| role.to_string()).collect();
        warnings.push(format!(
            "`roles` in .review/config.json leaves out these, so they cannot be spawned: {}.",
            roles.join(", ")
        ));
    }
    let spawns = cast.iter().filter(|(_, phases)| phases.contains(&phase));
    Summary {
        workflow,
        session_id: snapshot.config.session_id.clone(),
        phase: snapshot.name_of(phase),
        phases: workflow.definition().phases.iter().map(name).collect(),
        tier: demands
            .as_ref()
            .and_then(|demands| Some(demands.sizing.as_ref()?.tier))
            .or(snapshot.run.tier),
        models_needed: demands.map(|demands| demands.models),
        fix_round: snapshot.progress.fix_round,
        completed: snapshot.completed_roles(),
        may_spawn: spawns.map(|(role, _)| *role).collect(),
        next: lacks.first().map_or(onward, |lack| lack.next.to_string()),
        lacks: lacks.into_iter().map(|lack| lack.why).collect(),
        warnings,
    }
}

fn what_it_lacks(snapshot: &Snapshot) -> Result<Vec<Reason>> {
    let workflow = snapshot.workflow();
    let phase = snapshot.phase();
    let mut lacks = Vec::new();
    if let Some(work) = follow_up::open_work(snapshot)? {
        let ids: Vec<_> = work.items.iter().map(Item::id).collect();
        let open = text::count(ids.len(), "open item");
        let why =
            format!("{}-queue.json has {open}: {}.", work.name, text::clip(&ids.join(", "), 300));
        lacks.push(Reason::new(why, work.next));
    }
    match phase {
        Phase::Debate | Phase::Revise if lacks.is_empty() => {
            lacks.extend(queue::acceptance_lacks(snapshot)?);
        }
        Phase::Coding | Phase::Implement if !snapshot.completed_roles().contains(&Role::Coder) => {
            lacks.push(Reason::new(
                "No coder has finished, so there is no coder marker.",
                "have the coder subagent make the change and commit it",
            ));
        }
        Phase::Baseline | Phase::Regression => lacks.extend(test_lack(snapshot, phase)?),
        Phase::FixRound if workflow.has(Phase::Regression) => {
            lacks.extend(test_lack(snapshot, phase)?);
        }
        _ if workflow.has_reached(phase, Phase::ReviewPending)
            && !workflow.has_reached(phase, Phase::Merged) =>
        {
            lacks.extend(conditions::obstacles(snapshot, phase, Phase::MergeReady)?);
        }
        _ => {}
    }
    Ok(lacks)
}

/// Returns what is amiss with a refactor's test run at HEAD, as seen from `phase`.
fn test_lack(snapshot: &Snapshot, phase: Phase) -> Result<Option<Reason>> {
    let (run_in, cure) = match phase {
        Phase::Baseline => (
            phase,
            "show the user what fails before the refactor, then mergeseal flow advance implement",
        ),
        Phase::Regression => (phase, "mergeseal flow advance fix-round"),
        _ => (
            Phase::Regression,
            "have a coder fix what fails and commit, then mergeseal flow advance regression",
        ),
    };
    let Some(test) = snapshot.test_of(run_in)? else { return Ok(None) };
    let run = Key::load()?.and_then(|key| snapshot.project.store.test_run(&key, &test));
    Ok(match run {
        Some(run) if !run.passed => Some(Reason::new(
            format!("The tests fail at this commit: {}.", testing::cause(&run)),
            cure,
        )),
        None if run_in == phase => Some(Reason::new(
            "The tests have not been run at this commit.",
            format!("mergeseal flow advance {phase}"),
        )),
        _ => None,
    })
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let roles =
            |roles: &[Role]| roles.iter().map(Role::to_string).collect::<Vec<_>>().join(", ");
        let session = self.session_id.as_ref().map(|id| format!("session {}", text::clip(id, 80)));
        let tier = self.tier.map(|tier| format!("tier {tier}"));
        let models =
            self.models_needed.map(|models| format!("{} must pass", text::count(models, "model")));
        let head = [Some(format!("Workflow {}", self.workflow)), session, tier, models];
        let phases = self
            .phases
            .iter()
            .map(|name| if *name == self.phase { format!("[{name}]") } else { name.clone() });

        let mut lines = vec![head.into_iter().flatten().collect::<Vec<_>>().join(", ")];
        lines.push(format!("  Phases: {}", phases.collect::<Vec<_>>().join(" > ")));
        for (label, listed) in [("Finished", &self.completed), ("May spawn", &self.may_spawn)] {
            lines.extend((!listed.is_empty()).then(|| format!("  {label}: {}", roles(listed))));
        }
        lines.extend(self.lacks.iter().map(|lack| format!("  Lacks: {lack}")));
        lines.extend(self.warnings.iter().map(|warning| format!("  Warning: {warning}")));
        lines.push(format!("  Next step: {}", self.next));
        let lines: Vec<_> = lines.iter().map(|line| text::plain(line).replace('\n', " ")).collect();
        f.write_str(&lines.join("\n"))
    }
}
