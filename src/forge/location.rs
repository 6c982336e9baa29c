//! The parts of a URL on a forge.

use std::time::Duration;

use super::Kind;
use crate::process::Command;
use crate::{git, web};

/// What stands between a repository and a number in the URL of a pull request, on each forge.
const PULL_REQUEST_PAGES: [(&str, Kind); 6] = [
    ("/-/merge_requests/", Kind::GitLab),
    ("/merge_requests/", Kind::GitLab),
    ("/pull/", Kind::GitHub),
    ("/pulls/", Kind::Gitea),
    ("/pull-requests/", Kind::Other),
    ("/pullrequest/", Kind::Other),
];

/// Splits the URL of a pull request into that of its repository, its forge, and the number onwards.
pub fn split_pull_request(url: &str) -> Option<(&str, Kind, &str)> {
    PULL_REQUEST_PAGES.into_iter().filter(|_| url.contains("://")).find_map(|(page, kind)| {
        let (repository, rest) = url.rsplit_once(page)?;
        // A repository may itself be called `pull`.
        let has_a_name = repository.matches('/').count() > 3;
        (has_a_name && rest.starts_with(|c: char| c.is_ascii_digit()))
            .then_some((repository, kind, rest))
    })
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Location {
    /// In lower case, with no port.
    pub host: String,
    /// Where the host's pages and API are, such as `https://example.com:3000`. For ssh it is a guess.
    pub origin: String,
    /// With no `.git`, and for a pull request, that of its repository.
    pub path: String,
    /// The `USER:PASSWORD` of a web address, as it was written.
    pub(super) login: Option<String>,
    is_ssh: bool,
}

impl Location {
    /// Returns `None` for a path on this machine.
    pub fn of(url: &str) -> Option<Self> {
        let url = split_pull_request(url).map_or(url, |(repository, ..)| repository);
        let (authority, path) = git::host_and_path(url)?;
        let (login, authority) = match authority.rsplit_once('@') {
            Some((login, authority)) => (Some(login), authority.to_lowercase()),
            None => (None, authority.to_lowercase()),
        };
        let host = match authority.rsplit_once(':') {
            Some((host, port)) if !port.contains(']') => host,
            _ => &authority,
        };
        let scheme = ["https://", "http://"].into_iter().find(|scheme| url.starts_with(scheme));
        let origin = match scheme {
            Some(scheme) => format!("{scheme}{}", authority.trim_end_matches(":443")),
            None => format!("https://{}", main_name(host)),
        };
        Some(Self {
            host: main_name(host).into(),
            origin,
            path: path.trim_matches('/').trim_end_matches(".git").into(),
            login: login.filter(|_| scheme.is_some()).map(Into::into),
            is_ssh: scheme.is_none(),
        })
    }

    /// Reads a host as a setting or an option gives it: a URL, or a bare name.
    pub fn of_host(host: &str) -> Option<Self> {
        let scheme = if host.contains("://") { "" } else { "https://" };
        Self::of(&format!("{scheme}{host}/"))
    }

    /// Returns the host with its port.
    pub fn authority(&self) -> &str {
        self.origin.rsplit('/').next().unwrap_or_default()
    }

    /// Returns whether the two are on one server. Ports tell servers apart, except that of ssh.
    pub fn is_beside(&self, other: &Self) -> bool {
        self.host == other.host
            && (self.is_ssh || other.is_ssh || self.authority() == other.authority())
    }

    /// Returns whether the name says nothing of the server behind it: an alias, or a local proxy.
    pub(super) fn is_opaque(&self) -> bool {
        self.is_alias() || web::is_loopback(&self.origin)
    }

    /// Returns whether the host is no domain's name, as `work` and `github.com-work` are not.
    pub(super) fn is_alias(&self) -> bool {
        self.is_ssh && self.host.rsplit_once('.').is_none_or(|(_, last)| last.contains(['-', '_']))
    }

    /// Looks through an alias such as `github.com-work`. `ssh -G` prints settings, and connects nowhere.
    pub(super) fn behind_ssh_alias(self) -> Self {
        if !self.is_ssh {
            return self;
        }
        let settings = Command::new("ssh").args(["-G", "--", &self.host]);
        let settings = settings.timeout(Duration::from_secs(2)).run().map(|output| output.text());
        let settings = settings.unwrap_or_default();
        let Some(host) = settings.lines().find_map(|line| line.strip_prefix("hostname ")) else {
            return self;
        };
        let host = main_name(host).to_lowercase();
        Self { origin: format!("https://{host}"), host, ..self }
    }
}

/// A forge serves its API and ssh under names of their own, such as `api.github.com`.
fn main_name(host: &str) -> &str {
    let rest = ["api.", "ssh.", "altssh.", "www."].iter().find_map(|part| host.strip_prefix(part));
    rest.filter(|rest| rest.contains('.')).unwrap_or(host)
}

#[test]
fn one_server_is_known_under_each_of_its_addresses() {
    let at = |url| Location::of(url).unwrap();
    for (one, other, is_beside) in [
        ("git@github.com:a/b.git", "https://api.github.com/repos/a/b", true),
        ("ssh://git@ssh.github.com:443/a/b", "https://me:secret@GitHub.com/a/b/pull/7", true),
        ("ssh://git@code.example:2222/a/b", "http://code.example:3000/api/v1/version", true),
        ("http://127.0.0.1:3000/a/b", "http://127.0.0.1:4000/a/b", false),
        ("git@github.com:a/b.git", "https://code.example/a/b", false),
    ] {
        assert_eq!(at(one).is_beside(&at(other)), is_beside, "{one} {other}");
    }
    let request = at("https://me:secret@code.example:8443/a/b/c/-/merge_requests/7/diffs");
    assert_eq!((&*request.origin, &*request.path), ("https://code.example:8443", "a/b/c"));
    assert_eq!(at("https://code.example/a/pull/7").path, "a/pull/7");
}
