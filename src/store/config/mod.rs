//! `.review/config.json`: which workflow a worktree is in, and on what terms.

pub mod by_hand;

use std::path::{Path, PathBuf};

use by_hand::loosely;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

use crate::file::REVIEW_DIR;
use crate::model::{Result, Role, Tier, Workflow};

/// The terms of a workflow. `flow start` writes them, and the leading agent may too.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Config {
    #[serde(deserialize_with = "loosely")]
    pub active: bool,
    #[serde(deserialize_with = "loosely")]
    pub workflow: Workflow,
    #[serde(deserialize_with = "loosely")]
    pub session_id: Option<String>,
    /// The declared tier. The change's own tier applies if it is higher.
    #[serde(deserialize_with = "loosely")]
    pub tier: Option<Tier>,
    /// The reviewers to prefer: a list of specs or Cursor models, or a map from seat to either.
    models: Value,
    /// An older name for `models`.
    reviewers: Value,
    /// A map from role to the agent that plays it. A list has no effect.
    roles: Value,
    /// Fix rounds before the user is asked.
    #[serde(deserialize_with = "loosely")]
    max_rounds: Option<u32>,
    /// An older name for `max_rounds`.
    #[serde(deserialize_with = "loosely")]
    max_fix_rounds: Option<u32>,
    /// The test command of a refactor.
    #[serde(deserialize_with = "loosely")]
    pub baseline_test_cmd: Option<String>,
    /// What an audit looks at: a list of paths or globs from the top of the worktree. It excuses
    /// no review.
    pub scope_paths: Value,
    /// If `true`, the steps pass over the architect's phases.
    skip_architect: Value,
    /// If `true`, the steps pass over the tester's phase.
    skip_tester: Value,
    /// How often a failing test command is run again.
    #[serde(deserialize_with = "loosely")]
    pub regression_retries: Option<u32>,
    /// Counts where `progress.json` names no phase.
    #[serde(deserialize_with = "loosely")]
    pub phase: Option<String>,
    #[serde(deserialize_with = "loosely")]
    pub routing_thresholds: Thresholds,
    #[serde(deserialize_with = "loosely")]
    pub deactivated_at: Option<String>,
}

/// How much of each signal earns a routing hint.
#[derive(Debug, Clone, Copy, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Thresholds {
    #[serde(deserialize_with = "loosely")]
    pub min_security_issues: usize,
    #[serde(deserialize_with = "loosely")]
    pub todo_fixme_count: usize,
}

impl Default for Thresholds {
    fn default() -> Self {
        Self { min_security_issues: 1, todo_fixme_count: 20 }
    }
}

impl Config {
    pub fn path(worktree: &Path) -> PathBuf {
        worktree.join(REVIEW_DIR).join("config.json")
    }

    pub fn read(worktree: &Path) -> Result<Option<Self>> {
        #[derive(Deserialize)]
        struct Switch {
            #[serde(default, deserialize_with = "loosely")]
            active: bool,
        }
        let path = Self::path(worktree);
        // What a workflow that is off once said, or another tool's file, should shut no gate.
        by_hand::read(&path).or_else(|error| match by_hand::read(&path) {
            Ok(Some(Switch { active: false })) => Ok(Some(Self::default())),
            _ => Err(error),
        })
    }

    /// Returns the config of the worktree's workflow, if one is active.
    pub fn read_active(worktree: &Path) -> Result<Option<Self>> {
        Ok(Self::read(worktree)?.filter(|config| config.active))
    }

    pub fn round_limit(&self) -> Option<u32> {
        self.max_rounds.or(self.max_fix_rounds)
    }

    /// The MAP engine never read these keys, so a value that says nothing is no error.
    pub fn skips(&self, role: Role) -> bool {
        let value = match role {
            Role::Architect => &self.skip_architect,
            Role::Tester => &self.skip_tester,
            _ => return false,
        };
        loosely(value).unwrap_or(false)
    }

    /// Returns the reviewers' models. The name of a seat, such as `reviewer-grok`, is none.
    pub fn models(&self) -> Vec<&str> {
        let listed = if self.models.is_null() { &self.reviewers } else { &self.models };
        let entries: Vec<_> = match listed {
            Value::Array(list) => list.iter().collect(),
            Value::Object(seats) => {
                let reviewers = seats.iter().filter(|(seat, _)| Role::named(seat).reads_only());
                reviewers.map(|(_, model)| model).collect()
            }
            one => vec![one],
        };
        let names =
            entries.into_iter().filter_map(|entry| entry.get("model").unwrap_or(entry).as_str());
        names.filter(|name| !name.to_lowercase().starts_with("reviewer-")).collect()
    }

    /// Returns each role's name with the name of the agent that plays it.
    pub fn cast(&self) -> impl Iterator<Item = (&str, &str)> {
        let pairs = self.roles.as_object().into_iter().flatten();
        pairs.filter_map(|(role, agent)| Some((role.as_str(), agent.as_str()?)))
    }
}
