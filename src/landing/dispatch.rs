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
    has_judged_a_glance: bool,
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
        .or_else(|| command::jq::run(call).map(Prediction::prints))
        .or_else(|| command::picks_a_new_number(call).map(Prediction::prints))
        .unwrap_or_default()
}

impl<'a> Dispatcher<'a> {
    pub fn new(reader: Reader<'a>) -> Self {
        let printed = PrintedFrom::default();
        Self { reader, printed, glanced: 0, has_judged_a_glance: false, has_refused_unread: false }
    }

    /// Reads a call that may or may not run, before or after any other. It is judged as things stand
    /// now only if no other call that the glance finds moves a branch.
    fn read_glanced(
        &mut self,
        read: Read,
        call: &Invocation,
        changes: &Changes,
    ) -> Prediction<Changes> {
        let (reader, mut call) = (&mut self.reader, *call);
        call.is_captured = false;
        // A skim tells cheaply whether the call could land, and whether it moves a branch.
        let wants_another_walk = mem::take(&mut reader.wants_a_closer_look);
        (reader.is_skimming, reader.has_skimmed_a_move) = (true, false);
        let mut prediction = read(reader, &call, changes);
        let (could_land, moves) = (reader.wants_a_closer_look, reader.has_skimmed_a_move);
        let comes_late = moves && self.has_judged_a_glance;
        (reader.is_skimming, reader.wants_a_closer_look) =
            (false, wants_another_walk || comes_late);
        reader.survey.moves_after_a_landing |= comes_late;

        let blurred = || Changes { is_blurred: true, ..changes.clone() };
        let has_second_door = could_land && git::is_left_to_its_hook(reader, &call, changes);
        if could_land && self.glanced < MOST_GLANCED {
            self.glanced += 1;
            reader.spelling = advice::spell(call.words);
            let changes =
                if reader.survey.moves_after_a_landing { blurred() } else { changes.clone() };
            self.has_judged_a_glance |= !changes.is_blurred && !has_second_door;
            prediction = read(reader, &call, &changes);
        } else if could_land && !has_second_door {
            self.unreadable(
                Word::join(call.words, " ").as_str(),
                "it has too many steps to follow",
            );
        }
        let after = if moves { Prediction::leaves(blurred()) } else { Prediction::default() };
        Prediction { runs: prediction.runs, wraps: prediction.wraps, ..after }
    }
}

impl Programs for Dispatcher<'_> {
    type Facts = Changes;

    const SIGNS: &'static str = command::SIGNS;

    fn wants_a_glance(&mut self) -> bool {
        !self.reader.skims(true)
    }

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
            self.unreadable(source.as_str(), "what is run of it is only known as it runs");
        }
        let program = command::program(call.words, |program| reader_of(program).is_some());
        let read = reader_of(&program);
        let survey = &mut self.reader.survey;
        survey.could_switch_off_git_hook |= git_hook::could_switch_off(call, &program);
        if call.is_glanced {
            return self.read_glanced(read.unwrap_or(read_unknown), call, changes);
        }
        if read.is_some() && !self.reader.is_skimming {
            self.reader.spelling = advice::spell(call.words);
        }
        read.unwrap_or(read_unknown)(&mut self.reader, call, changes)
    }

    fn is_made_from(&mut self, values: &[Word]) {
        self.printed.add_values(values);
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
