//! Finds the team's job that runs `mergeseal verify`.

use crate::git::Repo;
use crate::model::Oid;

const DIRS: [&str; 4] = [".github/workflows", ".gitea/workflows", ".forgejo/workflows", ".gitlab"];
const GITLAB_PIPELINE: &str = ".gitlab-ci.yml";

/// Returns the path of its file at `commit`. It may be one that we wrote, or the team's own.
pub fn ci_job(repo: &Repo, commit: &Oid) -> Option<String> {
    let files = DIRS.iter().flat_map(|dir| repo.files_in(commit, dir).unwrap_or_default());
    let text_of = |path: &str| repo.text_at(commit, path).unwrap_or_default();
    let runs_us = |line: &str| {
        let line = line.trim_start_matches([' ', '-']);
        let is_our_action = line.starts_with("uses:") && line.contains("/mergeseal@");
        !line.starts_with('#') && (line.contains("mergeseal verify") || is_our_action)
    };
    // GitLab reads no file but the pipeline's own, and what that includes.
    let is_read = |path: &str| {
        let includes = |line: &str| line.split('#').next().is_some_and(|it| it.contains(path));
        !path.starts_with(".gitlab/") || text_of(GITLAB_PIPELINE).lines().any(includes)
    };
    let mut files = files.chain([GITLAB_PIPELINE.into()]);
    files.find(|path| text_of(path).lines().any(runs_us) && is_read(path))
}
