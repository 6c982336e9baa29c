//! Where the work stands: for `status`, and for an agent that has lost its context.

use std::fmt;

use serde::Serialize;

use super::snapshot::Snapshot;
use super::subagents::is_cast;
use super::{conditions, knowledge, models, scope, step};
use crate::gate::demands::Demands;
use crate::model::{Demand, Phase, Result, Role, Tier, Workflow, text};
use crate::project::Project;

#[derive(Debug, Serialize)]
pub struct Summary {
    pub workflow: Workflow,
    pub session_id: Option<String>,
    pub phase: String,
    pub phases: Vec<String>,
    pub tier: Option<Tier>,
    pub models_needed: Option<usize>,
    pub fix_round: u32,
    /// What an audit looks at; with none, the whole repository.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub scope_paths: Vec<String>,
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
    Ok(conditions::upcoming(project)?.as_ref().map(summarise))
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
    let step = step::of(snapshot);
    let mut warnings = knowledge::warnings(snapshot.project);
    warnings.extend(demands.as_ref().and_then(|it| models::outgrown(snapshot.project, it)));
    warnings.extend(snapshot.progress.lost_models.iter().cloned());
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
        scope_paths: scope::read(snapshot)
            .ok()
            .filter(|_| workflow.has(Phase::Scope))
            .unwrap_or_default(),
        next: step.next.to_string(),
        lacks: step.lacks,
        warnings,
    }
}

impl Summary {
    /// Words it all, with the step as its last line.
    pub fn with_next(&self) -> String {
        format!("{self}\nNext: {}", text::line(&self.next))
    }
}

/// Leaves out the step, so that a command has only one `Next:`.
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
        if !self.scope_paths.is_empty() {
            lines.push(format!("  Scope: {}", self.scope_paths.join(", ")));
        }
        for (label, listed) in [("Finished", &self.completed), ("May spawn", &self.may_spawn)] {
            lines.extend((!listed.is_empty()).then(|| format!("  {label}: {}", roles(listed))));
        }
        lines.extend(self.lacks.iter().map(|lack| format!("  Lacks: {lack}")));
        lines.extend(self.warnings.iter().map(|warning| format!("  Warning: {warning}")));
        let lines: Vec<_> = lines.iter().map(|line| text::plain(line).replace('\n', " ")).collect();
        f.write_str(&lines.join("\n"))
    }
}
