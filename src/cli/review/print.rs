//! Prints how a review ended.

use serde_json::{Map, Value, json};

use crate::cli::ui::{self, Format, Tone};
use crate::model::{BadLocation, Classification, Error, Finding, Result, Ruling, text};
use crate::review::{Outcome, Report};

pub fn report(report: &Report, format: Format) -> Result<()> {
    if format.json {
        ui::json(&as_json(report)?);
        return Ok(());
    }
    report.notes.iter().for_each(|note| ui::say(text::line(note)));
    report.findings().iter().for_each(finding);
    let Some(verdict) = report.verdict() else {
        let error = Error::new(report.outcome.exit(), report.reasons.join(" "));
        ui::error(&report.next.iter().fold(error, Error::next));
        return Ok(());
    };
    let suppressed = report.receipts.iter().flat_map(|it| it.suppressed_count.values()).sum();
    if suppressed > 0 {
        ui::say(format_args!("{} suppressed as too unsure.", text::count(suppressed, "finding")));
    }
    let dropped = report.receipts.iter().map(|it| it.protected_path_count).sum();
    if dropped > 0 {
        ui::say(format_args!(
            "{} dropped for advising that a protected path be deleted.",
            text::count(dropped, "finding")
        ));
    }
    if let Some(note) = report.receipt().and_then(|receipt| ui::not_read(&receipt.omitted_files)) {
        ui::say(note);
    }
    if report.outcome == Outcome::Passed && !report.reasons.is_empty() {
        ui::say("This review passed, but the gate stays shut:");
    }
    report.reasons.iter().for_each(|reason| ui::say(text::line(reason)));
    if let Some(next) = &report.next {
        ui::say(format_args!("Next: {}", text::line(next)));
    }
    ui::say(format_args!("VERDICT={verdict}"));
    Ok(())
}

fn finding(finding: &Finding) {
    let marks = [
        (finding.classification == Classification::PreExisting).then_some(" (pre-existing)"),
        finding.location.map(|location| match location {
            BadLocation::FileDoesNotExist => " (that file does not exist)",
            BadLocation::LineDoesNotExist => " (that line does not exist)",
        }),
        finding.ruling.as_ref().map(|ruling| match ruling {
            Ruling::Upheld { .. } => " (disputed and upheld)",
            Ruling::Refuted { .. } => " (refuted)",
            Ruling::Overruled { .. } => " (overruled)",
        }),
    ];
    let marks: String = marks.into_iter().flatten().collect();
    let start = format!("{} {} {}", finding.id, finding.severity, finding.place());
    let (tone, label) =
        if finding.blocking { (Tone::Bad, "BLOCKS") } else { (Tone::Note, "note  ") };
    ui::labelled(tone, label, format_args!("{}  {}{marks}", start.trim_end(), finding.title));
    // Behind a bar, no line of the reviewer's can pose as one of ours.
    for line in finding.detail.lines().filter(|line| finding.blocking && !line.trim().is_empty()) {
        ui::say(format_args!("     | {}", text::line(line)));
    }
}

/// The receipt that speaks for all, with the report's own fields laid over it.
fn as_json(report: &Report) -> Result<Value> {
    let object = |value: Value| if let Value::Object(fields) = value { fields } else { Map::new() };
    let mut fields = object(serde_json::to_value(report.receipt())?);
    fields.extend(object(serde_json::to_value(report)?));
    let verdict = report.verdict();
    fields.extend(object(
        json!({"ok": verdict.is_some(), "verdict": verdict, "findings": report.findings()}),
    ));
    if verdict.is_none() {
        let outages = report
            .failures
            .iter()
            .map(|it| format!("{} did not run ({}): {}", it.reviewer, it.cause, it.message));
        let error: Vec<_> = outages.chain(report.reasons.iter().cloned()).collect();
        fields.extend(object(json!({"error": error.join("\n"), "hints": report.next.as_slice()})));
    }
    Ok(fields.into())
}
