//! Holds the manual, the skills and the agents to the table of workflows.

use std::path::Path;

use clap::ValueEnum;

use super::step::tasks;
use crate::model::{Demand, Phase, Role, Workflow};

fn read(path: &str) -> String {
    fs_err::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(path)).unwrap()
}

fn in_order(workflow: Workflow) -> String {
    Phase::list(workflow.definition().phases.iter().copied()).replace(", ", " > ")
}

fn section(workflow: Workflow) -> String {
    let definition = workflow.definition();
    let list = |phases: &[Phase]| Phase::list(phases.iter().copied());
    let demands = definition.demands.iter().map(|demand| match demand {
        Demand::TierReviewers => "the tier's reviewers",
        Demand::CoderMarker => "a coder marker in the branch's history",
        Demand::Regression => "a passing regression run at the commit",
        Demand::NothingLands => "nothing lands while it is active",
        Demand::ReviewBeyondReports => {
            "a review of any change outside `.review/poc/` and `.review/reports/`"
        }
    });
    let mut rows = vec![format!("| Demands | {} |", demands.collect::<Vec<_>>().join("; "))];
    rows.extend(
        definition
            .returns
            .iter()
            .map(|(from, to)| format!("| Goes back | from {}; to {} |", list(from), list(to))),
    );
    rows.extend(
        definition
            .spawns
            .iter()
            .map(|(role, phases)| format!("| Spawns {role} | {} |", list(phases))),
    );
    format!(
        "### {workflow}\n\n| Phases | {} |\n|---|---|\n{}\n\n",
        in_order(workflow),
        rows.join("\n")
    )
}

#[test]
fn the_manual_prints_the_table() {
    let expected: String = Workflow::value_variants().iter().copied().map(section).collect();
    assert!(
        read("docs/workflows.md").contains(&expected),
        "docs/workflows.md should hold:\n{expected}"
    );
}

#[test]
fn each_skill_opens_by_confirming_and_follows_the_table() {
    for &workflow in Workflow::value_variants() {
        let skill = read(&format!("hooks-templates/skills/{workflow}/SKILL.md"));
        let opening = skill.split("\n## ").nth(1).unwrap();
        assert!(opening.contains("confirmed the workflow, the tier and the models"), "{workflow}");
        assert!(skill.starts_with(&format!("---\nname: {workflow}\n")));
        assert!(opening.contains(&format!("mergeseal flow start {workflow} ")));
        assert!(skill.contains(&format!("\n{}\n", in_order(workflow))), "{workflow}");

        // Read as an agent would: each move is legal, and each agent is spawned where it may be.
        let (steps, mut phase) = (skill.split("\n1. ").nth(1).unwrap(), Phase::default());
        for code in steps.split('`').skip(1).step_by(2) {
            if let Some(name) = code.strip_prefix("mergeseal flow advance ") {
                let (next, _) = Phase::read(name).unwrap();
                assert!(workflow.allows_move(phase, next), "{workflow}: {phase} to {next}");
                phase = next;
            } else if Role::named(code) != Role::Unknown && !code.contains([' ', '/']) {
                assert!(
                    workflow.spawn_phases(Role::named(code)).contains(&phase),
                    "{workflow}: {code} in {phase}"
                );
                assert!(
                    read(&format!("hooks-templates/agents/{code}.md"))
                        .starts_with(&format!("---\nname: {code}\n"))
                );
            }
        }
    }
}

#[test]
fn each_skill_gives_each_task_in_the_words_of_the_tool_and_in_its_phase() {
    for &workflow in Workflow::value_variants() {
        let skill = read(&format!("hooks-templates/skills/{workflow}/SKILL.md")).replace('`', "");
        let skill = skill.split_whitespace().collect::<Vec<_>>().join(" ").to_lowercase();
        for task in tasks::of(workflow) {
            let (_, from_its_move) = skill.split_once(&tasks::advance(task.phase)).unwrap();
            let in_phase = from_its_move.split("mergeseal flow advance").next().unwrap();
            assert!(in_phase.contains(&task.words.to_lowercase()), "{workflow}: {}", task.words);
        }
        let last = if workflow.has(Phase::Accepted) { tasks::MERGE_BACK } else { tasks::MERGE };
        assert!(skill.contains(last), "{workflow}");
    }
}

#[test]
fn each_role_that_a_workflow_spawns_has_an_agent() {
    let agents =
        fs_err::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("hooks-templates/agents"))
            .unwrap();
    let roles: Vec<_> = agents
        .map(|agent| Role::named(agent.unwrap().path().file_stem().unwrap().to_str().unwrap()))
        .collect();
    let mut spawned =
        Workflow::value_variants().iter().flat_map(|workflow| workflow.definition().spawns);
    assert!(spawned.all(|(role, _)| roles.contains(role)) && !roles.contains(&Role::Unknown));
}
