//! Receipts shared through the remote, signed with SSH keys. The sealing key never leaves a machine.

mod publish;
mod shelf;
mod signature;
mod signing_key;

use std::time::Duration;

pub use publish::publish;
pub use shelf::Shelf;
#[cfg(test)]
pub use shelf::Signed;

use crate::git::Change;
use crate::model::{Oid, Result};
use crate::project::Project;
use crate::store::Key;
use crate::store::published::Vouched;

/// `status` must stay quick to answer when the remote is out of reach.
const SYNC_TIMEOUT: Duration = Duration::from_secs(15);

/// Fetches what the policy's signers have published about `commit`, so that the gate counts it.
pub fn sync(project: &Project, commit: &Oid) -> Result<()> {
    keep(project, commit, |shelf| Ok(shelf.about(commit)?.trusted))
}

/// Also fetches the earlier reviews of the same work, for their open findings and to carry from.
pub fn sync_work(project: &Project, change: &Change) -> Result<()> {
    keep(project, &change.commit, |shelf| shelf.about_work(change))
}

fn keep(
    project: &Project,
    commit: &Oid,
    pick: impl FnOnce(&Shelf) -> Result<Vec<Vouched>>,
) -> Result<()> {
    let signers = project.signers();
    let Some(remote) = project.repo.main_remote().filter(|_| !signers.is_empty()) else {
        return Ok(());
    };
    for vouched in pick(&Shelf::fetch(&project.repo, remote, signers, SYNC_TIMEOUT)?)? {
        project.store.save_vouched(&Key::load_or_create()?, &vouched)?;
        if vouched.record.commit() != commit {
            project.store.relate(commit, vouched.record.commit())?;
        }
    }
    Ok(())
}
