//! Which forge to ask. A merge on one host is never judged by asking another.

use std::cell::OnceCell;
use std::path::Path;
use std::time::Duration;

use super::gitea::Gitea;
use super::gitlab::GitLab;
use super::rest::Rest;
use super::{Address, Forge, GitHub, Kind, Location, PullRequest, number_of};
use crate::git::Repo;
use crate::model::{Error, Result, text};

/// One remote of a repository, on whichever forge it is.
#[derive(Clone)]
pub struct Site<'a> {
    pub(super) repo: &'a Repo,
    pub remote: Option<&'a str>,
    /// `None` for a remote that is a directory.
    location: Option<Location>,
    kind: OnceCell<Kind>,
    /// Where gh is run, if not at the repository's top.
    pub dir: Option<&'a Path>,
    /// What gh is told with `--repo`. Without it, gh chooses among the remotes by its own rules.
    pub named: Option<String>,
    /// The time for each question, if less than a minute.
    pub timeout: Option<Duration>,
}

impl<'a> Site<'a> {
    /// Returns the site of the remote that work is merged into.
    pub fn main(repo: &'a Repo) -> Self {
        Self::of(repo, repo.main_remote())
    }

    pub fn of(repo: &'a Repo, remote: Option<&'a str>) -> Self {
        let url = remote.and_then(|remote| repo.config(&format!("remote.{remote}.url")));
        let location =
            url.and_then(Location::of).map(|location| match Kind::on_record(&location) {
                Some(_) => location,
                None => location.behind_ssh_alias(),
            });
        Self {
            repo,
            remote,
            location,
            kind: OnceCell::new(),
            dir: None,
            named: None,
            timeout: None,
        }
    }

    /// Looks a pull request up on the forge alone.
    pub fn pull_request(&self, number: u64) -> Result<PullRequest> {
        let pull = self.forge()?.existing(Some(number))?;
        self.check_own(&pull)?;
        Ok(pull)
    }

    /// gh chooses among the remotes by its own rules, as after `gh repo set-default`. The pull
    /// request of one remote must not be taken for a change to another.
    pub(super) fn check_own(&self, pull: &PullRequest) -> Result<()> {
        let address = Address::of_name(&pull.url);
        let has_it = |remote: &&str| Address::of_remote(self.repo, remote).any(|it| it == address);
        let Some(own) = self.remote.filter(|own| !has_it(own)) else { return Ok(()) };
        let Some(other) = self.repo.remotes().into_iter().find(has_it) else { return Ok(()) };
        let target = text::shell_word(&format!("{other}/{}", pull.base_branch));
        Err(Error::usage(format!(
            "gh found pull request {} in {other}, and --pr is for those of {own}",
            pull.number
        ))
        .hint(format!("In place of --pr, name its branch and give --target {target}")))
    }

    /// Finds which of `remotes` a call is for, from the forge whose language it speaks and the
    /// host that it names, as far as those are known. The first that fits wins.
    pub fn choose(
        repo: &'a Repo,
        remotes: &[&'a str],
        kind: Option<Kind>,
        host: Option<&Location>,
    ) -> Result<Self> {
        let mut sites: Vec<_> = remotes.iter().map(|name| Self::of(repo, Some(name))).collect();
        if sites.is_empty() {
            sites.push(Self::of(repo, None));
        }
        let first_remote = sites[0].remote;
        let site = match (host, kind) {
            (Some(host), _) => Self::on_host(sites, host, kind)?,
            (None, Some(kind)) => Self::of_kind(sites, kind)?,
            (None, None) if Self::are_on_one_host(&sites) => sites.swap_remove(0),
            (None, None) => {
                return Err(Error::failed("this clone has remotes on several hosts"));
            }
        };
        if let Some(remote) = site.remote.filter(|_| site.remote != first_remote)
            && repo.references(&format!("refs/remotes/{remote}/*"))?.is_empty()
        {
            return Err(Error::failed(format!("the remote {remote} has never been fetched"))
                .hint(format!("git fetch {}", text::shell_word(remote))));
        }
        Ok(kind.map_or(site.clone(), |kind| site.known_as(kind)))
    }

    fn on_host(mut sites: Vec<Self>, host: &Location, kind: Option<Kind>) -> Result<Self> {
        let is_there = |site: &Self| site.location.as_ref().is_some_and(|it| it.is_beside(host));
        if let Some(at) = sites.iter().position(is_there) {
            let mut site = sites.swap_remove(at);
            // The call knows the port and the scheme, which an address for ssh does not tell.
            if let Some(location) = site.location.as_mut().filter(|it| it.origin != host.origin)
                && kind != Some(Kind::GitHub)
            {
                location.origin.clone_from(&host.origin);
                location.login = None;
            }
            return Ok(site);
        }
        // gh is told the host, so it does not matter by what road git gets there.
        let may_lead_there = |site: &Self| site.location.as_ref().is_none_or(Location::is_opaque);
        let site =
            sites.into_iter().find(|site| kind == Some(Kind::GitHub) && may_lead_there(site));
        site.ok_or_else(|| {
            Error::failed(format!("no remote of this clone is on {}", host.authority()))
        })
    }

    fn of_kind(mut sites: Vec<Self>, kind: Kind) -> Result<Self> {
        if let Some(at) = sites.iter().position(|site| site.on_record() == Some(kind)) {
            return Ok(sites.swap_remove(at));
        }
        sites.retain(|site| site.on_record().is_none());
        // gh finds its own way, and any other tool would be asking this same host.
        let is_plain = kind == Kind::GitHub || Self::are_on_one_host(&sites);
        let site = sites.into_iter().find(|site| is_plain || site.kind() == kind);
        site.ok_or_else(|| Error::failed(format!("no remote of this clone is on {kind}")))
    }

    fn are_on_one_host(sites: &[Self]) -> bool {
        let locations: Vec<_> = sites.iter().filter_map(|site| site.location.as_ref()).collect();
        locations.iter().all(|location| location.is_beside(locations[0]))
    }

    #[must_use]
    pub fn known_as(self, kind: Kind) -> Self {
        Self { kind: kind.into(), ..self }
    }

    /// Returns the forge, as far as it is known without the network.
    pub fn on_record(&self) -> Option<Kind> {
        Kind::on_record(self.location.as_ref()?)
    }

    pub fn kind(&self) -> Kind {
        *self.kind.get_or_init(|| match &self.location {
            Some(location) => Kind::on_record(location).unwrap_or_else(|| Kind::ask(location)),
            // Only gh has ways of its own to know which repository a directory stands for.
            None => Kind::GitHub,
        })
    }

    pub fn forge(&self) -> Result<Box<dyn Forge>> {
        match (self.kind(), &self.location) {
            (Kind::GitHub, _) => Ok(Box::new(self.github())),
            (Kind::GitLab, Some(location)) => Ok(Box::new(GitLab::at(self, location))),
            (Kind::Gitea, Some(location)) => Ok(Box::new(Gitea::at(self, location))),
            (Kind::Other, _) | (_, None) => {
                let host = self.location.as_ref().map_or("the remote", |it| it.host.as_str());
                Err(Error::failed(format!("{host} has no API that mergeseal knows")))
            }
        }
    }

    pub fn github(&self) -> GitHub {
        let mut github = GitHub::at(self.dir.unwrap_or(self.repo.root()));
        github.repository.clone_from(&self.named);
        github.timeout = self.timeout.unwrap_or(github.timeout);
        github
    }

    /// Returns `HOST/OWNER/NAME`, by which gh would ask about this very remote, on `host` if given.
    pub fn name_on(&self, host: Option<&Location>) -> Option<String> {
        let location = self.location.as_ref()?;
        let mut parts = location.path.rsplit('/');
        let (name, owner) = (parts.next()?, parts.next()?);
        Some(match host.or(Some(location).filter(|it| !it.is_opaque())) {
            Some(host) => format!("{}/{owner}/{name}", host.host),
            None => format!("{owner}/{name}"),
        })
    }

    /// Returns a command of the forge's own that merges, and only `commit` if that is given.
    /// `method` is `merge`, `squash` or `rebase`.
    pub fn merge_command(
        &self,
        selector: Option<&str>,
        method: &str,
        commit: Option<&str>,
    ) -> Option<String> {
        let which = selector.map(|it| format!(" {}", text::shell_word(it))).unwrap_or_default();
        let pin =
            commit.map(|commit| format!(" {} {commit}", self.kind().pin())).unwrap_or_default();
        match self.kind() {
            Kind::GitHub => Some(format!("gh pr merge{which} --{method}{pin}")),
            Kind::GitLab => {
                let method = if method == "merge" { String::new() } else { format!(" --{method}") };
                Some(format!("glab mr merge{which} --yes{method}{pin}"))
            }
            Kind::Gitea => {
                let gitea = Gitea::at(self, self.location.as_ref()?);
                Some(gitea.merge_command(number_of(selector?)?, method, commit?))
            }
            Kind::Other => None,
        }
    }

    pub(super) fn rest(&self, base: String, location: &Location, token: Option<String>) -> Rest {
        let timeout = self.timeout.unwrap_or(Duration::from_mins(1));
        Rest { base, location: location.clone(), token, dir: self.repo.root().into(), timeout }
    }
}
