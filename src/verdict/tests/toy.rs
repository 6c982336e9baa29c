//! A toy repository, in which a change is a set of lines in one file.

use std::collections::{BTreeMap, BTreeSet};

use super::super::*;
use crate::model::{Footprint, Review, Ruling, SCHEMA_VERSION, Stage, Time};

pub const REMOTE: &str = "forge/acme/widgets";
pub const PRODUCTION: &str = "forge/acme/production";

pub fn oid(number: u64) -> Oid {
    format!("{number:040x}").parse().unwrap()
}

/// The checked-out change.
#[derive(Debug, Clone)]
pub struct Work {
    /// Its own commits, the last one being its head.
    pub commits: Vec<u64>,
    base: u64,
    authorship: u64,
    branch: &'static str,
    path: String,
    pub lines: BTreeSet<u64>,
}

impl Work {
    fn head(&self) -> Oid {
        oid(*self.commits.last().unwrap())
    }

    /// Returns the id of its one file.
    fn file(&self) -> String {
        format!("{:?}", self.lines)
    }

    pub fn subject(&self) -> Subject {
        let content = format!("{} {} {:?}", self.base, self.path, self.lines);
        Subject {
            commit: self.head(),
            base: oid(self.base),
            tree: oid(u64::from_str_radix(&crate::model::text::digest(&content), 16).unwrap()),
            branch: Some(self.branch.into()),
            footprint: Some(Footprint {
                digest: format!("{:?}", self.lines),
                lines: self.lines.iter().map(u64::to_string).collect(),
                paths: vec![self.path.clone()],
                authorship: self.authorship.to_string(),
                blamed_files: Vec::new(),
            }),
        }
    }
}

#[derive(Debug, Clone)]
pub struct Toy {
    pub work: Work,
    /// The commits whose lines the target has.
    landed: Vec<Oid>,
    pub records: Vec<Record>,
    /// Where the work is meant to land.
    remote: &'static str,
    rules: Rules,
    last: u64,
}

/// The toy at one moment.
struct View<'a> {
    work: &'a Work,
    landed: &'a [Oid],
    commits: Vec<Oid>,
    authorships: BTreeSet<String>,
    lines: BTreeSet<String>,
    files: BTreeMap<String, String>,
}

/// Gives no record but those that are asked for.
struct Searched<'a> {
    all: &'a [Record],
    loaded: BTreeSet<usize>,
}

impl Archive for Searched<'_> {
    fn load(&mut self, tags: &[Tag], is_wanted: &dyn Fn(&Label, usize) -> bool) -> Result<()> {
        for (index, (label, own)) in self.all.iter().map(filing).enumerate() {
            let count = own.iter().filter(|tag| tags.contains(tag)).count();
            if count > 0 && is_wanted(&label, count) {
                self.loaded.insert(index);
            }
        }
        Ok(())
    }

    fn loaded(&self) -> impl Iterator<Item = &Record> {
        self.loaded.iter().map(|index| &self.all[*index])
    }
}

impl History for View<'_> {
    fn commits(&self) -> &[Oid] {
        &self.commits
    }

    fn authorships(&self) -> &BTreeSet<String> {
        &self.authorships
    }

    fn lines(&self) -> &BTreeSet<String> {
        &self.lines
    }

    fn files(&self) -> &BTreeMap<String, String> {
        &self.files
    }

    fn is_on_branch(&self, branch: &str) -> bool {
        self.work.branch == branch
    }

    fn changes_path(&self, path: &str) -> bool {
        self.work.path == path
    }

    fn has_path(&self, path: &str) -> bool {
        self.work.path == path
    }

    fn is_in_base(&self, commit: &Oid) -> bool {
        self.landed.contains(commit)
    }

    fn is_replay_of(&self, other: &Subject) -> bool {
        let own = self.work.subject();
        other.lines() == own.lines() && other.paths() == own.paths()
    }

    fn only_merges(&self, _: &Oid) -> bool {
        false
    }

    fn has_landed(&self, other: &Subject) -> bool {
        self.landed.contains(&other.commit)
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Step {
    Commit,
    Amend,
    /// Amends, and keeps only the first line.
    Shrink,
    Reword,
    Rebase,
    /// Moves the file, and amends.
    Move,
    RenameBranch,
    /// Removes the records that `prune --keep-last 0` may.
    Prune,
    /// Goes back to the work as it was when the first record was made.
    GoBack,
    /// Throws the work away, and starts other work in the same file on the same branch.
    StartOver,
    Land,
    Pass(&'static str),
    Block,
    /// One part of a split diff blocks, and the rest are not read.
    BlockAPart,
    Refute,
    OverruleFinding,
    Overrule(&'static str),
    Restart,
    /// Mean the work for this remote from now on.
    AimAt(&'static str),
}

use Step::*;

impl Toy {
    pub fn new(models: usize) -> Self {
        let work = Work {
            commits: vec![2],
            base: 1,
            authorship: 2,
            branch: "feature",
            path: "a".into(),
            lines: [1, 2].into(),
        };
        let reviewers = ["one", "two"].map(|name| name.parse().unwrap()).into();
        let rules = Rules { reviewers, triage: false, models, max_rounds: 3 };
        Self { work, landed: Vec::new(), records: Vec::new(), remote: REMOTE, rules, last: 2 }
    }

    pub fn after(models: usize, steps: &[Step]) -> Self {
        let mut toy = Self::new(models);
        for step in steps {
            toy.take(*step);
        }
        toy
    }

    fn question(&self) -> Question {
        Question {
            subject: self.work.subject(),
            topic: Topic::IMPLEMENTATION,
            destination: Destination {
                remote: self.remote.into(),
                branch: "main".into(),
                pushes_to: Vec::new(),
            },
            is_to_land: true,
            rules: self.rules.clone(),
        }
    }

    fn view(&self) -> View<'_> {
        let work = &self.work;
        View {
            work,
            landed: &self.landed,
            commits: work.commits.iter().copied().map(oid).collect(),
            authorships: [work.authorship.to_string()].into(),
            lines: work.lines.iter().map(u64::to_string).collect(),
            files: [(work.path.clone(), work.file())].into(),
        }
    }

    pub fn assess_by(&self, records: &[Record]) -> Assessment {
        assess(&self.question(), records, &self.view())
    }

    pub fn search(&self) -> Vec<Record> {
        let mut archive = Searched { all: &self.records, loaded: BTreeSet::new() };
        search(&self.question(), &self.view(), &mut archive).unwrap();
        archive.loaded().cloned().collect()
    }

    pub fn assess(&self) -> Assessment {
        self.assess_by(&self.records)
    }

    fn fresh(&mut self) -> u64 {
        self.last += 1;
        self.last
    }

    /// Returns whether the step did anything. Reviews are run only when the standing calls for one.
    pub fn take(&mut self, step: Step) -> bool {
        let new = self.fresh();
        let assessment = self.assess();
        let work = &mut self.work;
        match step {
            Commit => {
                work.commits.push(new);
                work.lines.insert(new);
            }
            Amend => {
                work.commits = vec![new];
                work.lines.insert(new);
            }
            Shrink => {
                work.commits = vec![new];
                work.lines = work.lines.first().copied().into_iter().chain([new]).collect();
            }
            Reword => {
                work.commits = vec![new];
                work.authorship = new;
            }
            Rebase => {
                work.commits = vec![new];
                work.base = new + 1_000_000;
            }
            Move => {
                work.commits = vec![new];
                work.path = new.to_string();
            }
            AimAt(remote) => self.remote = remote,
            RenameBranch => work.branch = "renamed",
            GoBack => *work = Self::new(1).work,
            Land if !matches!(assessment.standing, Standing::Passed | Standing::Overruled(_)) => {
                return false;
            }
            Land | StartOver => {
                if step == Land {
                    self.landed.push(work.head());
                    work.base = new + 1_000_000;
                }
                work.commits = vec![new];
                work.authorship = new;
                work.lines = [new].into();
            }
            Prune => {
                let all = self.records.clone();
                let head = work.head();
                self.records.retain(|record| {
                    *record.commit() == head || worth_of(&all, record.commit()) != Worth::OnlyPasses
                });
            }
            Pass(_) | Block | BlockAPart => return self.review(step, &assessment),
            Refute | OverruleFinding => return self.rule(step, &assessment),
            Overrule(remote) => {
                let overrule = crate::model::Overrule {
                    change: None,
                    schema_version: SCHEMA_VERSION,
                    commit: work.head(),
                    target: "main".into(),
                    remote: Some(remote.into()),
                    delete: false,
                    reason: "why".into(),
                    by: "person".into(),
                    timestamp: Time::now(),
                };
                self.records.push(Record::new(Fact::Overrule(overrule), assessment.all_blocks()));
            }
            Restart => {
                let restart =
                    Fact::Restart { commit: work.head(), by: "person".into(), timestamp: None };
                self.records.push(Record::new(restart, assessment.all_blocks()));
            }
        }
        true
    }

    fn review(&mut self, step: Step, assessment: &Assessment) -> bool {
        let reviewer = if let Pass(name) = step { name } else { "one" };
        if !assessment.standing.awaits_review() || assessment.models.iter().any(|it| it == reviewer)
        {
            return false;
        }
        let mut subject = self.work.subject();
        let Subject { commit, tree, base, .. } = subject.clone();
        let mut receipt = Receipt::new(reviewer, commit, tree, base, "main");
        receipt.round = assessment.round();
        if matches!(step, Pass(_)) {
            receipt.verdict = Verdict::Ship;
        } else {
            let id = format!("f{}", assessment.last_finding_number() + 1);
            let finding = Finding::titled(format!("Fault {}", self.last));
            receipt.findings.push(Finding { id, blocking: true, ..finding });
            subject.footprint.as_mut().unwrap().blamed_files.push(self.work.file());
        }
        let (stage, answers) = match step {
            BlockAPart => (Stage::Part { prompt: String::new() }, Vec::new()),
            _ => (Stage::Whole { parts: Vec::new() }, assessment.earlier_blocks(|_| true)),
        };
        let review = Review { id: ReviewId::random(), stage, subject, receipt };
        self.records.push(assessment.record(Fact::Review(Box::new(review)), answers));
        true
    }

    fn rule(&mut self, step: Step, assessment: &Assessment) -> bool {
        let Some(first) = assessment.open_findings().into_iter().next() else { return false };
        let (open, block) = assessment.open_finding(&first.id).unwrap();
        let subject = block.subject().clone();
        let record = if step == Refute {
            let refuted = Finding { ruling: Some(Ruling::Refuted { reason: "no".into() }), ..open };
            let receipt = Receipt { findings: vec![refuted], ..block.receipt.clone() };
            let stage = Stage::Dispute { why: None };
            let review = Review { id: block.id.clone(), stage, subject, receipt };
            assessment.record(Fact::Review(Box::new(review)), vec![block.id.clone()])
        } else {
            let ruling = Ruling::Overruled { by: "person".into(), reason: "why".into() };
            let finding = Finding { ruling: Some(ruling), ..open };
            let fact = Fact::FindingOverruled { subject: Box::new(subject), finding };
            assessment.record(fact, assessment.all_blocks())
        };
        self.records.push(record);
        true
    }

    pub fn open_titles(&self) -> BTreeSet<String> {
        self.assess().open_findings().into_iter().map(|finding| finding.title).collect()
    }
}
