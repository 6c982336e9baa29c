//! Hands each simple command of a shell's text to the module that knows its program.

use std::mem;

use super::changes::Changes;
use super::reader::Reader;
use super::{advice, api, gh, git, glab, jj, other_tools};
use crate::command::{self, PrintedFrom, commits_a_release, could_land, wrapped};
use crate::git_hook;
use crate::shell::{Invocation, Prediction, Programs, Word};

type Read = fn(&mut Reader, &Invocation, &Changes) -> Prediction<Changes>;

/// How many of the pushes and merges that a glance finds are judged one by one.
const MOST_GLANCED: usize = 24;

pub struct Dispatcher<'a> {
    pub reader: Reader<'a>,
    printed: PrintedFrom,
    glanced: usize,
    has_refused_unread: bool,
}

fn reader_of(program: &str) -> Option<Read> {
    Some(match program {
        // These have extensions that can merge, such as `git spr merge`.
        "git" | "hub" => |reader, call, changes| {
            other_tools::read(reader, call, changes)
                .unwrap_or_else(|| git::read(reader, call, changes))
        },
        "jj" => |reader, call, changes| {
            other_tools::read(reader, call, changes)
                .or_else(|| jj::read(reader, call, changes))
                .unwrap_or_default()
        },
        "git-push" | "git-send-pack" => git::read_dashed,
        "gh" => gh::read,
        "glab" => glab::read,
        "curl" | "wget" | "http" | "https" | "xh" => api::read_http,
        "mergeseal" => read_own,
        _ => return None,
    })
}

fn read_own(reader: &mut Reader, call: &Invocation, changes: &Changes) -> Prediction<Changes> {
    if reader.is_skimming || !call.words.iter().any(|word| word == "review") {
        return Prediction::default();
    }
    Prediction::leaves(Changes { has_reviewed: true, ..changes.clone() })
}

fn read_unknown(reader: &mut Reader, call: &Invocation, changes: &Changes) -> Prediction<Changes> {
    if let Some(script) = wrapped(call, |program| reader_of(program).is_some()) {
        return Prediction { wraps: true, ..Prediction::runs(script) };
    }
    if commits_a_release(call.words) {
        return git::read_as(reader, call, &["commit".into()], changes).unwrap_or_default();
    }
    other_tools::read(reader, call, changes)
        .or_else(|| command::picks_a_new_number(call).map(Prediction::prints))
        .unwrap_or_default()
}

impl<'a> Dispatcher<'a> {
    pub fn new(reader: Reader<'a>) -> Self {
        Self { reader, printed: PrintedFrom::default(), glanced: 0, has_refused_unread: false }
    }

    /// Reads a call that may or may not run, before or after any other. It is judged as things stand
    /// now only if nothing else in the text moves a branch.
    fn read_glanced(
        &mut self,
        read: Read,
        call: &Invocation,
        changes: &Changes,
    ) -> Prediction<Changes> {
        let (reader, mut call) = (&mut self.reader, *call);
        call.is_captured = false;
        // A skim tells cheaply whether the call could land, and whether it moves a branch.
        let (survey, was_skimming) = (reader.survey, mem::replace(&mut reader.is_skimming, true));
        reader.survey.wants_a_closer_look = false;
        let mut prediction = read(reader, &call, changes);
        let (could_land, moves) =
            (reader.survey.wants_a_closer_look, reader.survey.moves - survey.moves);
        (reader.survey, reader.is_skimming) = (survey, was_skimming);

        let blurred = || Changes { is_blurred: true, ..changes.clone() };
        if could_land && self.glanced < MOST_GLANCED {
            self.glanced += 1;
            reader.spelling = advice::spell(call.words);
            let changes = if survey.moves > moves { blurred() } else { changes.clone() };
            prediction = read(reader, &call, &changes);
        } else if could_land && !git::is_left_to_its_hook(reader, &call, changes) {
            self.unreadable(
                Word::join(call.words, " ").as_str(),
                "it has too many steps to follow",
            );
        }
        let after = if moves > 0 { Prediction::leaves(blurred()) } else { Prediction::default() };
        Prediction { runs: prediction.runs, wraps: prediction.wraps, ..after }
    }
}

impl Programs for Dispatcher<'_> {
    type Facts = Changes;

    fn run(&mut self, call: &Invocation, changes: &Changes) -> Prediction<Changes> {
        if let Some(source) = self.printed.watch(call)
            && !self.reader.skims(true)
        {
            // If it spells only pushes that git's hook would see, it is one more unresolved push.
            if !could_land(&source.as_str().replace("git push", ""))
                && !git_hook::names_a_switch(&source)
            {
                return Prediction::runs(
                    call.script("git push origin \"$1\"", vec![Word::unknown()]),
                );
            }
            self.unreadable(source.as_str(), "a program prints it for a shell to run");
        }
        let program = command::program(call.words, |program| reader_of(program).is_some());
        let read = reader_of(&program);
        let survey = &mut self.reader.survey;
        survey.could_switch_off_git_hook |= git_hook::could_switch_off(call, &program);
        match (read, call.is_glanced) {
            _ if self.reader.is_skimming => {
                read.unwrap_or(read_unknown)(&mut self.reader, call, changes)
            }
            (_, true) => self.read_glanced(read.unwrap_or(read_unknown), call, changes),
            (Some(read), false) => {
                self.reader.spelling = advice::spell(call.words);
                read(&mut self.reader, call, changes)
            }
            (None, false) => read_unknown(&mut self.reader, call, changes),
        }
    }

    fn unreadable(&mut self, text: &str, why: &str) {
        self.reader.reading.incomplete = true;
        if !self.has_refused_unread && could_land(text) {
            self.has_refused_unread = true;
            let line = text.lines().find(|line| could_land(line)).unwrap_or(text);
            self.reader.spelling = advice::spell(
                &line.split_whitespace().take(24).map(Word::from).collect::<Vec<_>>(),
            );
            self.reader.add_unplaced(advice::unreadable(why));
        }
    }
}
