//! May this land? [`Facts`] gathers all that matters, and [`decide`], which is pure, answers.

mod decide;
pub mod demands;
mod facts;
mod status;
mod true_tip;
mod unpublished;

pub use decide::{Grounds, Judgement, decide};
pub use facts::Facts;
pub use status::{Status, status, status_of};
pub use unpublished::unpublished;

use crate::git::{Change, Target};
use crate::landing::Update;
use crate::model::{Denial, Result};
use crate::project::Project;

/// Judges `update` by what is on file on this machine, and by the target as it was last fetched.
pub fn judge(project: &Project, target: &Target, update: &Update) -> Judgement {
    decide(&Facts::on_file(project, target, update))
}

/// Judges an update that is about to happen. `may_skip_git_hook` is said of its command.
pub fn judge_landing(
    project: &Project,
    target: &Target,
    update: &Update,
    may_skip_git_hook: bool,
) -> Judgement {
    let facts = Facts::on_file(project, target, update).with_running_review(project);
    let mut judgement = at_true_tip(project, &facts, may_skip_git_hook);
    // A push meets no check on the forge. A merge does, and that knows only what is published.
    if let (Judgement::Open(_), Update::Merge { .. }) = (&judgement, update)
        && let Some(reason) = unpublished(project, &facts)
    {
        judgement = Judgement::Shut(Denial::new(format!("a change to {target}"), reason));
    }
    // A pause spares work its review. It is no leave to delete or to rewrite a branch.
    if let (Judgement::Shut(_), Some(commit)) = (&judgement, update.commit())
        && !facts.may_destroy()
        && let Some(pause) = project.store.pause()
    {
        return Judgement::Open(Grounds::Paused { commit: commit.clone(), pause });
    }
    judgement
}

/// A push meets git's `pre-push` hook, which is told the target's true tip. A merge on the forge
/// meets nothing else, nor does a push that skips that hook. So here the tip is fetched before the
/// gate opens for one.
fn at_true_tip(project: &Project, facts: &Facts, may_skip_git_hook: bool) -> Judgement {
    let Facts { target, update, .. } = facts;
    let judgement = decide(facts);
    let rests_on_the_tip = matches!(
        judgement,
        Judgement::Open(
            Grounds::NothingNew | Grounds::Reviewed(_) | Grounds::FindingsOverruled { .. }
        )
    );
    let is_push = matches!(update, Update::Push { .. });
    let is_last_door = matches!(update, Update::Merge { .. }) || (is_push && may_skip_git_hook);
    if !rests_on_the_tip || !is_last_door {
        return judgement;
    }
    let now = match true_tip::fetch(project, target) {
        // The branch may be new, or the hook may lack the shell's credentials. No advice cures that.
        Err(_) if is_push => return judgement,
        now => now,
    };
    let judged_again = now.and_then(|now| {
        if now == *target {
            return Ok(judgement);
        }
        // The fetch may have brought a new policy too.
        Ok(judge(&Project::open(project.repo.root())?, &now, update))
    });
    judged_again.unwrap_or_else(|reason| {
        Judgement::Shut(Denial::new(format!("a change to {target}"), reason))
    })
}

/// Returns how many distinct models must pass `change`.
pub fn models_needed(project: &Project, change: &Change) -> Result<usize> {
    Ok(demands::Demands::gather(project, change)?.models)
}
