//! What the debug log says of one call: the event, what was found in it, and the answer.
//!
//! The content of files and prompts is left out. Credentials are removed by the log itself.

use super::{Event, Kind, Reply, Ruling, Tool};
use crate::debug_log::HOOK;
use crate::gate::Judgement;
use crate::shell::Word;

pub fn event(event: &Event) {
    HOOK.if_asked(|| {
        let call = match &event.kind {
            Kind::BeforeTool(Tool::Shell { command, .. }) => command,
            Kind::BeforeTool(Tool::Mcp { name, .. } | Tool::Other(name)) => name,
            _ => "",
        };
        let dir = event.dir().map_or("an unknown directory".into(), |dir| dir.to_string_lossy());
        format!("{} sent {} in {dir}: {call}", event.host, event.name)
    });
}

pub fn findings(ruling: &Ruling) {
    HOOK.if_asked(|| {
        let mut found = Vec::new();
        for command in ruling.readings.iter().flat_map(|reading| &reading.commands) {
            found.push(format!("runs {}", Word::join(&command.words, " ").pattern()));
        }
        for judged in &ruling.judged {
            found.push(match &judged.judgement {
                Judgement::Open(grounds) => format!("open to {} ({grounds})", judged.spelling),
                Judgement::Shut(_) => format!("shut to {}", judged.spelling),
            });
        }
        format!("found: {}", found.join(" ; "))
    });
}

pub fn reply(reply: &Reply) {
    HOOK.if_asked(|| match reply {
        Reply::NoOpinion => "answer: no opinion".into(),
        Reply::Deny(denial) => format!("answer: deny: {denial}"),
        Reply::Warn(denial) => format!("answer: warn: {denial}"),
        Reply::FollowUp(text) => format!("answer: follow up: {text}"),
        Reply::Context(text) => format!("answer: context: {text}"),
        Reply::Notice(text) => format!("answer: notice: {text}"),
    });
}

/// Says why the rules gave no answer. Nothing else shows that the hook has failed open.
pub fn trouble(what: &str, why: &str) {
    HOOK.if_asked(|| format!("{what}: {why}"));
}
