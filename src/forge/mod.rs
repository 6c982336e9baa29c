//! The only door to the forges: one trait, and a file for each forge whose API we speak.

mod address;
mod aliases;
mod gitea;
mod github;
mod gitlab;
mod kind;
mod location;
mod logins;
mod refs;
mod rest;
mod site;

pub use address::Address;
pub use aliases::aliases;
pub use github::{GitHub, Stack};
pub use kind::Kind;
pub use location::Location;
use serde_json::Value;
pub use site::Site;

use crate::model::{Error, Oid, Result};

/// A pull request as the forge has it now. GitLab calls it a merge request.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct PullRequest {
    /// What GitHub's GraphQL API knows it by.
    pub id: String,
    pub number: u64,
    /// Its page, in the repository that it would be merged into. Empty if the forge did not say.
    pub url: String,
    pub state: State,
    pub head: Oid,
    pub head_branch: String,
    pub base_branch: String,
    /// Its title and its description.
    pub text: String,
    /// Whether it is set to merge by itself; `None` if the answer did not say.
    pub auto_merge: Option<bool>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum State {
    Open,
    Merged,
    Closed,
}

/// The name of the job that runs `mergeseal verify`, and so of the required check.
pub const CHECK_NAME: &str = "mergeseal";

/// The latest run of that job for one commit.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct CheckRun {
    pub state: CheckState,
    /// Where in the repository's API to ask for another run.
    again: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum CheckState {
    Waiting,
    Running,
    Green,
    /// It failed, or was cancelled.
    Red,
}

impl CheckState {
    /// Reads the form of GitHub's API, which Gitea's copies.
    fn of_rest(run: &Value) -> Self {
        match run["status"].as_str() {
            Some("completed") if run["conclusion"] == "success" => Self::Green,
            Some("completed") => Self::Red,
            Some("in_progress") => Self::Running,
            _ => Self::Waiting,
        }
    }
}

/// Returns the one of `items` with the highest id among those that are wanted, and that id.
fn newest(items: &Value, is_wanted: impl Fn(&Value) -> bool) -> Option<(u64, &Value)> {
    let wanted = items.as_array()?.iter().filter(|item| is_wanted(item));
    wanted.filter_map(|item| Some((item["id"].as_u64()?, item))).max_by_key(|(id, _)| *id)
}

/// One repository on a forge.
pub trait Forge {
    /// Looks a pull request up by number, URL or branch; with `None`, that of the current branch.
    /// Returns `None` if the forge says that there is none.
    fn pull_request(&self, selector: Option<&str>) -> Result<Option<PullRequest>>;

    /// Returns whether `pull` is set to merge by itself, if the forge says.
    fn auto_merge(&self, pull: &PullRequest) -> Option<bool> {
        pull.auto_merge
    }

    fn branch_tip(&self, branch: &str) -> Result<Oid>;

    /// Replaces our comment that starts with `marker`, or adds one. `body` must start with it too.
    fn keep_comment(&self, pull: &PullRequest, marker: &str, body: &str) -> Result<()>;

    /// Returns the latest run of our check for `commit`, if it has had one.
    fn check(&self, commit: &Oid) -> Result<Option<CheckRun>>;

    fn run_again(&self, check: &CheckRun) -> Result<()>;

    /// Like [`Self::pull_request`], for a caller that cannot go on without one.
    fn existing(&self, number: Option<u64>) -> Result<PullRequest> {
        let selector = number.map(|number| number.to_string());
        self.pull_request(selector.as_deref())?.ok_or_else(|| missing(selector.as_deref()))
    }
}

/// Says that the forge has no such pull request.
pub fn missing(selector: Option<&str>) -> Error {
    Error::failed(format!("no pull requests found for {}", selector.unwrap_or("this branch")))
}

/// Returns the number in `7`, `#7`, `!7` or the URL of a pull request.
pub fn number_of(selector: &str) -> Option<u64> {
    let number = match location::split_pull_request(selector) {
        Some((_, _, rest)) => rest.split(['/', '#', '?']).next()?,
        None => selector.trim_start_matches(['#', '!']),
    };
    number.parse().ok()
}

impl PullRequest {
    /// Reads the form of GitHub's REST API, which Gitea's copies.
    fn of_rest(pull: &Value) -> Result<Self> {
        let state = if pull["merged"] == true || pull["merged_at"].is_string() {
            State::Merged
        } else if pull["state"] == "closed" {
            State::Closed
        } else {
            State::Open
        };
        Ok(Self {
            id: pull["node_id"].as_str().unwrap_or_default().into(),
            number: pull["number"].as_u64().ok_or_else(unreadable)?,
            url: pull["html_url"].as_str().unwrap_or_default().into(),
            state,
            head: text_of(&pull["head"]["sha"])?.parse()?,
            head_branch: text_of(&pull["head"]["ref"])?,
            base_branch: text_of(&pull["base"]["ref"])?,
            text: title_and(pull, "body"),
            auto_merge: pull.get("auto_merge").map(|request| !request.is_null()),
        })
    }
}

fn title_and(pull: &Value, description: &str) -> String {
    let parts = ["title", description].map(|key| pull[key].as_str().unwrap_or_default());
    parts.join("\n\n").trim().into()
}

fn text_of(value: &Value) -> Result<String> {
    value.as_str().map(Into::into).ok_or_else(unreadable)
}

fn unreadable() -> Error {
    Error::failed("the forge gave an answer that cannot be read")
}

/// Returns `text` as one segment of a path, or one value of a query.
fn encode(text: &str) -> String {
    use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');
    utf8_percent_encode(text, RESERVED).to_string()
}
