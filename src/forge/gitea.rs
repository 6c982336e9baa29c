//! Gitea and Forgejo, through their API.

use serde_json::{Value, json};

use super::rest::{Rest, all_pages};
use super::{
    CHECK_NAME, CheckRun, CheckState, Forge, Location, PullRequest, Site, encode, logins, newest,
    number_of, text_of,
};
use crate::model::{Error, Oid, Result};

pub struct Gitea {
    rest: Rest,
    /// `/repos/OWNER/NAME`
    repository: String,
    current_branch: Option<String>,
}

/// Returns where the API is. What comes before `OWNER/NAME` in a path is the server's own.
pub fn api(origin: &str, path: &str) -> String {
    let prefix = path.rsplitn(3, '/').nth(2).map(|prefix| format!("/{prefix}"));
    format!("{origin}{}/api/v1", prefix.unwrap_or_default())
}

impl Gitea {
    pub fn at(site: &Site, location: &Location) -> Self {
        let (base, token) = match logins::gitea(location) {
            Some(login) => {
                let root = format!("{}/{}", login.server.origin, login.server.path);
                (format!("{}/api/v1", root.trim_end_matches('/')), login.token)
            }
            None => (api(&location.origin, &location.path), None),
        };
        let mut parts = location.path.rsplit('/').map(encode);
        let (name, owner) = (parts.next().unwrap_or_default(), parts.next().unwrap_or_default());
        Self {
            rest: site.rest(base, location, token),
            repository: format!("/repos/{owner}/{name}"),
            current_branch: site.repo.head_branch(),
        }
    }

    /// Returns a command that merges the pull request only if it is at `commit`.
    pub fn merge_command(&self, number: u64, method: &str, commit: &str) -> String {
        let url = format!("{}{}/pulls/{number}/merge", self.rest.base, self.repository);
        let body = json!({"Do": method, "head_commit_id": commit});
        let headers =
            r#"-H "Authorization: token $GITEA_TOKEN" -H 'Content-Type: application/json'"#;
        format!("curl -fsS {headers} -d '{body}' {}", crate::model::text::shell_word(&url))
    }

    fn call(&self, method: &str, path: &str, body: Option<&Value>) -> Result<Value> {
        // A private repository is "not found" too, so that answer proves nothing.
        self.rest.call(method, &format!("{}{path}", self.repository), body)?.ok_or_else(|| {
            let host = &self.rest.location.host;
            Error::failed(format!("{host} does not have {path}, or shows it only with a token"))
        })
    }

    fn list(&self, path_and_query: &str) -> Result<Vec<Value>> {
        all_pages(|page| self.call("GET", &format!("{path_and_query}limit=50&page={page}"), None))
    }
}

impl Forge for Gitea {
    fn pull_request(&self, selector: Option<&str>) -> Result<Option<PullRequest>> {
        if let Some(number) = selector.and_then(number_of) {
            let pull = self.call("GET", &format!("/pulls/{number}"), None)?;
            return PullRequest::of_rest(&pull).map(Some);
        }
        let Some(branch) = selector.or(self.current_branch.as_deref()) else { return Ok(None) };
        let mut pulls = self.list("/pulls?state=open&")?;
        pulls.retain(|pull| pull["head"]["ref"] == branch);
        match &pulls[..] {
            [] => Ok(None),
            [pull] => PullRequest::of_rest(pull).map(Some),
            _ => Err(Error::failed(format!("{branch} has several pull requests"))),
        }
    }

    /// No field tells it, but the timeline has an entry each time that it is switched.
    fn auto_merge(&self, pull: &PullRequest) -> Option<bool> {
        let timeline = self.list(&format!("/issues/{}/timeline?", pull.number)).ok()?;
        let latest = timeline.iter().rev().find_map(|entry| match entry["type"].as_str()? {
            "pull_scheduled_merge" => Some(true),
            "pull_cancel_scheduled_merge" => Some(false),
            _ => None,
        });
        Some(latest == Some(true))
    }

    fn branch_tip(&self, branch: &str) -> Result<Oid> {
        let branch = self.call("GET", &format!("/branches/{}", encode(branch)), None)?;
        text_of(&branch["commit"]["id"])?.parse()
    }

    fn check(&self, commit: &Oid) -> Result<Option<CheckRun>> {
        let found = self.call("GET", &format!("/actions/runs?head_sha={commit}"), None)?;
        // A run's path starts with the name of its workflow's file.
        let is_ours =
            |run: &Value| run["path"].as_str().is_some_and(|it| it.starts_with(CHECK_NAME));
        Ok(newest(&found["workflow_runs"], is_ours).map(|(id, run)| CheckRun {
            state: CheckState::of_rest(run),
            again: format!("/actions/runs/{id}/rerun"),
        }))
    }

    fn run_again(&self, check: &CheckRun) -> Result<()> {
        self.call("POST", &check.again, None).map(drop)
    }

    fn keep_comment(&self, pull: &PullRequest, marker: &str, body: &str) -> Result<()> {
        let viewer = self.rest.call("GET", "/user", None)?.unwrap_or_default();
        let comments = format!("/issues/{}/comments", pull.number);
        let all = self.call("GET", &comments, None)?;
        let ours = all.as_array().into_iter().flatten().find(|comment| {
            comment["body"].as_str().is_some_and(|body| body.starts_with(marker))
                && comment["user"]["id"] == viewer["id"]
        });
        let (method, path) = match ours.and_then(|comment| comment["id"].as_u64()) {
            Some(id) => ("PATCH", format!("/issues/comments/{id}")),
            None => ("POST", comments),
        };
        self.call(method, &path, Some(&json!({"body": body}))).map(drop)
    }
}
