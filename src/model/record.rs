//! The facts from which the standing of a change is worked out. Each is written once.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Finding, Oid, Overrule, Receipt, SCHEMA_VERSION, Signer, Time};

/// One thing that a reviewer or a person did.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Record {
    pub schema_version: u32,
    /// The teammate who published it; absent if it was made on this machine.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub signer: Option<Signer>,
    /// The blocking reviews that its author had in hand. Release 0.1 did not note them.
    pub answers: Option<Vec<ReviewId>>,
    /// The address of the remote that the work was meant for. Release 0.1 did not note it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub remote: Option<String>,
    /// For a person's overrule, the other addresses that a push to its remote reached at the time.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub pushes_to: Vec<String>,
    /// Whether it is a review whose reviewer was told not to raise findings that were overruled.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub rests_on_an_overrule: bool,
    pub fact: Fact,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Fact {
    Review(Box<Review>),
    /// A reviewer was paid, and its reply held no verdict.
    NoVerdict {
        commit: Oid,
        reviewer: String,
        timestamp: Time,
    },
    /// A person let one commit land.
    Overrule(Overrule),
    /// A person set one finding aside. Its `ruling` says who, and why.
    FindingOverruled {
        subject: Box<Subject>,
        finding: Finding,
    },
    /// A person granted more rounds.
    Restart {
        commit: Oid,
        by: String,
        /// Release 0.1 did not note it.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        timestamp: Option<Time>,
    },
    /// Someone stopped a review before its end. It has no bearing on the standing.
    Cancelled {
        commit: Oid,
        by: String,
        timestamp: Time,
    },
    /// A review did not start, as it would have exceeded the user's budget. It has no bearing on the
    /// standing.
    OverBudget {
        commit: Oid,
        timestamp: Time,
    },
    /// A trusted teammate published something in a format from a later release.
    Unreadable {
        commit: Oid,
        version: u32,
    },
}

/// Names one review, wherever it is published and whatever is added to it.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct ReviewId(String);

/// What a reviewer said at one stage of a review.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Review {
    pub id: ReviewId,
    pub stage: Stage,
    pub subject: Subject,
    /// The findings, the text and the cost of this stage alone.
    pub receipt: Receipt,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    /// One call of a diff that takes several. `prompt` is a digest by which a retry finds it.
    Part { prompt: String },
    /// The verdict on all of the diff. It takes the place of its `parts`.
    Whole { parts: Vec<ReviewId> },
    /// A second reading for one kind of fault, which adds to the review with the same id.
    DeepPass,
    /// Findings of the review with the same id, judged again. `why` is the author's case.
    Dispute { why: Option<String> },
}

/// A change, described so that it can be known again once its commit is gone.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Subject {
    pub commit: Oid,
    pub base: Oid,
    pub tree: Oid,
    pub branch: Option<String>,
    /// Absent if the review is from release 0.1 and its commit is not in this clone.
    pub footprint: Option<Footprint>,
}

/// What a change does, in a form that survives a rebase and the moving of its files.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Footprint {
    /// One digest of all the lines that it adds and removes.
    pub digest: String,
    /// The digests of a sample of those lines.
    pub lines: Vec<String>,
    /// A sample of the paths that it touches.
    pub paths: Vec<String>,
    /// A digest of its commit's author, date and subject, which an amend and a rebase keep.
    pub authorship: String,
    /// In the record of a block, the ids of the changed files that its findings are about.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub blamed_files: Vec<String>,
}

impl Record {
    /// Returns a record made on this machine.
    pub fn new(fact: Fact, answers: Vec<ReviewId>) -> Self {
        Self { answers: Some(answers), ..Self::bare(fact) }
    }

    /// Returns a record that says nothing but `fact`.
    pub fn bare(fact: Fact) -> Self {
        Self {
            schema_version: SCHEMA_VERSION,
            signer: None,
            answers: None,
            remote: None,
            pushes_to: Vec::new(),
            rests_on_an_overrule: false,
            fact,
        }
    }

    pub fn commit(&self) -> &Oid {
        match &self.fact {
            Fact::Review(review) => &review.subject.commit,
            Fact::FindingOverruled { subject, .. } => &subject.commit,
            Fact::Overrule(Overrule { commit, .. })
            | Fact::NoVerdict { commit, .. }
            | Fact::Restart { commit, .. }
            | Fact::Cancelled { commit, .. }
            | Fact::OverBudget { commit, .. }
            | Fact::Unreadable { commit, .. } => commit,
        }
    }

    pub fn review(&self) -> Option<&Review> {
        match &self.fact {
            Fact::Review(review) => Some(review),
            _ => None,
        }
    }

    /// Returns the change that it is about, unless it is only about a commit.
    pub fn subject(&self) -> Option<&Subject> {
        match &self.fact {
            Fact::Review(review) => Some(&review.subject),
            Fact::FindingOverruled { subject, .. } => Some(subject),
            _ => None,
        }
    }

    pub fn findings(&self) -> &[Finding] {
        match &self.fact {
            Fact::Review(review) => &review.receipt.findings,
            Fact::FindingOverruled { finding, .. } => std::slice::from_ref(finding),
            _ => &[],
        }
    }

    pub fn answers(&self, review: &ReviewId) -> bool {
        self.answers.iter().flatten().any(|id| id == review)
    }
}

impl ReviewId {
    pub fn random() -> Self {
        Self(uuid::Uuid::new_v4().simple().to_string())
    }

    /// Returns the id of a review by release 0.1, which gave it none.
    pub fn of(receipt: &Receipt) -> Self {
        let Receipt { timestamp, spec, commit, base, kind, .. } = receipt;
        let written = serde_json::json!([timestamp, spec, commit, base, kind]);
        Self(super::text::digest(&written.to_string()))
    }
}

impl std::fmt::Display for ReviewId {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

impl Subject {
    /// Returns the digest of its changed lines, if they are known.
    pub fn digest(&self) -> Option<&str> {
        Some(&self.footprint.as_ref()?.digest)
    }

    pub fn lines(&self) -> &[String] {
        self.footprint.as_ref().map_or(&[], |footprint| &footprint.lines)
    }

    pub fn paths(&self) -> &[String] {
        self.footprint.as_ref().map_or(&[], |footprint| &footprint.paths)
    }

    pub fn blamed_files(&self) -> &[String] {
        self.footprint.as_ref().map_or(&[], |footprint| &footprint.blamed_files)
    }

    /// Returns whether both are one commit measured from one base.
    pub fn is(&self, other: &Self) -> bool {
        self.commit == other.commit && self.base == other.base
    }
}
