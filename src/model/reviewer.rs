//! The grammar that names a reviewer, and what makes two models the same one.

use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Error, Link, Receipt};

/// `backend[:model[:effort]]`. Whether the parts exist is for the backend registry to say.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String", into = "String")]
#[schemars(with = "String")]
pub struct ReviewerSpec {
    pub backend: String,
    pub model: Option<String>,
    pub effort: Option<String>,
}

impl ReviewerSpec {
    /// Returns whether `receipt` is this reviewer's. A part that is left out fits anything.
    pub fn admits(&self, receipt: &Receipt) -> bool {
        self.admits_link(&receipt.as_link())
    }

    pub fn admits_link(&self, link: &Link) -> bool {
        // The spec holds the name that was asked for, which may be an alias of the model that ran.
        let asked = link.spec.parse::<Self>().ok().and_then(|spec| spec.model);
        let ran = |model: Option<String>| Self {
            backend: link.mode.clone(),
            model,
            effort: link.effort.clone(),
        };
        self.covers(&ran(asked)) || self.covers(&ran(link.model.clone()))
    }

    /// Returns whether `other` has every part that this one names.
    pub fn covers(&self, other: &Self) -> bool {
        let fits = |ours: &Option<String>, theirs: &Option<String>| match (ours, theirs) {
            (Some(ours), Some(theirs)) => ours.eq_ignore_ascii_case(theirs),
            (ours, _) => ours.is_none(),
        };
        self.backend == other.backend
            && fits(&self.model, &other.model)
            && fits(&self.effort, &other.effort)
    }
}

/// Returns a model's name without its effort, speed, date or reseller, in one spelling for all
/// backends.
pub fn model_identity(model: &str) -> String {
    const SETTINGS: [&str; 11] = [
        "none", "minimal", "low", "medium", "high", "xhigh", "extra", "max", "ultra", "thinking",
        "fast",
    ];
    let name = model.split(['[', '@']).next().unwrap_or(model).to_ascii_lowercase();
    // A gateway writes `openai/gpt-6`, and Cursor `cursor-grok-4.5` for a model that it hosts.
    let name = name.rsplit('/').next().unwrap_or(&name);
    let name = name.strip_prefix("cursor-").unwrap_or(name);
    // Bedrock writes `us.anthropic.claude-opus-5-v1:0`.
    let name = match name.split_once("anthropic.").or_else(|| name.split_once("openai.")) {
        Some((_, on_bedrock)) => on_bedrock.rsplit_once("-v").map_or(on_bedrock, |(name, _)| name),
        None => name,
    };
    let mut words: Vec<_> = name.split(['-', '.']).collect();
    let is_date = |word: &str| word.len() == 8 && word.bytes().all(|byte| byte.is_ascii_digit());
    while words.len() > 1 && words.last().is_some_and(|w| SETTINGS.contains(w) || is_date(w)) {
        words.pop();
    }
    words.join("-")
}

/// Returns the family of a model, such as `claude` or `gpt`.
pub fn model_family(model: &str) -> String {
    let identity = model_identity(model);
    match identity.split('-').next().unwrap_or_default() {
        "opus" | "sonnet" | "haiku" | "fable" => "claude".into(),
        "codex" | "o3" | "o4" => "gpt".into(),
        family => family.into(),
    }
}

impl FromStr for ReviewerSpec {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let mut parts = text.split(':').map(str::trim);
        let mut next = || parts.next().filter(|part| !part.is_empty()).map(str::to_owned);
        let (backend, model, effort) = (next(), next(), next());
        match backend {
            Some(backend) if parts.next().is_none() => Ok(Self {
                backend: backend.to_ascii_lowercase(),
                model,
                effort: effort.map(|effort| effort.to_ascii_lowercase()),
            }),
            _ => Err(Error::usage(format!("`{text}` is not of the form backend[:model[:effort]]"))),
        }
    }
}

impl fmt::Display for ReviewerSpec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let model = self.model.as_deref().unwrap_or_default();
        let effort = self.effort.as_deref().unwrap_or_default();
        f.write_str(format!("{}:{model}:{effort}", self.backend).trim_end_matches(':'))
    }
}

impl TryFrom<String> for ReviewerSpec {
    type Error = Error;

    fn try_from(text: String) -> Result<Self, Error> {
        text.parse()
    }
}

impl From<ReviewerSpec> for String {
    fn from(spec: ReviewerSpec) -> Self {
        spec.to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn efforts_and_spellings_of_one_model_count_once() {
        for (one, other, same) in [
            ("gpt-5.5-high", "gpt-5.5", true),
            ("gpt-5.5-xhigh-fast", "GPT-5.5-low", true),
            ("claude-opus-4-8-thinking-high", "claude-opus-4.8", true),
            ("claude-haiku-4-5-20251001", "claude-haiku-4-5[1m]", true),
            ("cursor-grok-4.5-high", "grok-4.5", true),
            ("us.anthropic.claude-opus-4-8-20260101-v1:0", "claude-opus-4.8", true),
            ("claude-opus-4-8@20260101", "anthropic/claude-opus-4.8", true),
            ("qwen3:32b", "qwen3:8b", false),
            ("gpt-5.3-codex", "gpt-5.3", false),
            ("gpt-5.5", "gpt-5.4", false),
        ] {
            assert_eq!(model_identity(one) == model_identity(other), same, "{one} {other}");
        }
    }

    #[test]
    fn a_listed_reviewer_admits_the_name_that_was_asked_for_and_the_model_that_ran() {
        let id: crate::model::Oid = "a".repeat(40).parse().unwrap();
        let receipt = Receipt {
            spec: "claude:opus:high".into(),
            model: Some("claude-opus-5".into()),
            effort: Some("high".into()),
            ..Receipt::new("claude", id.clone(), id.clone(), id, "main")
        };
        let admits = |spec: &str| spec.parse::<ReviewerSpec>().unwrap().admits(&receipt);
        assert!(
            ["claude", "Claude:OPUS", "claude::high", "claude:claude-opus-5"].map(admits)
                == [true; 4]
        );
        assert!(["cursor", "claude:sonnet", "claude:opus:max"].map(admits) == [false; 3]);
    }
}
