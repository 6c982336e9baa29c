//! Whether the team's check in CI can see what opens the gate here.

use super::Facts;
use super::decide::target_argument;
use crate::model::{Next, Reason, Standing};
use crate::policy::Publish;
use crate::project::Project;
use crate::store::published::Mark;
use crate::verdict::Reviewed;

/// Returns what is left to do if the policy lists signers, and the pass or the overrule that the
/// change rests on is only on this machine. So too for a block, where the policy publishes those.
pub fn unpublished(project: &Project, facts: &Facts) -> Option<Reason> {
    if project.signers().is_empty() || facts.target.remote.as_deref() != project.repo.main_remote()
    {
        return None;
    }
    let marks = project.store.published_marks();
    let lacks = |is_wanted: fn(&Reviewed) -> bool| {
        let reviews = facts.reviews.as_ref()?;
        let mut ours = reviews.assessment.reviews.iter().filter(|it| it.is_ours && is_wanted(it));
        ours.find(|it| {
            !marks.has_review(&Mark::new(&it.id, it.receipt.passed(), reviews.lines.as_deref()))
        })?;
        facts.update.commit()
    };
    let is_automatic = facts.policy.as_ref().is_ok_and(|policy| policy.publish == Publish::Auto);
    let (what, commit) = match &facts.standing {
        Standing::Overruled(overrule) if !marks.has_overrule(overrule) => {
            ("overrule", &overrule.commit)
        }
        Standing::Passed => ("pass", lacks(Reviewed::passes)?),
        standing if standing.is_blocked() && is_automatic => ("block", lacks(Reviewed::blocks)?),
        _ => return None,
    };
    if project.repo.is_snapshot(commit) {
        return None;
    }
    let why = format!(
        "The {what} of {} is not published, so the check in CI cannot see it.",
        commit.short()
    );
    let commit = Some(commit.clone()).filter(|commit| facts.head.as_ref() != Some(commit));
    Some(Reason::new(why, Next::Publish { commit, target: target_argument(facts) }))
}
