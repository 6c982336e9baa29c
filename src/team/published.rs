//! Finds the published records that bear on a change. What they come to is for `verdict` to say.
//!
//! A file's path is `<commit>/<paths>-<name>.json`, where `<paths>` is a digest of the paths that the
//! reviewed change touches. Paths only narrow the search; all that counts is inside the signature.

use std::collections::HashSet;
use std::time::Duration;

use super::listing::Listing;
use super::signed::{Content, PublishedReview, Signed};
use crate::evidence;
use crate::git::{Change, Repo};
use crate::model::{
    Fact, Oid, Overrule, Record, Result, Review, ReviewId, SCHEMA_VERSION, Signer, Stage, Subject,
    text,
};
use crate::project::Project;

/// Returns the path of the file called `name`.
pub fn path_of(repo: &Repo, content: &Content, name: &str) -> Result<String> {
    Ok(match content {
        Content::Receipt(review) => {
            let receipt = &review.receipt;
            let touched = touched_paths(repo, &receipt.base, &receipt.commit)?;
            format!("{}/{touched}-{name}.json", receipt.commit)
        }
        Content::Overrule(overrule) => format!("{}/overrule-{name}.json", overrule.commit),
    })
}

fn touched_paths(repo: &Repo, base: &Oid, commit: &Oid) -> Result<String> {
    Ok(text::digest(&repo.changed_paths(base, commit)?.join("\0")))
}

/// What to do about a reviewed commit that is not in this clone.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Missing {
    Fetch,
    Skip,
}

/// The published files at one moment.
pub struct PublishedRecords<'a> {
    repo: &'a Repo,
    remote: &'a str,
    signers: &'a [Signer],
    files: Option<Listing<'a>>,
}

impl<'a> PublishedRecords<'a> {
    pub fn fetch(project: &'a Project, remote: &'a str, timeout: Duration) -> Result<Self> {
        let repo = &project.repo;
        let files = match repo.fetch_published(remote, timeout)? {
            Some(tip) => Some(Listing::of(repo, &project.store, tip)?),
            None => None,
        };
        Ok(Self { repo, remote, signers: project.signers(), files })
    }

    pub fn about_commit(&self, commit: &Oid) -> Result<Vec<Record>> {
        self.verified(self.read(&[commit.as_str()].into(), |_| true)?.iter().flatten(), commit)
    }

    /// Returns how many files about `commit` no listed signer has signed.
    pub fn untrusted(&self, commit: &Oid) -> Result<usize> {
        let files = self.read(&[commit.as_str()].into(), |_| true)?;
        Ok(files.len() - self.verified(files.iter().flatten(), commit)?.len())
    }

    /// Returns the records of the commits of `change`, and of other commits that touch the same
    /// paths and may be other versions of it.
    pub fn about_work(&self, change: &Change, missing: Missing) -> Result<Vec<Record>> {
        if self.files.is_none() {
            return Ok(Vec::new());
        }
        let repo = self.repo;
        let mut commits = repo.commits_between(&change.base, &change.commit)?;
        commits.push(change.commit.clone());
        let commits: HashSet<_> = commits.iter().map(Oid::as_str).collect();
        let is_of_own_commit =
            |path: &str| path.split('/').next().is_some_and(|it| commits.contains(it));
        let mut files: Vec<_> = self.read(&commits, |_| true)?.into_iter().flatten().collect();

        let same_paths = touched_paths(repo, &change.base, &change.commit)?;
        let others = self.read(&[same_paths.as_str()].into(), |path| !is_of_own_commit(path))?;
        let ours = repo.net_lines(&change.base, &change.commit, &[])?;
        let mut wanted = Vec::new();
        for signed in others.into_iter().flatten() {
            if let Some(Content::Receipt(review)) = signed.content() {
                let commit = &review.receipt.commit;
                let is_same_base = review.receipt.base == change.base;
                // Checking a signature takes two programs, and a busy file has many reviews.
                let may_bear = if let Some(theirs) = &review.footprint {
                    theirs.digest == ours.digest
                        || theirs.lines.iter().any(|it| ours.lines.contains(it))
                } else {
                    let is_at_hand =
                        is_same_base || missing == Missing::Fetch || repo.has_commit(commit);
                    is_at_hand && !repo.contains(&change.base, commit)
                };
                if !may_bear {
                    continue;
                }
                if missing == Missing::Fetch
                    && !is_same_base
                    && signed.signer(self.signers)?.is_some()
                {
                    wanted.push(commit.clone());
                }
            }
            files.push(signed);
        }
        self.fetch_what_is_left(&wanted);
        self.verified(&files, &change.commit)
    }

    /// One fetch serves all, unless the remote has lost one of them.
    fn fetch_what_is_left(&self, commits: &[Oid]) {
        if self.repo.fetch_commits(self.remote, commits).is_err() {
            for commit in commits {
                let _ = self.repo.fetch_commits(self.remote, [commit]);
            }
        }
    }

    /// Returns each file that has one of `names` and whose path `is_wanted`; `None` for one that is
    /// not a signed record at all.
    fn read(
        &self,
        names: &HashSet<&str>,
        is_wanted: impl Fn(&str) -> bool,
    ) -> Result<Vec<Option<Signed>>> {
        let Some(listing) = &self.files else { return Ok(Vec::new()) };
        let mut files = Vec::new();
        for (_, blob) in listing.find(names)?.iter().filter(|(path, _)| is_wanted(path)) {
            files.push(serde_json::from_slice(&self.repo.blob(blob)?).ok());
        }
        Ok(files)
    }

    /// Returns those of `files` that a listed signer has signed, oldest first. They were picked out
    /// for `commit`, so it is `commit` that an unreadable one holds up.
    fn verified<'f>(
        &self,
        files: impl IntoIterator<Item = &'f Signed>,
        commit: &Oid,
    ) -> Result<Vec<Record>> {
        let mut records = Vec::new();
        for signed in files {
            let Some(signer) = signed.signer(self.signers)? else { continue };
            let mut answers = None;
            let fact = match signed.content() {
                Some(Content::Receipt(review)) => {
                    answers.clone_from(&review.answers);
                    Fact::Review(Box::new(self.review(*review)))
                }
                Some(Content::Overrule(overrule)) => {
                    let remote = Some(self.repo.address(Some(self.remote)));
                    Fact::Overrule(Overrule { remote, ..overrule })
                }
                None => {
                    let version = signed.schema_version.max(SCHEMA_VERSION + 1);
                    Fact::Unreadable { commit: commit.clone(), version }
                }
            };
            let signer = Some(signer.clone());
            records.push(Record { schema_version: SCHEMA_VERSION, signer, answers, fact });
        }
        records.sort_by_key(|record| {
            record.review().map(|it| (it.receipt.timestamp, it.receipt.calls))
        });
        Ok(records)
    }

    fn review(&self, published: PublishedReview) -> Review {
        let PublishedReview { receipt, review_id, footprint, unfinished, .. } = published;
        let subject = if footprint.is_some() {
            Subject {
                commit: receipt.commit.clone(),
                base: receipt.base.clone(),
                tree: receipt.tree.clone(),
                branch: None,
                footprint,
            }
        } else {
            evidence::describe(self.repo, &receipt.commit, &receipt.base, &receipt.tree)
        };
        let stage = if unfinished {
            Stage::Part { prompt: String::new() }
        } else {
            Stage::Whole { parts: Vec::new() }
        };
        Review { id: review_id.unwrap_or_else(|| ReviewId::of(&receipt)), stage, subject, receipt }
    }
}
