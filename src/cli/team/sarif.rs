//! Findings in SARIF 2.1.0, for code scanning.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use crate::gate::Status;
use crate::model::{Finding, Severity, text};
use crate::policy::POLICY_FILE;

const ESCAPED_IN_PATHS: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

/// Code scanning shows no more than this many.
const MOST_RESULTS: usize = 5000;

pub fn log(status: &Status) -> Value {
    let rules = [Severity::P0, Severity::P1, Severity::P2, Severity::P3].map(rule);
    let mut findings: Vec<_> = status.reviews.iter().flat_map(|review| &review.findings).collect();
    findings.sort_by_key(|finding| !finding.blocking);
    let results: Vec<_> = findings.into_iter().take(MOST_RESULTS).map(result).collect();
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {"name": "mergeseal", "version": env!("CARGO_PKG_VERSION"), "rules": rules}},
            "results": results,
        }],
    })
}

/// GitHub requires all three texts.
fn rule(severity: Severity) -> Value {
    let full = format!(
        "A second model reviewed the change, and rated this {severity} on a scale from P0, the gravest, to P3."
    );
    json!({
        "id": severity,
        "shortDescription": {"text": format!("A {severity} finding of a model's review")},
        "fullDescription": {"text": full},
        "help": {"text": "Read the review with `mergeseal show`. If the finding blocks, fix it or dispute it, and publish the new verdict."},
    })
}

fn result(finding: &Finding) -> Value {
    // In a SARIF message, brackets make a link and braces a placeholder.
    let message = format!("{}\n{}", finding.title, finding.detail);
    let message = [('\\', "\\\\"), ('[', "\\["), (']', "\\]"), ('{', "{{"), ('}', "}}")]
        .iter()
        .fold(message.trim().to_owned(), |message, (mark, escaped)| {
            message.replace(*mark, escaped)
        });
    // GitHub refuses a result that has no location.
    let file = finding.file.as_deref().unwrap_or(POLICY_FILE).trim_start_matches('/');
    json!({
        "ruleId": finding.severity,
        "level": if finding.blocking { "error" } else { "note" },
        "message": {"text": message},
        // Without it, each upload makes a new alert of a finding whose line has moved.
        "partialFingerprints": {
            "primaryLocationLineHash": text::digest(&format!("{file} {}", finding.title)) + ":1",
        },
        "locations": [{"physicalLocation": {
            "artifactLocation": {"uri": utf8_percent_encode(file, ESCAPED_IN_PATHS).to_string()},
            "region": {"startLine": finding.line.unwrap_or(1).max(1)},
        }}],
    })
}
