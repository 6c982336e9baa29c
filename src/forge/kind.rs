//! Which forge a host runs. Anyone can host one, so the user's own tools and the host are asked.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use super::{Location, location, logins};
use crate::{env, web};

const PROBE_TIME: Duration = Duration::from_secs(3);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    GitHub,
    GitLab,
    /// Or Forgejo, which has the same API.
    Gitea,
    /// One that only git can ask.
    Other,
}

impl Kind {
    /// Tells the forge by the form of a pull request's URL.
    pub fn of_pull_request(url: &str) -> Option<Self> {
        location::split_pull_request(url).map(|(_, kind, _)| kind)
    }

    /// Returns the option or the field with which a merge names the only commit that it may merge.
    pub fn pin(self) -> &'static str {
        match self {
            Self::GitHub => "--match-head-commit",
            Self::GitLab | Self::Other => "--sha",
            Self::Gitea => "head_commit_id",
        }
    }

    /// Returns what is known of the host without the network.
    pub(super) fn on_record(location: &Location) -> Option<Self> {
        if location.host == "github.com" || logins::gh_knows(location) {
            Some(Self::GitHub)
        } else if location.host == "gitlab.com" || logins::glab_knows(location) {
            Some(Self::GitLab)
        } else {
            logins::gitea(location).map(|_| Self::Gitea)
        }
    }

    /// Asks the host, only once however many ways through a command lead to it.
    pub(super) fn ask(location: &Location) -> Self {
        thread_local!(static ANSWERS: RefCell<BTreeMap<String, Kind>> = RefCell::default());
        ANSWERS.with_borrow_mut(|answers| {
            *answers.entry(location.origin.clone()).or_insert_with(|| Self::probe(location))
        })
    }

    /// Asks for Gitea's version, with no credentials. The two others sign even their refusals
    /// with a header.
    fn probe(location: &Location) -> Self {
        let url = format!("{}/version", super::gitea::api(&location.origin, &location.path));
        let Ok(mut answer) = web::client(&url, Some(PROBE_TIME)).get(&url).call() else {
            return Self::unanswered(location);
        };
        let has = |header: &str| answer.headers().contains_key(header);
        if has("x-github-request-id") {
            return Self::GitHub;
        }
        if has("x-gitlab-meta") {
            return Self::GitLab;
        }
        let body = answer.body_mut().read_to_vec().unwrap_or_default();
        let body: serde_json::Value = serde_json::from_slice(&body).unwrap_or_default();
        // This is the answer of one that shows nothing to strangers.
        let is_closed =
            body["message"].as_str().is_some_and(|text| text.contains("signed in user"));
        if body["version"].is_string() || is_closed {
            return Self::Gitea;
        }
        Self::unanswered(location)
    }

    /// gh may see through an alias, and behind a proxy of git the user tells it the repository.
    fn unanswered(location: &Location) -> Self {
        if location.is_alias() || (location.is_opaque() && env::var("GH_REPO").is_some()) {
            Self::GitHub
        } else {
            Self::Other
        }
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::GitHub => "GitHub",
            Self::GitLab => "GitLab",
            Self::Gitea => "Gitea or Forgejo",
            Self::Other => "that tool's forge",
        })
    }
}
