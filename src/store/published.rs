//! Remembers which verdicts and overrules are on the remote, since the hook cannot ask.
//!
//! It only decides whether someone is told to publish, so it has no seal, and may forget.

use std::io::Write;
use std::path::PathBuf;

use super::Store;
use crate::file;
use crate::model::{Fact, Overrule, Record, Result, ReviewId, text};

/// With more than this many, the older half goes.
const MOST_MARKS: usize = 4000;

/// One review, as a pass or a block of exactly some lines. CI may be unable to carry it to others,
/// as the commit that was reviewed need not be on the remote.
#[derive(PartialEq, Eq)]
pub struct Mark(String);

impl Mark {
    pub fn new(review: &ReviewId, passed: bool, lines: Option<&str>) -> Self {
        Self(text::digest(&format!("review {review} {passed} {}", lines.unwrap_or_default())))
    }

    pub fn of(record: &Record) -> Option<Self> {
        record.review().map(|it| Self::new(&it.id, it.receipt.passed(), it.subject.digest()))
    }
}

/// A line for each, oldest first.
pub struct PublishedMarks(String);

impl PublishedMarks {
    pub fn has_review(&self, mark: &Mark) -> bool {
        self.has(&mark.0)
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
            Fact::Overrule(overrule) => Some(of_overrule(overrule)),
            _ => Mark::of(record).map(|mark| mark.0),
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

    /// Notes that the review with `mark` is not on the remote after all.
    pub fn note_unpublished(&self, mark: &Mark) -> Result<()> {
        let known = self.published_marks().0;
        file::write(&self.marks_path(), known.replace(&format!("{}\n", mark.0), ""))
    }

    fn marks_path(&self) -> PathBuf {
        self.private.join("published-marks")
    }
}

fn of_overrule(Overrule { commit, target, timestamp, .. }: &Overrule) -> String {
    text::digest(&format!("overrule {commit} {target} {timestamp}"))
}
