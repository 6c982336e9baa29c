//! How many models must pass a change of each size.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Tiers {
    #[serde(deserialize_with = "super::any_case")]
    pub apply: Apply,
    pub hotfix: usize,
    pub standard: usize,
    pub large: usize,
}

impl Default for Tiers {
    fn default() -> Self {
        Self { apply: Apply::InWorkflows, hotfix: 1, standard: 3, large: 3 }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Apply {
    InWorkflows,
    Always,
}
