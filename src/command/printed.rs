//! Commands that a program prints for a shell, as in `awk '{print "gh pr merge " $1}' | sh`.
//!
//! What it prints is unknown, so the text that it works from is searched instead.

use std::mem;

use super::could_land;
use crate::shell::{self, Invocation, Word};

/// These print parts of the files that they are given.
const EXCERPTERS: [&str; 11] =
    ["awk", "cat", "cut", "egrep", "gawk", "grep", "head", "jq", "sed", "tail", "yq"];

/// What the programs of one pipeline have been given.
#[derive(Default)]
pub struct PrintedFrom {
    texts: Vec<Word>,
    /// The values from which the words of the next call are cut, as by `${steps[i]}`.
    values: Vec<Word>,
    /// Most pipelines never reach a shell, so these are read only when one does.
    files: Vec<String>,
}

impl PrintedFrom {
    pub fn add_values(&mut self, values: &[Word]) {
        const MOST: usize = 8;
        if self.values.len() < MOST {
            self.values.push(Word::join(&values[..values.len().min(64)], " "));
        }
    }

    /// Takes note of `call`. If it runs what was printed, returns the source that spells a landing.
    pub fn watch(&mut self, call: &Invocation) -> Option<Word> {
        let mut earlier = mem::take(self);
        let mut values = mem::take(&mut earlier.values).into_iter();
        if call.words[0].is_opaque()
            && let Some(value) = values.find(|value| could_land(value.as_str()))
        {
            return Some(value);
        }
        // With input left to read it is a filter, such as `$PAGER`, and not what was printed.
        if matches!(call.words, [only] if only.is_opaque()) && call.input.is_none() {
            let files = earlier.files.iter().map(|file| call.read(file));
            return earlier.texts.into_iter().chain(files).find(|text| could_land(text.as_str()));
        }
        if call.is_captured {
            match call.input {
                Some(input) if input.known().is_some() => self.texts.push(input.clone()),
                Some(_) => *self = earlier,
                None => {}
            }
            self.texts.extend_from_slice(call.words);
            if EXCERPTERS.contains(&call.words[0].program()) {
                let file = call.words.last().and_then(|last| shell::resolve(call.dir, last));
                self.files.extend(file.and_then(|file| file.to_str().map(Into::into)));
            }
        }
        None
    }
}

/// Most filters are not worked out. But what one picks out of the URL that `gh pr create` has printed
/// is taken to name the same pull request. Returns its number.
pub fn picks_a_new_number<'a>(call: &Invocation<'a>) -> Option<&'a str> {
    let (_, number) = call.input?.known()?.trim_end().split_once("/pull/")?;
    // The number that we make up for it is too long to be a true one.
    let is_new = number.len() > 12 && number.bytes().all(|byte| byte.is_ascii_digit());
    (is_new && EXCERPTERS.contains(&call.words[0].program())).then_some(number)
}
