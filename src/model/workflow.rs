//! The four workflows, as one table: their phases, moves, roles and demands on the gate.

use std::fmt;

use schemars::JsonSchema;
use serde::de::IntoDeserializer;
use serde::{Deserialize, Serialize};

use super::Role;

#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema, clap::ValueEnum,
)]
#[serde(rename_all = "kebab-case")]
pub enum Workflow {
    /// Specify, code, test, review and merge one change
    #[default]
    MultiAgentPr,
    /// Draft a plan and have critics attack it; nothing lands meanwhile
    MapHyperplan,
    /// Hunt for vulnerabilities, prove them and report
    MapSecurity,
    /// Restructure code between a baseline and a regression run
    MapRefactor,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Phase {
    #[default]
    ConfigConfirmed,
    SpecWriting,
    ArchitectReview,
    Adjudication,
    Coding,
    Testing,
    /// Written with its number, as `fix-round-2`.
    FixRound,
    ReviewPending,
    SynthesisComplete,
    MergeReady,
    Merged,
    Cleanup,
    Draft,
    Critics,
    Debate,
    Revise,
    Accepted,
    MergeBackToPlan,
    Scope,
    Hunt,
    Triage,
    Poc,
    Report,
    Analysis,
    Baseline,
    Implement,
    Regression,
}

/// Something that a workflow asks of the gate.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Demand {
    /// As many distinct models as the change's tier needs.
    TierReviewers,
    /// A coder's marker in the branch's history.
    CoderMarker,
    /// A passing regression run at the commit.
    Regression,
    /// Nothing lands while the workflow is active.
    NothingLands,
    /// A review of any change that is not only reports and proofs of concept.
    ReviewBeyondReports,
}

pub struct Definition {
    /// In order. Any move forward is legal, if it meets the conditions of the phases on its way.
    pub phases: &'static [Phase],
    /// The legal moves backward: from any of the first phases to any of the second.
    pub returns: &'static [(&'static [Phase], &'static [Phase])],
    /// When each role may be spawned. One that is not listed is free if it only reads, and is
    /// refused otherwise.
    pub spawns: &'static [(Role, &'static [Phase])],
    pub demands: &'static [Demand],
    /// Where under `.review/` its agents are asked to write.
    pub directories: &'static [&'static str],
}

impl Workflow {
    #[rustfmt::skip]
    pub const fn definition(self) -> &'static Definition {
        #[allow(clippy::enum_glob_use, reason = "the table names every phase")]
        use Phase::*;
        match self {
            Self::MultiAgentPr => &Definition {
                phases: &[
                    ConfigConfirmed, SpecWriting, ArchitectReview, Adjudication, Coding, Testing,
                    FixRound, ReviewPending, SynthesisComplete, MergeReady, Merged, Cleanup,
                ],
                returns: &[(
                    &[ReviewPending, SynthesisComplete, MergeReady],
                    &[FixRound, ReviewPending, SynthesisComplete],
                )],
                spawns: &[
                    (Role::Architect, &[SpecWriting, ArchitectReview]),
                    (Role::Coder, &[Adjudication, Coding, Testing, FixRound, ReviewPending, SynthesisComplete]),
                    (Role::Tester, &[Coding, Testing, FixRound]),
                ],
                demands: &[Demand::TierReviewers, Demand::CoderMarker],
                directories: &["knowledge"],
            },
            Self::MapHyperplan => &Definition {
                phases: &[ConfigConfirmed, Draft, Critics, Debate, Revise, Accepted, MergeBackToPlan],
                returns: &[(&[Revise], &[Critics, Debate])],
                spawns: &[
                    (Role::Planner, &[ConfigConfirmed, Draft, Critics, Debate, Revise]),
                    (Role::Architect, &[Draft, Critics, Debate, Revise]),
                    (Role::Critic, &[Critics, Debate]),
                ],
                demands: &[Demand::NothingLands],
                directories: &["reports"],
            },
            Self::MapSecurity => &Definition {
                phases: &[ConfigConfirmed, Scope, Hunt, Triage, Poc, Report],
                returns: &[(&[Triage, Poc, Report], &[Hunt, Triage, Poc])],
                spawns: &[
                    (Role::Explorer, &[Scope, Hunt, Triage]),
                    (Role::Poc, &[Poc]),
                    (Role::Coder, &[Poc, Report]),
                ],
                demands: &[Demand::ReviewBeyondReports],
                directories: &["reports", "poc"],
            },
            Self::MapRefactor => &Definition {
                phases: &[
                    ConfigConfirmed, Analysis, Baseline, Implement, FixRound, Regression,
                    ReviewPending, SynthesisComplete, MergeReady, Merged, Cleanup,
                ],
                returns: &[(
                    &[Regression, ReviewPending, SynthesisComplete, MergeReady],
                    &[FixRound, Regression, ReviewPending, SynthesisComplete],
                )],
                spawns: &[
                    (Role::Architect, &[Analysis, Baseline]),
                    (Role::Coder, &[Implement, FixRound, Regression, ReviewPending, SynthesisComplete]),
                    (Role::Tester, &[Implement, FixRound, Regression]),
                ],
                demands: &[Demand::TierReviewers, Demand::CoderMarker, Demand::Regression],
                directories: &[],
            },
        }
    }

    pub fn demands(self, demand: Demand) -> bool {
        self.definition().demands.contains(&demand)
    }

    pub fn has(self, phase: Phase) -> bool {
        self.definition().phases.contains(&phase)
    }

    /// Returns whether the workflow has `mark`, and `phase` is that phase or a later one.
    pub fn has_reached(self, phase: Phase, mark: Phase) -> bool {
        self.definition().phases.iter().skip_while(|at| **at != mark).any(|at| *at == phase)
    }

    pub fn allows_move(self, from: Phase, to: Phase) -> bool {
        let returns = self.definition().returns;
        self.has_reached(to, from)
            || returns.iter().any(|(froms, tos)| froms.contains(&from) && tos.contains(&to))
    }

    /// Returns the phase that follows when nothing needs fixing.
    pub fn after(self, phase: Phase) -> Option<Phase> {
        let later = self.definition().phases.iter().skip_while(|at| **at != phase).skip(1);
        later.copied().find(|at| *at != Phase::FixRound)
    }

    /// Returns the phases in which `role` may be spawned.
    pub fn spawn_phases(self, role: Role) -> &'static [Phase] {
        let definition = self.definition();
        let unlisted = if role.reads_only() { definition.phases } else { &[] };
        let listed = definition.spawns.iter().find(|(listed, _)| *listed == role);
        listed.map_or(unlisted, |(_, phases)| phases)
    }
}

impl Phase {
    /// Reads a phase as people and models write it, and a fix round's number if it has one.
    pub fn read(text: &str) -> Option<(Self, Option<u32>)> {
        let text = text.trim().to_lowercase().replace(['_', ' '], "-");
        if let Some(number) = text.strip_prefix("fix-round-") {
            return Some((Self::FixRound, Some(number.parse().ok()?)));
        }
        let phase: Result<_, serde::de::value::Error> = Self::deserialize(text.into_deserializer());
        Some((phase.ok()?, None))
    }

    /// Returns the phases' names, for a message.
    pub fn list(phases: impl IntoIterator<Item = Self>) -> String {
        phases.into_iter().map(|phase| phase.to_string()).collect::<Vec<_>>().join(", ")
    }
}

impl fmt::Display for Workflow {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl fmt::Display for Phase {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

#[cfg(test)]
mod tests {
    use clap::ValueEnum;

    use super::*;

    #[test]
    fn each_workflow_speaks_only_of_its_own_phases() {
        for workflow in Workflow::value_variants() {
            let Definition { returns, spawns, .. } = workflow.definition();
            let lists = returns.iter().flat_map(|(from, to)| [from, to]);
            let mut named = lists.chain(spawns.iter().map(|(_, at)| at)).copied().flatten();
            assert!(named.all(|phase| workflow.has(*phase)), "{workflow}");
        }
    }

    #[test]
    fn phases_are_read_as_models_write_them() {
        assert_eq!(Phase::read(" Review_Pending\r"), Some((Phase::ReviewPending, None)));
        assert_eq!(Phase::read("fix-round-12"), Some((Phase::FixRound, Some(12))));
        assert_eq!(Phase::read("fix-round-N"), None);
    }
}
