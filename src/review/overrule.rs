//! What a person's decision does to open findings and to the round count. No model is called.

use super::Job;
use super::history::{History, Standing};
use super::rigor::ruled;
use super::run::lock;
use crate::git::Change;
use crate::model::{Error, Finding, Oid, Receipt, Result, Ruling, Verdict};
use crate::project::Project;
use crate::store::Key;
use crate::store::ledger::Entry;
use crate::store::log::Logged;

/// Overrules the open finding `id` for good, and returns where the work then stands. If it was the
/// last to block, the receipts that it was in now pass.
pub fn overrule_finding(
    project: &Project,
    change: &Change,
    id: &str,
    by: &str,
    reason: &str,
) -> Result<Standing> {
    let (_lock, key) = (lock(project, &change.commit)?, Key::load_or_create()?);
    let policy = project.policy().cloned().unwrap_or_default();
    let mut history = History::of(project, &key, change)?;
    let round = history.latest();
    let mut finding = open_finding(&round.standing(&policy).open, id)?.clone();
    let ruling = Ruling::Overruled { by: by.into(), reason: reason.into() };
    let released = round.receipts.iter().filter_map(|receipt| {
        let receipt =
            ruled(receipt, &finding, &ruling).or((!receipt.passed()).then(|| receipt.clone()))?;
        // The gate reads from these two whether a person is still needed.
        Some(Receipt { round: 0, verdict: receipt.verdict.min(Verdict::NeedsWork), ..receipt })
    });
    let amended: Vec<_> = released.collect();
    let subject = format!("{} ({}) of {}", finding.id, finding.title, round.entry.commit.short());
    (finding.ruling, finding.blocking) = (Some(ruling), false);
    round.entry.overruled.push(finding);
    round.entry.released = true;
    amended.into_iter().try_for_each(|receipt| round.file(project, &key, receipt))?;
    project.store.log(Logged::Overrule { subject, by: by.into(), reason: reason.into() });

    Ok(round.standing(&policy))
}

/// Starts the round count again, now that a person has let `commit` through.
pub fn overruled(project: &Project, commit: &Oid) -> Result<()> {
    let key = Key::load_or_create()?;
    let entries = project.store.entries(&key);
    let mut released: Vec<_> =
        entries.into_iter().filter(|entry| entry.commit == *commit).collect();
    // The commit may never have been reviewed, or may not even be in this clone.
    let change = project.repo.change(commit, &project.target(None));
    if let Ok(mut history) = change.and_then(|change| History::of(project, &key, &change)) {
        released
            .extend(Some(history.latest()).filter(|it| it.is_blocked()).map(|it| it.entry.clone()));
    }
    release(project, &key, released)
}

/// Starts the round count of a plan or completion review again, at a person's word.
pub fn restart(project: &Project, job: &Job) -> Result<()> {
    let key = Key::load_or_create()?;
    let mut entries = project.store.entries(&key);
    entries.retain(|it| it.kind == job.kind.receipt_kind() && it.spec.as_ref() == Some(&job.id));
    release(project, &key, entries)
}

fn release(project: &Project, key: &Key, entries: Vec<Entry>) -> Result<()> {
    let mut released = entries.into_iter().map(|entry| Entry { released: true, ..entry });
    released.try_for_each(|entry| project.store.save_entry(key, &entry))
}

pub(super) fn open_finding<'a>(open: &'a [Finding], id: &str) -> Result<&'a Finding> {
    open.iter().find(|finding| finding.id.eq_ignore_ascii_case(id.trim())).ok_or_else(|| {
        let ids: Vec<_> = open.iter().map(|finding| finding.id.as_str()).collect();
        let others = if ids.is_empty() { "none".into() } else { ids.join(", ") };
        Error::usage(format!("`{id}` is not an open finding of this work. Open: {others}"))
            .hint("mergeseal status")
    })
}
