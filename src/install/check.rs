//! One thing found out about a setup.

use serde::Serialize;

use crate::model::Error;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Ok,
    /// Worth knowing, but the gate holds.
    Note,
    Fail,
}

/// A failure cannot be built without its cure.
#[derive(Debug, Clone, Serialize)]
pub struct Check {
    pub name: String,
    pub status: Level,
    pub detail: String,
    pub cure: Option<String>,
    /// Whether the gate does less than someone would expect, though nothing is broken.
    #[serde(skip)]
    pub is_gap: bool,
}

impl Check {
    pub fn ok(name: impl Into<String>, detail: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            status: Level::Ok,
            detail: detail.into(),
            cure: None,
            is_gap: false,
        }
    }

    pub fn note(name: impl Into<String>, detail: impl Into<String>) -> Self {
        Self { status: Level::Note, ..Self::ok(name, detail) }
    }

    /// Returns a note after which nobody may be told that all is well.
    pub fn gap(name: impl Into<String>, detail: impl Into<String>) -> Self {
        Self { is_gap: true, ..Self::note(name, detail) }
    }

    pub fn fail(
        name: impl Into<String>,
        detail: impl Into<String>,
        cure: impl Into<String>,
    ) -> Self {
        Self { status: Level::Fail, ..Self::ok(name, detail).cure(cure) }
    }

    /// Returns the failure that `error` describes, whose first hint is the cure.
    pub fn of_error(name: impl Into<String>, error: Error) -> Self {
        let cure = error.hints.into_iter().next();
        let again = || "Remove the cause, then run `mergeseal doctor` again".into();
        Self::fail(name, error.message, cure.unwrap_or_else(again))
    }

    #[must_use]
    pub fn cure(self, cure: impl Into<String>) -> Self {
        Self { cure: Some(cure.into()), ..self }
    }

    /// Makes a failure a note, where the gate holds without the thing that failed.
    #[must_use]
    pub fn optional(self) -> Self {
        if self.failed() { Self { status: Level::Note, ..self } } else { self }
    }

    /// Makes a failure a gap, where the user may have chosen to do without the thing that failed.
    #[must_use]
    pub fn tolerated(self) -> Self {
        if self.failed() { Self { status: Level::Note, is_gap: true, ..self } } else { self }
    }

    pub fn failed(&self) -> bool {
        self.status == Level::Fail
    }
}
