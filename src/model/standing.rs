//! Where a change stands with its reviewers.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Finding, Overrule};

/// It is worked out by `verdict`, and never stored as evidence.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Standing {
    Unreviewed,
    Reviewing,
    /// Some models have passed it, and more must.
    Short {
        have: usize,
        need: usize,
    },
    Blocked {
        open: Vec<Finding>,
        round: u32,
    },
    /// No model is called until a person has decided.
    NeedsPerson,
    Passed,
    Overruled(Overrule),
}

/// The value of the JSON key `standing`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum StandingName {
    Unreviewed,
    Reviewing,
    Blocked,
    NeedsPerson,
    Passed,
    Overruled,
}

impl Standing {
    pub fn name(&self) -> StandingName {
        match self {
            Self::Unreviewed | Self::Short { .. } => StandingName::Unreviewed,
            Self::Reviewing => StandingName::Reviewing,
            Self::Blocked { .. } => StandingName::Blocked,
            Self::NeedsPerson => StandingName::NeedsPerson,
            Self::Passed => StandingName::Passed,
            Self::Overruled(_) => StandingName::Overruled,
        }
    }

    /// Returns whether another review is what it lacks.
    pub fn awaits_review(&self) -> bool {
        matches!(self, Self::Unreviewed | Self::Reviewing | Self::Short { .. })
    }

    pub fn is_blocked(&self) -> bool {
        matches!(self, Self::Blocked { .. } | Self::NeedsPerson)
    }
}

impl Serialize for Standing {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.name().serialize(serializer)
    }
}
