//! The grammar that names a reviewer.

use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Error;

/// `backend[:model[:effort]]`. Whether the parts exist is for the backend registry to say.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String", into = "String")]
#[schemars(with = "String")]
pub struct ReviewerSpec {
    pub backend: String,
    pub model: Option<String>,
    pub effort: Option<String>,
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
