//! The record of one finished review.

use std::collections::BTreeMap;
use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Finding, Oid, SCHEMA_VERSION, Time, model_identity, text};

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
    /// Set if a backend reported none, so that some were worked out from the length of the text.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub estimated: bool,
}

impl Tokens {
    /// About what code and English come to, with the vendors' tokenizers.
    const BYTES_EACH: u64 = 4;

    pub fn counted(input: u64, output: u64) -> Self {
        Self { input, output, estimated: false }
    }

    pub fn estimate(input_bytes: usize, output_bytes: usize) -> Self {
        let of = |bytes: usize| (bytes as u64).div_ceil(Self::BYTES_EACH);
        Self { input: of(input_bytes), output: of(output_bytes), estimated: true }
    }

    pub fn total(self) -> u64 {
        self.input.saturating_add(self.output)
    }

    /// Returns "900 tokens in, 100 out".
    pub fn in_and_out(self) -> String {
        format!("{} tokens in, {} out{}", self.input, self.output, self.caveat())
    }

    fn caveat(self) -> &'static str {
        if self.estimated { " (estimated)" } else { "" }
    }
}

impl fmt::Display for Tokens {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", text::tokens(self.total()), self.caveat())
    }
}

impl std::ops::Add for Tokens {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            input: self.input.saturating_add(other.input),
            output: self.output.saturating_add(other.output),
            estimated: self.estimated || other.estimated,
        }
    }
}

/// One reviewer's verdict on one commit against one base. A review that did not run has none.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Receipt {
    pub schema_version: u32,
    #[serde(rename = "type")]
    pub kind: ReceiptKind,
    /// The task or spec id, or `branch`.
    pub id: String,
    /// The backend, `triage_skip` or `empty_change`.
    pub mode: String,
    /// The verdict that mergeseal computed.
    pub verdict: Verdict,
    /// The tag that the reviewer gave, which the findings may have overridden.
    pub reviewer_verdict: Verdict,
    pub session_id: Option<String>,
    /// How the backend was reached, if not in its usual way. A session is valid only there.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub transport: Option<String>,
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
    /// The earlier passes that this review rests on, oldest first. With any, the reviewer was shown
    /// only what differs from the last of them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub builds_on: Vec<Link>,
    /// The files of the project's own rules that the reviewer was given.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub guidelines: Vec<String>,
    /// Those that were over the limit, and so were cut short or left out.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub guidelines_cut: Vec<String>,
    /// A digest of the spec and the files that a plan or completion review was given.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub spec_digest: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub focus: Option<String>,
    /// One more than the number of blocked reviews in a row that came before. It is shown as
    /// zero once a person has decided on it.
    pub round: u32,
    pub findings: Vec<Finding>,
    /// How many findings were left out as too unsure, by confidence.
    pub suppressed_count: BTreeMap<String, usize>,
    pub introduced_count: usize,
    pub pre_existing_count: usize,
    /// How many findings were left out for advising that a protected path be deleted.
    pub protected_path_count: usize,
    /// The requirements that the change does not address.
    pub unaddressed: Vec<String>,
    /// The files whose content was not read: generated, binary, in Git LFS, or a submodule.
    pub omitted_files: Vec<String>,
    /// How many model calls the diff was split over.
    pub calls: usize,
    /// How many tools the reviewer called, where its backend tells.
    pub tool_calls: Option<u64>,
    pub refused_tool_calls: Option<u64>,
    pub duration_ms: u64,
    pub tokens: Option<Tokens>,
    #[serde(flatten)]
    pub later: LaterPasses,
    /// The reviewer's own text.
    pub review: String,
}

/// A pass of one version of the work, on which the review of a later one can rest.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Link {
    pub commit: Oid,
    pub base: Oid,
    /// The reviewer, as in that pass's receipt.
    pub mode: String,
    pub spec: String,
    pub model: Option<String>,
    pub effort: Option<String>,
}

impl Link {
    pub fn model_identity(&self) -> String {
        model_identity(self.model.as_deref().unwrap_or(&self.mode))
    }
}

/// What `validate` and `deep-pass` add to a receipt.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct LaterPasses {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub validator: Option<Validator>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub validator_timestamp: Option<Time>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub verdict_before_validate: Option<Verdict>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub deep_passes: Vec<DeepPass>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub deep_findings_count: BTreeMap<String, usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cross_pass_promotions: Option<Vec<Promotion>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub deep_timestamp: Option<Time>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub verdict_before_deep: Option<Verdict>,
}

impl LaterPasses {
    /// Adds what one more pass came to.
    pub fn add(&mut self, later: &Self) {
        if later.validator.is_some() {
            self.validator.clone_from(&later.validator);
            self.validator_timestamp = later.validator_timestamp;
        }
        self.verdict_before_validate =
            later.verdict_before_validate.or(self.verdict_before_validate);
        self.deep_passes.extend(&later.deep_passes);
        self.deep_findings_count.extend(later.deep_findings_count.clone());
        if let Some(promotions) = &later.cross_pass_promotions {
            self.cross_pass_promotions.get_or_insert_default().extend(promotions.iter().cloned());
        }
        self.deep_timestamp = later.deep_timestamp.or(self.deep_timestamp);
        self.verdict_before_deep = later.verdict_before_deep.or(self.verdict_before_deep);
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Validator {
    pub dispatched: usize,
    pub dropped: usize,
    pub kept: usize,
    /// Why each dropped finding was dropped.
    pub reasons: Vec<Dropped>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Dropped {
    pub id: String,
    pub reason: String,
    pub file: Option<String>,
    pub line: Option<u64>,
}

/// A second reading of a change, for one kind of fault.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema, clap::ValueEnum,
)]
#[serde(rename_all = "lowercase")]
pub enum DeepPass {
    Adversarial,
    Security,
    Performance,
}

impl fmt::Display for DeepPass {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// A rise in a finding's confidence, because a deep pass found it too.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Promotion {
    pub id: String,
    pub from: u8,
    pub to: u8,
    pub pass: DeepPass,
}

impl Receipt {
    /// The `mode` of a receipt that no model wrote, for a change too trivial to need one.
    pub const TRIAGE_MODE: &str = "triage_skip";
    /// The `mode` of a receipt for commits that, taken together, change no file.
    pub const EMPTY_MODE: &str = "empty_change";
    /// What stands between the replies in `review`, where there were several calls.
    pub const BETWEEN_REPLIES: &str = "\n\n---\n\n";

    /// Returns an implementation receipt that blocks and says nothing, for the caller to fill in.
    pub fn new(mode: &str, commit: Oid, tree: Oid, base: Oid, target: &str) -> Self {
        Self {
            schema_version: SCHEMA_VERSION,
            kind: ReceiptKind::Implementation,
            id: "branch".into(),
            mode: mode.into(),
            verdict: Verdict::NeedsWork,
            reviewer_verdict: Verdict::NeedsWork,
            session_id: None,
            transport: None,
            model: None,
            effort: None,
            spec: mode.into(),
            timestamp: Time::now(),
            commit,
            tree,
            base,
            target: target.into(),
            carried_from: None,
            builds_on: Vec::new(),
            guidelines: Vec::new(),
            guidelines_cut: Vec::new(),
            spec_digest: None,
            focus: None,
            round: 1,
            findings: Vec::new(),
            suppressed_count: BTreeMap::new(),
            introduced_count: 0,
            pre_existing_count: 0,
            protected_path_count: 0,
            unaddressed: Vec::new(),
            omitted_files: Vec::new(),
            calls: 0,
            tool_calls: None,
            refused_tool_calls: None,
            duration_ms: 0,
            tokens: None,
            later: LaterPasses::default(),
            review: String::new(),
        }
    }

    /// Returns what the gate counts distinct models by. See [`model_identity`].
    pub fn model_identity(&self) -> String {
        self.as_link().model_identity()
    }

    pub fn as_link(&self) -> Link {
        Link {
            commit: self.commit.clone(),
            base: self.base.clone(),
            mode: self.mode.clone(),
            spec: self.spec.clone(),
            model: self.model.clone(),
            effort: self.effort.clone(),
        }
    }

    /// Returns whether a model reviewed the change, which one that is trivial or empty is spared.
    pub fn is_by_a_model(&self) -> bool {
        self.mode != Self::TRIAGE_MODE && self.mode != Self::EMPTY_MODE
    }

    /// Adds the text and the cost of more calls.
    pub fn add_cost_of(&mut self, other: &Self) {
        let sum =
            |one: Option<u64>, other| one.into_iter().chain(other).reduce(u64::saturating_add);
        self.tool_calls = sum(self.tool_calls, other.tool_calls);
        self.refused_tool_calls = sum(self.refused_tool_calls, other.refused_tool_calls);
        self.tokens = self.tokens.into_iter().chain(other.tokens).reduce(std::ops::Add::add);
        self.duration_ms = self.duration_ms.saturating_add(other.duration_ms);
        self.calls += other.calls;
        if !self.review.is_empty() {
            self.review.push_str(Self::BETWEEN_REPLIES);
        }
        self.review.push_str(&other.review);
    }

    pub fn passed(&self) -> bool {
        self.verdict == Verdict::Ship
    }

    pub fn blockers(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| finding.blocking)
    }
}
