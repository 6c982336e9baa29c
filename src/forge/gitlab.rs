//! GitLab, through `glab`, which holds the user's login, or without it through the API itself.

use serde_json::{Value, json};

use super::rest::{Rest, all_pages};
use super::{
    CHECK_NAME, CheckRun, CheckState, Forge, Location, PullRequest, Site, State, encode, logins,
    newest, number_of, text_of, unreadable,
};
use crate::model::{Error, Oid, Result, redact, text};
use crate::process::{self, Command};

pub struct GitLab {
    rest: Rest,
    /// `projects/GROUP%2FNAME`
    project: String,
    current_branch: Option<String>,
}

impl GitLab {
    pub fn at(site: &Site, location: &Location) -> Self {
        let base = format!("{}/api/v4/", location.origin);
        Self {
            rest: site.rest(base, location, logins::gitlab_token(location)),
            project: format!("projects/{}", encode(&location.path)),
            current_branch: site.repo.head_branch(),
        }
    }

    fn call(&self, method: &str, path: &str, body: Option<&Value>) -> Result<Value> {
        let location = &self.rest.location;
        // glab would send its token to any host that it is given.
        let is_its_host = location.host == "gitlab.com" || logins::glab_knows(location);
        let Some(program) = process::find("glab").filter(|_| is_its_host) else {
            return self.rest.call(method, path, body)?.ok_or_else(|| {
                let host = &location.host;
                Error::failed(format!("{host} does not have {path}, or shows it only with a token"))
            });
        };
        let mut glab = Command::new(program).dir(&self.rest.dir).timeout(self.rest.timeout);
        glab = glab.env("GLAB_CHECK_UPDATE", "false").env("GITLAB_HOST", location.authority());
        glab = glab.args(["api", "--method", method, path]);
        // The option is surer than the variable, but takes no port.
        if location.authority() == location.host {
            glab = glab.args(["--hostname", &location.host]);
        }
        if let Some(body) = body {
            glab = glab.args(["--header", "Content-Type: application/json", "--input", "-"]);
            glab = glab.input(body.to_string());
        }
        let output = glab.output()?;
        if !output.succeeded() {
            let said = redact(&text::clip(&text::line(output.stderr.trim()), 300));
            return Err(Error::failed(format!("glab said: {said}")));
        }
        serde_json::from_slice(&output.stdout).map_err(|error| unreadable().caused_by(error))
    }

    fn get(&self, path: &str) -> Result<Value> {
        self.call("GET", &format!("{}/{path}", self.project), None)
    }
}

impl Forge for GitLab {
    fn pull_request(&self, selector: Option<&str>) -> Result<Option<PullRequest>> {
        if let Some(number) = selector.and_then(number_of) {
            return merge_request(&self.get(&format!("merge_requests/{number}"))?).map(Some);
        }
        let Some(branch) = selector.or(self.current_branch.as_deref()) else { return Ok(None) };
        let query = format!("merge_requests?state=opened&source_branch={}", encode(branch));
        match &self.get(&query)?.as_array().ok_or_else(unreadable)?[..] {
            [] => Ok(None),
            [request] => merge_request(request).map(Some),
            _ => Err(Error::failed(format!("{branch} has several merge requests"))),
        }
    }

    fn branch_tip(&self, branch: &str) -> Result<Oid> {
        let branch = self.get(&format!("repository/branches/{}", encode(branch)))?;
        text_of(&branch["commit"]["id"])?.parse()
    }

    fn check(&self, commit: &Oid) -> Result<Option<CheckRun>> {
        // A pipeline of merged results is filed under a commit of GitLab's own. A commit that
        // has not been pushed yet is an error here, and only has no pipelines below.
        let requests =
            self.get(&format!("repository/commits/{commit}/merge_requests")).unwrap_or_default();
        let is_at_it = |it: &Value| it["state"] == "opened" && it["sha"] == commit.as_str();
        let pipeline = match newest(&requests, is_at_it).and_then(|(_, it)| it["iid"].as_u64()) {
            Some(iid) => {
                self.get(&format!("merge_requests/{iid}"))?["head_pipeline"]["id"].as_u64()
            }
            None => newest(&self.get(&format!("pipelines?sha={commit}"))?, |_| true).map(|it| it.0),
        };
        let Some(pipeline) = pipeline else { return Ok(None) };
        let page = |page| self.get(&format!("pipelines/{pipeline}/jobs?per_page=100&page={page}"));
        let jobs = Value::from(all_pages(page)?);
        Ok(newest(&jobs, |job| job["name"] == CHECK_NAME).map(|(id, job)| {
            let state = match job["status"].as_str() {
                Some("success") => CheckState::Green,
                Some("failed" | "canceled") => CheckState::Red,
                Some("running") => CheckState::Running,
                _ => CheckState::Waiting,
            };
            CheckRun { state, again: format!("jobs/{id}/retry") }
        }))
    }

    fn run_again(&self, check: &CheckRun) -> Result<()> {
        self.call("POST", &format!("{}/{}", self.project, check.again), None).map(drop)
    }

    fn keep_comment(&self, pull: &PullRequest, marker: &str, body: &str) -> Result<()> {
        let viewer = self.call("GET", "user", None)?;
        let notes = format!("merge_requests/{}/notes", pull.number);
        let all = all_pages(|page| self.get(&format!("{notes}?per_page=100&page={page}")))?;
        let ours = all.iter().find(|note| {
            note["body"].as_str().is_some_and(|body| body.starts_with(marker))
                && note["author"]["id"] == viewer["id"]
        });
        let (method, path) = match ours.and_then(|note| note["id"].as_u64()) {
            Some(id) => ("PUT", format!("{}/{notes}/{id}", self.project)),
            None => ("POST", format!("{}/{notes}", self.project)),
        };
        // GitLab runs a line that starts with a slash as a command, and `/merge` is one.
        let body = body.replace("\n/", "\n\\/");
        self.call(method, &path, Some(&json!({"body": body}))).map(drop)
    }
}

fn merge_request(request: &Value) -> Result<PullRequest> {
    Ok(PullRequest {
        id: String::new(),
        number: request["iid"].as_u64().ok_or_else(unreadable)?,
        url: request["web_url"].as_str().unwrap_or_default().into(),
        state: match request["state"].as_str() {
            Some("merged") => State::Merged,
            Some("closed") => State::Closed,
            _ => State::Open,
        },
        head: text_of(&request["sha"])?.parse()?,
        head_branch: text_of(&request["source_branch"])?,
        base_branch: text_of(&request["target_branch"])?,
        text: super::title_and(request, "description"),
        auto_merge: request["merge_when_pipeline_succeeds"].as_bool(),
    })
}
