//! Enough of GitHub for the real `gh` to view, merge, comment on and check the world's pull requests.

use std::path::PathBuf;
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use super::clients_dir;
use crate::support::{Ran, Request, Response, Server, World};

const PULLS: [(u64, &str, &str); 2] = [(7, "feature", "main"), (8, "docs", "feature")];

pub struct GitHub {
    _server: Server,
    comments: Arc<Mutex<Vec<Value>>>,
    /// Set it to have GraphQL refuse every query.
    pub is_out_of_quota: Arc<AtomicBool>,
    pub check_runs: Arc<Mutex<CheckRuns>>,
}

/// Our job in Actions, for whichever commit is asked about.
#[derive(Default)]
pub struct CheckRuns {
    /// Its status or its conclusion at each look. The last one stays.
    states: Vec<&'static str>,
    pub asked_again: usize,
}

impl CheckRuns {
    pub fn of(states: &[&'static str]) -> Self {
        Self { states: states.into(), asked_again: 0 }
    }

    fn look(&mut self) -> Value {
        let Some(&state) = self.states.first() else { return json!({"check_runs": []}) };
        if self.states.len() > 1 {
            self.states.remove(0);
        }
        let is_over = ["success", "failure"].contains(&state);
        let (status, conclusion) = if is_over { ("completed", Some(state)) } else { (state, None) };
        let run = |id: u64, app: &str| json!({"id": id, "status": status, "conclusion": conclusion, "app": {"slug": app}});
        json!({"check_runs": [run(40, "github-actions"), run(41, "github-actions"), run(42, "other")]})
    }
}

impl GitHub {
    /// Puts the real `gh` on the world's `PATH`, with every call sent to a socket of ours.
    /// A merge fast-forwards the base branch of the world's remote.
    pub fn serve(world: &mut World) -> Self {
        let socket = world.root.join("github.sock");
        world.link("gh", clients_dir().join("gh/bin/gh"));
        let config = format!("version: \"1\"\nhttp_unix_socket: {}\n", socket.display());
        world.write(world.home.join(".config/gh/config.yml"), config);
        let variables =
            [("GH_TOKEN", "dummy"), ("GH_NO_UPDATE_NOTIFIER", "1"), ("GH_TELEMETRY", "0")];
        world.env.extend(variables.map(|(name, value)| (name.into(), value.into())));
        let api = Api {
            remote: world.remote.clone(),
            comments: Arc::default(),
            is_out_of_quota: Arc::default(),
            check_runs: Arc::default(),
        };
        let comments = Arc::clone(&api.comments);
        Self {
            is_out_of_quota: Arc::clone(&api.is_out_of_quota),
            check_runs: Arc::clone(&api.check_runs),
            _server: Server::on_socket(&socket, move |request| {
                if api.lacks_commit_of(request) {
                    return Response::json(422, &json!({"message": "No commit found for SHA"}));
                }
                Response::json(200, &api.answer(request))
            }),
            comments,
        }
    }

    /// Returns the bodies of the comments on the pull requests.
    pub fn comments(&self) -> Vec<String> {
        self.comments
            .lock()
            .unwrap()
            .iter()
            .map(|comment| comment["body"].as_str().unwrap().into())
            .collect()
    }

    pub fn add_comment(&self, author: &str, body: &str) {
        add_comment(&self.comments, author, &body.into());
    }
}

fn add_comment(comments: &Mutex<Vec<Value>>, author: &str, body: &Value) -> Value {
    let mut comments = comments.lock().unwrap();
    let comment = json!({"id": comments.len(), "user": {"login": author}, "body": body});
    comments.push(comment.clone());
    comment
}

struct Api {
    remote: PathBuf,
    comments: Arc<Mutex<Vec<Value>>>,
    is_out_of_quota: Arc<AtomicBool>,
    check_runs: Arc<Mutex<CheckRuns>>,
}

impl Api {
    fn answer(&self, request: &Request) -> Value {
        let body = request.json();
        let segments: Vec<_> = request.path.split('/').collect();
        match (request.method.as_str(), segments.as_slice()) {
            (_, [.., "graphql"]) if self.is_out_of_quota.load(Ordering::Relaxed) => {
                json!({"errors": [{"type": "RATE_LIMIT", "message": "API rate limit already exceeded"}]})
            }
            ("GET", [_, "repos", "acme", "widgets", "pulls", "7"]) => self.rest_pull(PULLS[0]),
            ("GET", [_, "repos", "acme", "widgets", "stacks"]) => {
                json!([{"number": 9, "base": {"ref": "main"}, "pull_requests": PULLS.map(|pull| self.rest_pull(pull))}])
            }
            (_, [.., "graphql"]) => {
                json!({"data": self.graphql(body["query"].as_str().unwrap(), &body["variables"])})
            }
            ("GET", [.., "commits", _, "check-runs"])
                if request.query == "check_name=mergeseal" =>
            {
                self.check_runs.lock().unwrap().look()
            }
            ("POST", [.., "acme", "widgets", "actions", "jobs", "41", "rerun"]) => {
                self.check_runs.lock().unwrap().asked_again += 1;
                json!({})
            }
            ("GET", [.., "comments"]) => self.comments.lock().unwrap().clone().into(),
            ("POST", [.., "comments"]) => add_comment(&self.comments, "dev", &body["body"]),
            ("PATCH", [.., "comments", id]) => {
                self.comments.lock().unwrap()[id.parse::<usize>().unwrap()]["body"] =
                    body["body"].clone();
                json!({})
            }
            _ => json!({}),
        }
    }

    fn lacks_commit_of(&self, request: &Request) -> bool {
        let commit = request.path.strip_suffix("/check-runs").and_then(|it| it.rsplit('/').next());
        commit.is_some_and(|commit| !self.git(&["rev-list", "--all"]).contains(commit))
    }

    fn graphql(&self, query: &str, variables: &Value) -> Value {
        let pulls = PULLS.map(|pull| self.pull(pull));
        let find = |key: &str, value: &Value| pulls.iter().find(|pull| pull[key] == *value);
        let main = json!({"name": "main"});
        if query.contains("mergePullRequest") {
            let pull = find("id", &variables["input"]["pullRequestId"]).unwrap();
            let base = format!("refs/heads/{}", pull["baseRefName"].as_str().unwrap());
            self.git(&["update-ref", &base, pull["headRefOid"].as_str().unwrap()]);
            json!({})
        } else if query.contains("pullRequests(") {
            let nodes: Vec<_> =
                find("headRefName", &variables["headRefName"]).into_iter().collect();
            json!({"repository": {"pullRequests": {"nodes": nodes}, "defaultBranchRef": main}})
        } else if query.contains("pullRequest(") {
            let number = variables.get("pr_number").unwrap_or(&variables["number"]);
            json!({"repository": {"pullRequest": find("number", number)}})
        } else if query.contains("RepositoryInfo") {
            json!({"repository": {"id": "R_1", "name": "widgets", "owner": {"login": "acme"}, "viewerPermission": "WRITE", "defaultBranchRef": main}})
        } else if query.contains("viewer") {
            json!({"viewer": {"login": "dev"}})
        } else {
            json!({})
        }
    }

    fn pull(&self, (number, head, base): (u64, &str, &str)) -> Value {
        let commit = self.git(&["rev-parse", head]);
        json!({
            "id": format!("PR_{number}"), "number": number, "state": "OPEN", "title": head, "isDraft": false,
            "url": format!("https://github.com/acme/widgets/pull/{number}"), "mergeStateStatus": "CLEAN",
            "headRefName": head, "headRefOid": commit, "baseRefName": base, "isCrossRepository": false,
            "headRepositoryOwner": {"id": "O_1", "login": "acme"},
            "commits": {"nodes": [{"commit": {"oid": commit}}]},
        })
    }

    fn rest_pull(&self, (number, head, base): (u64, &str, &str)) -> Value {
        let head = json!({"ref": head, "sha": self.git(&["rev-parse", head])});
        json!({"number": number, "state": "open", "head": head, "base": {"ref": base}})
    }

    fn git(&self, args: &[&str]) -> String {
        let mut git = Command::new(which::which("git").unwrap());
        git.env_clear().arg("--git-dir").arg(&self.remote).args(args);
        Ran::of(git, b"").ok().stdout.trim().into()
    }
}
