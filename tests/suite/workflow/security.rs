//! `map-security`

use serde_json::{Value, json};

use crate::support::Host::Cursor;
use crate::support::play::{PUSH, Play};

/// Of `api/login|sqli|db.query|high`, as the MAP engine computes it.
const FINGERPRINT: &str = "400e66f7a702b090";

fn injection(severity: &str) -> Value {
    json!({"asset": "api/login", "vuln_class": "sqli", "sink": "db.query", "exploitability": "high", "severity": severity})
}

fn queued(play: &Play) -> Vec<Value> {
    play.state("security-queue")["pending_findings"]
        .as_array()
        .unwrap()
        .iter()
        .map(|finding| finding["fingerprint"].clone())
        .collect()
}

#[test]
fn an_audit_queues_each_serious_finding_once_until_it_is_verified() {
    let play = Play::at("map-security", "hunt");
    play.with_subagent(Cursor, "hunter-auth", |hunter| {
        hunter.writes("src/calc.py").denies("reads only");
    });
    let others = [
        json!({"asset": "web", "vulnerability_class": "xss", "severity": "Medium"}),
        json!({"asset": "cli", "vuln_class": "rce", "severity": "P0", "verified": true}),
    ];
    play.set(
        "reports/hunt",
        &json!({"findings": [injection("low"), injection("High"), others[0], others[1]]}),
    );
    play.advance("triage").ok();
    assert_eq!(queued(&play), [FINGERPRINT]);
    play.run(&format!("echo '{}' | mergeseal flow findings -", injection("critical")))
        .ok()
        .says("3 findings, 1 queued");
    assert!(
        play.stop(Cursor, 0).unwrap().contains(&format!("{FINGERPRINT} critical api/login sqli"))
    );

    play.advance("poc").ok();
    play.with_subagent(Cursor, "poc-exploit", |poc| {
        poc.writes(".review/poc/sqli.py").passes();
        poc.runs("python3 .review/poc/sqli.py").passes();
    });
    play.run("mergeseal flow findings --verified 0123")
        .exits(2)
        .says("No finding has the fingerprint");
    play.run(&format!("mergeseal flow findings --verified {FINGERPRINT}")).ok();
    play.advance("report").ok();
    assert!(queued(&play).is_empty());
    assert_eq!(play.stop(Cursor, 0), None);
    play.code(Cursor);
}

#[test]
fn a_queue_written_by_hand_is_deduplicated_and_bad_findings_are_refused() {
    let play = Play::at("map-security", "report");
    play.set("security-queue", &json!({"pending_items": [injection("high"), injection("high")]}));
    assert!(play.stop(Cursor, 0).unwrap().contains("1 open item"));
    play.run("echo '[{\"asset\": \"a\"}]' | mergeseal flow findings -")
        .exits(2)
        .says("Finding 1 lacks");
    play.run("yes | mergeseal flow findings -").exits(2).says("larger than 4 MiB");
    assert_eq!(queued(&play), [FINGERPRINT]);
    play.run(&format!("mergeseal flow findings --refuted {FINGERPRINT}")).ok().says("0 queued");
}

#[test]
fn reports_alone_land_and_anything_else_needs_a_review() {
    let play = Play::new();
    play.sh("git checkout -qb audit main; mkdir -p .review/reports; echo x > .review/reports/a.md; git add .; git commit -qm Report");
    play.ask(PUSH).denies("has no review");
    play.sh("mergeseal flow start map-security");
    play.edit("config", "scope_paths", json!(["src/"]));
    play.ask(PUSH).passes();
    play.ask("gh pr merge 7").denies("has no review");

    play.commit("src/calc.py", "fixed\n");
    play.ask(PUSH).denies("has no review");
    play.sh("mergeseal review");
    play.ask(PUSH).passes();
}

#[test]
fn a_hunters_bare_list_counts_for_its_own_audit_and_a_broken_one_is_named() {
    let play = Play::at("map-security", "hunt");
    play.set("reports/injection", &json!([injection("High (CVSS 8.1)")]));
    play.set("reports/totals", &json!({"findings": 3}));
    play.advance("triage").ok();
    assert_eq!(queued(&play), [FINGERPRINT]);

    play.write(".review/reports/auth.json", "{\"findings\": [],}");
    play.run("mergeseal flow findings").exits(2).says("auth.json is not valid");
    play.sh(
        "rm .review/reports/auth.json; mergeseal flow finish; mergeseal flow start map-security",
    );
    play.run("mergeseal flow findings").ok().says("0 findings");
    assert_eq!(play.sh("ls .review/reports/*.json"), ".review/reports/totals.json");
}

#[test]
fn findings_that_bring_their_own_fingerprints_are_told_apart_by_them() {
    let play = Play::at("map-security", "hunt");
    let findings = [("aa", "api"), ("bb", "api"), ("AA", "the api")].map(|(print, asset)| {
        json!({"fingerprint": print, "asset": asset, "vuln_class": "sqli", "severity": "high"})
    });
    play.set("security-queue", &json!({"pending_findings": findings}));
    play.advance("triage").ok();
    assert_eq!(queued(&play), ["aa", "bb"]);
}

#[test]
fn what_was_queued_by_hand_can_be_taken_out_by_hand_but_a_reported_finding_cannot() {
    let play = Play::at("map-security", "report");
    play.set("security-queue", &json!({"pending_findings": [injection("high")]}));
    assert!(play.stop(Cursor, 0).is_some());
    play.set("security-queue", &json!({"pending_findings": []}));
    assert_eq!(play.stop(Cursor, 0), None);

    play.run(&format!("echo '{}' | mergeseal flow findings -", injection("high"))).ok();
    play.sh("rm .review/security-queue.json");
    assert!(play.stop(Cursor, 0).unwrap().contains(FINGERPRINT));
}

#[test]
fn findings_with_one_id_are_told_apart_and_a_merged_one_keeps_its_places() {
    let play = Play::at("map-security", "triage");
    let at = |line: u32| {
        let mut finding = injection("high");
        (finding["id"], finding["file"], finding["line"]) =
            ("1".into(), "a.py".into(), line.into());
        finding
    };
    let other = json!({"id": "1", "asset": "cli", "vuln_class": "rce", "severity": "P0"});
    play.set("reports/hunt", &json!([at(3), at(90), other]));
    play.sh("mergeseal flow findings");
    play.run("mergeseal flow findings")
        .ok()
        .says(&format!("{FINGERPRINT} high a.py:3, a.py:90 sqli"));
    play.run("mergeseal flow findings --refuted 1").exits(2).says("Several findings");
    assert_eq!(queued(&play).len(), 2);
}

#[test]
fn a_scope_is_recorded_from_the_top_and_must_lie_in_the_repository() {
    let play = Play::new();
    play.sh("ln -s ../home out");
    for (scope, why) in [
        ("../home", "leads outside"),
        ("out", "leads outside"),
        ("src/*/../../..", "leads outside"),
        ("src,scr", "`scr` does not exist"),
    ] {
        play.run(&format!("mergeseal flow start map-security --scope '{scope}'"))
            .exits(2)
            .says(why);
    }
    play.run("mergeseal flow start multi-agent-pr --scope src").exits(2).says("has no scope");
    assert!(!play.has("config"));

    play.run("cd src; mergeseal flow start map-security --scope './,../README.md,**/*.py'")
        .ok()
        .says("Scope: src, README.md, src/**/*.py");
    assert_eq!(play.state("config")["scope_paths"], json!(["src", "README.md", "src/**/*.py"]));
    play.ask(PUSH).denies("has no review");

    for by_hand in [json!(["../home"]), json!("/etc"), json!([3])] {
        play.edit("config", "scope_paths", by_hand);
        play.advance("hunt").exits(1).says("Next: correct scope_paths");
    }
    play.sh(
        "mergeseal flow finish; mergeseal flow start map-security; mergeseal flow advance hunt",
    );
}

#[test]
fn an_earlier_audits_report_is_not_taken_for_this_ones_or_written_over() {
    let play = Play::new();
    let mut written = Vec::new();
    for _ in 0..2 {
        play.sh("mergeseal flow start map-security");
        let next = play.advance("report --json").ok().json()["next"].as_str().unwrap().to_owned();
        let path = next.strip_prefix("write ").unwrap().split(',').next().unwrap().to_owned();
        assert!(!written.contains(&path));
        play.write(&path, "Nothing was found.");
        play.run("mergeseal status").says("Next: mergeseal review");
        play.sh("mergeseal flow finish");
        written.push(path);
    }
}

#[test]
fn a_serious_finding_is_queued_though_it_lacks_a_key_or_a_list() {
    let play = Play::at("map-security", "triage");
    let bare = json!([{"title": "Injection", "severity": "Critical", "file": "src/calc.py"}]);
    play.write(".review/reports/a.json", bare.to_string());
    play.write(".review/reports/b.json", injection("high").to_string());
    play.sh("mergeseal flow findings");
    assert_eq!(queued(&play).len(), 2);
}
