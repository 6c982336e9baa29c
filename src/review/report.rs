//! How a job ended.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::backend::Cause;
use crate::model::{Error, Exit, Finding, Reason, Receipt, SCHEMA_VERSION, StandingName, Verdict};
use crate::verdict::finding;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Passed,
    Blocked,
    /// It has not passed, but a person has let it land.
    Overruled,
    /// The request or the configuration is at fault.
    Invalid,
    DidNotRun,
    NeedsPerson,
}

impl Outcome {
    pub fn exit(self) -> Exit {
        match self {
            Self::Passed | Self::Overruled => Exit::Done,
            Self::Blocked => Exit::Blocked,
            Self::Invalid => Exit::Usage,
            Self::DidNotRun => Exit::DidNotRun,
            Self::NeedsPerson => Exit::NeedsPerson,
        }
    }
}

/// A reviewer that could not run.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Outage {
    pub reviewer: String,
    pub cause: Cause,
    pub message: String,
    pub cure: String,
}

/// It is for people and scripts to read. Only records open the gate.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Report {
    pub schema_version: u32,
    pub outcome: Outcome,
    /// Where the change stands now, unless the job ended before that was known.
    #[serde(default)]
    pub standing: Option<StandingName>,
    /// The reviews that the outcome rests on, the latest last.
    pub receipts: Vec<Receipt>,
    pub failures: Vec<Outage>,
    /// What happened that the receipts do not show, in sentences.
    pub notes: Vec<String>,
    /// Why it stopped short, or why the gate stays shut though the review passed.
    pub reasons: Vec<String>,
    /// The one thing to do next.
    pub next: Option<String>,
}

impl Report {
    pub fn new(outcome: Outcome) -> Self {
        Self {
            schema_version: SCHEMA_VERSION,
            outcome,
            standing: None,
            receipts: Vec::new(),
            failures: Vec::new(),
            notes: Vec::new(),
            reasons: Vec::new(),
            next: None,
        }
    }

    /// Adds `reason`, whose cure becomes the next step unless there is one already.
    pub fn add(&mut self, reason: Reason) {
        self.reasons.push(reason.why);
        self.next.get_or_insert_with(|| reason.next.to_string());
    }

    /// Ends the report with `error`, keeping whatever was done before it.
    pub fn fail(&mut self, error: Error) {
        self.outcome = match error.exit {
            Exit::Usage => Outcome::Invalid,
            Exit::Blocked => Outcome::Blocked,
            Exit::NeedsPerson => Outcome::NeedsPerson,
            Exit::Done | Exit::DidNotRun => Outcome::DidNotRun,
        };
        self.reasons.push(error.message);
        self.next = error.hints.into_iter().next();
    }

    /// Returns the error that ends a job for which no reviewer ran.
    pub fn outage(&self) -> Error {
        // One that is not installed is seldom the one that the user means to use.
        let installed = self.failures.iter().find(|failure| failure.cause != Cause::NotInstalled);
        let cure = installed.or(self.failures.first()).map_or("mergeseal doctor", |it| &it.cure);
        Error::failed("The review did not run, so nothing has changed and no round was used.")
            .hint(cure)
    }

    /// Returns the receipt that speaks for all: the strictest, and of those the latest.
    pub fn receipt(&self) -> Option<&Receipt> {
        self.verdict().and(self.receipts.iter().max_by_key(|receipt| receipt.verdict))
    }

    /// Returns the findings of all its receipts, worst first, with equal ones merged.
    pub fn findings(&self) -> Vec<Finding> {
        finding::merged(&self.receipts)
    }

    /// A review that did not run has none.
    pub fn verdict(&self) -> Option<Verdict> {
        let strictest = self.receipts.iter().map(|receipt| receipt.verdict).max();
        match self.outcome {
            Outcome::Passed => Some(Verdict::Ship),
            Outcome::Blocked | Outcome::Overruled => strictest.max(Some(Verdict::NeedsWork)),
            Outcome::NeedsPerson => Some(Verdict::NeedsHuman),
            Outcome::Invalid | Outcome::DidNotRun => None,
        }
    }
}

impl From<Error> for Report {
    fn from(error: Error) -> Self {
        let mut report = Self::new(Outcome::DidNotRun);
        report.fail(error);
        report
    }
}
