//! The ids of runs and of inbox items.

use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::model::{Error, Result, text};

const DIGITS: usize = 12;

/// A word and random hex digits, such as `run-3f9a0c12b7de`. It is safe as the name of a file.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
pub struct Id(String);

impl Id {
    pub(super) fn new(word: &str) -> Self {
        Self(format!("{word}-{}", &uuid::Uuid::new_v4().simple().to_string()[..DIGITS]))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl FromStr for Id {
    type Err = Error;

    fn from_str(id: &str) -> Result<Self> {
        let is_sound = id.split_once('-').is_some_and(|(word, digits)| {
            word.bytes().all(|byte| byte.is_ascii_lowercase())
                && digits.len() == DIGITS
                && digits.bytes().all(|byte| byte.is_ascii_hexdigit())
        });
        let unsound = || Error::usage(format!("`{}` is not a valid id", text::clip(id, 80)));
        is_sound.then(|| Self(id.into())).ok_or_else(unsound)
    }
}

impl TryFrom<String> for Id {
    type Error = Error;

    fn try_from(id: String) -> Result<Self> {
        id.parse()
    }
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}
