//! What is to be done in each phase, in the words that the skills use too.

use crate::model::{Phase, Role, Workflow};
use crate::workflow::snapshot::Snapshot;
use crate::workflow::subagents::is_cast;

pub struct Task {
    pub phase: Phase,
    /// The role without which there is no such task.
    role: Role,
    /// It is done once this many subagents have worked in that role. The lead's own work is not seen.
    done_at: Option<usize>,
    pub words: &'static str,
}

pub const MERGE: &str = "push the branch and merge it in a command of its own";
pub const MERGE_BACK: &str =
    "set the spec's status to accepted, and carry the result into the user's own plan";

pub fn of(workflow: Workflow) -> Vec<Task> {
    use Phase as P;
    let by = |phase, role, words| Task { phase, role, done_at: Some(1), words };
    let by_lead = |phase, words| Task { phase, role: Role::Lead, done_at: None, words };
    match workflow {
        Workflow::MultiAgentPr => vec![
            by(P::SpecWriting, Role::Architect, "have an architect write the spec under .specs/"),
            Task {
                done_at: Some(2),
                ..by(
                    P::ArchitectReview,
                    Role::Architect,
                    "have a fresh architect challenge the spec",
                )
            },
            Task {
                role: Role::Architect,
                ..by_lead(
                    P::Adjudication,
                    "settle each objection, and set the spec's status to accepted",
                )
            },
            by(P::Coding, Role::Coder, "have a coder make the change and commit it"),
            by(P::Testing, Role::Tester, "have a tester-writer add tests and commit them"),
            by_lead(
                P::Cleanup,
                "write learnings.md and decisions.md under .review/knowledge/pr<N>/",
            ),
        ],
        Workflow::MapHyperplan => vec![
            by(P::Draft, Role::Planner, "have a planner write the plan under .specs/"),
            by(P::Critics, Role::Critic, "have a critic attack the plan from each angle"),
        ],
        Workflow::MapSecurity => vec![
            by_lead(P::Scope, "list the entry points, the assets and what is trusted"),
            by(P::Hunt, Role::Explorer, "have an explorer hunt for each class of weakness"),
            by_lead(P::Triage, "save each explorer's list as .review/reports/<class>.json"),
        ],
        Workflow::MapRefactor => vec![
            by(
                P::Analysis,
                Role::Architect,
                "have an architect write under .specs/ what moves where and what must stay the same",
            ),
            by(P::Implement, Role::Coder, "have a coder make the change and commit it"),
            by(P::Implement, Role::Tester, "have a tester-writer cover what no test holds"),
        ],
    }
}

pub fn advance(phase: Phase) -> String {
    format!("mergeseal flow advance {phase}")
}

/// Returns what is left to do in the present phase, and the move after it.
pub fn rest_of_phase(snapshot: &Snapshot) -> String {
    let is_left = |task: &Task| {
        task.phase == snapshot.phase()
            && !is_skipped(snapshot, task.role)
            && task.done_at.is_none_or(|workers| snapshot.workers(task.role) < workers)
    };
    let left = of(snapshot.workflow()).into_iter().filter(is_left);
    let steps: Vec<_> = left.map(|task| task.words.into()).chain([onward(snapshot)]).collect();
    steps.join(", then ")
}

fn onward(snapshot: &Snapshot) -> String {
    following(snapshot).map_or_else(|| "mergeseal flow finish".into(), advance)
}

/// Returns the phase that follows when nothing needs fixing, passing over those of a skipped role.
pub fn following(snapshot: &Snapshot) -> Option<Phase> {
    let (workflow, tasks) = (snapshot.workflow(), of(snapshot.workflow()));
    let is_wanted = |phase: &Phase| {
        let mut own = tasks.iter().filter(|task| task.phase == *phase).peekable();
        own.peek().is_none() || own.any(|task| !is_skipped(snapshot, task.role))
    };
    std::iter::successors(workflow.after(snapshot.phase()), |phase| workflow.after(*phase))
        .find(is_wanted)
}

fn is_skipped(snapshot: &Snapshot, role: Role) -> bool {
    let is_optional = matches!(role, Role::Architect | Role::Tester);
    snapshot.config.skips(role) || (is_optional && !is_cast(&snapshot.config, role))
}
