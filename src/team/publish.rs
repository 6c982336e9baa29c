//! Signs a commit's receipts and adds them to the remote.

use std::time::Duration;

use serde::Serialize;

use super::published::path_of;
use super::signed::{Content, PublishedReview, Signed};
use super::signing_key::SigningKey;
use crate::evidence::{Evidence, Inquiry, Records};
use crate::git::{Change, PUBLISHED_REF, Repo, Target};
use crate::model::{Error, Fact, Oid, Overrule, ReceiptKind, Result};
use crate::project::Project;
use crate::verdict;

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

/// Publishes what this machine has to say about `commit`, which is meant for `target`.
pub fn publish(
    project: &Project,
    remote: &str,
    commit: &Oid,
    target: &Target,
) -> Result<Published> {
    let repo = &project.repo;
    let records = Records::of_commit(project, commit)?;
    let mut contents = reviews(project, commit, target, &records)?;
    let address = repo.address(Some(remote));
    for record in records.all.iter().filter(|record| record.signer.is_none()) {
        if let Fact::Overrule(overrule) = &record.fact
            && verdict::is_for(overrule, &address)
        {
            contents.push(Content::Overrule(Overrule { remote: None, ..overrule.clone() }));
        }
    }
    if contents.is_empty() && records.all.iter().any(|record| record.signer.is_some()) {
        let why =
            format!("{} has only a teammate's review, which is published already", commit.short());
        return Err(Error::usage(why));
    }
    if contents.is_empty() {
        return Err(Error::usage(format!("{} has no receipt of yours to publish", commit.short()))
            .hint(format!("mergeseal review {}", commit.short())));
    }
    let key = SigningKey::of(repo)?;
    let signed = contents.iter().map(|content| Signed::new(&key, content));
    let signed = signed.collect::<Result<Vec<_>>>()?;
    let fingerprint = signed[0].fingerprint()?;
    let mut files = Vec::new();
    for (content, signed) in contents.iter().zip(&signed) {
        let path = path_of(repo, content, &signed.name(&fingerprint))?;
        files.push((path, serde_json::to_string_pretty(signed)? + "\n"));
    }
    add_to_remote(repo, remote, &files, &format!("Publish the reviews of {commit}"))?;
    Ok(Published {
        commit: commit.clone(),
        remote: remote.into(),
        reference: PUBLISHED_REF,
        records: signed.len(),
        trusted: signed[0].signer(project.signers())?.is_some(),
        fingerprint,
    })
}

/// Returns the verdicts on `commit`: against `target`, and against each base it was reviewed on.
fn reviews(
    project: &Project,
    commit: &Oid,
    target: &Target,
    records: &Records,
) -> Result<Vec<Content>> {
    let mut bases = Vec::new();
    bases.extend(project.repo.change(commit, target).ok().map(|change| change.base));
    for review in records.all.iter().filter_map(|record| record.review()) {
        let base = &review.subject.base;
        let is_here = project.repo.has_commit(base) || *base == project.repo.empty_tree()?;
        if review.receipt.kind == ReceiptKind::Implementation && is_here && !bases.contains(base) {
            bases.push(base.clone());
        }
    }
    let mut contents = Vec::new();
    for base in bases.into_iter().filter(|base| base != commit) {
        let change = Change { commit: commit.clone(), base, target: target.clone() };
        let evidence = Evidence::load(project, &Inquiry::about(&change))?;
        for review in &evidence.assessment.reviews {
            // CI may be unable to carry a teammate's verdict, if the remote has lost its commit.
            let is_news = review.is_ours || !review.subject().is(evidence.subject());
            if is_news && (review.passes() || review.blocks()) {
                contents.push(Content::Receipt(Box::new(PublishedReview {
                    receipt: review.receipt.clone(),
                    review_id: Some(review.id.clone()),
                    answers: review.answers.clone(),
                    footprint: evidence.subject().footprint.clone(),
                    unfinished: !review.is_whole,
                })));
            }
        }
    }
    Ok(contents)
}

/// A push that loses a race is made again on top of the winner's.
fn add_to_remote(
    repo: &Repo,
    remote: &str,
    files: &[(String, String)],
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
        let Some(commit) = repo.commit_files(tip.as_ref(), files, message)? else { return Ok(()) };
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
