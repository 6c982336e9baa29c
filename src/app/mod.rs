//! What each command does. It prints nothing: a `say` function takes progress and warnings.

pub mod backtest;
pub mod doctor;
pub mod enroll;
pub mod migrate;
pub mod overrule;
pub mod pause;
pub mod prune;
pub mod publish;
pub mod review;
mod steps;
pub mod verify;
pub mod worker;

use crate::briefing::Work;
use crate::gate::Status;
use crate::git::Target;
use crate::model::{Oid, Result};
use crate::project::Project;
use crate::{team, workflow};

/// Returns whether `work` can land, by what teammates say too.
pub fn status(project: &Project, work: &Work, say: &dyn Fn(&str)) -> Result<Status> {
    fetch_published(project, &work.commit, &work.target, say);
    let mut status = work.status(project)?;
    workflow::steer(project, &mut status, &work.target);
    Ok(status)
}

/// Fetches what teammates have published about the work. Offline, it goes on with what is here.
pub fn fetch_published(project: &Project, commit: &Oid, target: &Target, say: &dyn Fn(&str)) {
    if let Err(error) = team::sync(project, commit, target) {
        say(&format!("Warning: published receipts could not be fetched: {error}"));
    }
}
