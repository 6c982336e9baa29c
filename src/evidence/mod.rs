//! Puts a change before `verdict`: loads the records that bear on it, and answers from git what
//! `verdict` asks. The gate, the reviews and CI all come through here, so they cannot disagree.

mod files;
mod history;
mod traces;
mod version1;

use files::Files;
use history::GitHistory;
pub use history::{authorship, branch_at, describe};
pub use traces::{Traces, reviewed_snapshot};

use crate::git::{Change, Target};
use crate::model::{
    Fact, Finding, Oid, Receipt, Record, Result, Review, ReviewId, SCHEMA_VERSION, Stage, Standing,
    Subject, Time,
};
use crate::project::Project;
use crate::store::Key;
use crate::store::records::too_new;
use crate::verdict::{self, Assessment, Destination, History, Precedent, Question, Rules, Topic};

/// What is asked, and about which change.
pub struct Inquiry<'a> {
    pub change: &'a Change,
    pub topic: Topic,
    /// How many distinct models must pass.
    pub models: usize,
    /// The branch that the work is on, if that is not the checked-out one.
    pub branch: Option<String>,
    /// Whether it is about landing on the change's target, so that an overrule can answer it.
    pub is_to_land: bool,
}

impl<'a> Inquiry<'a> {
    /// Asks what the reviews of an implementation come to.
    pub fn about(change: &'a Change) -> Self {
        Self { change, topic: Topic::IMPLEMENTATION, models: 1, branch: None, is_to_land: false }
    }
}

/// Records whose seals hold.
#[derive(Debug, Clone, Default)]
pub struct Records {
    /// Oldest first, but with teammates' before our own, so that our findings keep their ids.
    pub all: Vec<Record>,
    /// How many files about the commit count for nothing, as their seals do not hold.
    pub rejected: usize,
}

impl Records {
    /// Loads what is on file about `commit` alone.
    pub fn of_commit(project: &Project, commit: &Oid) -> Result<Self> {
        let key = files::key(project)?;
        let version1 = version1::of_commit(project, commit)?;
        Files::of_commit(project, key.as_ref(), commit, version1)?.records()
    }

    /// Takes records that are not on file, as in CI.
    pub fn given(all: Vec<Record>, commit: &Oid) -> Result<Self> {
        check_readable(&all, commit)?;
        Ok(Self { all, rejected: 0 })
    }
}

/// Fails if a teammate has published something about `commit` that cannot be read.
fn check_readable(records: &[Record], commit: &Oid) -> Result<()> {
    for record in records {
        if let Fact::Unreadable { commit: about, version } = &record.fact
            && *version > SCHEMA_VERSION
            && about == commit
        {
            return Err(too_new(format_args!("A record published for {}", about.short())));
        }
    }
    Ok(())
}

/// One change, with its records and what they come to.
pub struct Evidence<'a> {
    project: &'a Project,
    history: GitHistory<'a>,
    question: Question,
    pub records: Records,
    pub assessment: Assessment,
}

impl<'a> Evidence<'a> {
    /// Assesses the change by all that is on file.
    pub fn load(project: &'a Project, inquiry: &Inquiry) -> Result<Self> {
        let key = files::key(project)?;
        let version1 = version1::of_work(project, inquiry.change)?;
        let mut files = Files::of_commit(project, key.as_ref(), &inquiry.change.commit, version1)?;
        let mut evidence = Self::of(project, inquiry, files.records()?)?;
        evidence.add_the_rest(&mut files)?;
        Ok(evidence)
    }

    /// Like [`Self::load`], for the hook, which should not read the files of a change that has passed.
    ///
    /// Only a record of the very same lines can take a change's pass away. So if those say that it
    /// has passed, the rest are not opened, and the assessment knows nothing of earlier rounds.
    pub fn load_for_the_gate(project: &'a Project, inquiry: &Inquiry) -> Result<Self> {
        let commit = &inquiry.change.commit;
        let key = files::key(project)?;
        let version1 = version1::of_commit(project, commit)?;
        let mut files = Files::of_commit(project, key.as_ref(), commit, version1)?;
        let mut evidence = Self::of(project, inquiry, files.records()?)?;
        if files.add_same_lines(evidence.subject().digest().unwrap_or_default())? {
            evidence.records = files.records()?;
            evidence.assess();
        }
        if !evidence.assessment.is_cleared_beyond_doubt() {
            files.version1 = version1::of_work(project, inquiry.change)?;
            evidence.add_the_rest(&mut files)?;
        }
        Ok(evidence)
    }

    fn add_the_rest(&mut self, files: &mut Files) -> Result<()> {
        if !files.is_store_empty() {
            verdict::search(&self.question, &self.history, files)?;
        }
        self.records = files.records()?;
        self.assess();
        Ok(())
    }

    pub fn of(project: &'a Project, inquiry: &Inquiry, records: Records) -> Result<Self> {
        let change = inquiry.change;
        let mut recorded = records.all.iter().filter_map(Record::subject);
        let known = recorded.find(|it| it.commit == change.commit && it.base == change.base);
        let footprint = known.and_then(|subject| subject.footprint.clone());
        let history = GitHistory::new(&project.repo, change, footprint, inquiry.branch.clone())?;
        let question = Question {
            subject: history.subject().clone(),
            topic: inquiry.topic.clone(),
            destination: destination(project, &change.target),
            is_to_land: inquiry.is_to_land,
            // The gate gives a broken policy as a reason of its own, and a person can overrule that.
            rules: project.policy().cloned().unwrap_or_default().rules(inquiry.models),
        };
        let assessment = verdict::assess(&question, &records.all, &history);
        Ok(Self { project, history, question, records, assessment })
    }

    /// Has `archive` load all that could bear on the change.
    pub fn search(&self, archive: &mut impl verdict::Archive) -> Result<()> {
        verdict::search(&self.question, &self.history, archive)
    }

    pub fn subject(&self) -> &Subject {
        &self.question.subject
    }

    /// Returns the subject as the record of `receipt` is to have it.
    pub fn subject_for(&self, receipt: &Receipt) -> Subject {
        self.history.subject_for(receipt)
    }

    pub fn rules(&self) -> &Rules {
        &self.question.rules
    }

    /// Returns the commits of every version of this work.
    pub fn commits_of_the_work(&self) -> Vec<Oid> {
        let reviews = self.assessment.reviews.iter().chain(&self.assessment.earlier);
        let reviewed = reviews.map(|review| &review.subject().commit);
        reviewed.chain(self.history.commits()).cloned().collect()
    }

    /// Returns when the budget kept a review of this commit from starting, if it still lacks one.
    pub fn stopped_for_budget(&self) -> Option<Time> {
        let stops = self.records.all.iter().filter_map(|record| match &record.fact {
            Fact::OverBudget { commit, timestamp } if *commit == self.subject().commit => {
                Some(*timestamp)
            }
            _ => None,
        });
        stops.max().filter(|_| self.assessment.standing.awaits_review())
    }

    /// Returns what people have overruled in this repository, the latest first.
    pub fn precedents(&self) -> Result<Vec<Precedent>> {
        let key = files::key(self.project)?;
        let commit = &self.subject().commit;
        let mut files = Files::of_commit(self.project, key.as_ref(), commit, Records::default())?;
        verdict::search_precedents(&mut files)?;
        Ok(verdict::precedents(&files.records()?.all))
    }

    /// Returns the blocks that a review of all of the change answers.
    ///
    /// Anyone can put lines on a branch that is not protected, or on a remote of their own. A review
    /// against such a branch does not read them, and so cannot say that their faults are gone.
    pub fn blocks_answered_by_a_review(&self) -> Vec<ReviewId> {
        let (project, target) = (self.project, self.history.target());
        let is_gated = project.protected().contains(&target.branch)
            && target.remote.as_deref() == project.repo.main_remote();
        self.assessment.earlier_blocks(|block| is_gated || !self.history.base_has_part_of(block))
    }

    /// Returns whether the target has gained the change's lines under another commit, as by a
    /// squash. What can land is taken to have landed with half of them, since later work edits some.
    pub fn has_landed(&self) -> bool {
        let subject = self.subject();
        match self.assessment.standing {
            Standing::Passed | Standing::Overruled(_) => self.history.has_landed(subject),
            _ => self.history.target_has_all_lines(),
        }
    }

    /// Puts `fact` on record, as an answer to these blocks, and assesses the change again.
    pub fn append(&mut self, fact: Fact, answers: Vec<ReviewId>) -> Result<()> {
        let record = self.assessment.record(fact, answers);
        self.project.store.append(&Key::load_or_create()?, &record)?;
        self.records.all.push(record);
        self.assess();
        Ok(())
    }

    /// Returns a receipt for the next review of the change, which says nothing yet.
    pub fn blank_receipt(&self, mode: &str, target: &Target) -> Receipt {
        let Subject { commit, tree, base, .. } = self.subject().clone();
        Receipt {
            round: self.assessment.round(),
            ..Receipt::new(mode, commit, tree, base, &target.branch)
        }
    }

    /// Puts a new review of the change on record.
    pub fn add_review(
        &mut self,
        stage: Stage,
        receipt: Receipt,
        answers: Vec<ReviewId>,
    ) -> Result<ReviewId> {
        let id = ReviewId::random();
        let review = Review { id: id.clone(), stage, subject: self.subject_for(&receipt), receipt };
        self.append(Fact::Review(Box::new(review)), answers)?;
        Ok(id)
    }

    fn assess(&mut self) {
        self.assessment = verdict::assess(&self.question, &self.records.all, &self.history);
    }
}

/// Returns `target` as overrules name it.
pub fn destination(project: &Project, target: &Target) -> Destination {
    Destination {
        remote: project.repo.address(target.remote.as_deref()),
        branch: target.branch.clone(),
        pushes_to: project.repo.other_push_addresses(target.remote.as_deref()),
    }
}

/// Returns the findings that block the work, whether or not its latest commit was reviewed.
pub fn open_findings(project: &Project, change: &Change) -> Result<Vec<Finding>> {
    Ok(Evidence::load(project, &Inquiry::about(change))?.assessment.open_findings())
}
