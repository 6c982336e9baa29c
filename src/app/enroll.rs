//! Gets someone, or the CI job, a key with which to publish.

use std::path::PathBuf;

use serde::Serialize;

use crate::env;
use crate::model::{Exit, Result, Signer, text};
use crate::project::Project;
use crate::team::SigningKey;

#[derive(Debug, Serialize)]
pub struct Enrolment {
    /// The entry for `signers`: the public key, and whose it is.
    pub signer: String,
    /// Whether the policy on the default branch has it already.
    pub listed: bool,
    /// Whether the key is new.
    pub made: bool,
    /// The private key, if it is one that mergeseal made.
    pub key_file: Option<PathBuf>,
}

/// Finds the key that git signs with, or makes one. Git's own settings stay as they are.
pub fn person(project: &Project) -> Result<Enrolment> {
    let owner = project.repo.user();
    match SigningKey::of(&project.repo) {
        Ok(key) => {
            // A key that cannot sign is better found out now than by an agent at night.
            key.sign("A trial")?;
            Ok(enrolment(project, &key.public()?, &owner))
        }
        Err(error) if error.exit == Exit::Usage => {
            kept_at(project, SigningKey::own_path()?, &owner)
        }
        Err(error) => Err(error),
    }
}

/// Makes a key for the CI job of this repository. It stays on disk until its owner removes it.
pub fn ci(project: &Project) -> Result<Enrolment> {
    let address = project.repo.address(project.repo.main_remote());
    let path = env::config_dir()?.join(format!("ci-key-{}", text::digest(&address)));
    kept_at(project, path, "CI")
}

fn kept_at(project: &Project, path: PathBuf, owner: &str) -> Result<Enrolment> {
    let found = SigningKey::at(path.clone());
    let made = found.is_none();
    let key = found.map_or_else(|| SigningKey::make(&path, owner), Ok)?;
    Ok(Enrolment { made, key_file: Some(path), ..enrolment(project, &key.public()?, owner) })
}

fn enrolment(project: &Project, key: &Signer, owner: &str) -> Enrolment {
    let listed = project.signers().contains(key);
    Enrolment {
        signer: format!("{key} {}", text::line(owner)),
        listed,
        made: false,
        key_file: None,
    }
}
