//! Remotes and their default branches, as far as this clone knows them.

use super::{Repo, Target};

/// Splits a remote's URL into its host, with any user and port, and its path; `None` if it is local.
pub fn host_and_path(url: &str) -> Option<(&str, &str)> {
    match url.split_once("://") {
        Some(("file", _)) => None,
        Some((_, rest)) => rest.split_once('/'),
        // One letter before the colon is a drive.
        None => url.split_once(':').filter(|(host, _)| host.len() > 1 && !host.contains('/')),
    }
}

impl Repo {
    /// Returns where `remote`, a name or a URL, is: `host/path`, a directory, or `.` for none.
    ///
    /// A name means nothing outside this clone, and can be given to another remote. The address is
    /// the same over ssh and https, and holds no credentials.
    pub fn address(&self, remote: Option<&str>) -> String {
        let Some(remote) = remote else { return ".".into() };
        self.address_of(self.config(&format!("remote.{remote}.url")).unwrap_or(remote))
    }

    /// Returns the remote that has this [`Self::address`].
    pub fn remote_at(&self, address: &str) -> Option<&str> {
        self.ranked_remotes().into_iter().find(|remote| self.address(Some(remote)) == address)
    }

    /// Returns each address but its own that a push to `remote` would reach.
    pub fn other_push_addresses(&self, remote: Option<&str>) -> Vec<String> {
        let urls = remote.map(|remote| self.push_urls(remote)).unwrap_or_default();
        let mut addresses: Vec<_> = urls.iter().map(|url| self.address_of(url)).collect();
        addresses.retain(|address| *address != self.address(remote));
        addresses
    }

    /// Returns what `git remote get-url --push --all` prints.
    fn push_urls(&self, remote: &str) -> Vec<String> {
        let listed = |key: &str| -> Vec<String> {
            let name = format!("remote.{remote}.{key}");
            self.config_values(&name).map(|(url, _)| url.to_owned()).collect()
        };
        let mut urls = listed("pushurl");
        if urls.is_empty() {
            urls = listed("url");
            let for_pushes: Vec<_> =
                urls.iter().filter_map(|url| self.rewritten(url, ".pushinsteadof")).collect();
            if !for_pushes.is_empty() {
                return for_pushes;
            }
        }
        urls.into_iter().map(|url| self.rewritten(&url, ".insteadof").unwrap_or(url)).collect()
    }

    /// Applies to `url` the `url.BASE.insteadOf` or `pushInsteadOf` that matches the most of it.
    fn rewritten(&self, url: &str, rule: &str) -> Option<String> {
        let matching = self.config_entries().iter().filter_map(|(key, prefix)| {
            Some((key.strip_prefix("url.")?.strip_suffix(rule)?, url.strip_prefix(prefix)?))
        });
        let (base, rest) = matching.min_by_key(|(_, rest)| rest.len())?;
        Some(format!("{base}{rest}"))
    }

    fn address_of(&self, url: &str) -> String {
        let Some((authority, path)) = host_and_path(url) else {
            let dir = self.root().join(url.trim_start_matches("file://"));
            return dunce::canonicalize(&dir).unwrap_or(dir).to_string_lossy().into();
        };
        let host = authority.rsplit('@').next().unwrap_or(authority);
        let host = host.strip_suffix(":22").or(host.strip_suffix(":443")).unwrap_or(host);
        let path = path.trim_matches('/').trim_end_matches(".git");
        format!("{host}/{path}").to_lowercase()
    }

    /// Returns whether `remote` is fetched one branch at a time, and its default is not among them.
    pub fn lacks_default_branch(&self, remote: &str) -> bool {
        let refspec = self.config(&format!("remote.{remote}.fetch"));
        refspec.is_some_and(|refspec| !refspec.contains('*'))
            && self.remote_default_branch(remote).is_none()
    }

    /// Returns the names of the remotes, in the order of the config.
    pub fn remotes(&self) -> Vec<&str> {
        let mut names = Vec::new();
        for (key, _) in self.config_entries() {
            let name = key.strip_prefix("remote.").and_then(|key| key.strip_suffix(".url"));
            names.extend(name.filter(|name| !names.contains(name)));
        }
        names
    }

    /// Returns the remotes by authority: a fork's `upstream`, then `origin`, then the rest.
    pub fn ranked_remotes(&self) -> Vec<&str> {
        let mut remotes = self.remotes();
        remotes.sort_by_key(|name| (*name != "upstream", *name != "origin"));
        remotes
    }

    /// Returns the remote that work is merged into.
    pub fn main_remote(&self) -> Option<&str> {
        let ranked = self.ranked_remotes();
        let fetched = |name: &&str| ranked.len() == 1 || self.remote_default_branch(name).is_some();
        ranked.iter().copied().find(fetched).or(ranked.first().copied())
    }

    /// Returns the default branch of each remote that has one, by authority; with no remote, ours.
    pub fn default_branches(&self) -> Vec<Target> {
        let remotes = self.ranked_remotes();
        if remotes.is_empty() {
            let branch = self.first_existing("refs/heads/", None);
            return branch.map(|branch| self.target(None, &branch)).into_iter().collect();
        }
        let of = |remote| Some(self.target(Some(remote), &self.remote_default_branch(remote)?));
        remotes.into_iter().filter_map(of).collect()
    }

    /// Returns the branch that the remote's HEAD names. Only a clone records that, so elsewhere it
    /// is the first usual name that the remote has.
    pub fn remote_default_branch(&self, remote: &str) -> Option<String> {
        let prefix = format!("refs/remotes/{remote}/");
        let head = self.symbolic_ref(&format!("{prefix}HEAD"));
        let named = head.as_deref().and_then(|head| head.strip_prefix(&prefix));
        self.first_existing(&prefix, named)
    }

    /// Returns the branch that a change is meant for unless someone says otherwise.
    pub fn default_target(&self) -> Target {
        let remote = self.main_remote();
        let branch = remote
            .and_then(|remote| self.remote_default_branch(remote))
            .or_else(|| self.first_existing("refs/heads/", None))
            .or_else(|| self.head_branch())
            .unwrap_or_else(|| "main".into());
        self.target(remote, &branch)
    }

    fn first_existing(&self, prefix: &str, preferred: Option<&str>) -> Option<String> {
        let usual =
            [Some("main"), Some("master"), self.config("init.defaultbranch"), Some("trunk")];
        let mut names = [preferred].into_iter().chain(usual).flatten();
        names.find(|name| self.reference(&format!("{prefix}{name}")).is_some()).map(str::to_owned)
    }
}
