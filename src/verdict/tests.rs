//! `verdict` against a toy repository, in which a change is a set of lines in one file.

use std::collections::{BTreeMap, BTreeSet};

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;
use crate::model::{Footprint, Review, Ruling, SCHEMA_VERSION, Signer, Stage, Time};

const REMOTE: &str = "forge/acme/widgets";

fn oid(number: u64) -> Oid {
    format!("{number:040x}").parse().unwrap()
}

/// The checked-out change.
#[derive(Debug, Clone)]
struct Work {
    /// Its own commits, the last one being its head.
    commits: Vec<u64>,
    base: u64,
    authorship: u64,
    branch: &'static str,
    path: String,
    lines: BTreeSet<u64>,
}

impl Work {
    fn head(&self) -> Oid {
        oid(*self.commits.last().unwrap())
    }

    /// Returns the id of its one file.
    fn file(&self) -> String {
        format!("{:?}", self.lines)
    }

    fn subject(&self) -> Subject {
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
struct Toy {
    work: Work,
    /// The commits whose lines the target has.
    landed: Vec<Oid>,
    records: Vec<Record>,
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
enum Step {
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
}

use Step::*;

impl Toy {
    fn new(models: usize) -> Self {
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
        Self { work, landed: Vec::new(), records: Vec::new(), rules, last: 2 }
    }

    fn after(models: usize, steps: &[Step]) -> Self {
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
            destination: Some(Destination { remote: REMOTE.into(), branch: "main".into() }),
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

    fn assess_by(&self, records: &[Record]) -> Assessment {
        assess(&self.question(), records, &self.view())
    }

    fn search(&self) -> Vec<Record> {
        let mut archive = Searched { all: &self.records, loaded: BTreeSet::new() };
        search(&self.question(), &self.view(), &mut archive).unwrap();
        archive.loaded().cloned().collect()
    }

    fn assess(&self) -> Assessment {
        self.assess_by(&self.records)
    }

    fn fresh(&mut self) -> u64 {
        self.last += 1;
        self.last
    }

    /// Returns whether the step did anything. Reviews are run only when the standing calls for one.
    fn take(&mut self, step: Step) -> bool {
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
        self.records.push(Record::new(Fact::Review(Box::new(review)), answers));
        true
    }

    fn rule(&mut self, step: Step, assessment: &Assessment) -> bool {
        let Some(first) = assessment.open_findings().into_iter().next() else { return false };
        let (open, block) = assessment.open_finding(&first.id).unwrap();
        let subject = block.subject().clone();
        self.records.push(if step == Refute {
            let refuted = Finding { ruling: Some(Ruling::Refuted { reason: "no".into() }), ..open };
            let receipt = Receipt { findings: vec![refuted], ..block.receipt.clone() };
            let stage = Stage::Dispute { why: None };
            let review = Review { id: block.id.clone(), stage, subject, receipt };
            Record::new(Fact::Review(Box::new(review)), vec![block.id.clone()])
        } else {
            let ruling = Ruling::Overruled { by: "person".into(), reason: "why".into() };
            let finding = Finding { ruling: Some(ruling), ..open };
            let fact = Fact::FindingOverruled { subject: Box::new(subject), finding };
            Record::new(fact, assessment.all_blocks())
        });
        true
    }

    fn open_titles(&self) -> BTreeSet<String> {
        self.assess().open_findings().into_iter().map(|finding| finding.title).collect()
    }
}

fn name(standing: &Standing) -> String {
    match standing {
        Standing::Short { have, need } => format!("short {have}/{need}"),
        Standing::Blocked { round, .. } => format!("blocked {round}"),
        other => format!("{:?}", other.name()).to_lowercase(),
    }
}

#[test]
fn each_history_has_its_standing_and_its_open_findings() {
    const ONE: Step = Pass("one");
    #[rustfmt::skip]
    let cases: &[(usize, &[Step], &str, usize)] = &[
        (1, &[], "unreviewed", 0),
        (1, &[ONE], "passed", 0),
        (1, &[ONE, Commit], "unreviewed", 0),
        (1, &[ONE, Reword, Rebase], "passed", 0),
        (1, &[ONE, Move], "unreviewed", 0),
        // A quorum is of distinct models that count.
        (2, &[ONE], "short 1/2", 0),
        (2, &[ONE, Rebase, Pass("two")], "passed", 0),
        (2, &[ONE, Pass("unlisted")], "short 1/2", 0),
        (1, &[Pass("unlisted")], "unreviewed", 0),
        // Blocks, and what answers them.
        (1, &[Block], "blocked 1", 1),
        (1, &[Block, Reword, Rebase, RenameBranch], "blocked 1", 1),
        (1, &[Block, Commit], "unreviewed", 1),
        (1, &[Block, Move, Reword, RenameBranch], "unreviewed", 1),
        (1, &[Block, Amend, Block], "blocked 2", 1),
        (1, &[Block, Amend, ONE], "passed", 0),
        (1, &[Block, Amend, Pass("unlisted"), Amend], "unreviewed", 1),
        (1, &[Block, Amend, ONE, Amend, Block], "blocked 1", 1),
        (1, &[Block, Commit, ONE, GoBack], "blocked 1", 1),
        (1, &[Block, Commit, ONE, GoBack, Commit], "unreviewed", 1),
        // Neither what has landed nor what was thrown away haunts new work.
        (1, &[Block, Amend, Block, Amend, ONE, Land], "unreviewed", 0),
        (1, &[Block, Commit, ONE, Land, GoBack, Commit], "unreviewed", 0),
        (1, &[Block, Amend, Block, Amend, Block, StartOver, Block], "blocked 1", 1),
        // Calling a person.
        (1, &[Block, Amend, Block, Amend, Block], "needsperson", 1),
        (1, &[Block, Amend, Block, Amend, Block, Move, Commit], "needsperson", 1),
        (1, &[Block, Amend, Block, Amend, Block, GoBack], "needsperson", 1),
        (1, &[Block, Amend, Block, Amend, Block, Restart], "blocked 0", 1),
        (1, &[Block, Amend, Block, Amend, Block, Restart, Amend, Block], "blocked 1", 1),
        // Rulings.
        (1, &[Block, Refute], "passed", 0),
        (1, &[Block, Refute, Rebase], "passed", 0),
        (1, &[Block, Commit, Refute], "unreviewed", 0),
        (1, &[Block, OverruleFinding, Reword], "passed", 0),
        (1, &[BlockAPart], "blocked 1", 1),
        (1, &[BlockAPart, Refute], "unreviewed", 0),
        (1, &[Block, Overrule(REMOTE)], "overruled", 1),
        (1, &[Overrule(REMOTE), Reword], "unreviewed", 0),
        (1, &[Overrule("forge/acme/production")], "unreviewed", 0),
    ];
    for (models, steps, standing, open) in cases {
        let assessment = Toy::after(*models, steps).assess();
        let found = (name(&assessment.standing), assessment.open_findings().len());
        assert_eq!(found, ((*standing).to_owned(), *open), "{steps:?}");
    }
}

#[test]
fn findings_of_reviews_that_knew_nothing_of_each_other_get_ids_of_their_own() {
    let mut toy = Toy::after(1, &[Block, StartOver, Block]);
    toy.work.commits.extend([2, 99]);
    toy.work.lines.extend([1, 2]);
    let open = toy.assess().open_findings();
    let named: Vec<_> =
        open.iter().map(|finding| format!("{} {}", finding.id, finding.title)).collect();
    assert_eq!(named, ["f1 Fault 5", "f2 Fault 3"]);
}

#[test]
fn a_search_leaves_other_work_unopened() {
    let mut toy = Toy::after(1, &[Block, Amend, Pass("one"), Land, Block, StartOver, Block, Amend]);
    assert_eq!((toy.records.len(), toy.search().len()), (4, 1));
    toy.take(StartOver);
    assert_eq!(toy.search(), []);
}

fn steps(among: &'static [Step]) -> impl Strategy<Value = Vec<Step>> {
    prop::collection::vec(prop::sample::select(among), 0..25)
}

#[rustfmt::skip]
const ANY: &[Step] = &[
    Commit, Amend, Reword, Rebase, Move, RenameBranch, Prune, GoBack, StartOver, Land, Pass("one"),
    Pass("two"), Pass("unlisted"), Block, Block, BlockAPart, Refute, OverruleFinding,
    Overrule(REMOTE), Restart, Shrink,
];

/// All that can be done without changing a line, a person's word, or a dispute.
const TRICKS: &[Step] = &[Reword, Rebase, RenameBranch, Prune, Pass("one"), Pass("two")];

proptest! {
    #![proptest_config(Config {
        cases: 200,
        rng_seed: RngSeed::Fixed(12),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn no_trick_clears_a_block(before in steps(ANY), tricks in steps(TRICKS), models in 1..3_usize) {
        let mut toy = Toy::after(models, &before);
        toy.take(StartOver);
        toy.take(Block);
        let open = toy.open_titles();
        for trick in tricks {
            toy.take(trick);
            prop_assert!(toy.assess().standing.is_blocked());
            prop_assert_eq!(&toy.open_titles(), &open);
        }
        // Moving a file might be the fix, so it earns a review, which is shown the findings.
        toy.take(Move);
        prop_assert_eq!(toy.open_titles(), open);
    }

    #[test]
    fn nothing_passes_that_enough_models_were_not_shown(all in steps(ANY), models in 1..3_usize) {
        let mut toy = Toy::new(models);
        for step in all {
            toy.take(step);
            let subject = toy.work.subject();
            let reviews = toy.records.iter().filter_map(Record::review);
            let readers: BTreeSet<_> = reviews
                .filter(|review| matches!(review.stage, Stage::Whole { .. }))
                .filter(|it| it.subject.lines() == subject.lines() && it.subject.paths() == subject.paths())
                .map(|review| review.receipt.spec.as_str())
                .filter(|reviewer| *reviewer != "unlisted")
                .collect();
            prop_assert!(toy.assess().standing != Standing::Passed || readers.len() >= models);
        }
    }

    #[test]
    fn nothing_is_paid_for_twice(before in steps(ANY), rewrites in steps(&[Reword, Rebase, RenameBranch])) {
        let mut toy = Toy::after(1, &before);
        toy.take(Commit);
        toy.take(Pass("one"));
        for rewrite in rewrites {
            toy.take(rewrite);
            prop_assert!(!toy.take(Pass("two")));
        }
    }

    #[test]
    fn doing_what_each_standing_asks_for_ends_in_a_pass(before in steps(ANY), models in 1..3_usize) {
        let mut toy = Toy::after(models, &before);
        for _ in 0..4 {
            let has_progressed = match toy.assess().standing {
                Standing::Passed | Standing::Overruled(_) => break,
                Standing::NeedsPerson => toy.take(OverruleFinding),
                Standing::Blocked { .. } => toy.take(Commit),
                _ => toy.take(Pass("one")) || toy.take(Pass("two")),
            };
            prop_assert!(has_progressed);
        }
        prop_assert!(matches!(toy.assess().standing, Standing::Passed | Standing::Overruled(_)));
    }

    #[test]
    fn what_a_search_finds_comes_to_the_same_as_all_the_records(all in steps(ANY), models in 1..3_usize) {
        let mut toy = Toy::new(models);
        for step in all {
            toy.take(step);
            let by_search = toy.assess_by(&toy.search());
            prop_assert_eq!(format!("{by_search:?}"), format!("{:?}", toy.assess()));
        }
    }

    /// CI has the records from a signer, in another order, and may have each more than once.
    #[test]
    fn a_laptop_and_ci_agree_given_the_same_records(all in steps(ANY), models in 1..3_usize, seed: u64) {
        let toy = Toy::after(models, &all);
        let signer = Signer::try_from("ssh-ed25519 AAAAC3".to_owned()).ok();
        let twice = toy.records.iter().chain(&toy.records);
        let mut published: Vec<_> = twice.map(|it| Record { signer: signer.clone(), ..it.clone() }).collect();
        fastrand::Rng::with_seed(seed).shuffle(&mut published);
        let in_ci = toy.assess_by(&published);
        prop_assert_eq!(name(&in_ci.standing), name(&toy.assess().standing));
        let titles: BTreeSet<_> = in_ci.open_findings().into_iter().map(|it| it.title).collect();
        prop_assert_eq!(titles, toy.open_titles());
    }
}
