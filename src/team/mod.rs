//! Receipts shared through the remote, signed with SSH keys. The sealing key never leaves a machine.

mod publish;
mod shelf;
mod signature;

use std::time::Duration;

pub use publish::publish;
pub use shelf::Shelf;
#[cfg(test)]
pub use shelf::Signed;

use crate::model::{Oid, Result};
use crate::project::Project;
use crate::store::Key;
use crate::store::published::Vouched;

/// `status` must stay quick to answer when the remote is out of reach.
const SYNC_TIMEOUT: Duration = Duration::from_secs(15);

/// Fetches what the policy's signers have published about `commit`, so that the gate counts it.
pub fn sync(project: &Project, commit: &Oid) -> Result<()> {
    let signers = project.signers();
    let Some(remote) = project.repo.main_remote().filter(|_| !signers.is_empty()) else {
        return Ok(());
    };
    let shelf = Shelf::fetch(&project.repo, remote, signers, SYNC_TIMEOUT)?;
    let vouched: Vec<Vouched> = shelf.about(commit)?.trusted;
    if vouched.is_empty() {
        return Ok(());
    }
    let key = Key::load_or_create()?;
    vouched.iter().try_for_each(|vouched| project.store.save_vouched(&key, vouched))
}
