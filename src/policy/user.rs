//! The user's own config: the only place from which a program to run may come.

use std::collections::BTreeMap;
use std::num::NonZeroU32;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Deserialize;

use super::{CursorConfig, parse_toml};
use crate::model::{Result, ReviewerSpec};
use crate::{env, file};

#[derive(Debug, Clone, Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct UserConfig {
    /// Reviewers in order of preference.
    pub reviewers: Vec<ReviewerSpec>,
    /// How many seconds one model call may take.
    pub timeout: Option<NonZeroU32>,
    /// More variables that reviewers may inherit. A final `*` matches any ending.
    pub pass_env: Vec<String>,
    /// More models, under the name of the backend that offers them.
    pub models: BTreeMap<String, Vec<String>>,
    /// Other programs to use as reviewers, each under its backend name.
    pub commands: BTreeMap<String, CommandReviewer>,
    /// A program and its arguments, run once for each event with one JSON object on its stdin.
    pub notify: Vec<String>,
    /// How many seconds that program may take; 30 by default.
    pub notify_timeout: Option<NonZeroU32>,
    pub budget: Budget,
    pub cursor: CursorConfig,
}

/// The most that reviews may cost. With a key left out there is no such limit.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Budget {
    /// Over all repositories, in any 24 hours.
    pub tokens_per_day: Option<u64>,
    /// For one piece of work, until it lands.
    pub tokens_per_branch: Option<u64>,
}

/// A program that reads the prompt on its stdin and prints the review.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CommandReviewer {
    /// The program and its arguments, in which `{model}` stands for the model.
    pub command: Vec<String>,
    /// The models that it offers, the default first.
    #[serde(default)]
    pub models: Vec<String>,
    /// Variables that only this program inherits, such as its API key.
    #[serde(default)]
    pub pass_env: Vec<String>,
}

impl UserConfig {
    pub fn path() -> Result<PathBuf> {
        Ok(env::config_dir()?.join("config.toml"))
    }

    pub fn load() -> Result<Self> {
        let path = Self::path()?;
        parse_toml(&file::read_text(&path)?.unwrap_or_default(), path.display())
    }
}
