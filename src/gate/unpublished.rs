//! Whether the team's check in CI can see what opens the gate here.

use super::Facts;
use super::decide::target_argument;
use crate::model::{Next, Reason, Standing};
use crate::project::Project;

/// Returns what is left to do if the policy lists signers, and the pass or the overrule that the
/// change rests on is only on this machine.
pub fn unpublished(project: &Project, facts: &Facts) -> Option<Reason> {
    if project.signers().is_empty() || facts.target.remote.as_deref() != project.repo.main_remote()
    {
        return None;
    }
    let marks = project.store.published_marks();
    let (what, commit) = match &facts.standing {
        Standing::Overruled(overrule) if !marks.has_overrule(overrule) => {
            ("overrule", &overrule.commit)
        }
        Standing::Passed => {
            let mut reviews = facts.reviews.as_ref()?.assessment.reviews.iter();
            reviews.find(|it| it.is_ours && it.passes() && !marks.has_pass(&it.id))?;
            ("pass", facts.update.commit()?)
        }
        _ => return None,
    };
    let why = format!(
        "The {what} of {} is not published, so the check in CI cannot see it.",
        commit.short()
    );
    let commit = Some(commit.clone()).filter(|commit| facts.head.as_ref() != Some(commit));
    Some(Reason::new(why, Next::Publish { commit, target: target_argument(facts) }))
}
