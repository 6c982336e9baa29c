//! One comment on a pull request, kept up to date.

use serde_json::{Value, json};

use super::{Forge, PullRequest};
use crate::model::{Error, Result};

impl Forge {
    /// Replaces the comment that starts with `marker`, or adds one. `body` must start with it too.
    pub fn keep_comment(&self, pull: &PullRequest, marker: &str, body: &str) -> Result<()> {
        let parts: Vec<_> = pull.url.split('/').collect();
        let [_, _, host, owner, name, ..] = parts.as_slice() else {
            return Err(Error::failed(format!(
                "`{}` is not the address of a pull request",
                pull.url
            )));
        };
        let api = |args: &[&str]| Ok::<_, Error>(self.gh(["api", "--hostname", host])?.args(args));
        let issues = format!("repos/{owner}/{name}/issues");
        let comments = format!("{issues}/{}/comments", pull.number);
        let viewer = api(&[
            "graphql",
            "-f",
            "query={viewer{login}}",
            "--jq",
            ".data.viewer.login // empty",
        ])?
        .output()?
        .text();
        let pages = api(&["--paginate", &comments])?.run()?.stdout;
        let pages = serde_json::Deserializer::from_slice(&pages)
            .into_iter::<Value>()
            .collect::<Result<Vec<_>, _>>()?;
        let ours = pages.iter().filter_map(Value::as_array).flatten().find(|comment| {
            comment["body"].as_str().is_some_and(|body| body.starts_with(marker))
                && is_from_the_team(comment, &viewer)
        });
        let write = match ours.and_then(|comment| comment["id"].as_u64()) {
            Some(id) => api(&["--method", "PATCH", &format!("{issues}/comments/{id}")])?,
            None => api(&["--method", "POST", &comments])?,
        };
        write.args(["--input", "-"]).input(json!({"body": body}).to_string()).run().map(drop)
    }
}

/// A passer-by can plant the marker, and could then rewrite the summary.
fn is_from_the_team(comment: &Value, viewer: &str) -> bool {
    let is_insider = ["OWNER", "MEMBER", "COLLABORATOR"]
        .iter()
        .any(|role| comment["author_association"] == *role);
    let author = comment["user"]["login"].as_str().unwrap_or_default().trim_end_matches("[bot]");
    is_insider || viewer.is_empty() || author == viewer.trim_end_matches("[bot]")
}
