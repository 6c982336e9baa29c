//! Puts many calls to the hook as a table.

use serde_json::Value;

use super::{Answer, HOSTS, Host, World};

impl World {
    /// Returns what the hook delivers for each payload.
    #[track_caller]
    pub fn hook_each(&self, payloads: &[impl AsRef<[u8]>]) -> Vec<Value> {
        payloads.iter().map(|payload| self.call_hook(payload).ok().json()).collect()
    }

    /// Like [`Self::answer`], for each of `calls`.
    #[track_caller]
    pub fn answer_each(&self, calls: impl IntoIterator<Item = (Host, Value)>) -> Vec<Answer> {
        let (hosts, payloads): (Vec<_>, Vec<_>) =
            calls.into_iter().map(|(host, payload)| (host, payload.to_string())).unzip();
        let replies = self.hook_each(&payloads);
        hosts.into_iter().zip(&replies).map(|(host, reply)| Answer::of(host, reply)).collect()
    }

    /// Like [`Self::ask`], for each of `commands`.
    #[track_caller]
    pub fn ask_each(&self, commands: &[impl AsRef<str>]) -> Vec<Answer> {
        let as_both = |command: &str| HOSTS.map(|host| (host, self.shell_payload(host, command)));
        let answers = self.answer_each(commands.iter().flat_map(|it| as_both(it.as_ref())));
        for (command, both) in commands.iter().zip(answers.chunks(2)) {
            assert_eq!(both[0], both[1], "the hosts disagree about {}", command.as_ref());
        }
        answers.into_iter().step_by(2).collect()
    }

    #[track_caller]
    pub fn each_passes(&self, commands: &[impl AsRef<str>]) {
        assert_each(commands, self.ask_each(commands), None);
    }

    /// Asserts for each of `commands` a denial that mentions `text`.
    #[track_caller]
    pub fn each_is_denied(&self, commands: &[impl AsRef<str>], text: &str) {
        assert_each(commands, self.ask_each(commands), Some(text));
    }
}

/// Asserts that each answer is a pass, or a `denial` with that text. It reports all that are not.
#[track_caller]
pub fn assert_each(commands: &[impl AsRef<str>], answers: Vec<Answer>, denial: Option<&str>) {
    let is_right = |answer: &Answer| match (answer, denial) {
        (Answer::Pass, None) => true,
        (Answer::Deny(why), Some(text)) => why.contains(text),
        _ => false,
    };
    let rows = commands.iter().map(AsRef::as_ref).zip(answers);
    let wrong: Vec<_> = rows.filter(|(_, answer)| !is_right(answer)).collect();
    assert!(wrong.is_empty(), "expected the denial {denial:?}: {wrong:#?}");
}
