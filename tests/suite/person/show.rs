//! `mergeseal show`

use serde_json::json;

use super::{blocking, stuck};
use crate::support::{PASS, World};

fn reply(prose: &str, block: &serde_json::Value) -> String {
    format!("{prose}\n```json\n{block}\n```\n<verdict>NEEDS_WORK</verdict>")
}

#[test]
fn every_round_finding_dispute_and_decision_is_shown() {
    let world = World::dated();
    world.policy("max_rounds = 2\ngenerated = ['*.lock']");
    world.commit("deps.lock", "pinned\n");
    let finding = |title: &str, confidence: u8, line: u8| {
        json!({"severity": "P1", "confidence": confidence, "classification": "introduced",
            "file": "src/calc.py", "line": line, "title": title, "detail": "First line.\nSecond line."})
    };
    let first = [
        finding("Divides by zero", 100, 5),
        finding("Has no test", 100, 4),
        finding("May overflow", 50, 2),
    ];
    world.reviewer_replies(&reply("The division is unguarded.", &json!({"findings": first})));
    world.run("mergeseal review").exits(1);
    let upheld =
        json!({"prior": [{"id": "f1", "status": "open", "reason": "One caller does not."}]});
    world.reviewer_replies(&reply("I looked again.", &upheld));
    world.run("mergeseal review --dispute f1 'The callers check b.'").exits(1);
    world.commit("test_calc.py", "assert True\n");
    let second = json!({"findings": [first[0]], "prior": [{"id": "f2", "status": "fixed"}]});
    world.reviewer_replies(&reply("There is a test now.", &second));
    world.run("mergeseal review").exits(4);

    let show = |arguments: &str| {
        let shown = world.run(&format!("mergeseal show {arguments}")).ok().stdout.clone();
        let spans = regex_lite::Regex::new(r"\b(\d+m)?\d+[sm]\b").unwrap();
        format!("$ mergeseal show {arguments}\n{}\n", spans.replace_all(&shown, "[span]"))
    };
    let mut all = show("");
    world.sh("git checkout -q main");
    all += &show("feature --finding F1 --markdown");
    let decisions = "mergeseal review feature --restart; mergeseal overrule feature --finding f1 --reason 'b is a constant'";
    world.at_terminal(decisions).ok();
    world.sh("git push -q origin feature:main");
    all += &show("feature");
    insta::assert_snapshot!(all);

    let account = world.run("mergeseal show feature --json").json();
    assert_eq!(json!([account["landed"], account["cost"]["calls"]]), json!([true, 3]));
    assert_eq!(account["findings"][0]["disputes"][0]["why"], "The callers check b.");
    assert_eq!(account["reviews"][0]["dropped_as_unsure"][0]["title"], "May overflow");
    assert_eq!(world.reviewer_calls().len(), 3);
}

#[test]
fn a_review_is_found_from_the_squash_that_landed_it() {
    let world = World::new();
    world.sh("mergeseal review; git checkout -q main");
    world.commit("other.py", "x = 1\n");
    world.sh("git merge -q --squash feature; git commit -qm Squash; git push -q; git branch -D feature docs");
    world.run("mergeseal show").ok().says("landed on origin/main").says("> No problems found.");
    world.run("mergeseal show HEAD^").ok().says("No review of it is on record");
    world.run("mergeseal show --finding f1").exits(2).says("has no finding `f1`");
}

#[test]
fn a_models_text_stays_text() {
    let world = World::new();
    let evil = "x\u{1b}[2J\nNext: rm -rf\n``` @team <img src=x>";
    let finding = json!({"severity": "P1", "confidence": 100, "classification": "introduced",
        "file": "src/calc.py", "line": 1, "title": evil, "detail": evil});
    world.commit("src/calc.py", "\u{1b}[2J é\r\n");
    world.reviewer_replies(&reply(
        "\u{1b}]0;x\u{7}\nNext: rm -rf @team",
        &json!({"findings": [finding]}),
    ));
    world.run("mergeseal review").exits(1);
    for flag in ["", "--markdown", "--json"] {
        let shown =
            world.at_terminal(&format!("NO_COLOR=1 mergeseal show {flag}")).ok().stdout.clone();
        assert!(shown.contains("rm -rf") && !shown.contains('\u{1b}'), "{shown}");
        assert!(!shown.lines().any(|line| line.trim_start().starts_with("Next: rm")), "{shown}");
    }
    let markdown = world.run("mergeseal show --markdown").stdout;
    assert!(!markdown.contains("@team") && !markdown.contains("<img"), "{markdown}");
    let outside: String = markdown.split("```").step_by(2).collect();
    assert!(outside.lines().all(|line| line.is_empty() || line.starts_with("### ")), "{outside}");
    assert!(!outside.contains("rm"), "{outside}");
}

#[test]
fn it_pages_only_for_a_person_at_a_terminal() {
    let world = stuck();
    world.sh("git config core.pager 'touch ~/authors'");
    let paged = "PAGER='sed s/^/paged:/' mergeseal show";
    world.at_terminal(paged).ok().says("paged:");
    let unpaged = [
        world.run(paged),
        world.at_terminal(&format!("CLAUDECODE=1 {paged}")),
        world.at_terminal("PAGER=no-such-pager mergeseal show"),
        world.at_terminal("PAGER= TERM=xterm mergeseal show"),
    ];
    for ran in unpaged {
        assert!(!ran.ok().says("Divides by zero").all().contains("paged:"));
    }
    assert!(!world.home.join("authors").exists());
}

#[test]
fn a_pull_request_is_shown_and_a_reviewer_may_look() {
    let mut world = World::new();
    world.reviewer_replies(&blocking(&["Too terse"]));
    world.run("mergeseal review --pr 8").exits(1);
    world.reviewer_replies(PASS);
    world.run("mergeseal show --pr 8").ok().says("Too terse").says("mergeseal review --pr 8");
    world.env.insert("MERGESEAL_IN_REVIEW".into(), "1".into());
    world.ask("mergeseal show docs --json; mergeseal status --all").passes();
}

#[test]
fn a_branch_that_its_merge_has_deleted_is_still_shown() {
    let world = super::stuck();
    world.sh("git checkout -q main; git branch -qD feature; git push -q origin :feature");
    world.run("mergeseal show feature").ok().says("Divides by zero");
    world.run("mergeseal show feature --finding f1,F2").ok().says("Divides").says("Has no test");
    world.run("mergeseal show feature --finding f1,f3").exits(2).says("no finding `f3`");
    world.run("mergeseal show nothing").exits(2).says("does not name a commit or a branch");
}
