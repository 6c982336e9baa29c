//! Which covered repository a call to a forge is about, and where its branches stand there.

use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::forge::{Forge, PullRequest};
use crate::landing::address::Address;
use crate::landing::advice;
use crate::landing::changes::{Changes, Tip};
use crate::landing::repositories::Repositories;
use crate::landing::site::Site;
use crate::landing::view::{Ground, View};
use crate::shell::Word;

/// Two answers must fit within the hook's own deadline.
const PATIENCE: Duration = Duration::from_secs(8);

/// A call to a forge: where it is made, and about which repository.
pub struct Visit {
    pub site: Site,
    /// The worktree that it is made from, if that is one of the site's.
    pub view: Option<View>,
    /// The repository as the call names it.
    pub named: Option<String>,
    pub changes: Changes,
}

impl Visit {
    /// Finds the covered repository that a call from `dir` is about.
    pub fn find(
        repositories: &mut Repositories,
        dir: Option<&Path>,
        named: Option<&Word>,
        changes: &Changes,
    ) -> Option<Self> {
        let view = repositories.view(dir, changes);
        let named = named.and_then(Word::known).filter(|name| {
            !name.contains(['{', ':']) || name.contains("://") || name.contains('@')
        });
        let own = match view.as_ref().map(|view| (view, &view.ground)) {
            Some((_, Ground::OnDisk(project))) => {
                Some(project.clone()).filter(|project| repositories.covers(project)).map(Site::main)
            }
            Some((view, Ground::New)) => view.setting("remote.origin.url").and_then(|url| {
                repositories.site_at(None, &Address::of_url(url.as_str(), &view.top))
            }),
            Some((_, Ground::Lost(_))) | None => None,
        };
        let site = match named {
            // A remote that is a path does not tell which repository on the forge is ours.
            Some(name) => repositories
                .site_at(view.as_ref(), &Address::of_name(name))
                .or(own.filter(|own| own.name().is_none())),
            None => own,
        }?;
        let is_its_own = |view: &View| {
            view.repo().is_none_or(|repo| repo.common_dir() == site.project.repo.common_dir())
        };
        Some(Self {
            view: view.filter(is_its_own),
            site,
            named: named.map(Into::into),
            changes: changes.clone(),
        })
    }

    /// Returns the commit with this id, which need not be here.
    pub fn commit(&self, id: &Word) -> Tip {
        let is_id = id.as_str().bytes().all(|byte| byte.is_ascii_hexdigit());
        let here = || self.site.project.repo.find_commit(id.as_str()).filter(|_| is_id);
        id.as_str()
            .parse()
            .ok()
            .or_else(here)
            .map_or_else(|| Tip::Unknown(advice::no_such_commit(id)), Tip::At)
    }

    pub fn forge(&self) -> Forge {
        let dir = self.view.as_ref().map(|view| view.top.as_path()).filter(|top| top.is_dir());
        let mut forge = Forge::at(dir.unwrap_or(self.site.project.repo.root()));
        forge.repository = self.named.clone().filter(|name| !name.contains("/pull/"));
        forge.timeout = PATIENCE;
        forge
    }

    pub fn key(&self) -> PathBuf {
        self.site.project.repo.common_dir().into()
    }

    /// Returns what the earlier steps have written to `branch`, and whether that is surely its tip.
    fn pushed(&self, branch: &Word, known: Option<&PullRequest>) -> (Vec<Tip>, bool) {
        let repo = &self.site.project.repo;
        let writes = self
            .changes
            .pushed
            .iter()
            .filter(|((key, _, other), _)| *key == self.key() && other.may_be(branch.as_str()));
        let (mut tips, mut is_sure) = (Vec::new(), false);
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
        let (mut tips, is_sure) = self.pushed(branch, known);
        if !is_sure {
            tips.push(
                known.map_or_else(|| self.remote_tip(branch), |pull| Tip::At(pull.head.clone())),
            );
        }
        tips
    }

    /// Asks the remote, as the tracking ref may be behind.
    fn remote_tip(&self, branch: &Word) -> Tip {
        let ask = || {
            let name = format!("refs/heads/{}", branch.known()?);
            let list =
                self.site.project.repo.git(["ls-remote", "--", self.site.remote.as_ref()?, &name]);
            match list.timeout(PATIENCE).run().ok()?.text().split_whitespace().next() {
                Some(commit) => commit.parse().ok(),
                // It is not there yet, and a push would give it what the local branch has.
                None => {
                    match self.view.as_ref().filter(|view| view.remotes().len() == 1)?.tip(&name) {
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
