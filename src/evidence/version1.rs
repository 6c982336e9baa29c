//! Reads what release 0.1 stored as the records that it would be today.

use super::{Records, describe};
use crate::git::Change;
use crate::model::{Fact, Oid, Receipt, Record, Result, Review, ReviewId, Stage, Subject};
use crate::project::Project;
use crate::store::version1::{Content, ReviewedChange};

/// How many of a change's latest commits are looked up, beside those that were noted as reviewed.
const MOST_COMMITS: usize = 30;

pub fn of_commit(project: &Project, commit: &Oid) -> Result<Records> {
    read(project, commit, &[])
}

/// Its records do not describe their changes, and describing one means reading its files. So
/// those that touch other files, and never blocked, are left out.
pub fn of_work(project: &Project, change: &Change) -> Result<Records> {
    let (repo, store) = (&project.repo, &project.store);
    if !store.version1_dirs().iter().any(|dir| dir.exists()) {
        return Ok(Records::default());
    }
    let changes = store.version1_changes()?;
    let mut commits = Vec::new();
    if !changes.is_empty() {
        let paths = repo.net_lines(&change.base, &change.commit, &[])?.paths;
        for reviewed in &changes {
            let shares_a_file = reviewed.paths.iter().any(|path| paths.contains(path));
            if shares_a_file || reviewed.spec.is_some() || !reviewed.overruled.is_empty() {
                commits.push(reviewed.commit.clone());
            }
        }
    }
    commits.extend(store.version1_blocked());
    let own = repo.commits_between(&change.base, &change.commit)?;
    commits.extend(own.into_iter().take(MOST_COMMITS).rev());

    let mut records = Records::default();
    for (index, commit) in commits.iter().enumerate() {
        if *commit != change.commit && !commits[..index].contains(commit) {
            records.all.extend(read(project, commit, &changes)?.all);
        }
    }
    let own = read(project, &change.commit, &changes)?;
    records.all.extend(own.all);
    Ok(Records { rejected: own.rejected, ..records })
}

fn read(project: &Project, commit: &Oid, changes: &[ReviewedChange]) -> Result<Records> {
    let files = project.store.version1_files(commit)?;
    let mut all = Vec::new();
    for (content, signer) in files.contents {
        let fact = match content {
            Content::Overrule(overrule) => Fact::Overrule(overrule),
            Content::Receipt(receipt) => {
                let reviewed = changes.iter().find(|change| is_about(change, &receipt));
                let subject = Subject {
                    branch: reviewed.and_then(|change| change.branch.clone()),
                    ..describe(&project.repo, commit, &receipt.base, &receipt.tree)
                };
                let id = ReviewId::of(&receipt);
                // It kept a second copy of each block.
                let is_first_copy = !all.iter().filter_map(Record::review).any(|it| it.id == id);
                if let (Some(reviewed), true) = (reviewed, is_first_copy) {
                    all.extend(decisions(reviewed, &subject, &id));
                }
                let stage = Stage::Whole { parts: Vec::new() };
                Fact::Review(Box::new(Review { id, stage, subject, receipt: *receipt }))
            }
        };
        all.push(Record { signer, ..Record::bare(fact) });
    }
    Ok(Records { all, rejected: files.rejected })
}

fn is_about(change: &ReviewedChange, receipt: &Receipt) -> bool {
    change.kind == receipt.kind
        && change.commit == receipt.commit
        && change.base == receipt.base
        && change.spec.as_ref().is_none_or(|spec| *spec == receipt.id)
}

/// Returns what people had decided by the time of the review `id`.
fn decisions(reviewed: &ReviewedChange, subject: &Subject, id: &ReviewId) -> Vec<Record> {
    let answers = if reviewed.released { vec![id.clone()] } else { Vec::new() };
    let mut records = Vec::new();
    for finding in &reviewed.overruled {
        let fact =
            Fact::FindingOverruled { subject: Box::new(subject.clone()), finding: finding.clone() };
        records.push(Record::new(fact, answers.clone()));
    }
    // It noted only that the count of rounds had started again, which an overrule does too.
    if reviewed.released && records.is_empty() {
        let restart = Fact::Restart {
            commit: reviewed.commit.clone(),
            by: "a person".into(),
            timestamp: None,
        };
        records.push(Record::new(restart, answers));
    }
    records
}
