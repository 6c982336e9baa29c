//! Tables and properties of `verdict`, played on a toy repository.

mod toy;

use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use toy::Step::*;
use toy::{PRODUCTION, REMOTE, Step, Toy};

use super::*;
use crate::model::{Signer, Stage};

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
        // An overrule is for one remote, and so is a pass whose reviewer was told of one.
        (1, &[Overrule(PRODUCTION)], "unreviewed", 0),
        (1, &[Block, OverruleFinding, AimAt(PRODUCTION)], "blocked 1", 1),
        (1, &[Block, Amend, Block, Amend, Block, Overrule(REMOTE), AimAt(PRODUCTION)], "needsperson", 1),
        (1, &[Block, Amend, Block, Amend, Block, OverruleFinding, AimAt(PRODUCTION)], "needsperson", 1),
        (1, &[Block, OverruleFinding, Commit, ONE, AimAt(PRODUCTION), OverruleFinding], "passed", 0),
        (1, &[Block, OverruleFinding, AimAt(PRODUCTION), OverruleFinding], "passed", 0),
        (1, &[Block, OverruleFinding, Commit, ONE], "passed", 0),
        (1, &[Block, OverruleFinding, Commit, ONE, AimAt(PRODUCTION)], "unreviewed", 1),
        (1, &[Block, OverruleFinding, Commit, ONE, AimAt(PRODUCTION), ONE], "passed", 0),
        (1, &[Block, OverruleFinding, Commit, Block, Commit, AimAt(PRODUCTION)], "unreviewed", 2),
        (1, &[Block, Refute, AimAt(PRODUCTION)], "passed", 0),
        (1, &[Block, Commit, ONE, AimAt(PRODUCTION)], "passed", 0),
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
