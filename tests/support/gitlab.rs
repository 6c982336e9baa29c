//! Enough of GitLab's API for one project, whose merge request 7 is `feature` into `main`.

use std::sync::Mutex;

use serde_json::{Value, json};

use super::{Response, Server, World};

const PROJECT: &str = "/api/v4/projects/acme%2Ftools%2Fwidgets";

impl World {
    /// Gives `remote` an address on `server`, while git goes on using the bare repository next door.
    pub fn host_on(&self, server: &Server, remote: &str, path: &str) {
        let url = format!("{}/{path}.git", server.url);
        self.sh(&format!(
            "git config remote.{remote}.url {url}; git config --add url.{}.insteadOf {url}",
            self.remote.display()
        ));
    }
}

/// Moves `origin` to a GitLab of its own. Auto-merge is on while the file `~/auto` exists, and
/// `~/job` holds the status of our job.
pub fn serve(world: &World) -> Server {
    let (head, auto) = (world.remote.join("refs/heads/feature"), world.home.join("auto"));
    let job = world.home.join("job");
    let notes = Mutex::new(Vec::new());
    let server = Server::start(move |request| {
        let merge_request = json!({
            "id": 107, "iid": 7, "project_id": 1, "state": "opened",
            "source_branch": "feature", "target_branch": "main",
            "sha": std::fs::read_to_string(&head).unwrap().trim(),
            "web_url": format!("http://{}/acme/tools/widgets/-/merge_requests/7", request.headers["host"]),
            "head_pipeline": {"id": 30},
            "merge_when_pipeline_succeeds": auto.exists(),
        });
        let mut notes = notes.lock().unwrap();
        let route = request.path.strip_prefix(PROJECT).unwrap_or(&request.path);
        let (status, answer) = match (request.method.as_str(), route) {
            ("GET", "/merge_requests/7") => (200, merge_request),
            ("GET", "/merge_requests") if request.query.contains("=feature") => {
                (200, json!([merge_request]))
            }
            ("GET", "/merge_requests/7/notes")
                if request.query.contains("&page=1") || request.query.starts_with("page=1") =>
            {
                (200, Value::from(notes.clone()))
            }
            ("GET", "/merge_requests" | "/merge_requests/7/notes") => (200, json!([])),
            ("POST", "/merge_requests/7/notes") => {
                notes.push(json!({"id": 1, "author": {"id": 5}, "body": request.json()["body"]}));
                (201, json!({}))
            }
            ("PUT", "/merge_requests/7/notes/1") => (200, json!({})),
            ("GET", _) if route.starts_with("/repository/commits/") => {
                (200, json!([merge_request]))
            }
            ("GET", "/pipelines/30/jobs") if request.query.split('&').any(|it| it == "page=1") => {
                let status = std::fs::read_to_string(&job).unwrap_or_default();
                let ours = json!({"id": 31, "name": "mergeseal", "status": status});
                (200, json!([{"id": 32, "name": "test", "status": "failed"}, ours]))
            }
            ("GET", "/pipelines/30/jobs") => (200, json!([])),
            ("POST", "/jobs/31/retry") => {
                std::fs::write(&job, "pending").unwrap();
                (201, json!({}))
            }
            ("GET", "/api/v4/user") => (200, json!({"id": 5})),
            _ => (404, json!({"message": "404 Not Found"})),
        };
        Response::json(status, &answer).header("X-Gitlab-Meta", "{\"version\":\"1\"}")
    });
    world.host_on(&server, "origin", "acme/tools/widgets");
    server
}
