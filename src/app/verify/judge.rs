//! Puts one change before the gate, with the published records in place of those on file.

use crate::evidence::Records;
use crate::gate::{Facts, Status};
use crate::git::Target;
use crate::landing::Update;
use crate::model::{Oid, Record, Result};
use crate::project::Project;
use crate::team::{Missing, Overrules, PublishedRecords};

#[derive(Clone, Copy)]
pub struct Judge<'a> {
    pub project: &'a Project,
    pub published: &'a PublishedRecords<'a>,
    pub pull_request: Option<u64>,
    pub missing: Missing,
    pub overrules: Overrules,
}

pub struct Judged {
    pub facts: Facts,
    pub status: Status,
}

impl Judge<'_> {
    /// `own` is what was reviewed in this run.
    pub fn judge(&self, commit: &Oid, target: &Target, own: Vec<Record>) -> Result<Judged> {
        let project = self.project;
        let change = project.repo.change(commit, target)?;
        let mut records =
            self.published.about_work(project, &change, self.missing, self.overrules)?;
        records.extend(own);
        let update = Update::Merge { commit: commit.clone(), pull_request: self.pull_request };
        let facts = Facts::in_ci(project, target, &update, &Records::given(records, commit));
        Ok(Judged { status: Status::of(project, &facts, commit.clone()), facts })
    }
}

impl Judged {
    /// Returns whether nobody has said anything about this very change.
    pub fn is_unknown(&self) -> bool {
        !self.status.can_land && self.status.reviews.is_empty()
    }
}
