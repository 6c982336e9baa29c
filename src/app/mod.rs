//! What each command does. It prints nothing: a `say` function takes progress and warnings.

pub mod doctor;
pub mod migrate;
pub mod overrule;
pub mod prune;
pub mod review;
pub mod verify;
pub mod worker;

use crate::forge::Site;
use crate::gate::{self, Status};
use crate::git::Target;
use crate::model::{Oid, Result};
use crate::project::Project;
use crate::team;

/// Returns whether HEAD can land on `target`, or on the usual one, by what teammates say too.
pub fn status(project: &Project, target: Option<&str>, say: &dyn Fn(&str)) -> Result<Status> {
    fetch_published(project, &project.repo.commit("HEAD")?, &project.target(target), say);
    gate::status(project, target)
}

/// Returns whether a pull request can land, as the forge has it now.
pub fn status_of_pull_request(
    project: &Project,
    number: u64,
    say: &dyn Fn(&str),
) -> Result<Status> {
    let pull = Site::main(&project.repo).fetch(number)?;
    let target = project.target(Some(&format!("refs/heads/{}", pull.base_branch)));
    fetch_published(project, &pull.head, &target, say);
    let mut status = gate::status_of(project, pull.head, &target, Some(number));
    status.branch = Some(pull.head_branch).filter(|branch| !branch.is_empty());
    Ok(status)
}

/// Fetches what teammates have published about the work. Offline, it goes on with what is here.
pub fn fetch_published(project: &Project, commit: &Oid, target: &Target, say: &dyn Fn(&str)) {
    if let Err(error) = team::sync(project, commit, target) {
        say(&format!("Warning: published receipts could not be fetched: {error}"));
    }
}
