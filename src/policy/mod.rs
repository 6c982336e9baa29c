//! Settings: the repository's policy, and the user's own config.

mod cursor;
mod load;
mod protected;
mod tiers;
mod user;

use std::collections::BTreeMap;

pub use cursor::*;
pub use load::{POLICY_FILE, Settings, Source, parse_toml};
pub use protected::Protected;
use schemars::JsonSchema;
use serde::de::{DeserializeOwned, Error as _, IntoDeserializer};
use serde::{Deserialize, Deserializer, Serialize};
pub use tiers::*;
pub use user::*;

use crate::model::{ReviewerSpec, Severity, Signer};
use crate::verdict::Rules;

/// Where other tools keep them. Rules for reviewers come first, as the last are the first to be cut.
const USUAL_GUIDELINES: [&str; 6] = [
    "REVIEW.md",
    ".cursor/BUGBOT.md",
    ".github/copilot-instructions.md",
    ".github/instructions/**/*.instructions.md",
    "AGENTS.md",
    "CLAUDE.md",
];

/// `.mergeseal.toml`. A misspelt key is an error, since ignoring it would loosen the gate unseen.
#[derive(Debug, Clone, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[expect(clippy::struct_excessive_bools, reason = "each is a key of the file")]
pub struct Policy {
    /// The oldest mergeseal that may judge this repository.
    #[serde(deserialize_with = "version")]
    #[schemars(with = "Option<String>")]
    pub min_version: Option<semver::Version>,
    /// Globs of the branches to guard. The remote's default branch is always included.
    #[serde(deserialize_with = "branch_globs")]
    pub protected: Vec<String>,
    /// Globs of the tags that may name only what has landed or passed.
    #[serde(deserialize_with = "tag_globs")]
    pub protected_tags: Vec<String>,
    #[serde(deserialize_with = "any_case")]
    pub mode: Mode,
    /// Whether the `pre-push` hook also stops people.
    pub gate_people: bool,
    /// Reviewers in order of preference. If any are listed, only they count.
    pub reviewers: Vec<ReviewerSpec>,
    /// The lowest severity that blocks.
    #[serde(deserialize_with = "any_case")]
    pub block_at: Severity,
    /// Blocked reviews in a row before a person is called.
    pub max_rounds: std::num::NonZeroU32,
    /// Whether docs-only and version-only changes pass without a model.
    pub triage: bool,
    /// Whether a model may be asked about changes that triage cannot place.
    pub triage_judge: bool,
    /// Globs of generated files, which are left out of the diff that a reviewer reads.
    pub generated: Vec<String>,
    /// Globs of paths that a reviewer may not advise deleting.
    pub protected_paths: Vec<String>,
    /// More instructions for the reviewer, each under the glob of the paths that it is about.
    #[serde(deserialize_with = "instructions")]
    pub instructions: BTreeMap<String, String>,
    /// Globs of the files that hold the project's review rules and conventions. Each is looked for
    /// at the top, and in every directory above a changed file.
    pub guidelines: Vec<String>,
    /// Shell commands that must have passed at the landing commit.
    pub checks: Vec<String>,
    /// Globs of test files that the usual names miss.
    pub test_paths: Vec<String>,
    /// Whether a reviewer subagent's own verdict becomes a receipt.
    pub trust_subagent_reviews: bool,
    /// SSH public keys whose published receipts count.
    pub signers: Vec<Signer>,
    /// Whether verdicts and overrules are published as they are made.
    #[serde(deserialize_with = "any_case")]
    pub publish: Publish,
    pub tiers: Tiers,
}

impl Default for Policy {
    fn default() -> Self {
        Self {
            min_version: None,
            protected: vec!["main".into(), "master".into()],
            protected_tags: Vec::new(),
            mode: Mode::Enforce,
            gate_people: false,
            reviewers: Vec::new(),
            block_at: Severity::P1,
            max_rounds: const { std::num::NonZeroU32::new(3).unwrap() },
            triage: false,
            triage_judge: false,
            generated: Vec::new(),
            protected_paths: Vec::new(),
            instructions: BTreeMap::new(),
            guidelines: USUAL_GUIDELINES.map(Into::into).into(),
            checks: Vec::new(),
            test_paths: Vec::new(),
            trust_subagent_reviews: false,
            signers: Vec::new(),
            publish: Publish::Manual,
            tiers: Tiers::default(),
        }
    }
}

impl Policy {
    pub fn is_generated(&self, path: &str) -> bool {
        self.generated.iter().any(|glob| path_matches(glob, path))
    }

    /// Returns each of `guidelines` as a glob from the directory in which it is looked for.
    pub fn guideline_globs(&self) -> impl Iterator<Item = String> {
        self.guidelines.iter().map(|glob| {
            let glob = glob.trim().trim_start_matches("./").trim_start_matches('/');
            if glob.ends_with('/') { format!("{glob}**") } else { glob.into() }
        })
    }

    /// Returns whether later reviews would take their rules from the file at `path`.
    pub fn is_guideline(&self, path: &str) -> bool {
        let fits = |glob: String| {
            fast_glob::glob_match(format!("**/{glob}").to_lowercase(), path.to_lowercase())
        };
        self.guideline_globs().any(fits)
    }

    /// Returns what it asks of the reviews of a change that `models` distinct models must pass.
    pub fn rules(&self, models: usize) -> Rules {
        Rules {
            reviewers: self.reviewers.clone(),
            triage: self.triage,
            models,
            max_rounds: self.max_rounds.get(),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    Enforce,
    /// Only log and tell.
    Warn,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Publish {
    /// Only `mergeseal publish` does.
    Manual,
    Auto,
}

/// Returns whether `path` fits `glob` as it would in `.gitignore`: a glob with no inner slash fits
/// at any depth, and one that fits a directory fits all that is in it.
pub fn path_matches(glob: &str, path: &str) -> bool {
    let glob = glob.trim().trim_end_matches('/');
    let anywhere = if glob.contains('/') { "" } else { "**/" };
    let glob = format!("{anywhere}{}", glob.trim_start_matches("./").trim_start_matches('/'));
    fast_glob::glob_match(&glob, path) || fast_glob::glob_match(format!("{glob}/**"), path)
}

/// Reads one of an enum's words in any letter case.
fn any_case<'de, D: Deserializer<'de>, T: DeserializeOwned>(from: D) -> Result<T, D::Error> {
    let word = String::deserialize(from)?;
    let read = |word: String| T::deserialize(word.into_deserializer());
    read(word.trim().to_uppercase()).or_else(|_: D::Error| read(word.trim().to_lowercase()))
}

fn some_any_case<'de, D: Deserializer<'de>, T: DeserializeOwned>(
    from: D,
) -> Result<Option<T>, D::Error> {
    any_case(from).map(Some)
}

fn branch_globs<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<String>, D::Error> {
    sound_globs("protected", Vec::deserialize(from)?).map_err(D::Error::custom)
}

fn tag_globs<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<String>, D::Error> {
    sound_globs("protected_tags", Vec::deserialize(from)?).map_err(D::Error::custom)
}

fn sound_globs(key: &str, globs: Vec<String>) -> Result<Vec<String>, String> {
    match globs.iter().find_map(|glob| Some((glob, protected::fault(glob)?))) {
        Some((glob, fault)) => Err(format!("`{key}` lists {glob:?}: {fault}")),
        None => Ok(globs),
    }
}

/// A setting added at the end of the file falls into the last table, and would pass for a path.
fn instructions<'de, D: Deserializer<'de>>(from: D) -> Result<BTreeMap<String, String>, D::Error> {
    let table = BTreeMap::<String, String>::deserialize(from)?;
    match ["block_at", "min_version", "mode", "publish"]
        .into_iter()
        .find(|key| table.contains_key(*key))
    {
        Some(key) => Err(D::Error::custom(format!(
            "move `{key}` above [instructions]; if it is a path, write \"**/{key}\""
        ))),
        None => Ok(table),
    }
}

fn version<'de, D: Deserializer<'de>>(from: D) -> Result<Option<semver::Version>, D::Error> {
    load::parse_version(&String::deserialize(from)?).map(Some).map_err(D::Error::custom)
}

#[cfg(test)]
mod tests {
    use super::path_matches;

    #[test]
    fn path_globs_read_as_in_gitignore() {
        for (glob, path, fits) in [
            ("*.lock", "a/b/Cargo.lock", true),
            ("dist/", "web/dist/app.js", true),
            ("/dist", "web/dist/app.js", false),
            ("src/gen", "src/gen/a/b.rs", true),
            ("src/*.rs", "lib/src/a.rs", false),
            ("auth", "AUTHORS", false),
        ] {
            assert_eq!(path_matches(glob, path), fits, "{glob} {path}");
        }
    }
}
