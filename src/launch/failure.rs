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
    Proxy,
    /// The server's TLS certificate is not trusted, as behind a company's proxy.
    Certificate,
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
    TooMuchOutput,
    Other,
}

impl Cause {
    /// Returns whether the call never reached the vendor, which says nothing about the login.
    pub fn is_on_the_way(self) -> bool {
        matches!(self, Self::Network | Self::Proxy | Self::Certificate)
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::NotInstalled => "not installed",
            Self::Login => "not logged in",
            Self::Quota => "quota",
            Self::Network => "network",
            Self::Proxy => "proxy",
            Self::Certificate => "certificate",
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
            Self::TooMuchOutput => "too much output",
            Self::Other => "error",
        })
    }
}

/// How Cursor's free plan refuses every model but `auto`.
const NO_NAMED_MODELS: &str = "named models unavailable";

/// What the programs say for each cause, in lower case. The first row that fits wins.
const SYMPTOMS: [(Cause, &[&str]); 8] = [
    (
        Cause::UnknownModel,
        &[
            "cannot use this model",
            NO_NAMED_MODELS,
            "issue with the selected model",
            "model identifier is invalid",
            "model is not supported",
            "model_not_found",
            "model not found",
            "does not exist or you do not have access",
            "from --model flag is not available",
            "is not available on your",
            "is not available with",
        ],
    ),
    (Cause::Certificate, &["certificate", "unknownissuer", "self_signed_cert"]),
    (
        Cause::Proxy,
        &["proxy authentication", "proxy response", "proxy connect", "tunneling socket"],
    ),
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
            "credentials",
            "security token",
        ],
    ),
    (Cause::PromptTooLarge, &["prompt is too long", "context window", "context length"]),
    (
        Cause::Network,
        &["failed to reach", " retriableerror", "connecterror", "connection", "enotfound"],
    ),
];

/// Said of a model, these tell of its end. They count last, since a program may also warn of that
/// while it fails for another reason.
const RETIREMENT: &[&str] =
    &["deprecated", "retired", "decommissioned", "discontinued", "no longer", "404"];

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Failure {
    pub cause: Cause,
    /// Often the program's own words, cut short and without credentials.
    pub message: String,
    /// What to do about a fault of our own, such as a full disk, which no other reviewer would cure.
    pub hint: Option<String>,
}

impl Failure {
    pub fn new(cause: Cause, message: impl AsRef<str>) -> Self {
        let message = text::clip(&redact(&text::line(message.as_ref())), 1000).into();
        Self { cause, message, hint: None }
    }

    /// Works out the cause from what a program `said` as it failed.
    pub fn classify(said: &str) -> Self {
        let lower = format!(" {}", text::line(said).to_lowercase());
        let fits = |symptoms: &[&str]| symptoms.iter().any(|symptom| lower.contains(symptom));
        let row = SYMPTOMS.iter().find(|(_, symptoms)| fits(symptoms));
        let cause = match row {
            Some((cause, _)) => *cause,
            None if lower.contains(" model") && fits(RETIREMENT) => Cause::UnknownModel,
            None => Cause::Other,
        };
        Self::new(cause, said)
    }

    pub fn refuses_every_named_model(&self) -> bool {
        self.message.to_lowercase().contains(NO_NAMED_MODELS)
    }

    /// Returns whether the model may have turned down the effort that it was given.
    pub fn refuses_effort(&self) -> bool {
        matches!(self.cause, Cause::Other | Cause::UnknownModel)
            && self.message.to_lowercase().contains("effort")
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self { hint: error.hints.into_iter().next(), ..Self::new(Cause::Other, error.message) }
    }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        failure.hint.into_iter().fold(Self::failed(failure.message), Self::hint)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hint_survives_the_way_through_a_failure() {
        let full = Error::from(std::io::Error::from(std::io::ErrorKind::StorageFull));
        assert_eq!(Error::from(Failure::from(full)).hints, [Error::DISK_HINT]);
    }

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
            ("Named models unavailable. Upgrade your plan to continue", Cause::UnknownModel),
            (
                "The 'gpt-5.5' model is not supported when using Codex with a ChatGPT account.",
                Cause::UnknownModel,
            ),
            (r#"Model "gpt-5.5" from --model flag is not available."#, Cause::UnknownModel),
            ("Connection error: self-signed certificate in certificate chain", Cause::Certificate),
            ("The model opus is not available on your bedrock deployment", Cause::UnknownModel),
            ("Claude Opus is not available with the Claude Pro plan", Cause::UnknownModel),
            ("407 Proxy Authentication Required", Cause::Proxy),
            ("API Error: Could not load credentials from any providers", Cause::Login),
            ("The security token included in the request is expired", Cause::Login),
            ("No conversation found with session ID: 1", Cause::LostSession),
            ("Workspace Trust Required", Cause::Other),
        ] {
            assert_eq!(Failure::classify(said).cause, cause, "{said}");
        }
    }

    #[test]
    fn a_retirement_is_the_cause_only_where_no_other_is_given() {
        for (said, cause) in [
            ("The model `gpt-5-codex` has been deprecated, learn more here", Cause::UnknownModel),
            ("Model x is no longer available", Cause::UnknownModel),
            ("Warning: the model x is deprecated. Failed to authenticate", Cause::Login),
            ("The flag --full-auto is deprecated", Cause::Other),
        ] {
            assert_eq!(Failure::classify(said).cause, cause, "{said}");
        }
    }
}
