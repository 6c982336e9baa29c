//! May this land? [`Facts`] gathers all that matters, and [`decide`], which is pure, answers.

mod decide;
pub mod demands;
mod facts;
mod status;

pub use decide::{Judgement, decide};
pub use facts::Facts;
pub use status::{Status, status};

use crate::git::{Change, Target};
use crate::landing::Update;
use crate::model::Result;
use crate::project::Project;

/// Judges `update` by what is on file on this machine.
pub fn judge(project: &Project, target: &Target, update: &Update) -> Judgement {
    decide(&Facts::on_file(project, target, update))
}

/// Returns how many distinct models must pass `change`.
pub fn models_needed(project: &Project, change: &Change) -> Result<usize> {
    Ok(demands::Demands::gather(project, change)?.models)
}
