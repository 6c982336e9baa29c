//! Tells cheaply which branches may have been reviewed, so that a report over all of them need not
//! measure thousands of old ones. No decision rests on it.

use std::collections::BTreeSet;

use super::history::authorship;
use crate::model::Oid;
use crate::project::Project;
use crate::store::Key;
use crate::store::records::RecordSearch;
use crate::verdict::Tag;

/// How many of a branch's latest commits are looked up.
const DEPTH: usize = 20;

pub struct Traces<'a> {
    project: &'a Project,
    search: RecordSearch<'a>,
    branches: BTreeSet<String>,
    commits: BTreeSet<String>,
}

impl<'a> Traces<'a> {
    pub fn of(project: &'a Project, key: Option<&'a Key>) -> Self {
        let store = &project.store;
        let search = store.search_records(key);
        let files = store.record_files();
        let mut commits: BTreeSet<_> =
            files.iter().filter_map(|file| file.commit()).map(str::to_owned).collect();
        let mut branches = search.branches();
        for change in store.version1_changes().unwrap_or_default() {
            commits.insert(change.commit.to_string());
            branches.extend(change.branch);
        }
        commits.extend(store.version1_blocked().iter().map(Oid::to_string));
        Self { project, search, branches, commits }
    }

    pub fn has_record_of(&self, commit: &Oid) -> bool {
        self.commits.contains(commit.as_str())
    }

    /// Returns whether a record names the branch, a commit that it has been at, or one of its
    /// latest commits, even as rewritten.
    pub fn lead_to(&self, branch: &str, tip: &Oid) -> bool {
        if self.branches.contains(branch) || self.has_record_of(tip) {
            return true;
        }
        let repo = &self.project.repo;
        if repo.former_tips(&format!("refs/heads/{branch}")).iter().any(|it| self.has_record_of(it))
        {
            return true;
        }
        let mut tags = Vec::new();
        for commit in repo.first_parents(tip).take(DEPTH) {
            if self.has_record_of(&commit) {
                return true;
            }
            tags.extend(authorship(repo, &commit).map(|it| Tag::authorship(&it)));
        }
        !self.search.find(&tags).is_empty()
    }
}

/// Returns the snapshot of a work tree on `head`, if the latest record about either is about that.
pub fn reviewed_snapshot(project: &Project, head: &Oid) -> Option<Oid> {
    let (repo, files) = (&project.repo, project.store.record_files());
    let commits = files.iter().rev().filter_map(|file| file.commit()?.parse::<Oid>().ok());
    commits.take_while(|commit| commit != head).find(|commit| {
        repo.is_snapshot(commit) && repo.first_parents(commit).nth(1).as_ref() == Some(head)
    })
}
