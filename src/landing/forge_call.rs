//! Which covered repository a call to a forge is about, and where its branches stand there.

use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::command::Via;
use crate::forge::Address;
use crate::forge::{Kind, Location, PullRequest, Site};
use crate::landing::advice;
use crate::landing::changes::{Changes, Tip};
use crate::landing::covered_remote::CoveredRemote;
use crate::landing::repositories::Repositories;
use crate::landing::simulated_repo::{RepoSource, SimulatedRepo};
use crate::model::Result;
use crate::shell::Word;

/// Two answers must fit within the hook's own deadline.
const PATIENCE: Duration = Duration::from_secs(8);

/// A call to a forge: where it is made, and about which repository.
pub struct ForgeCall {
    pub covered: CoveredRemote,
    /// The worktree that it is made from, if that belongs to the covered repository.
    pub simulated: Option<SimulatedRepo>,
    /// The repository as the call names it.
    pub named: Option<String>,
    pub changes: Changes,
    /// The forge that it goes to, or why that is not one which this clone can ask.
    pub via: Result<Via>,
}

impl ForgeCall {
    /// Returns a call about `covered` itself, which is made from no worktree.
    pub fn about(covered: CoveredRemote, via: Via) -> Self {
        Self { covered, simulated: None, named: None, changes: Changes::default(), via: Ok(via) }
    }

    /// Finds the covered repository that a call from `dir` is about.
    pub fn find(
        repositories: &mut Repositories,
        dir: Option<&Path>,
        named: Option<&Word>,
        changes: &Changes,
    ) -> Option<Self> {
        let simulated = repositories.simulate(dir, changes);
        let named = named.and_then(Word::known).filter(|name| {
            !name.contains(['{', ':']) || name.contains("://") || name.contains('@')
        });
        let own = match simulated.as_ref().map(|simulated| (simulated, &simulated.source)) {
            Some((_, RepoSource::OnDisk(project))) => Some(project.clone())
                .filter(|project| repositories.covers(project))
                .map(CoveredRemote::main),
            Some((simulated, RepoSource::New)) => {
                simulated.setting("remote.origin.url").and_then(|url| {
                    repositories.remote_at(None, &Address::of_url(url.as_str(), &simulated.top))
                })
            }
            Some((_, RepoSource::Lost(_))) => {
                repositories.only_project_of_a_lost_shell().map(CoveredRemote::main)
            }
            None => None,
        };
        let covered = match named {
            // A remote that is a path does not tell which repository on the forge is ours.
            Some(name) => repositories
                .remote_at(simulated.as_ref(), &Address::of_name(name))
                .or(own.filter(|own| own.name().is_none())),
            None => own,
        }?;
        let is_its_own = |simulated: &SimulatedRepo| {
            simulated
                .repo()
                .is_none_or(|repo| repo.common_dir() == covered.project.repo.common_dir())
        };
        Some(Self {
            simulated: simulated.filter(is_its_own),
            covered,
            named: named.map(Into::into),
            changes: changes.clone(),
            via: Ok(Via::of(Kind::GitHub)),
        })
    }

    /// Turns the call to the remote on the forge that `via` tells of. Until then it is gh's.
    pub fn aim(&mut self, via: &Via) {
        let project = self.covered.project.clone();
        let name_of = |remote: &str| {
            CoveredRemote { project: project.clone(), remote: Some(remote.into()) }.name()
        };
        let mut remotes = project.repo.ranked_remotes();
        remotes.retain(|remote| self.named.is_none() || name_of(remote) == self.covered.name());
        remotes.sort_by_key(|remote| Some(*remote) != self.covered.remote.as_deref());
        let host = via.host.clone().or_else(|| Location::of(self.named.as_ref()?));
        self.via = Site::choose(&project.repo, &remotes, via.kind, host.as_ref()).map(|site| {
            self.covered.remote = site.remote.map(Into::into);
            let kind = Some(site.kind());
            // Left to itself, gh might ask about a repository of this name on another host.
            if via.kind.is_none() || via.host.is_some() {
                self.named = site.name_on(host.as_ref()).or(self.named.take());
            }
            Via { kind, host }
        });
    }

    pub fn site(&self) -> Result<Site<'_>> {
        let Via { kind, host } = self.via.clone()?;
        let remote = self.covered.remote.as_deref();
        let mut site =
            Site::choose(&self.covered.project.repo, remote.as_slice(), kind, host.as_ref())?;
        site.dir = self.simulated.as_ref().map(|it| it.top.as_path()).filter(|top| top.is_dir());
        site.named = self.named.clone().filter(|name| Kind::of_pull_request(name).is_none());
        site.timeout = Some(PATIENCE);
        Ok(site)
    }

    /// Returns whether the call can be about no other repository than that of its remote.
    pub fn is_surely_its_remote(&self) -> bool {
        let is_chosen = self.named.is_some() || self.covered.project.repo.remotes().len() == 1;
        // With a name and no host, gh goes to its own usual host, wherever our remote is.
        self.site().is_ok_and(|site| {
            site.kind() != Kind::GitHub || (is_chosen && site.on_record() == Some(Kind::GitHub))
        })
    }

    pub fn current_branch(&self) -> Option<Word> {
        self.simulated.as_ref()?.branch()
    }

    /// Returns the commit with this id, which need not be here.
    pub fn commit(&self, id: &Word) -> Tip {
        let is_id = id.as_str().bytes().all(|byte| byte.is_ascii_hexdigit());
        if let Ok(full) = id.as_str().parse() {
            return Tip::At(full);
        }
        if is_id && let Some(here) = self.covered.project.repo.find_commit(id.as_str()) {
            return Tip::At(here);
        }
        Tip::Unknown(advice::no_such_commit(id))
    }

    pub fn key(&self) -> PathBuf {
        self.covered.project.repo.common_dir().into()
    }

    /// Returns what the earlier steps have written to `branch`, and whether that is surely its tip.
    fn pushed(&self, branch: &Word, known: Option<&PullRequest>) -> (Vec<Tip>, bool) {
        let repo = &self.covered.project.repo;
        let writes = self
            .changes
            .pushed
            .iter()
            .filter(|((key, _, other), _)| *key == self.key() && other.may_be(branch.as_str()));
        let mut tips = Vec::new();
        let mut is_sure = false;
        for ((_, remote, other), tip) in writes {
            // With several remotes, the head is on the one that had it before.
            let had_it = |pull: &PullRequest| {
                repo.target(remote.as_deref(), branch.as_str()).tip.as_ref() == Some(&pull.head)
            };
            is_sure |= other == branch && (repo.remotes().len() == 1 || known.is_none_or(had_it));
            tips.extend((*tip != Tip::Absent).then(|| {
                if other.known().is_some() || other == branch {
                    tip.clone()
                } else {
                    Tip::Unknown(advice::moved_by("git push"))
                }
            }));
        }
        (tips, is_sure)
    }

    /// Returns each commit that `branch` could be at on the forge.
    pub fn heads(&self, branch: &Word, known: Option<&PullRequest>) -> Vec<Tip> {
        if self.changes.is_blurred {
            return vec![Tip::Unknown(advice::not_followed())];
        }
        let (mut tips, is_sure) = self.pushed(branch, known);
        if !is_sure {
            tips.push(
                known.map_or_else(|| self.remote_tip(branch), |pull| Tip::At(pull.head.clone())),
            );
        }
        tips
    }

    /// Like [`Self::heads`], for a tool that may push the branch before it merges.
    pub fn heads_if_pushed(&self, branch: &Word) -> Vec<Tip> {
        let local = self.simulated.as_ref().map(|it| it.tip(&format!("refs/heads/{branch}")));
        local
            .into_iter()
            .filter(|tip| *tip != Tip::Absent)
            .chain(self.heads(branch, None))
            .collect()
    }

    /// Asks the remote, as the tracking ref may be behind.
    fn remote_tip(&self, branch: &Word) -> Tip {
        let ask = || {
            let name = format!("refs/heads/{}", branch.known()?);
            let list = self.covered.project.repo.git([
                "ls-remote",
                "--",
                self.covered.remote.as_ref()?,
                &name,
            ]);
            match list.timeout(PATIENCE).run().ok()?.text().split_whitespace().next() {
                Some(commit) => commit.parse().ok(),
                // It is not there yet, and a push would give it what the local branch has.
                None => {
                    match self
                        .simulated
                        .as_ref()
                        .filter(|simulated| simulated.remotes().len() == 1)?
                        .tip(&name)
                    {
                        Tip::At(commit) => Some(commit),
                        _ => None,
                    }
                }
            }
        };
        ask().map_or_else(
            || {
                Tip::Unknown(advice::use_gh(&format!(
                    "Where {} stands on the forge could not be found out.",
                    branch.pattern()
                )))
            },
            Tip::At,
        )
    }
}
