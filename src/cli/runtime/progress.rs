//! Events, as a person reads them.

use crate::cursor::runtime::JournalEntry;
use crate::cursor::transport::{RunEvent, ToolStatus};
use crate::model::text;

/// Returns what to show of an event while its run is under way.
pub fn line(event: &RunEvent) -> Option<String> {
    match event {
        RunEvent::Text { text } | RunEvent::Plan { text } => {
            Some(text.strip_suffix('\n').unwrap_or(text).into())
        }
        RunEvent::Proposal { id, .. } => Some(format!(
            "{}\n  Answer with: mergeseal inbox accept {id} (or reject)",
            describe(event)
        )),
        RunEvent::Tool { status: ToolStatus::Ended, .. }
        | RunEvent::Session { .. }
        | RunEvent::Thinking { .. }
        | RunEvent::Status { .. }
        | RunEvent::Unknown { .. } => None,
        _ => Some(describe(event)),
    }
}

pub fn logged(entry: &JournalEntry) -> String {
    format!("{} {}", entry.time, describe(&entry.event))
}

fn describe(event: &RunEvent) -> String {
    let after_colon =
        |text: &Option<String>| text.as_ref().map(|text| format!(": {text}")).unwrap_or_default();
    text::line(&match event {
        RunEvent::Fallback { transport, reason } => format!("[skipped {transport}] {reason}"),
        RunEvent::Started { transport, .. } => format!("[started] over {transport}"),
        RunEvent::Session { session_id } => format!("[session] {session_id}"),
        RunEvent::Text { text } => format!("[text] {text}"),
        RunEvent::Thinking { text } => format!("[thinking] {text}"),
        RunEvent::Plan { text } => format!("[plan] {text}"),
        RunEvent::Tool { name, detail, status, .. } => {
            let label = match status {
                ToolStatus::Started => "tool",
                ToolStatus::Ended => "tool ended",
                ToolStatus::Failed => "tool failed",
                ToolStatus::Rejected => "tool rejected",
            };
            format!("[{label}] {name} {detail}")
        }
        RunEvent::Permission { title, allowed: true, reason } => {
            format!("[allowed] {title} ({reason})")
        }
        RunEvent::Permission { title, allowed: false, reason } => {
            format!("[rejected] {title} ({reason})")
        }
        RunEvent::Notice { text } => format!("[notice] {text}"),
        RunEvent::Status { raw } => format!("[status] {raw}"),
        RunEvent::Unknown { raw } => format!("[unknown] {raw}"),
        RunEvent::Connected => "[connected] to the backchannel".into(),
        RunEvent::Note { kind, text } => format!(
            "[{}] {text}",
            kind.as_deref().map_or("note".into(), |kind| format!("note: {kind}"))
        ),
        RunEvent::Proposal { id, kind, text } => format!("[{kind}] {id}: {text}"),
        RunEvent::Decision { id, decision, note } => {
            format!("[decision] {id} {decision}{}", after_colon(note))
        }
        RunEvent::Ended { status, error } => format!("[ended] {status}{}", after_colon(error)),
    })
}
