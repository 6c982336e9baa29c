//! What workflows, tiers and the policy's checks demand of a change, beyond one passing review.

use crate::git::Change;
use crate::model::{Reason, Result};
use crate::project::Project;

#[derive(Debug, Clone)]
pub struct Demands {
    /// How many distinct models must pass; at least one.
    pub models: usize,
}

impl Default for Demands {
    fn default() -> Self {
        Self { models: 1 }
    }
}

impl Demands {
    pub fn gather(_project: &Project, _change: &Change) -> Result<Self> {
        Ok(Self::default())
    }

    /// Returns each demand that is not met, apart from the number of models.
    pub fn unmet(&self) -> Vec<Reason> {
        Vec::new()
    }
}
