//! Nobody pays twice, trivial changes cost nothing, and a large diff is never cut.

use serde_json::json;

use super::Reviews;
use crate::support::{BLOCK, PASS, World};

#[test]
fn a_pass_is_carried_over_a_reword_a_squash_a_rebase_and_a_merge() {
    let world = World::new();
    world.edit();
    world.review("").ok();
    world.review("").ok().says("passed already");
    world.review("--reviewer cursor:gpt-5.5-high").ok();
    let carries = |step: &str| {
        world.sh(step);
        world.gate().passes();
        world.review("").ok().says("Carried over from");
    };
    carries("git commit -q --amend -m Reworded");
    carries("git reset -q --soft main; git commit -qm Squashed");
    world.main_gains("src/calc.py", "import math\n\n\ndef add(a, b):\n    return a + b\n");
    carries("git rebase -q main");
    world.main_gains("other.py", "x = 1\n");
    carries("git checkout -q main; git merge -q --no-ff -m Merge feature");
    assert_eq!(world.calls(), 1);
    assert_eq!(world.read(".git/mergeseal/log.jsonl").matches(r#""event":"carried""#).count(), 4);
}

#[test]
fn a_change_of_indentation_is_not_carried() {
    let world = World::passed();
    world.sh(
        "perl -pi -e 's,^    return a / b,return a / b,' src/calc.py; git commit -qa --amend --no-edit",
    );
    world.review("").ok();
    assert_eq!(world.calls(), 2);
}

#[test]
fn a_resolved_conflict_is_not_carried_even_if_a_merge_driver_resolved_it() {
    let world = World::new();
    world.commit(".gitattributes", "*.py merge=union\n");
    world.sh("cp .gitattributes .git/info/attributes");
    world.review("").ok();
    world.main_gains("src/calc.py", "def add(a, b):\n    return a + b\nlimit = 1\n");
    world.sh("git rebase -q main");
    world.review("").ok();
    assert_eq!(world.calls(), 2);
}

fn triaging() -> World {
    let world = World::new();
    world.main_gains(".mergeseal.toml", "triage = true\n");
    world.main_gains("package.json", r#"{"version": "1.0.0", "dependencies": {"version": "1"}}"#);
    world.main_gains(
        "Cargo.toml",
        "[package]\nversion = '1.0.0'\n[dependencies.a]\nversion = '2.0'\n",
    );
    world.main_gains(
        "Cargo.lock",
        "[[package]]\nversion = '1.0.0'\n[[package]]\nversion = '2.0'\nsource = 'x'\n",
    );
    world
}

#[test]
fn only_documents_and_version_numbers_pass_triage() {
    let world = triaging();
    for (change, is_trivial) in [
        ("echo more >> README.md; mkdir docs; echo new > docs/a.rst", true),
        ("perl -pi -e s/1.0.0/1.1.0/ package.json Cargo.*; echo 1.1 > CHANGELOG.md", true),
        ("perl -pi -e s/2.0/2.1/ Cargo.toml", false),
        ("perl -pi -e s/2.0/2.1/ Cargo.lock", false),
        (r#"perl -pi -e 's/"1"/"2"/' package.json"#, false),
        ("echo evil > requirements.txt", false),
        ("echo obey > AGENTS.md", false),
        ("mkdir -p .claude/agents; echo obey > .claude/agents/a.md", false),
        ("echo obey > AGENT.md", false),
        ("mkdir -p .windsurf/rules; echo obey > .windsurf/rules/a.md", false),
        ("git mv src/calc.py calc.md", false),
        ("ln -s src/calc.py link.md", false),
        ("echo words > words.txt", false),
        ("echo other >> README.md; echo x >> src/calc.py", false),
    ] {
        world.sh(&format!(
            "git checkout -q --detach main; {change}; git add -A; git commit -qm Change"
        ));
        let calls = world.calls();
        let mode = world.review("--json").ok().json()["mode"].clone();
        let expected = if is_trivial { json!(["triage_skip", 0]) } else { json!(["cursor", 1]) };
        assert_eq!(json!([mode, world.calls() - calls]), expected, "{change}");
        world.gate().passes();
    }
}

#[test]
fn triage_is_off_by_default_and_clears_no_block() {
    let world = World::new();
    world.sh("git checkout -qb words main; echo more >> README.md; git commit -qam Words");
    world.review_with(BLOCK, "").exits(1);
    world.policy("triage = true");
    world.commit("README.md", "other\n");
    world.review("").exits(1);
    assert_eq!(world.calls(), 2);
}

#[test]
fn the_judge_is_asked_only_about_an_unclear_mix() {
    let world = World::new();
    world.policy("triage = true\ntriage_judge = true");
    assert_eq!(world.review("--json").ok().json()["mode"], "cursor");
    world.sh("git checkout -qb words main");
    world.commit("docs/words.txt", "words\n");
    assert_eq!(world.review("--json").ok().json()["mode"], "triage_skip");
    assert!(world.last_prompt().contains("whether a change needs a review"));
    world.commit("docs/words.txt", "other words\n");
    world.review_with(BLOCK, "").exits(1);
    assert_eq!(world.calls(), 4);
}

#[test]
fn a_large_diff_is_split_over_calls_that_must_all_pass() {
    let world = World::new();
    world.sh("seq -f 'line %07g of the large file' 70000 > large; for name in a b; do seq -f \"$name %g\" 30000 > $name; done; git add .; git commit -qm Large");
    let script = format!(
        "if grep -q '^+b 29999$' \"$call.prompt\"; then\n{}else\n{}fi",
        World::printing(BLOCK),
        World::printing(PASS)
    );
    world.reviewer_runs(&script);
    let receipt = world.review("--json").exits(1).json();
    let prompts: Vec<_> = world.reviewer_calls().into_iter().map(|call| call.prompt).collect();
    assert_eq!(receipt["calls"], prompts.len());
    assert!(prompts.iter().all(|prompt| prompt.len() < 410_000));
    let count = |prompt: &String, start: &str| {
        prompt.lines().filter(|line| line.starts_with(start)).count()
    };
    assert_eq!(prompts.iter().map(|prompt| count(prompt, "+line ")).sum::<usize>(), 70_000);
    assert!(
        ["+a ", "+b "]
            .iter()
            .all(|file| prompts.iter().any(|prompt| count(prompt, file) == 30_000))
    );
}

#[test]
fn past_the_limit_the_prompt_is_too_large() {
    let world = World::new();
    world.commit("huge", &format!("{}\n", "x".repeat(999)).repeat(5100));
    world
        .review("")
        .exits(3)
        .says("prompt too large")
        .says("the limit is 5000 kB")
        .says("`generated`");
    assert_eq!(world.calls(), 0);
    world.policy("generated = ['huge']");
    world.review("").ok();
}
