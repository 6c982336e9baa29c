//! Finds the records that could bear on a change, so that the rest need not be opened.
//!
//! Each record is filed under a few tags. Wherever a rule in this module's siblings lets one record
//! matter to a change or to another record, the two must have a tag in common here. A property test
//! holds that what is found comes to the same standing as all the records do.

use std::collections::HashSet;

use super::{History, Question, precedent};
use crate::model::{Fact, Oid, Overrule, ReceiptKind, Record, Result, ReviewId, Stage, Subject};

/// Raise it when a record is filed under other tags than before, so that indexes are made again.
pub const FILING_VERSION: u32 = 2;

/// Something that a record can be looked up by.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Tag(String);

impl Tag {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn commit(commit: &Oid) -> Self {
        Self(format!("commit {commit}"))
    }

    /// `digest` is of all the lines of a change.
    pub fn change(digest: &str) -> Self {
        Self(format!("change {digest}"))
    }

    /// For a record whose lines are not known, and so could be any change's.
    pub fn unknown_change() -> Self {
        Self("unknown change".into())
    }

    fn tree(tree: &Oid) -> Self {
        Self(format!("tree {tree}"))
    }

    pub fn authorship(authorship: &str) -> Self {
        Self(format!("authorship {authorship}"))
    }

    fn line(line: &str) -> Self {
        Self(format!("line {line}"))
    }

    fn blamed_file(id: &str) -> Self {
        Self(format!("blamed file {id}"))
    }

    pub fn is_line(&self) -> bool {
        self.0.starts_with("line ")
    }

    fn precedent() -> Self {
        Self("precedent".into())
    }

    fn review(id: &ReviewId) -> Self {
        Self(format!("review {id}"))
    }

    fn spec(id: &str) -> Self {
        Self(format!("spec {id}"))
    }
}

/// What is known of a record before it is opened.
#[derive(Debug, Clone, Default)]
pub struct Label {
    /// How many lines it is filed under.
    pub lines: usize,
    pub branch: Option<String>,
}

/// Where the records are.
pub trait Archive {
    /// Loads each record that is filed under one of `tags`, if `is_wanted` says so given its label
    /// and how many of them it is filed under. To load more than that does no harm.
    fn load(&mut self, tags: &[Tag], is_wanted: &dyn Fn(&Label, usize) -> bool) -> Result<()>;
    fn loaded(&self) -> impl Iterator<Item = &Record>;
}

/// Returns how `record` is to be filed.
pub fn filing(record: &Record) -> (Label, Vec<Tag>) {
    let mut tags = vec![Tag::commit(record.commit())];
    tags.extend(precedent::is_in(record).then(Tag::precedent));
    tags.extend(record.answers.iter().flatten().map(Tag::review));
    if let Some(review) = record.review() {
        tags.push(Tag::review(&review.id));
        if let Stage::Whole { parts } = &review.stage {
            tags.extend(parts.iter().map(Tag::review));
        }
        if review.receipt.kind != ReceiptKind::Implementation {
            tags.push(Tag::spec(&review.receipt.id));
        }
    }
    if let Fact::Overrule(Overrule { change: Some(change), .. }) = &record.fact
        && let Some(footprint) = &change.footprint
    {
        tags.extend([Tag::change(&footprint.digest), Tag::authorship(&footprint.authorship)]);
    }
    let Some(subject) = record.subject() else { return (Label::default(), tags) };
    tags.push(Tag::tree(&subject.tree));
    match &subject.footprint {
        Some(footprint) => {
            tags.push(Tag::change(&footprint.digest));
            tags.push(Tag::authorship(&footprint.authorship));
            tags.extend(footprint.blamed_files.iter().map(|id| Tag::blamed_file(id)));
            tags.extend(footprint.lines.iter().map(|line| Tag::line(line)));
        }
        None => tags.push(Tag::unknown_change()),
    }
    (Label { lines: subject.lines().len(), branch: subject.branch.clone() }, tags)
}

/// Has `archive` load all that could bear on `question`.
pub fn search(
    question: &Question,
    history: &dyn History,
    archive: &mut impl Archive,
) -> Result<()> {
    let Subject { commit, tree, .. } = &question.subject;
    let mut tags = vec![Tag::commit(commit), Tag::tree(tree), Tag::unknown_change()];
    tags.extend(question.subject.digest().map(Tag::change));
    tags.extend(question.topic.spec.as_deref().map(Tag::spec));
    tags.extend(history.commits().iter().map(Tag::commit));
    tags.extend(history.authorships().iter().map(|it| Tag::authorship(it)));
    tags.extend(history.files().values().map(|id| Tag::blamed_file(id)));

    // Many changes add `import os`. One line in common counts only on the same branch.
    let lines: Vec<_> = history.lines().iter().map(|line| Tag::line(line)).collect();
    archive.load(&lines, &|label, kept| {
        kept * 2 >= label.lines
            || label.branch.as_ref().is_some_and(|branch| history.is_on_branch(branch))
    })?;

    // A review may have been added to, ruled on or answered in a record of quite other lines.
    let mut sought = HashSet::new();
    while !tags.is_empty() {
        archive.load(&tags, &|_, _| true)?;
        sought.extend(tags.drain(..));
        for record in archive.loaded() {
            tags.push(Tag::commit(record.commit()));
            tags.extend(record.review().map(|review| Tag::review(&review.id)));
        }
        tags.retain(|tag| !sought.contains(tag));
    }
    Ok(())
}

/// Has `archive` load the overrules, and the blocks that they answer.
pub fn search_precedents(archive: &mut impl Archive) -> Result<()> {
    archive.load(&[Tag::precedent()], &|_, _| true)?;
    let overrules = archive.loaded().filter(|record| matches!(record.fact, Fact::Overrule(_)));
    let blocks: Vec<_> =
        overrules.flat_map(|it| it.answers.iter().flatten()).map(Tag::review).collect();
    archive.load(&blocks, &|_, _| true)
}
