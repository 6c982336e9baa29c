//! One thing that a reviewer found.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// How bad a finding is. `P0` is the worst, and sorts first.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
pub enum Severity {
    P0,
    P1,
    P2,
    P3,
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Classification {
    /// Caused or exposed by the change.
    Introduced,
    /// There before the change; never blocks.
    PreExisting,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Finding {
    /// `f1`, `f2` and so on; stable from round to round.
    pub id: String,
    pub severity: Severity,
    /// 0, 25, 50, 75 or 100.
    pub confidence: u8,
    pub classification: Classification,
    pub file: Option<String>,
    pub line: Option<u64>,
    pub title: String,
    pub detail: String,
    /// Whether it keeps the gate shut. mergeseal works this out; the reviewer has no say.
    pub blocking: bool,
    /// The requirement that it stands for, such as `R3`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub requirement: Option<String>,
    /// Set if the place that it names is not in the commit.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub location: Option<BadLocation>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ruling: Option<Ruling>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum BadLocation {
    FileDoesNotExist,
    LineDoesNotExist,
}

/// A second judgement of a finding.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "outcome", rename_all = "snake_case")]
pub enum Ruling {
    /// It was disputed, and the reviewer stood by it.
    Upheld {
        reason: String,
    },
    /// It was disputed, and the reviewer took it back.
    Refuted {
        reason: String,
    },
    Overruled {
        by: String,
        reason: String,
    },
}

impl Finding {
    /// Returns a certain `P1` with no id and no place, which does not block yet.
    pub fn titled(title: impl Into<String>) -> Self {
        Self {
            id: String::new(),
            severity: Severity::P1,
            confidence: 100,
            classification: Classification::Introduced,
            file: None,
            line: None,
            title: title.into(),
            detail: String::new(),
            blocking: false,
            requirement: None,
            location: None,
            ruling: None,
        }
    }

    /// Returns `file:line`, or as much of it as is known.
    pub fn place(&self) -> String {
        match (&self.file, self.line) {
            (Some(file), Some(line)) => format!("{file}:{line}"),
            (Some(file), None) => file.clone(),
            (None, _) => String::new(),
        }
    }
}
