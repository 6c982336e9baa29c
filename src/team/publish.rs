//! Signs a commit's receipts and adds them to the remote.

use std::time::Duration;

use serde::Serialize;

use super::shelf::{Signed, path_of};
use super::signing_key::SigningKey;
use crate::git::{PUBLISHED_REF, Repo};
use crate::model::{Error, Oid, ReceiptKind, Result};
use crate::project::Project;
use crate::store::published::Record;

/// Each round is won by someone, so this many people can publish at the same moment.
const MOST_ATTEMPTS: usize = 30;
const TIMEOUT: Duration = Duration::from_mins(5);

#[derive(Debug, Serialize)]
pub struct Published {
    pub commit: Oid,
    pub remote: String,
    #[serde(rename = "ref")]
    pub reference: &'static str,
    /// How many receipts and overrules are now there from this key.
    pub records: usize,
    pub fingerprint: String,
    /// Whether the policy lists the key, so that others count what it signed.
    pub trusted: bool,
}

/// Publishes the reviews and overrules of `commit` that were sealed on this machine.
pub fn publish(project: &Project, remote: &str, commit: &Oid) -> Result<Published> {
    let (repo, evidence) = (&project.repo, project.store.evidence(commit)?);
    let reviews =
        evidence.receipts.into_iter().filter(|receipt| receipt.kind == ReceiptKind::Implementation);
    let records: Vec<_> = reviews
        .map(|receipt| Record::Receipt(receipt.into()))
        .chain(evidence.overrules.into_iter().map(Record::Overrule))
        .collect();
    if records.is_empty() && !project.store.vouched(commit, project.signers())?.is_empty() {
        let why =
            format!("{} has only a teammate's review, which is published already", commit.short());
        return Err(Error::usage(why));
    }
    if records.is_empty() {
        return Err(Error::usage(format!("{} has no receipt of yours to publish", commit.short()))
            .hint(format!("mergeseal review {}", commit.short())));
    }
    let key = SigningKey::of(repo)?;
    let signed = records.iter().map(|record| Signed::new(&key, record));
    let signed = signed.collect::<Result<Vec<_>>>()?;
    let fingerprint = signed[0].fingerprint()?;
    let files = records
        .iter()
        .zip(&signed)
        .map(|(record, signed)| Ok((path_of(repo, record, &fingerprint)?, signed)));
    let message = format!("Publish the reviews of {commit}");
    add_to_remote(repo, remote, &files.collect::<Result<Vec<_>>>()?, &message)?;
    Ok(Published {
        commit: commit.clone(),
        remote: remote.into(),
        reference: PUBLISHED_REF,
        records: signed.len(),
        trusted: signed[0].vouched_by(project.signers())?.is_some(),
        fingerprint,
    })
}

/// A push that loses a race is made again on top of the winner's.
fn add_to_remote(
    repo: &Repo,
    remote: &str,
    files: &[(String, &Signed)],
    message: &str,
) -> Result<()> {
    let mut refusal = None;
    // The winner may still hold the ref's lock, so one refusal with no movement proves nothing.
    let mut tips_tried = Vec::new();
    while tips_tried.len() < MOST_ATTEMPTS {
        let tip = repo.fetch_published(remote, TIMEOUT)?;
        if tips_tried.ends_with(&[tip.clone(), tip.clone()]) {
            break;
        }
        let mut news = Vec::new();
        for (path, ours) in files {
            let there = tip.as_ref().map(|tip| Signed::at(repo, tip, path)).transpose()?.flatten();
            if !there.is_some_and(|there| there.outdates(ours)) {
                news.push((path.clone(), serde_json::to_string_pretty(ours)? + "\n"));
            }
        }
        let Some(commit) = repo.commit_files(tip.as_ref(), &news, message)? else { return Ok(()) };
        match repo.push_published(remote, &commit) {
            Ok(()) => return Ok(()),
            Err(error) => refusal = Some(error),
        }
        tips_tried.push(tip);
    }
    refusal.map_or(Ok(()), |error| {
        Err(error.hint(format!("Check that you may push to {PUBLISHED_REF} on {remote}")))
    })
}
