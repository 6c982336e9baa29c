//! Reviews shared through the remote, signed with SSH keys. The sealing key never leaves a machine.

mod listing;
mod publish;
mod published;
mod signature;
mod signed;
mod signing_key;

use std::time::Duration;

pub use publish::publish;
pub use published::{Missing, PublishedRecords};
#[cfg(test)]
pub use signed::Signed;

use crate::git::Target;
use crate::model::{Oid, Result};
use crate::project::Project;
use crate::store::Key;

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
        Ok(change) => published.about_work(&change, Missing::Skip)?,
        Err(_) => published.about_commit(commit)?,
    };
    for record in records {
        project.store.append(&Key::load_or_create()?, &record)?;
    }
    Ok(())
}
