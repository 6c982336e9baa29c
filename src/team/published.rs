//! Finds the published records that bear on a change. What they come to is for `verdict` to say.
//!
//! A file's path is `<commit>/<paths>-<name>.json`, where `<paths>` is a digest of the paths that the
//! reviewed change touches. Paths only narrow the search; all that counts is inside the signature.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};
use std::time::Duration;

use super::index::{self, Key, LINES_SOUGHT};
use super::ledger::Ledger;
use super::signed::{Content, Signed};
use crate::evidence::{self, Evidence, Inquiry, Records};
use crate::git::{Change, Repo};
use crate::model::{Fact, Oid, Record, Result, SCHEMA_VERSION, Subject, text};
use crate::project::Project;
use crate::verdict::{self, Archive, Label, Tag};

/// Release 0.1 did not say what a change was, so each of its reviews of the same paths has to be
/// fetched and replayed. Only this many of the latest are, beside those on the same base.
const MOST_UNDESCRIBED: usize = 20;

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

/// What an overrule holds for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Overrules {
    /// The commit that the person named. Whoever rewrites that can ask them again.
    OfCommits,
    /// The same change in any commit, as a merge queue or a merge button makes.
    OfChanges,
}

/// The published files at one moment. Each question names the project whose signers count.
pub struct PublishedRecords<'a> {
    remote: &'a str,
    /// `None` if nothing is published.
    ledger: Option<Ledger<'a>>,
}

impl<'a> PublishedRecords<'a> {
    /// For a few questions: files are fetched as they are asked for.
    pub fn fetch(project: &'a Project, remote: &'a str, timeout: Duration) -> Result<Self> {
        Ok(Self { remote, ledger: Ledger::to_search(project, remote, timeout)? })
    }

    /// For many questions.
    pub fn fetch_all(project: &'a Project, remote: &'a str, timeout: Duration) -> Result<Self> {
        Ok(Self { remote, ledger: Ledger::whole(project, remote, timeout)? })
    }

    pub fn about_commit(&self, project: &Project, commit: &Oid) -> Result<Vec<Record>> {
        let records = self.tagged(project, &[Tag::commit(commit)], commit)?.into_values();
        Ok(in_order(records.flatten(), Overrules::OfCommits))
    }

    /// Returns how many files about `commit` no listed signer has signed.
    pub fn untrusted(&self, project: &Project, commit: &Oid) -> Result<usize> {
        let records = self.tagged(project, &[Tag::commit(commit)], commit)?;
        Ok(records.values().filter(|record| record.is_none()).count())
    }

    /// Returns the changes that were judged with `commit` at their top, even before it was rebased.
    pub fn changes_up_to(&self, project: &Project, commit: &Oid) -> Result<Vec<Subject>> {
        let authorship = evidence::authorship(&project.repo, commit)?;
        let tags = [Tag::commit(commit), Tag::authorship(&authorship)];
        let records = self.tagged(project, &tags, commit)?;
        Ok(records.values().flatten().filter_map(index::change_of).cloned().collect())
    }

    /// Fetches in one go what a search for each of `changes` starts with. Each level of the index
    /// costs a trip to the remote, whether for one key or for a thousand.
    pub fn prefetch(&self, project: &Project, changes: &[Change]) -> Result<()> {
        let Some(ledger) = &self.ledger else { return Ok(()) };
        let mut keys = Vec::new();
        for change in changes {
            let evidence = Evidence::of(project, &Inquiry::about(change), Records::default())?;
            keys.extend(Sought::by(project, &evidence)?.first_keys(&evidence)?);
        }
        ledger.find(&keys).map(drop)
    }

    /// Returns the records of the commits of `change`, and of other versions of the same work.
    pub fn about_work(
        &self,
        project: &Project,
        change: &Change,
        missing: Missing,
        overrules: Overrules,
    ) -> Result<Vec<Record>> {
        let Some(ledger) = &self.ledger else { return Ok(Vec::new()) };
        let evidence = Evidence::of(project, &Inquiry::about(change), Records::default())?;
        let sought = Sought::by(project, &evidence)?;
        ledger.find(&sought.first_keys(&evidence)?)?;
        let mut search =
            Search { published: self, ledger, project, sought, missing, found: BTreeMap::new() };
        evidence.search(&mut search)?;

        let mut records = in_order(search.found.into_values().flatten(), overrules);
        if missing == Missing::Fetch {
            let changes = records.iter().filter_map(index::change_of);
            let to_replay = changes.filter(|other| other.base != change.base);
            self.fetch_what_is_left(&project.repo, to_replay.map(|other| &other.commit).collect());
        }
        for record in &mut records {
            if let Fact::Review(review) = &mut record.fact
                && let Subject { commit, base, tree, footprint: None, .. } = &review.subject
            {
                review.subject = evidence::describe(&project.repo, commit, base, tree);
            }
        }
        Ok(records)
    }

    /// Hands `take` each published file: its record, or `None` if it does not count.
    pub(super) fn each(
        &self,
        project: &Project,
        mut take: impl FnMut(Option<Record>),
    ) -> Result<()> {
        let Some(ledger) = &self.ledger else { return Ok(()) };
        for blob in ledger.all()? {
            let Some(file) = parse(ledger, &blob)? else {
                take(None);
                continue;
            };
            let signer = file.signer(project.signers())?.cloned();
            take(signer.and_then(|it| Some(Record { signer: Some(it), ..file.to_record()? })));
        }
        Ok(())
    }

    /// One fetch serves all, unless the remote has lost one of them.
    fn fetch_what_is_left(&self, repo: &Repo, commits: HashSet<&Oid>) {
        if repo.fetch_commits(self.remote, commits.iter().copied()).is_err() {
            for commit in commits {
                let _ = repo.fetch_commits(self.remote, [commit]);
            }
        }
    }

    fn tagged(&self, project: &Project, tags: &[Tag], commit: &Oid) -> Result<Found> {
        let mut found = Found::new();
        let Some(ledger) = &self.ledger else { return Ok(found) };
        let keys: Vec<_> = tags.iter().map(|tag| Key::of(tag, None)).collect();
        for blob in ledger.find(&keys)? {
            let signed = parse(ledger, &blob)?;
            let record = signed.map(|it| self.verified(project, &it, commit)).transpose()?;
            found.insert(blob, record.flatten());
        }
        Ok(found)
    }

    /// Returns the record, if a listed signer has signed it. It was picked out for `commit`, so it
    /// is `commit` that an unreadable one holds up.
    fn verified(&self, project: &Project, file: &Signed, commit: &Oid) -> Result<Option<Record>> {
        let Some(signer) = file.signer(project.signers())? else { return Ok(None) };
        let record = if let Some(content) = file.content() {
            content.into_record(Some(project.repo.address(Some(self.remote))))
        } else {
            let version = file.schema_version.max(SCHEMA_VERSION + 1);
            Record::bare(Fact::Unreadable { commit: commit.clone(), version })
        };
        Ok(Some(Record { signer: Some(signer.clone()), ..record }))
    }
}

/// Each file by its blob, with `None` if no listed signer has signed it.
type Found = BTreeMap<Oid, Option<Record>>;

fn parse(ledger: &Ledger, blob: &Oid) -> Result<Option<Signed>> {
    Ok(serde_json::from_slice(&ledger.read(blob)?).ok())
}

/// Returns `records` oldest first.
fn in_order(records: impl Iterator<Item = Record>, overrules: Overrules) -> Vec<Record> {
    let mut records: Vec<_> = records.collect();
    for record in &mut records {
        if let (Fact::Overrule(overrule), Overrules::OfCommits) = (&mut record.fact, overrules) {
            overrule.change = None;
        }
    }
    records.sort_by_key(|record| match &record.fact {
        Fact::Overrule(overrule) => Some((overrule.timestamp, 0)),
        _ => record.review().map(|it| (it.receipt.timestamp, it.receipt.calls)),
    });
    records
}

/// Turns the tags that `verdict` seeks for one change into keys of the index.
struct Sought<'a> {
    subject: &'a Subject,
    same_paths: Key,
}

impl<'a> Sought<'a> {
    fn by(project: &Project, evidence: &'a Evidence) -> Result<Self> {
        let subject = evidence.subject();
        let touched = touched_paths(&project.repo, &subject.base, &subject.commit)?;
        Ok(Self { subject, same_paths: Key::of_paths(&touched) })
    }

    fn keys(&self, tags: &[Tag]) -> Vec<Key> {
        let lines = tags.iter().filter(|tag| tag.is_line()).take(LINES_SOUGHT);
        let tags = tags.iter().filter(|tag| !tag.is_line()).chain(lines);
        tags.map(|tag| Key::of(tag, Some(self.subject))).collect()
    }

    /// Returns the keys that are sought whatever is found.
    fn first_keys(&self, evidence: &Evidence) -> Result<Vec<Key>> {
        struct Empty<'a>(&'a Sought<'a>, Vec<Key>);
        impl Archive for Empty<'_> {
            fn load(&mut self, tags: &[Tag], _: &dyn Fn(&Label, usize) -> bool) -> Result<()> {
                self.1.extend(self.0.keys(tags));
                Ok(())
            }

            fn loaded(&self) -> impl Iterator<Item = &Record> {
                std::iter::empty()
            }
        }
        let mut empty = Empty(self, vec![self.same_paths.clone()]);
        evidence.search(&mut empty)?;
        Ok(empty.1)
    }
}

struct Search<'a> {
    published: &'a PublishedRecords<'a>,
    ledger: &'a Ledger<'a>,
    project: &'a Project,
    sought: Sought<'a>,
    missing: Missing,
    found: Found,
}

impl Search<'_> {
    /// Returns the files with one of `keys` that have not been taken yet.
    fn unread(&self, keys: &[Key]) -> Result<Vec<(Oid, Signed)>> {
        let mut files = Vec::new();
        for blob in self.ledger.find(keys)?.into_iter().filter(|it| !self.found.contains_key(it)) {
            files.extend(parse(self.ledger, &blob)?.map(|signed| (blob, signed)));
        }
        Ok(files)
    }

    fn take(&mut self, blob: Oid, signed: &Signed) -> Result<()> {
        let record = self.published.verified(self.project, signed, &self.sought.subject.commit)?;
        self.found.insert(blob, record);
        Ok(())
    }

    fn load_undescribed(&mut self) -> Result<()> {
        let (repo, base) = (&self.project.repo, &self.sought.subject.base);
        let mut reviews = Vec::new();
        for (blob, signed) in self.unread(std::slice::from_ref(&self.sought.same_paths))? {
            match signed.content() {
                Some(Content::Receipt(review)) if review.receipt.base != *base => {
                    reviews.push((review.receipt, blob, signed));
                }
                _ => self.take(blob, &signed)?,
            }
        }
        reviews.sort_by_key(|(receipt, ..)| Reverse(receipt.timestamp));
        for (receipt, blob, signed) in reviews.into_iter().take(MOST_UNDESCRIBED) {
            let is_at_hand = self.missing == Missing::Fetch || repo.has_commit(&receipt.commit);
            if is_at_hand && !repo.contains(base, &receipt.commit) {
                self.take(blob, &signed)?;
            }
        }
        Ok(())
    }
}

impl Archive for Search<'_> {
    fn load(&mut self, tags: &[Tag], is_wanted: &dyn Fn(&Label, usize) -> bool) -> Result<()> {
        let sought: HashSet<_> = tags.iter().collect();
        for (blob, signed) in self.unread(&self.sought.keys(tags))? {
            let filing = signed.to_record().map(|record| verdict::filing(&record));
            let shared = |tags: &[Tag]| tags.iter().filter(|tag| sought.contains(tag)).count();
            if filing.is_none_or(|(label, tags)| is_wanted(&label, shared(&tags))) {
                self.take(blob, &signed)?;
            }
        }
        if sought.contains(&Tag::unknown_change()) {
            self.load_undescribed()?;
        }
        Ok(())
    }

    fn loaded(&self) -> impl Iterator<Item = &Record> {
        self.found.values().flatten()
    }
}
