//! Reads a finding as models really write one. What is left out is taken at its most serious.

use std::fmt::Display;

use serde_json::Value;

use crate::model::{Classification, Error, Finding, Result, Severity, text};

pub fn read(item: &Value) -> Option<Finding> {
    if let Some(title) = item.as_str() {
        return Some(Finding::titled(text::line(title)));
    }
    item.as_object()?;
    let details = ["detail", "body", "description", "suggested_fix", "suggestion"];
    let detail = details.iter().filter_map(|key| word(&item[key])).collect::<Vec<_>>().join("\n");
    let title = first_word(item, &["title", "summary", "message"]);
    let title = title.or_else(|| Some(text::clip(detail.lines().next()?, 120).into()));
    let path = first_word(item, &["file", "path"]);
    let (file, line_in_path) = match path.as_ref().and_then(|path| path.rsplit_once(':')) {
        Some((file, line)) if leading_number(line).is_some() => {
            (Some(file.to_owned()), leading_number(line))
        }
        _ => (path, None),
    };
    Some(Finding {
        id: word(&item["id"]).unwrap_or_default(),
        severity: severity(&item["severity"]),
        confidence: confidence(&item["confidence"]),
        classification: match token(&item["classification"]).as_str() {
            "preexisting" => Classification::PreExisting,
            _ => Classification::Introduced,
        },
        file: file.map(|file| file.trim_start_matches("./").to_owned()),
        line: word(&item["line"]).and_then(|line| leading_number(&line)).or(line_in_path),
        detail,
        ..Finding::titled(text::line(&title.unwrap_or_default()))
    })
}

/// Reads a file of findings, one JSON object on each line. One with no id is `f1`, `f2` and so on.
pub fn findings_in_lines(text: &str, name: impl Display) -> Result<Vec<Finding>> {
    let mut findings = Vec::new();
    for (index, line) in text.lines().enumerate().filter(|(_, line)| !line.trim().is_empty()) {
        let json = serde_json::from_str(line).ok().filter(Value::is_object);
        let mut finding = json.as_ref().and_then(read).ok_or_else(|| {
            Error::usage(format!("Line {} of {name} is not a JSON object", index + 1))
                .hint(r#"Give one finding on each line: {"id": "f1", "file": "a.py", "line": 5, "title": "..."}"#)
        })?;
        if finding.id.is_empty() {
            finding.id = format!("f{}", findings.len() + 1);
        }
        findings.push(finding);
    }
    Ok(findings)
}

/// Returns a string or a number as text, unless it is blank.
pub fn word(value: &Value) -> Option<String> {
    let text =
        value.as_str().map(str::to_owned).or_else(|| Some(value.as_number()?.to_string()))?;
    Some(text.trim().to_owned()).filter(|text| !text.is_empty())
}

pub fn first_word(item: &Value, keys: &[&str]) -> Option<String> {
    keys.iter().find_map(|key| word(&item[key]))
}

/// Returns a value's letters and digits, in lower case.
pub fn token(value: &Value) -> String {
    word(value).unwrap_or_default().replace(|c: char| !c.is_alphanumeric(), "").to_lowercase()
}

fn severity(value: &Value) -> Severity {
    match token(value).as_str() {
        "p0" | "0" | "critical" | "blocker" => Severity::P0,
        "p2" | "2" | "minor" | "medium" => Severity::P2,
        "p3" | "3" | "nitpick" | "nit" | "low" | "info" => Severity::P3,
        _ => Severity::P1,
    }
}

/// Rounds down to 0, 25, 50, 75 or 100. A number up to 1 is a fraction.
fn confidence(value: &Value) -> u8 {
    let number = word(value).and_then(|word| word.trim_end_matches('%').parse::<f64>().ok());
    let percent =
        number.map_or(100.0, |number| if number <= 1.0 { number * 100.0 } else { number });
    [100, 75, 50, 25].into_iter().find(|anchor| percent >= f64::from(*anchor)).unwrap_or(0)
}

fn leading_number(text: &str) -> Option<u64> {
    text.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok().filter(|line| *line > 0)
}
