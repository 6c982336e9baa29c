//! Signs a commit's receipts and adds them to the remote.

use serde::Serialize;

use super::ledger::{self, RECEIPTS_REF};
use super::published::path_of;
use super::signed::{Content, PublishedReview, Signed};
use super::signing_key::SigningKey;
use crate::evidence::{Evidence, Inquiry, Records};
use crate::git::{Change, Target};
use crate::model::{Fact, Oid, Overrule, ReceiptKind, Result};
use crate::project::Project;
use crate::verdict::{self, Told};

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
    /// What became of the check on the forge, as a sentence.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub check: Option<String>,
}

/// Publishes what this machine has to say about `commit`, which is meant for `target`. Returns
/// `None` if that is nothing.
pub fn publish(
    project: &Project,
    remote: &str,
    commit: &Oid,
    target: &Target,
) -> Result<Option<Published>> {
    let repo = &project.repo;
    let records = Records::of_commit(project, commit)?;
    // Rulings are folded into what is published, so they must be those that hold on this remote.
    let target = Target { remote: Some(remote.into()), ..target.clone() };
    let mut contents = reviews(project, commit, &target, &records)?;
    contents.extend(overrules(project, remote, &records));
    if contents.is_empty() {
        return Ok(None);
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
    ledger::add(project, remote, &files, &format!("Publish the reviews of {commit}"))?;
    project
        .store
        .note_published(&signed.iter().filter_map(Signed::to_record).collect::<Vec<_>>())?;
    Ok(Some(Published {
        commit: commit.clone(),
        remote: remote.into(),
        reference: RECEIPTS_REF,
        records: signed.len(),
        trusted: signed[0].signer(project.signers())?.is_some(),
        fingerprint,
        check: None,
    }))
}

/// Returns those of our own overrules among `records` that hold on `remote`.
fn overrules(project: &Project, remote: &str, records: &Records) -> Vec<Content> {
    let repo = &project.repo;
    let describe = |overrule: &Overrule| {
        let target = repo.target(Some(remote), &overrule.target);
        let change = repo.change(&overrule.commit, &target).ok()?;
        let tree = repo.tree_of(&change.commit).ok()?;
        let subject = crate::evidence::describe(repo, &change.commit, &change.base, &tree);
        (!overrule.delete && !subject.paths().is_empty()).then(|| Box::new(subject))
    };
    let mut contents = Vec::new();
    for record in records.all.iter().filter(|record| record.signer.is_none()) {
        if let Fact::Overrule(overrule) = &record.fact
            && verdict::holds_on(&repo.address(Some(remote)), overrule.remote.as_deref())
        {
            let change = describe(overrule);
            contents.push(Content::Overrule(Overrule { remote: None, change, ..overrule.clone() }));
        }
    }
    contents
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
                    footprint: evidence.subject_for(&review.receipt).footprint,
                    unfinished: !review.is_whole,
                    rests_on_an_overrule: review.told != Told::Nothing,
                })));
            }
        }
    }
    Ok(contents)
}
