//! Hands each simple command of a shell's text to the module that knows its program.

use super::changes::Changes;
use super::reader::Reader;
use super::{advice, api, could_land, gh, git, glab, other_tools, printed, releases};
use crate::shell::{Invocation, Prediction, Programs, Word};

pub struct Dispatcher<'a> {
    pub reader: Reader<'a>,
    printed: printed::Sources,
}

impl<'a> Dispatcher<'a> {
    pub fn new(reader: Reader<'a>) -> Self {
        Self { reader, printed: printed::Sources::default() }
    }
}

impl Programs for Dispatcher<'_> {
    type Facts = Changes;

    fn run(&mut self, call: &Invocation, changes: &Changes) -> Prediction<Changes> {
        if let Some(source) = self.printed.watch(call)
            && !self.reader.skims(true)
        {
            self.unreadable(source.as_str(), "a program prints it for a shell to run");
        }
        let has = |wanted: &[&str]| {
            call.words[1..]
                .windows(wanted.len())
                .any(|words| words.iter().zip(wanted).all(|(word, wanted)| word == *wanted))
        };
        let program = match call.words[0].program() {
            // `"$GIT" push origin main` is a push, and `"$EDITOR" file` is not.
            name if Word::from(name).is_opaque() && has(&["pr", "merge"]) => "gh",
            name if Word::from(name).is_opaque() && git::looks_like_a_push(&call.words[1..]) => {
                "git"
            }
            name => name,
        };
        if !matches!(program, "gh" | "glab")
            && let Some(prediction) = other_tools::read(&mut self.reader, call, changes)
        {
            return prediction;
        }
        let read = match program {
            "git" | "hub" => git::read,
            "git-push" | "git-send-pack" => git::read_dashed,
            "gh" => gh::read,
            "glab" => glab::read,
            "curl" | "wget" | "http" | "https" | "xh" => api::read_http,
            "mergeseal" if has(&["review"]) && !self.reader.is_skimming => {
                return Prediction::leaves(Changes { has_reviewed: true, ..changes.clone() });
            }
            _ if !self.reader.is_skimming => {
                return releases::apply(&mut self.reader, call, changes).unwrap_or_default();
            }
            _ => return Prediction::default(),
        };
        if !self.reader.is_skimming {
            self.reader.spelling = advice::spell(call.words);
        }
        read(&mut self.reader, call, changes)
    }

    fn unreadable(&mut self, text: &str, why: &str) {
        self.reader.reading.incomplete = true;
        // A shell's start-up file is often not bash, and often has an alias for a push.
        let is_idle = |line: &str| {
            line.starts_with('#') || (line.starts_with("alias ") && !line.contains([';', '&']))
        };
        let lines: Vec<_> = text.lines().filter(|line| !is_idle(line.trim_start())).collect();
        if could_land(&lines.join("\n")) {
            let line = lines.into_iter().find(|line| could_land(line)).unwrap_or(text);
            self.reader.spelling = advice::spell(
                &line.split_whitespace().take(24).map(Word::from).collect::<Vec<_>>(),
            );
            self.reader.add_unplaced(advice::unreadable(why));
        }
    }
}
