//! Remembers which passes and overrules are on the remote, since the hook cannot ask.
//!
//! It only decides whether someone is told to publish, so it has no seal, and may forget.

use std::io::Write;
use std::path::PathBuf;

use super::Store;
use crate::file;
use crate::model::{Fact, Overrule, Record, Result, ReviewId, text};

/// With more than this many, the older half goes.
const MOST_MARKS: usize = 4000;

/// A line for each, oldest first.
pub struct PublishedMarks(String);

impl PublishedMarks {
    pub fn has_pass(&self, review: &ReviewId) -> bool {
        self.has(&of_pass(review))
    }

    pub fn has_overrule(&self, overrule: &Overrule) -> bool {
        self.has(&of_overrule(overrule))
    }

    fn has(&self, mark: &str) -> bool {
        self.0.contains(mark)
    }
}

impl Store {
    pub fn published_marks(&self) -> PublishedMarks {
        PublishedMarks(file::read_text(&self.marks_path()).ok().flatten().unwrap_or_default())
    }

    /// Notes that `records`, which are in their published form, are on the remote.
    pub fn note_published(&self, records: &[Record]) -> Result<()> {
        let known = self.published_marks();
        let marks = records.iter().filter_map(|record| match &record.fact {
            Fact::Review(review) if review.receipt.passed() => Some(of_pass(&review.id)),
            Fact::Overrule(overrule) => Some(of_overrule(overrule)),
            _ => None,
        });
        let new: String = marks.filter(|mark| !known.has(mark)).map(|mark| mark + "\n").collect();
        if new.is_empty() {
            return Ok(());
        }
        let path = self.marks_path();
        let lines: Vec<_> = known.0.split_inclusive('\n').collect();
        if lines.is_empty() || lines.len() > MOST_MARKS {
            return file::write(&path, lines[lines.len() / 2..].concat() + &new);
        }
        Ok(fs_err::OpenOptions::new().append(true).open(path)?.write_all(new.as_bytes())?)
    }

    fn marks_path(&self) -> PathBuf {
        self.private.join("published-marks")
    }
}

fn of_pass(review: &ReviewId) -> String {
    text::digest(&format!("pass {review}"))
}

fn of_overrule(Overrule { commit, target, timestamp, .. }: &Overrule) -> String {
    text::digest(&format!("overrule {commit} {target} {timestamp}"))
}
