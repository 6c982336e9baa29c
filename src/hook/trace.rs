//! What the debug log says of one call: the event, what was found in it, and the answer.
//!
//! The content of files and prompts is left out. Credentials are removed by the log itself.

use super::{CallAssessment, Event, EventKind, HookReply, Tool};
use crate::debug_log::HOOK;
use crate::gate::Judgement;
use crate::shell::Word;

pub fn event(event: &Event) {
    HOOK.if_asked(|| {
        let call = match &event.kind {
            EventKind::BeforeTool(Tool::Shell { command, .. }) => command,
            EventKind::BeforeTool(Tool::Mcp { name, .. } | Tool::Other(name)) => name,
            _ => "",
        };
        let dir = event.dir().map_or("an unknown directory".into(), |dir| dir.to_string_lossy());
        format!("{} sent {} in {dir}: {call}", event.host.name(), event.name)
    });
}

pub fn findings(assessment: &CallAssessment) {
    HOOK.if_asked(|| {
        let mut found = Vec::new();
        for command in assessment.readings.iter().flat_map(|reading| &reading.commands) {
            found.push(format!("runs {}", Word::join(&command.words, " ").pattern()));
        }
        for judged in &assessment.judged {
            found.push(match &judged.judgement {
                Judgement::Open(grounds) => format!("open to {} ({grounds})", judged.spelling),
                Judgement::Shut(_) => format!("shut to {}", judged.spelling),
            });
        }
        format!("found: {}", found.join(" ; "))
    });
}

pub fn reply(reply: &HookReply) {
    HOOK.if_asked(|| match reply {
        HookReply::NoOpinion => "answer: no opinion".into(),
        HookReply::Deny(denial) => format!("answer: deny: {denial}"),
        HookReply::Warn(denial) => format!("answer: warn: {denial}"),
        HookReply::FollowUp(text) => format!("answer: follow up: {text}"),
        HookReply::Context(text) => format!("answer: context: {text}"),
        HookReply::Notice(text) => format!("answer: notice: {text}"),
    });
}

/// Says why the rules gave no answer. Nothing else shows that the hook has failed open.
pub fn trouble(what: &str, why: &str) {
    HOOK.if_asked(|| format!("{what}: {why}"));
}
