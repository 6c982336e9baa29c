//! The record of one finished review.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Finding, Oid, Time};

/// The answer of a review, mildest first, so that `max` picks the stricter.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Verdict {
    Ship,
    NeedsWork,
    MajorRethink,
    NeedsHuman,
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// What was reviewed. Only an implementation review opens the gate.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum ReceiptKind {
    #[serde(rename = "impl_review")]
    Implementation,
    #[serde(rename = "plan_review")]
    Plan,
    #[serde(rename = "completion_review")]
    Completion,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Tokens {
    pub input: u64,
    pub output: u64,
}

/// One reviewer's verdict on one commit against one base. A review that did not run has none.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Receipt {
    pub schema_version: u32,
    #[serde(rename = "type")]
    pub kind: ReceiptKind,
    /// The task or spec id, or `branch`.
    pub id: String,
    /// The backend, or `triage_skip`.
    pub mode: String,
    /// The verdict that mergeseal computed.
    pub verdict: Verdict,
    /// The tag that the reviewer gave, which the findings may have overridden.
    pub reviewer_verdict: Verdict,
    pub session_id: Option<String>,
    pub model: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub effort: Option<String>,
    /// The reviewer, as `backend[:model[:effort]]`.
    pub spec: String,
    pub timestamp: Time,
    pub commit: Oid,
    pub tree: Oid,
    /// The commit that the change was measured from, or the empty tree for a first push.
    pub base: Oid,
    /// The branch that the change was meant for.
    pub target: String,
    /// The commit whose review this verdict was carried over from, with no model call.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub carried_from: Option<Oid>,
    pub findings: Vec<Finding>,
    pub duration_ms: u64,
    pub tokens: Option<Tokens>,
    /// The reviewer's own text.
    pub review: String,
}

impl Receipt {
    /// The `mode` of a receipt that no model wrote, for a change too trivial to need one.
    pub const TRIAGE_MODE: &str = "triage_skip";

    pub fn passed(&self) -> bool {
        self.verdict == Verdict::Ship
    }

    pub fn blockers(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| finding.blocking)
    }
}
