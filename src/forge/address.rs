//! Tells whether two ways of naming a repository name the same one.

use std::path::{Path, PathBuf};

use super::Location;
use crate::git::Repo;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Address {
    /// `owner/name`. The host is left out, as ssh aliases and proxies give one host many names.
    Hosted(String),
    Local(PathBuf),
}

impl Address {
    /// Returns where a remote fetches from, and where it pushes to if that is set apart.
    pub fn of_remote(repo: &Repo, remote: &str) -> impl Iterator<Item = Self> {
        let urls = ["url", "pushurl"].map(|key| repo.config(&format!("remote.{remote}.{key}")));
        urls.into_iter().flatten().map(|url| Self::of_url(url, repo.root()))
    }

    /// Reads a remote's URL, or its path from `dir`.
    pub fn of_url(url: &str, dir: &Path) -> Self {
        let local = url.strip_prefix("file://");
        if Location::of(url).is_some() {
            return Self::of_name(url);
        }
        let path = dir.join(local.unwrap_or(url));
        Self::Local(dunce::canonicalize(&path).unwrap_or(path))
    }

    /// Reads `[HOST/]OWNER/NAME`, or the URL of a repository or of one of its pull requests.
    pub fn of_name(name: &str) -> Self {
        let location = Location::of(name);
        let name = location.as_ref().map_or(name, |location| &location.path);
        let name = name.trim_end_matches('/');
        let mut parts = name.strip_suffix(".git").unwrap_or(name).rsplit(['/', ':']);
        let (name, owner) = (parts.next().unwrap_or_default(), parts.next().unwrap_or_default());
        Self::Hosted(format!("{owner}/{name}").to_lowercase())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_spelling_of_a_hosted_repository_is_one_address() {
        for url in [
            "git@github.com:acme/widgets.git",
            "work:Acme/Widgets",
            "ssh://git@ssh.github.com:443/acme/widgets.git/",
            "https://x-access-token:secret@github.com/acme/widgets",
            "https://github.com/acme/widgets/pull/7/files",
        ] {
            assert_eq!(
                Address::of_url(url, Path::new("/")),
                Address::of_name("acme/widgets"),
                "{url}"
            );
        }
    }
}
