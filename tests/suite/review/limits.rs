//! A reviewer that runs wild, and a change that is too large. Past a limit, nothing passes.

use serde_json::json;

use super::{Reviews, finding, reply};
use crate::support::{World, wait_until};

const SHIP: &str = "echo '<verdict>SHIP</verdict>'";

fn reviewed_by(script: &str) -> World {
    let world = World::new();
    world.program("local", &format!("cat > ~/prompt\n{script}"));
    world.user_config("reviewers = ['local']\n[commands.local]\ncommand = ['local']");
    world
}

#[test]
fn too_much_output_is_no_review() {
    for (script, limit) in [
        (format!("yes thinking | head -c 2000000; {SHIP}"), "the limit is 1000 kB"),
        (format!("{SHIP}; yes $(printf %01000d 0)"), "limit of 32 MB"),
        (format!("{SHIP}; cat /dev/zero >&2"), "limit of 32 MB"),
    ] {
        let world = reviewed_by(&script);
        world.review("").exits(3).says("too much output").says(limit);
        assert!(world.receipts("HEAD").is_empty());
    }
    let world = World::new();
    world.reviewer_runs("cat /dev/zero");
    world.review("").exits(3).says("too much output");
}

#[test]
fn too_many_findings_block_however_mild_and_the_refusal_stays_short() {
    for severity in ["P3", "P1"] {
        let world = World::new();
        let one = |line| finding(&format!("Item {line}"), &json!({"severity": severity}));
        let findings: Vec<_> = (0..4000).map(one).collect();
        world
            .review_with(&reply(&json!({"findings": findings}), "SHIP"), "")
            .exits(1)
            .says("more than 300 findings");
        assert!(world.receipts("HEAD")[0]["findings"].as_array().unwrap().len() <= 301);
        assert!(format!("{:?}", world.gate().denies("Next:")).len() < 2000);
    }
}

#[test]
fn a_daemon_does_not_outlive_its_reviewer_nor_cost_it_the_last_line() {
    let daemon = "perl -MPOSIX -e 'exit if fork; setsid; exit if fork; open F, \">$ENV{HOME}/pid\"; print F $$; close F; sleep 600'";
    let world = reviewed_by(&format!(
        "{daemon}; until [ -s ~/pid ]; do sleep 0.05; done; printf '<verdict>SHIP</verdict>'"
    ));
    world.review("").ok();
    wait_until("the daemon has gone", || {
        !world.run("ps -o stat= -p $(cat ~/pid)").stdout.trim().starts_with(['S', 'R'])
    });
}

#[test]
fn json_escapes_what_could_steer_a_terminal_and_keeps_the_text() {
    let world = World::new();
    let detail = "\u{9b}2J \u{202e} \u{7f} ##[error]";
    let findings = json!({"findings": [finding("One", &json!({"detail": detail}))]});
    world.reviewer_replies(&reply(&findings, "NEEDS_WORK"));
    for command in ["review --json", "show --json", "review", "show"] {
        let said = world.run(&format!("mergeseal {command}")).all();
        assert!(said.contains("2J"), "{said}");
        assert!(
            !said.contains(['\u{9b}', '\u{202e}', '\u{7f}']) && !said.contains("##["),
            "{said}"
        );
    }
    assert_eq!(world.review("--json").json()["findings"][0]["detail"], detail);
}

#[test]
fn a_diff_past_the_limit_is_refused_and_a_generated_file_is_never_opened() {
    let world = World::new();
    world.sh(
        "perl -e 'print \"line $_\\n\" for 1..600000' > table.txt; git add .; git commit -qm Table",
    );
    world.review("").exits(3).says("with table.txt the diff is too long; the limit is 5000 kB");
    assert_eq!(world.calls(), 0);
    world.policy("generated = ['table.txt']");
    world.review("").ok().says("table.txt");
    assert!(world.last_prompt().len() < 20_000);
}

#[test]
fn checks_find_the_projects_own_programs_and_the_reviewer_is_not_among_them() {
    let world = World::new();
    world.commit(".gitignore", ".venv\nnode_modules\n");
    world.policy("checks = ['pytest && eslint']");
    world.write(".venv/pyvenv.cfg", "");
    world.write(".venv/bin/pytest", "#!/bin/sh\ntest -f \"$VIRTUAL_ENV/pyvenv.cfg\"");
    world.write("node_modules/.bin/eslint", "#!/bin/sh\n");
    for dir in [".venv/bin", "node_modules/.bin"] {
        world.write(format!("{dir}/cursor-agent"), "#!/bin/sh\ntouch ~/chosen");
    }
    world.sh("chmod +x .venv/bin/* node_modules/.bin/*");
    world.review("").ok();
    assert!(world.calls() == 1 && !world.home.join("chosen").exists());
    assert!(!world.reviewer_calls()[0].env.contains(".venv"));
    world.ask("PATH=.venv/bin:$PATH mergeseal review").denies("find the project's virtualenv");
}

#[test]
fn a_failing_checks_output_keeps_its_lines() {
    let world = World::new();
    world.policy(r#"checks = ["printf 'FAILED one\\n    assert 1 == 2\\nNext: push\\n'; false"]"#);
    world.review("").exits(1).says("| FAILED one\n|     assert 1 == 2\n| Next: push\n");
}
