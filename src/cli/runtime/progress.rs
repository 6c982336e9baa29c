//! Events, as a person reads them.

use crate::cursor::runtime::Entry;
use crate::cursor::transport::{Event, ToolStatus};
use crate::model::text;

/// Returns what to show of an event while its run is under way.
pub fn line(event: &Event) -> Option<String> {
    match event {
        Event::Text { text } | Event::Plan { text } => {
            Some(text.strip_suffix('\n').unwrap_or(text).into())
        }
        Event::Proposal { id, .. } => Some(format!(
            "{}\n  Answer with: mergeseal inbox accept {id} (or reject)",
            describe(event)
        )),
        Event::Tool { status: ToolStatus::Ended, .. }
        | Event::Session { .. }
        | Event::Thinking { .. }
        | Event::Status { .. }
        | Event::Unknown { .. } => None,
        _ => Some(describe(event)),
    }
}

pub fn logged(entry: &Entry) -> String {
    format!("{} {}", entry.time, describe(&entry.event))
}

fn describe(event: &Event) -> String {
    let after_colon =
        |text: &Option<String>| text.as_ref().map(|text| format!(": {text}")).unwrap_or_default();
    text::line(&match event {
        Event::Fallback { transport, reason } => format!("[skipped {transport}] {reason}"),
        Event::Started { transport, .. } => format!("[started] over {transport}"),
        Event::Session { session_id } => format!("[session] {session_id}"),
        Event::Text { text } => format!("[text] {text}"),
        Event::Thinking { text } => format!("[thinking] {text}"),
        Event::Plan { text } => format!("[plan] {text}"),
        Event::Tool { name, detail, status, .. } => {
            let label = match status {
                ToolStatus::Started => "tool",
                ToolStatus::Ended => "tool ended",
                ToolStatus::Failed => "tool failed",
                ToolStatus::Rejected => "tool rejected",
            };
            format!("[{label}] {name} {detail}")
        }
        Event::Permission { title, allowed: true, reason } => {
            format!("[allowed] {title} ({reason})")
        }
        Event::Permission { title, allowed: false, reason } => {
            format!("[rejected] {title} ({reason})")
        }
        Event::Notice { text } => format!("[notice] {text}"),
        Event::Status { raw } => format!("[status] {raw}"),
        Event::Unknown { raw } => format!("[unknown] {raw}"),
        Event::Connected => "[connected] to the backchannel".into(),
        Event::Note { kind, text } => format!(
            "[{}] {text}",
            kind.as_deref().map_or("note".into(), |kind| format!("note: {kind}"))
        ),
        Event::Proposal { id, kind, text } => format!("[{kind}] {id}: {text}"),
        Event::Decision { id, decision, note } => {
            format!("[decision] {id} {decision}{}", after_colon(note))
        }
        Event::Ended { status, error } => format!("[ended] {status}{}", after_colon(error)),
    })
}
