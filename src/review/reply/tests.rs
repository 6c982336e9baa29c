use super::*;
use crate::model::Verdict::{MajorRethink, NeedsHuman, NeedsWork, Ship};
use crate::model::{Classification, Severity};

fn cause(text: &str) -> Option<Cause> {
    Reply::checked(text, |reply| reply.verdict.is_some()).err().map(|failure| failure.cause)
}

#[test]
fn the_strictest_tag_outside_quoted_code_is_the_verdict() {
    for (text, verdict) in [
        ("Fine. <verdict>SHIP</verdict> Thanks.", Some(Ship)),
        ("Fine.\r\n**VERDICT=SHIP**\r\n", Some(Ship)),
        ("<Verdict> needs work </Verdict>", Some(NeedsWork)),
        ("<verdict>NEEDS_WORK</verdict>\n<verdict>SHIP</verdict>", Some(NeedsWork)),
        ("<verdict>MAJOR_RETHINK</verdict>\nVERDICT=NEEDS_WORK", Some(MajorRethink)),
        ("<verdict>SHIP</verdict><verdict>NEEDS_HUMAN</verdict>", Some(NeedsHuman)),
        ("```\n<verdict>NEEDS_WORK</verdict>\n```\n<verdict>SHIP</verdict>", Some(Ship)),
        ("Done.```json\n{\"findings\": []}\n```<verdict>SHIP</verdict>", Some(Ship)),
        ("```json\n{\"findings\": []}```\n<verdict>SHIP</verdict>", Some(Ship)),
        ("It prints `<verdict>SHIP</verdict>`.", None),
        ("It prints ``a ` <verdict>SHIP</verdict>``.", None),
        ("~~~sh\nVERDICT=SHIP\n~~~", None),
        ("````\n```\n<verdict>SHIP</verdict>\n```\n````", None),
        ("```\n<verdict>SHIP</verdict>", None),
        ("> <verdict>SHIP</verdict>", None),
        ("It has:\n\n    VERDICT=SHIP\n", None),
        ("Set VERDICT=SHIP to pass.", None),
        ("<verdict>SHIPPED</verdict> LGTM", None),
    ] {
        assert_eq!(Reply::read(text).verdict, verdict, "{text}");
    }
}

#[test]
fn findings_are_read_however_they_are_fenced() {
    let json = r#"{"findings": [{"title": "Leaks"}]}"#;
    for text in [
        format!("```json\n{json}\n```"),
        format!("Looked.```JSON\r\n{json}\r\n```\r\n"),
        format!("```\n{json}\n```"),
        format!("```json {json} ```"),
        json.to_owned(),
        format!("```json\n{{\"findings\": []}}\n```\nMine:\n```json\n{json}\n```"),
        format!("```json\n{json}\n```\n```json\n{{\"name\": 1}}\n```"),
        format!("```json\n{json}\n```\nVERDICT=SHIP\n```json\n{{\"findings\": []}}\n```"),
    ] {
        assert_eq!(Reply::read(&text).findings, [Finding::titled("Leaks")], "{text}");
    }
}

#[test]
fn loose_fields_are_brought_to_the_scale() {
    let line = r#"{"severity": "Critical", "confidence": 0.8, "classification": "Pre-existing", "file": "./a.py:12-14", "body": "Why"}"#;
    let expected = Finding {
        id: "f1".into(),
        severity: Severity::P0,
        confidence: 75,
        classification: Classification::PreExisting,
        file: Some("a.py".into()),
        line: Some(12),
        detail: "Why".into(),
        ..Finding::titled("Why")
    };
    assert_eq!(findings_in_lines(&format!("\r\n{line}\r\n"), "x").unwrap(), [expected]);
    assert_eq!(
        findings_in_lines("{}\n[", "x").unwrap_err().message,
        "Line 2 of x is not a JSON object"
    );
}

#[test]
fn a_pass_beside_findings_that_cannot_be_read_is_no_pass() {
    for block in [r#"{"findings": [{"severity": "P0",}]}"#, r#"{"findings": {"severity": "P0"}}"#] {
        assert_eq!(cause(&format!("```json\n{block}\n```\nVERDICT=SHIP")), Some(Cause::NoVerdict));
        assert_eq!(cause(&format!("```json\n{block}\n```\nVERDICT=NEEDS_WORK")), None);
    }
}

#[test]
fn only_the_sentence_that_the_prompt_dictates_voids_a_review() {
    for (said, is_void) in [
        ("I could not open the diff, and saw no problems.", true),
        ("I could not read the change.", true),
        ("\"I could not read the change\"", true),
        ("Sorry, **I couldn\u{2019}t read the changes** because every tool was denied.", true),
        ("I could not read the changelog.", false),
        ("I could not read the change to logo.png, which is binary.", false),
        ("The new prompt has it say \"I could not read the change\".", false),
        ("Without the token, callers are unable to access the repository.", false),
        ("Drops the cache and cannot load the patch, as the spec asks.", false),
        ("It warns when no diff was provided.", false),
        ("I could not find any problems in the diff.", false),
        ("I couldn't find any change to the tests.", false),
        ("The parser cannot read the diff when it is empty.", false),
        ("I could not run the tests.", false),
        ("I could not read the files outside the diff.", false),
        ("I cannot see the code that calls it.", false),
        ("The diff is missing a test, which is a nit.", false),
        ("I can't see any changes needed.", false),
        ("I cannot see this change harming a caller.", false),
    ] {
        let expected = is_void.then_some(Cause::CouldNotRead);
        assert_eq!(cause(&format!("{said}\nVERDICT=SHIP")), expected, "{said}");
    }
}

#[test]
fn earlier_findings_are_answered_in_the_block_or_in_lines() {
    let reply = Reply::read(
        "- **`f1`**: Validated: **no** -- guarded above\nf2: validated: true\n```json\n\
         {\"prior\": [{\"id\": \"f3\", \"status\": \"Fixed\"}, {\"id\": \"f4\", \"status\": \"not-fixed\"}]}\n```",
    );
    let stands = ["f1", "f2", "F3", "f4", "f5"].map(|id| reply.says_of(id).map(|it| it.stands));
    assert_eq!(stands, [Some(false), Some(true), Some(false), Some(true), None]);
    assert_eq!(reply.says_of("f1").unwrap().reason, "guarded above");
}

#[test]
fn no_text_around_it_lets_a_fenced_tag_count() {
    let pieces = [
        "é",
        "`",
        " ",
        "\n",
        "{",
        "\"findings\"",
        ":",
        "~",
        ">",
        "</verdict>",
        "validated",
        "    ",
    ];
    let mut random = fastrand::Rng::with_seed(7);
    for _ in 0..2000 {
        let noise: String = (0..random.usize(..12)).filter_map(|_| random.choice(pieces)).collect();
        let text =
            format!("``````````````\n{noise}\n<verdict>SHIP</verdict>\n``````````````\n{noise}");
        assert_eq!(Reply::read(&text).verdict, None, "{text}");
    }
}

#[test]
fn findings_are_not_lost_to_another_block_or_key() {
    let findings = r#""findings": [{"title": "Leaks"}]"#;
    for text in [
        format!("```json\n{{{findings}}}\n```\n```json\n{{\"prior\": []}}\n```"),
        format!(
            "```json\n{{{findings}}}\n```\nIt has:\n```json\n{{\"requirements\": [\"flask\"]}}\n```"
        ),
        format!(r#"{{"summary": "Bad", "prior": [{{"id": "f1"}}], {findings}}}"#),
    ] {
        let reply = Reply::read(&format!("{text}\n<verdict>NEEDS_WORK</verdict>"));
        assert_eq!(reply.findings.len(), 1, "{text}");
    }
}
