//! One published file: a review or an overrule, and a signature.
//!
//! A review is published as it stands, with its rulings, and for the commit that is to land. So
//! release 0.1, which knows only receipts and passes over keys that it does not know, can read it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::signature;
use super::signing_key::SigningKey;
use crate::model::{
    Fact, Footprint, Overrule, Receipt, Record, Result, Review, ReviewId, SCHEMA_VERSION, Signer,
    Stage, Subject, text,
};

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Signed {
    pub schema_version: u32,
    /// Kept as it was written, so that fields from a later release stay under the signature.
    #[schemars(with = "Content")]
    pub record: Value,
    /// An SSH signature over the record as canonical JSON.
    pub signature: String,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Content {
    Receipt(Box<PublishedReview>),
    /// It holds for the remote that it is published on.
    Overrule(Overrule),
}

/// Release 0.1 published the receipt alone.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct PublishedReview {
    #[serde(flatten)]
    pub receipt: Receipt,
    pub review_id: Option<ReviewId>,
    /// The blocking reviews whose findings the reviewer was shown.
    pub answers: Option<Vec<ReviewId>>,
    pub footprint: Option<Footprint>,
    /// Set if the reviewer blocked one part of the diff, and has not read the rest.
    #[serde(default)]
    pub unfinished: bool,
    /// Set if the reviewer was told not to raise findings that a person had overruled. It then
    /// passes only on the remote that it is published on.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub rests_on_an_overrule: bool,
}

impl Content {
    /// What a person has decided in it holds only on `remote`, where it was found.
    pub fn into_record(self, remote: Option<String>) -> Record {
        match self {
            Self::Overrule(overrule) => {
                Record::bare(Fact::Overrule(Overrule { remote, ..overrule }))
            }
            Self::Receipt(review) => Record {
                answers: review.answers.clone(),
                remote,
                rests_on_an_overrule: review.rests_on_an_overrule,
                ..Record::bare(Fact::Review(Box::new(review.into_review())))
            },
        }
    }
}

impl PublishedReview {
    fn into_review(self) -> Review {
        let Self { receipt, review_id, footprint, unfinished, .. } = self;
        let subject = Subject {
            commit: receipt.commit.clone(),
            base: receipt.base.clone(),
            tree: receipt.tree.clone(),
            branch: None,
            footprint,
        };
        let stage = if unfinished {
            Stage::Part { prompt: String::new() }
        } else {
            Stage::Whole { parts: Vec::new() }
        };
        Review { id: review_id.unwrap_or_else(|| ReviewId::of(&receipt)), stage, subject, receipt }
    }
}

impl Signed {
    pub fn new(key: &SigningKey, content: &Content) -> Result<Self> {
        let record = serde_json::to_value(content)?;
        let signature = key.sign(&canonical(&record))?;
        Ok(Self { schema_version: SCHEMA_VERSION, record, signature })
    }

    /// Returns what it says, or `None` if that takes a later release. The signature is not checked.
    pub fn content(&self) -> Option<Content> {
        let content = Content::deserialize(&self.record).ok()?;
        let version = match &content {
            Content::Receipt(review) => review.receipt.schema_version,
            Content::Overrule(overrule) => overrule.schema_version,
        };
        (version.max(self.schema_version) <= SCHEMA_VERSION).then_some(content)
    }

    /// Returns it as a record, with no signer. The signature is not checked.
    pub fn to_record(&self) -> Option<Record> {
        Some(self.content()?.into_record(None))
    }

    /// Returns a name that nothing else which is signed shares, so that no file replaces another.
    pub fn name(&self, fingerprint: &str) -> String {
        text::digest(&format!("{fingerprint} {}", canonical(&self.record)))
    }

    pub fn fingerprint(&self) -> Result<String> {
        signature::fingerprint(&self.signature)
    }

    /// Returns which of `signers` signed it, if one did.
    pub fn signer<'a>(&self, signers: &'a [Signer]) -> Result<Option<&'a Signer>> {
        signature::signer_of(signers, &canonical(&self.record), &self.signature)
    }
}

fn canonical(record: &Value) -> String {
    let mut record = record.clone();
    record.sort_all_objects();
    record.to_string()
}
