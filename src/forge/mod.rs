//! The only door to `gh`.

mod aliases;
mod comment;

use std::path::{Path, PathBuf};
use std::time::Duration;

pub use aliases::aliases;
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::model::{Error, Oid, Result, redact, text};
use crate::process::{self, Command};

/// A pull request as the forge has it now.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
pub struct PullRequest {
    /// What the GraphQL API knows it by.
    #[serde(default)]
    pub id: String,
    pub number: u64,
    /// `https://HOST/OWNER/NAME/pull/NUMBER`, in the repository that it would be merged into.
    pub url: String,
    /// `OPEN`, `MERGED` or `CLOSED`.
    pub state: String,
    #[serde(rename = "headRefOid")]
    pub head: Oid,
    #[serde(rename = "headRefName")]
    pub head_branch: String,
    #[serde(rename = "baseRefName")]
    pub base_branch: String,
}

/// The forge, as `gh` would find it from one directory.
#[derive(Debug, Clone)]
pub struct Forge {
    dir: PathBuf,
    /// `[HOST/]OWNER/NAME`, as given to `gh -R`.
    pub repository: Option<String>,
    pub timeout: Duration,
}

impl Forge {
    pub fn at(dir: &Path) -> Self {
        Self { dir: dir.into(), repository: None, timeout: Duration::from_mins(1) }
    }

    /// Looks a pull request up by number, URL or branch; with `None`, that of the current branch.
    pub fn pull_request(&self, selector: Option<&str>) -> Result<PullRequest> {
        let fields = "id,number,url,state,headRefOid,headRefName,baseRefName";
        let mut view = self.gh(["pr", "view", "--json", fields])?;
        if let Some(repository) = &self.repository {
            view = view.arg(format!("--repo={repository}"));
        }
        answer(view.arg("--").args(selector))
    }

    /// Returns the URL of the pull request with this GraphQL id.
    pub fn pull_request_url(&self, id: &str) -> Result<String> {
        let query = "query=query($id: ID!) { node(id: $id) { ... on PullRequest { url } } }";
        let found: Value =
            answer(self.gh(["api", "graphql", "-f", query, "-f", &format!("id={id}")])?)?;
        let url = found["data"]["node"]["url"].as_str();
        url.map(Into::into).ok_or_else(|| Error::failed("gh found no such pull request"))
    }

    /// Returns the commit that `branch` is at in the repository `OWNER/NAME`.
    pub fn branch_tip(&self, repository: &str, branch: &str) -> Result<Oid> {
        let branch = utf8_percent_encode(branch, NON_ALPHANUMERIC).to_string().replace("%2F", "/");
        let found: Value =
            answer(self.gh(["api", &format!("repos/{repository}/git/ref/heads/{branch}")])?)?;
        found["object"]["sha"].as_str().unwrap_or_default().parse()
    }

    /// Fails, in gh's own words, unless it is logged in.
    pub fn check_login(&self) -> Result<()> {
        succeed(self.gh(["auth", "status"])?).map(drop)
    }

    /// Counts the open issues that have `label`, up to gh's usual limit of 30.
    pub fn open_issues(&self, label: &str) -> Result<usize> {
        let list = self.gh([
            "issue",
            "list",
            "--state=open",
            "--json=number",
            &format!("--label={label}"),
        ])?;
        answer::<Vec<Value>>(list).map(|issues| issues.len())
    }

    /// Returns `gh ARGS`, set never to prompt or to colour its output.
    fn gh<'a>(&self, args: impl IntoIterator<Item = &'a str>) -> Result<Command> {
        let program = process::find("gh").ok_or_else(|| Error::failed("gh is not installed"))?;
        let gh = Command::new(program).dir(&self.dir).timeout(self.timeout).args(args);
        let plain = gh.inherit_only(|name| !matches!(name, "GH_FORCE_TTY" | "CLICOLOR_FORCE"));
        Ok(plain.env("GH_PROMPT_DISABLED", "1").env("GH_NO_UPDATE_NOTIFIER", "1"))
    }
}

fn succeed(gh: Command) -> Result<Vec<u8>> {
    let output = gh.output()?;
    if !output.succeeded() {
        return Err(Error::failed(format!(
            "gh said: {}",
            redact(&text::clip(output.stderr.trim(), 300))
        )));
    }
    Ok(output.stdout)
}

fn answer<T: DeserializeOwned>(gh: Command) -> Result<T> {
    serde_json::from_slice(&succeed(gh)?).map_err(|error| {
        Error::failed(format!("gh gave an answer that cannot be read: {error}")).caused_by(error)
    })
}
