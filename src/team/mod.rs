//! Reviews shared through the remote, signed with SSH keys. The sealing key never leaves a machine.

mod ci_job;
mod index;
mod ledger;
mod publish;
mod published;
mod signature;
mod signed;
mod signing_key;
mod stats;

use std::time::Duration;

pub use ci_job::ci_job;
pub use ledger::check_may_publish;
pub use publish::{Published, publish};
pub use published::{Missing, Overrules, PublishedRecords};
#[cfg(test)]
pub use signed::Signed;
pub use signing_key::{CI_KEY_VARIABLE, SigningKey};
pub use stats::{TeamStats, Totals};

use crate::evidence::{Evidence, Inquiry};
use crate::git::Target;
use crate::model::{Oid, Record, Result};
use crate::project::Project;
use crate::store::Key;
use crate::store::published::Mark;

/// `status` must stay quick to answer when the remote is out of reach.
const SYNC_TIMEOUT: Duration = Duration::from_secs(15);

/// Puts on file what the policy's signers have published about `commit` and the rest of its work.
/// The hook can neither fetch nor check a signature, so this is how it comes to know.
pub fn sync(project: &Project, commit: &Oid, target: &Target) -> Result<()> {
    let Some(remote) = project.repo.main_remote() else { return Ok(()) };
    if project.signers().is_empty() {
        return Ok(());
    }
    let published = PublishedRecords::fetch(project, remote, SYNC_TIMEOUT)?;
    let records = match project.repo.change(commit, target) {
        Ok(change) => {
            published.about_work(project, &change, Missing::Skip, Overrules::OfCommits)?
        }
        Err(_) => published.about_commit(project, commit)?,
    };
    for record in &records {
        project.store.append(&Key::load_or_create()?, record)?;
    }
    project.store.note_published(&records)?;
    forget_what_has_gone(project, commit, target, &records)
}

/// What we have published may have been deleted since, or its key taken off the list. `found` is
/// what counts on the remote now.
fn forget_what_has_gone(
    project: &Project,
    commit: &Oid,
    target: &Target,
    found: &[Record],
) -> Result<()> {
    let Ok(change) = project.repo.change(commit, target) else { return Ok(()) };
    let evidence = Evidence::load(project, &Inquiry::about(&change))?;
    let (marks, found) =
        (project.store.published_marks(), found.iter().filter_map(Mark::of).collect::<Vec<_>>());
    // With a key that is not listed, to publish again would change nothing.
    let would_count = || {
        SigningKey::of(&project.repo)
            .and_then(|key| key.public())
            .is_ok_and(|key| project.signers().contains(&key))
    };
    for review in &evidence.assessment.reviews {
        let mark = Mark::new(&review.id, review.receipt.passed(), evidence.subject().digest());
        if marks.has_review(&mark) && !found.contains(&mark) && would_count() {
            project.store.note_unpublished(&mark)?;
        }
    }
    Ok(())
}
