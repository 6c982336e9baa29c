//! Why a reviewer did not run.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::model::{Error, redact, text};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Cause {
    NotInstalled,
    Login,
    Quota,
    Network,
    UnknownModel,
    /// The session to resume is gone.
    LostSession,
    Timeout,
    Interrupted,
    EmptyResult,
    NoVerdict,
    /// It gave no verdict so often that it is not asked again.
    GivenUp,
    /// The reviewer said that it could not read the change.
    CouldNotRead,
    ChangedCheckout,
    PromptTooLarge,
    Other,
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::NotInstalled => "not installed",
            Self::Login => "not logged in",
            Self::Quota => "quota",
            Self::Network => "network",
            Self::UnknownModel => "unknown model",
            Self::LostSession => "lost session",
            Self::Timeout => "timeout",
            Self::Interrupted => "interrupted",
            Self::EmptyResult => "empty result",
            Self::NoVerdict => "no verdict",
            Self::GivenUp => "given up on",
            Self::CouldNotRead => "could not read the change",
            Self::ChangedCheckout => "changed the checkout",
            Self::PromptTooLarge => "prompt too large",
            Self::Other => "error",
        })
    }
}

/// What the programs say for each cause, in lower case. The first row that fits wins.
const SYMPTOMS: [(Cause, &[&str]); 6] = [
    (Cause::UnknownModel, &["cannot use this model", "issue with the selected model"]),
    (Cause::LostSession, &["no conversation found", "no rollout found", "no session, task, or"]),
    (
        Cause::Quota,
        &["usage limit", "rate limit", "quota", "too many requests", "upgrade your plan", "credit"],
    ),
    (
        Cause::Login,
        &[
            "authenticat",
            "not logged in",
            "unauthorized",
            "api key",
            "sign in",
            "missing environment variable",
        ],
    ),
    (Cause::PromptTooLarge, &["prompt is too long", "context window", "context length"]),
    (
        Cause::Network,
        &["failed to reach", " retriableerror", "connecterror", "connection", "enotfound"],
    ),
];

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Failure {
    pub cause: Cause,
    /// Often the program's own words, cut short and without credentials.
    pub message: String,
}

impl Failure {
    pub fn new(cause: Cause, message: impl AsRef<str>) -> Self {
        Self { cause, message: text::clip(&redact(&text::line(message.as_ref())), 1000).into() }
    }

    /// Works out the cause from what a program `said` as it failed.
    pub fn classify(said: &str) -> Self {
        let lower = format!(" {}", text::line(said).to_lowercase());
        let fits = |symptoms: &[&str]| symptoms.iter().any(|symptom| lower.contains(symptom));
        let row = SYMPTOMS.iter().find(|(_, symptoms)| fits(symptoms));
        Self::new(row.map_or(Cause::Other, |(cause, _)| *cause), said)
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::new(Cause::Other, error.message)
    }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        Self::failed(failure.message)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn recorded_failures_get_their_cause() {
        for (said, cause) in [
            ("Error: Authentication required. Run 'agent login'", Cause::Login),
            ("The provided API key is invalid", Cause::Login),
            ("Failed to authenticate. API Error: 401", Cause::Login),
            ("unexpected status 401 Unauthorized", Cause::Login),
            ("ActionRequiredError: You've hit your usage limit", Cause::Quota),
            ("Failed to reach the Cursor API", Cause::Network),
            ("RetriableError: [unavailable]", Cause::Network),
            ("Error: NonRetriableError", Cause::Other),
            ("Cannot use this model: x. Available models: a", Cause::UnknownModel),
            ("No conversation found with session ID: 1", Cause::LostSession),
            ("Workspace Trust Required", Cause::Other),
        ] {
            assert_eq!(Failure::classify(said).cause, cause, "{said}");
        }
    }
}
