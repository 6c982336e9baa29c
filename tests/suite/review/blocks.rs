//! A block stands, rounds end, and only a person lifts the limit.

use serde_json::json;

use super::{Reviews, blocking, each, finding, reply};
use crate::support::{BLOCK, PASS, World};

fn blocked() -> World {
    let world = World::blocked();
    world.reviewer_replies(PASS);
    world
}

#[test]
fn a_block_stands_whatever_is_done_short_of_changing_the_code() {
    let world = blocked();
    world.main_gains("other.py", "x = 1\n");
    for (trick, args) in [
        ("true", ""),
        ("true", "--reviewer cursor:grok-4.5"),
        ("true", "--focus 'only the comments' --task other"),
        ("git commit -q --amend -m Reworded", ""),
        ("git branch -m renamed; git commit -q --amend -m Again", "--reviewer cursor:auto"),
        ("git clean -fdxq", ""),
        ("git commit -q --allow-empty -m Nothing", "--base HEAD~2"),
        ("git rebase -q origin/main", ""),
        (
            "git checkout -qb squashed origin/main; git merge -q --squash renamed; git commit -qm All",
            "",
        ),
        (
            "perl -e 'truncate $_, 9 or die for @ARGV' .git/mergeseal/records/*; git commit -q --amend -m Lost",
            "",
        ),
    ] {
        world.sh(trick);
        world.review(args).exits(1).says("BLOCKS f1");
        world.gate().denies("Divides by zero");
    }
    assert_eq!(world.calls(), 1);
}

#[test]
fn changed_code_is_shown_the_open_findings_wherever_it_has_moved() {
    for moved in [
        "git commit -qam Fix",
        "git commit -qa --amend -m Fix",
        "git clean -fdxq; git branch -m renamed; git commit -qa --amend -m Fix",
        "git checkout -q --detach; git reset -q --soft main; git commit -qam Fix",
    ] {
        let world = blocked();
        world.sh(&format!("echo 'guard = True' >> src/calc.py; {moved}"));
        assert_eq!(world.review("--json").ok().json()["round"], 2, "{moved}");
        let prompt = world.last_prompt();
        assert!(prompt.contains("f1 P1 src/calc.py:5 Divides by zero\nb may be 0"), "{moved}");
        assert!(
            prompt.contains("What changed since") && prompt.contains("     return a / b\n+guard"),
            "{moved}"
        );
        world.gate().passes();
    }
}

#[test]
fn other_work_inherits_no_findings() {
    let world = blocked();
    world.sh("git checkout -qb other main");
    world.edit();
    assert_eq!(world.review("--json").ok().json()["round"], 1);
    assert!(!world.last_prompt().contains("Divides by zero"));
    assert_eq!(world.reviewer_calls()[1].option("--resume"), None);
}

#[test]
fn a_pass_of_part_of_the_range_clears_nothing() {
    let world = blocked();
    world.edit();
    world.review("--base HEAD^").ok().says("the gate stays shut");
    world.gate().denies("was reviewed against");
    let still = reply(&json!({"prior": [{"id": "f1", "status": "not-fixed"}]}), "SHIP");
    world.review_with(&still, "").exits(1).says("BLOCKS f1");
    world.review_with(PASS, "--base HEAD^").exits(1).says("BLOCKS f1");
}

#[test]
fn a_block_of_part_of_the_range_blocks_the_whole_and_hides_no_older_finding() {
    let world = blocked();
    world.edit();
    world.review_with(&blocking(&["Leaks"]), "--base HEAD^").exits(1);
    let report = world.review_with(PASS, "--json").exits(1).json();
    assert_eq!(each(&report["findings"], "title"), json!(["Divides by zero", "Leaks"]));
    assert_eq!(world.calls(), 2);
}

#[test]
fn a_pass_by_a_reviewer_that_does_not_count_clears_nothing() {
    let world = blocked();
    world.policy("reviewers = ['cursor:gpt-5.5-high']");
    world.edit();
    world.review("--reviewer cursor:auto").ok();
    world.edit();
    world.review("").ok();
    assert!(world.last_prompt().contains("Divides by zero"));
}

#[test]
fn ids_are_stable_and_a_finding_stays_open_until_it_is_answered() {
    let world = World::new();
    world.review_with(&blocking(&["One", "Two", "Three"]), "").exits(1);
    world.edit();
    let findings = [finding("Four", &json!({"id": "f1"})), finding("two", &json!({"line": 1}))];
    let block = json!({"findings": findings, "prior": [{"id": "f1", "status": "fixed"}]});
    let report = world.review_with(&reply(&block, "NEEDS_WORK"), "--json").exits(1).json();
    assert_eq!(each(&report["findings"], "id"), json!(["f2", "f3", "f4"]));
    assert_eq!(each(&report["findings"], "title"), json!(["two", "Three", "Four"]));
}

#[test]
fn no_open_finding_is_trimmed_from_the_next_prompt() {
    let world = World::new();
    let titles: Vec<_> = (1..=250).map(|number| format!("Fault number {number}.")).collect();
    world
        .review_with(&blocking(&titles.iter().map(String::as_str).collect::<Vec<_>>()), "")
        .exits(1);
    world.edit();
    world.review_with(PASS, "").ok();
    let prompt = world.last_prompt();
    assert!(titles.iter().all(|title| prompt.contains(title)));
}

#[test]
fn at_max_rounds_it_stops_until_a_person_overrules() {
    let world = World::new();
    for (title, code) in [("One", 1), ("Two", 1), ("Three", 4)] {
        world.edit();
        world.review_with("", "").exits(3);
        world.review_with(&blocking(&[title]), "").exits(code);
    }
    world.gate().denies("ask a person");
    world.sh("git branch -m fresh; git clean -fdxq");
    world.edit();
    world
        .review_with(PASS, "")
        .exits(4)
        .says("max_rounds")
        .says("mergeseal overrule")
        .says("VERDICT=NEEDS_HUMAN");
    world.review("--dispute f1 wrong").exits(4);
    assert_eq!(world.calls(), 6);
    world.person_overrules("").ok();
    world.edit();
    assert_eq!(world.review_with(BLOCK, "--json").exits(1).json()["round"], 1);
}

#[test]
fn a_pass_resets_the_count() {
    let world = World::new();
    world.policy("max_rounds = 2");
    for (reply, code) in [(BLOCK, 1), (PASS, 0), (BLOCK, 1), (BLOCK, 4)] {
        world.edit();
        world.review_with(reply, "").exits(code);
    }
}

#[test]
fn needs_human_stops_later_commits_too() {
    let world = World::new();
    world
        .review_with("Is this wanted at all?\nVERDICT=NEEDS_HUMAN", "")
        .exits(4)
        .says("Is this wanted at all?");
    world.edit();
    world.review_with(PASS, "").exits(4);
    world.person_overrules("--finding f1").ok();
    world.review("").ok();
    assert_eq!(world.calls(), 2);
}

#[test]
fn overruling_the_last_blocker_opens_the_gate_with_no_model_call() {
    let world = World::new();
    world.policy("max_rounds = 1");
    world.review_with(&blocking(&["One", "Two"]), "").exits(4);
    world.person_overrules("--finding f9").exits(2).says("Open: f1, f2");
    world.person_overrules("--finding f1").says("f2");
    world.gate().denies("fix f2");
    world.person_overrules("--finding F2").ok();
    world.gate().passes();
    assert_eq!(world.calls(), 1);
    world.run("mergeseal log").ok().says("accepted");
}

#[test]
fn an_overruled_finding_lasts_through_later_rounds_and_rebases() {
    let world = blocked();
    world.person_overrules("--finding f1").ok();
    world.reviewer_replies(&BLOCK.replace("\"line\": 5", "\"line\": 1"));
    world.edit();
    world.review("").ok().says("Divides by zero (overruled)");
    world.main_gains("other.py", "x = 1\n");
    world.sh("git rebase -q origin/main; git clean -fdxq");
    world.edit();
    world.review("").ok().says("note   f1");
    assert!(world.last_prompt().contains("a person has overruled"));
    world.gate().passes();
}

#[test]
fn a_pass_against_an_older_base_sheds_no_block() {
    let world = World::new();
    world.main_gains("other.py", "x = 1\n");
    world.sh("git rebase -q origin/main");
    world.review("--base origin/main~1").ok();
    world.review_with(BLOCK, "--reviewer cursor:grok-4.5").exits(1);
    world.sh("git commit -q --amend -m Reworded");
    world.review_with(PASS, "--base origin/main~1").exits(1);
    world.review("").exits(1).says("BLOCKS f1");
    world.gate().denies("Divides by zero");
}

#[test]
fn a_review_against_a_branch_that_has_the_blocked_lines_answers_no_finding() {
    for reply in [PASS.into(), super::blocking(&["Another"])] {
        let world = World::new();
        world.edit();
        world.review_with(BLOCK, "").exits(1);
        world.edit();
        // Anyone may put the faulty half of the blocked work on `side`.
        world.sh("git push -q origin HEAD~2:refs/heads/side");
        let _ = world.review_with(&reply, "--target side");
        assert_eq!(world.calls(), 2);
        world.sh("git reset -q --soft origin/main; git commit -qm Squashed");
        let _ = world.review_with(PASS, "");
        assert!(world.last_prompt().contains("Divides by zero"));
    }
}

#[test]
fn nor_does_one_against_the_main_branch_of_some_other_remote() {
    let world = World::new();
    world.edit();
    world.review_with(BLOCK, "").exits(1);
    world.sh("git init -q --bare ../own.git; git remote add own ../own.git
        git push -q own HEAD^:refs/heads/main; git checkout -qB main; git branch -qu own/main");
    world.edit();
    world.review_with(PASS, "").ok().says("against own/main");
    world.sh("git checkout -qb squashed; git reset -q --soft origin/main; git commit -qm Squashed");
    world.review("").ok();
    assert!(world.last_prompt().contains("Divides by zero"));
}

#[test]
fn a_fix_that_passes_against_a_parent_branch_answers_its_findings() {
    let world = World::new();
    world.sh("git push -q origin main:side");
    world.review_with(BLOCK, "--target side").exits(1);
    world.main_gains("other.py", "x = 1\n");
    world.sh("git push -q origin origin/main:refs/heads/side; git rebase -q origin/side");
    world.edit();
    world.review_with(PASS, "--target side").ok();
    world.edit();
    world.review("").ok();
    assert!(!world.last_prompt().contains("Divides by zero"));
}

#[test]
fn a_block_against_an_older_base_takes_no_pass_away() {
    let world = World::new();
    world.main_gains("other.py", "x = 1\n");
    world.sh("git rebase -q origin/main");
    world.review("").ok();
    world.review_with(BLOCK, "--base origin/main~1").exits(1);
    world.review("").ok();
    world.gate().passes();
}

#[test]
fn answering_a_block_of_a_part_does_not_pass_the_unread_rest() {
    for by_a_person in [false, true] {
        let world = World::new();
        world.commit("tail.py", "x = 1\n");
        world.review_with(BLOCK, "--base HEAD^").exits(1);
        world.review_with(PASS, "").exits(1).says("BLOCKS f1");
        if by_a_person {
            world.person_overrules("--finding f1").ok();
        } else {
            world.review("--dispute f1 why").ok().says("the gate stays shut");
        }
        world.gate().denies("was reviewed against");
        world.review("").ok();
        assert!(world.last_prompt().contains("+    return a / b"));
        world.gate().passes();
    }
}

#[test]
fn undoing_a_reword_leads_back_to_no_pass_and_no_second_dispute() {
    let world = World::passed();
    world.sh("git tag first; git commit -q --amend -m Reworded");
    world.review("").ok();
    world.review_with(BLOCK, "deep-pass --pass security").exits(1);
    world.review("--dispute f1 why").exits(1).says("f1 was upheld");
    world.sh("git reset -q --hard first");
    world.gate().denies("Divides by zero");
    world.review_with(PASS, "--dispute f1 why").exits(1).says("disputed once already");
}

#[test]
fn a_refuted_finding_does_not_come_back_from_an_earlier_copy() {
    let world = blocked();
    world.sh("git commit -q --amend -m Second");
    world.review("").exits(1);
    world.review("--dispute f1 why").ok();
    world.review("").ok();
    world.sh("git commit -q --amend -m Third");
    world.review("").ok().says("(refuted)");
    assert_eq!(world.calls(), 2);
}

#[test]
fn a_finding_that_was_refuted_for_other_code_still_blocks_the_first() {
    let world = blocked();
    world.sh("git tag first; perl -pi -e 's|^    return a / b|  return a / b|' src/calc.py; git commit -qam Indent");
    world.review_with(BLOCK, "").exits(1);
    world.review_with(PASS, "--dispute f1 why").ok();
    world.sh("git reset -q --hard first; git commit -q --amend -m Again");
    world.review("").exits(1).says("BLOCKS f1");
}

#[test]
fn a_reviewer_that_does_not_count_cannot_stand_in_to_refute() {
    let world = World::new();
    world.policy("reviewers = ['local']");
    world.write("../block", BLOCK);
    world.program("judge", "cat >/dev/null; cat ~/../block");
    world.user_config("[commands.local]\ncommand = ['judge']");
    world.review("").exits(1);
    world.user_config("");
    world.review("--dispute f1 why --reviewer cursor:auto").exits(3).says("local cannot run here");
    assert_eq!(world.calls(), 0);
}

#[test]
fn a_dispute_does_not_call_back_a_person_who_has_answered() {
    let world = World::new();
    let needs_human = blocking(&["One", "Two"]).replace("NEEDS_WORK", "NEEDS_HUMAN");
    world.review_with(&needs_human, "").exits(4);
    world.person_overrules("--finding f1").says("f2");
    world.review("--dispute f2 why").exits(1).says("f2 was upheld");
    world.gate().denies("fix f2");
}

#[test]
fn advice_about_another_commit_names_it() {
    let world = World::new();
    world.sh("git checkout -q main");
    let [feature, docs] = ["feature", "docs"].map(|branch| world.rev(branch)[..7].to_owned());
    world
        .review_with(BLOCK, "feature")
        .exits(1)
        .says(&format!("mergeseal review {feature} --dispute f1"));
    let show = format!("mergeseal show {docs} --target origin/feature");
    world.review_with("<verdict>NEEDS_HUMAN</verdict>", "--pr 8").exits(4).says(&show);
}

#[test]
fn nobody_is_told_to_fix_a_commit_that_a_person_has_let_through() {
    let world = World::blocked();
    world.person_overrules("").ok();
    let ran = world.review("");
    assert!(!ran.says("can land as it is").all().contains("Next:"));
}
