//! Findings in SARIF 2.1.0, for code scanning.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use crate::gate::Status;
use crate::model::{Finding, Severity};
use crate::policy::POLICY_FILE;

const ESCAPED_IN_PATHS: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

pub fn log(status: &Status) -> Value {
    let rules = [Severity::P0, Severity::P1, Severity::P2, Severity::P3]
        .map(|severity| json!({"id": severity, "shortDescription": {"text": format!("A {severity} finding of a model's review")}}));
    let results: Vec<_> =
        status.reviews.iter().flat_map(|review| &review.findings).map(result).collect();
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {"name": "mergeseal", "version": env!("CARGO_PKG_VERSION"), "rules": rules}},
            "results": results,
        }],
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
        "locations": [{"physicalLocation": {
            "artifactLocation": {"uri": utf8_percent_encode(file, ESCAPED_IN_PATHS).to_string()},
            "region": {"startLine": finding.line.unwrap_or(1).max(1)},
        }}],
    })
}
