//! GitHub, through `gh`, which holds the user's login and knows which repository they mean.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::{
    CHECK_NAME, CheckRun, CheckState, Forge, Location, PullRequest, State, encode, newest,
    number_of, text_of, title_and, unreadable,
};
use crate::model::{Error, Oid, Result, redact, text};
use crate::process::{self, Command};

/// GitHub, as `gh` would find it from one directory.
pub struct GitHub {
    dir: PathBuf,
    /// `[HOST/]OWNER/NAME` or a URL, as given to `gh -R`.
    pub(super) repository: Option<String>,
    pub(super) timeout: Duration,
}

/// Pull requests of which each builds on the one before, and that merge as one.
pub struct Stack {
    pub base_branch: String,
    /// Those that are not merged yet, from the bottom up.
    pub pulls: Vec<PullRequest>,
}

impl GitHub {
    pub fn at(dir: &Path) -> Self {
        Self { dir: dir.into(), repository: None, timeout: Duration::from_mins(1) }
    }

    /// Returns the URL of the pull request with this GraphQL id.
    pub fn pull_request_url(&self, id: &str) -> Result<String> {
        let query = "query=query($id: ID!) { node(id: $id) { ... on PullRequest { url } } }";
        let found = answer(self.api(self.repository.as_deref(), "graphql")?.args([
            "-f",
            query,
            "-f",
            &format!("id={id}"),
        ]))?;
        text_of(&found["data"]["node"]["url"])
    }

    /// Returns the stack with this number. Stacks and pull requests are numbered in one series.
    pub fn stack(&self, number: u64) -> Result<Option<Stack>> {
        match self.get(&format!("stacks/{number}")) {
            Ok(found) => found.get("pull_requests").map(|_| stack(&found)).transpose(),
            Err(error) if error.message.contains("HTTP 404") => Ok(None),
            Err(error) => Err(error),
        }
    }

    /// Returns the stack that holds the pull request with this number.
    pub fn stack_with(&self, number: u64) -> Result<Option<Stack>> {
        let found = self.get(&format!("stacks?pull_request={number}"))?;
        found.as_array().ok_or_else(unreadable)?.first().map(stack).transpose()
    }

    /// Fails, in gh's own words, unless it is logged in.
    pub fn check_login(&self) -> Result<()> {
        succeed(self.gh(["auth", "status"])?).map(drop)
    }

    /// Counts the open issues that have `label`, up to gh's usual limit of 30.
    pub fn open_issues(&self, label: &str) -> Result<usize> {
        let list = self.gh(["issue", "list", "--state=open", "--json=number"])?;
        let issues = answer(list.arg(format!("--label={label}")))?;
        issues.as_array().map(Vec::len).ok_or_else(unreadable)
    }

    fn view(&self, selector: Option<&str>) -> Result<PullRequest> {
        let fields =
            "id,number,url,state,headRefOid,headRefName,baseRefName,autoMergeRequest,title,body";
        let mut view = self.gh(["pr", "view", "--json", fields])?;
        if let Some(repository) = &self.repository {
            view = view.arg(format!("--repo={repository}"));
        }
        let pull = answer(view.arg("--").args(selector))?;
        Ok(PullRequest {
            id: pull["id"].as_str().unwrap_or_default().into(),
            number: pull["number"].as_u64().ok_or_else(unreadable)?,
            url: text_of(&pull["url"])?,
            state: match pull["state"].as_str() {
                Some("MERGED") => State::Merged,
                Some("CLOSED") => State::Closed,
                _ => State::Open,
            },
            head: text_of(&pull["headRefOid"])?.parse()?,
            head_branch: text_of(&pull["headRefName"])?,
            base_branch: text_of(&pull["baseRefName"])?,
            text: title_and(&pull, "body"),
            auto_merge: pull.get("autoMergeRequest").map(|request| !request.is_null()),
        })
    }

    /// `gh pr view` asks GraphQL. REST has a quota of its own.
    fn view_by_rest(&self, selector: &str, time: Duration) -> Option<PullRequest> {
        let path = format!("repos/{{owner}}/{{repo}}/pulls/{}", number_of(selector)?);
        let url = Some(selector).filter(|selector| selector.contains("://"));
        let request = self.api(url.or(self.repository.as_deref()), &path).ok()?;
        PullRequest::of_rest(&answer(request.timeout(time)).ok()?).ok()
    }

    fn get(&self, path: &str) -> Result<Value> {
        answer(self.api(self.repository.as_deref(), &format!("repos/{{owner}}/{{repo}}/{path}"))?)
    }

    /// Returns `gh api PATH`. Unless `repository` is given, gh fills in `{owner}` and `{repo}`.
    fn api(&self, repository: Option<&str>, path: &str) -> Result<Command> {
        let Some(repository) = repository else { return self.gh(["api", path]) };
        let (host, name) = match (Location::of(repository), repository.split_once('/')) {
            (Some(location), _) => (Some(location.host), location.path),
            (None, Some((host, name))) if name.contains('/') => (Some(host.into()), name.into()),
            (None, _) => (None, repository.into()),
        };
        let api = self.gh(["api", &path.replace("{owner}/{repo}", &name)])?;
        Ok(api.args(host.map(|host| format!("--hostname={host}"))))
    }

    /// Returns `gh ARGS`, set never to prompt or to colour its output.
    fn gh<'a>(&self, args: impl IntoIterator<Item = &'a str>) -> Result<Command> {
        let program = process::find("gh").ok_or_else(|| Error::failed("gh is not installed"))?;
        let gh = Command::new(program).dir(&self.dir).timeout(self.timeout).args(args);
        let plain = gh.inherit_only(|name| !matches!(name, "GH_FORCE_TTY" | "CLICOLOR_FORCE"));
        Ok(plain.env("GH_PROMPT_DISABLED", "1").env("GH_NO_UPDATE_NOTIFIER", "1"))
    }
}

impl Forge for GitHub {
    fn pull_request(&self, selector: Option<&str>) -> Result<Option<PullRequest>> {
        let start = Instant::now();
        match self.view(selector) {
            Ok(pull) => Ok(Some(pull)),
            // gh says the first of a branch, and the second of a number.
            Err(error) if error.message.contains("no pull requests found") => Ok(None),
            Err(error) if error.message.contains("Could not resolve to a PullRequest") => Ok(None),
            Err(error) => {
                let left = self.timeout.checked_sub(start.elapsed());
                let again = selector.zip(left).and_then(|(it, left)| self.view_by_rest(it, left));
                again.map(Some).ok_or(error)
            }
        }
    }

    fn branch_tip(&self, branch: &str) -> Result<Oid> {
        let found = self.get(&format!("git/ref/heads/{}", encode(branch).replace("%2F", "/")))?;
        text_of(&found["object"]["sha"])?.parse()
    }

    fn check(&self, commit: &Oid) -> Result<Option<CheckRun>> {
        let found = match self.get(&format!("commits/{commit}/check-runs?check_name={CHECK_NAME}"))
        {
            // It has not been pushed yet.
            Err(error) if error.message.contains("HTTP 422") => return Ok(None),
            found => found?,
        };
        let run = newest(&found["check_runs"], |run| run["app"]["slug"] == "github-actions");
        // A job of Actions has the id of its check run.
        Ok(run.map(|(id, run)| CheckRun {
            state: CheckState::of_rest(run),
            again: format!("actions/jobs/{id}/rerun"),
        }))
    }

    fn run_again(&self, check: &CheckRun) -> Result<()> {
        let path = format!("repos/{{owner}}/{{repo}}/{}", check.again);
        succeed(self.api(self.repository.as_deref(), &path)?.args(["--method", "POST"])).map(drop)
    }

    fn keep_comment(&self, pull: &PullRequest, marker: &str, body: &str) -> Result<()> {
        let api =
            |path: &str| self.api(Some(pull.url.as_str()).filter(|url| !url.is_empty()), path);
        let issues = "repos/{owner}/{repo}/issues";
        let comments = format!("{issues}/{}/comments", pull.number);
        let login = ["-f", "query={viewer{login}}", "--jq", ".data.viewer.login // empty"];
        let viewer = api("graphql")?.args(login).output()?.text();
        let pages = api(&comments)?.arg("--paginate").run()?.stdout;
        let pages = serde_json::Deserializer::from_slice(&pages)
            .into_iter::<Value>()
            .collect::<Result<Vec<_>, _>>()?;
        let ours = pages.iter().filter_map(Value::as_array).flatten().find(|comment| {
            comment["body"].as_str().is_some_and(|body| body.starts_with(marker))
                && is_from_the_team(comment, &viewer)
        });
        let write = match ours.and_then(|comment| comment["id"].as_u64()) {
            Some(id) => api(&format!("{issues}/comments/{id}"))?.args(["--method", "PATCH"]),
            None => api(&comments)?.args(["--method", "POST"]),
        };
        write.args(["--input", "-"]).input(json!({"body": body}).to_string()).run().map(drop)
    }
}

fn stack(stack: &Value) -> Result<Stack> {
    let base_branch = text_of(&stack["base"]["ref"])?;
    let mut pulls: Vec<PullRequest> = Vec::new();
    for member in stack["pull_requests"].as_array().ok_or_else(unreadable)? {
        // A member leaves out its base, which is the one below it.
        let mut member = member.as_object().ok_or_else(unreadable)?.clone();
        let below = pulls.last().map_or(&base_branch, |below| &below.head_branch);
        member.insert("base".into(), json!({"ref": below}));
        let pull = PullRequest::of_rest(&member.into())?;
        if pull.state != State::Merged {
            pulls.push(pull);
        }
    }
    Ok(Stack { base_branch, pulls })
}

/// A passer-by can plant the marker, and could then rewrite the summary.
fn is_from_the_team(comment: &Value, viewer: &str) -> bool {
    let is_insider = ["OWNER", "MEMBER", "COLLABORATOR"]
        .iter()
        .any(|role| comment["author_association"] == *role);
    let author = comment["user"]["login"].as_str().unwrap_or_default().trim_end_matches("[bot]");
    is_insider || viewer.is_empty() || author == viewer.trim_end_matches("[bot]")
}

fn succeed(gh: Command) -> Result<Vec<u8>> {
    let output = gh.output()?;
    if !output.succeeded() {
        let said = redact(&text::clip(output.stderr.trim(), 300));
        return Err(Error::failed(format!("gh said: {said}")));
    }
    Ok(output.stdout)
}

fn answer(gh: Command) -> Result<Value> {
    serde_json::from_slice(&succeed(gh)?).map_err(|error| {
        Error::failed(format!("gh gave an answer that cannot be read: {error}")).caused_by(error)
    })
}
