//! A merge queue stacks several pull requests. The stack may land if it splits into parts that
//! could each land in turn.

use super::judge::{Judge, Judged};
use crate::gate::Status;
use crate::git::{Repo, Target};
use crate::model::{Oid, Result, Standing, Verdict, text};
use crate::verdict::Reviewed;

/// The longest run of commits in which to look for the pull requests.
const MOST_COMMITS: usize = 200;

/// Returns the status of `whole` as a queue, if it is one.
pub fn status(judge: &Judge, whole: &Judged) -> Result<Option<Status>> {
    let (repo, target) = (&judge.project.repo, &whole.facts.target);
    let mut stack: Vec<_> = repo.first_parents(&whole.status.commit).take(MOST_COMMITS).collect();
    let height = stack.iter().position(|commit| Some(commit) == target.tip.as_ref());
    let Some(height @ 2..) = height else { return Ok(None) };
    stack.truncate(height);
    let mut landed = target.clone();
    let mut parts = Vec::new();
    while !stack.is_empty() {
        let Some((height, part)) = longest_known_part(judge, &stack, &landed)? else {
            return Ok(None);
        };
        if !part.status.can_land {
            // A queue makes commits of its own. A block on a branch's own commit may have been
            // fixed by a later one, and a review of the whole will hear of it.
            let mut blocks = part.status.reviews.iter().filter(|it| it.verdict != Verdict::Ship);
            let is_queued_block = blocks.any(|block| block.carried_from.is_some());
            return Ok(is_queued_block.then_some(part.status));
        }
        stack.truncate(height);
        landed.tip = Some(part.status.commit.clone());
        parts.push(part);
    }
    // One branch that was reviewed a piece at a time is still one change, with the tier of all of it.
    let models = whole.facts.demands.as_ref().map_or(1, |demands| demands.models);
    if parts.iter().any(|part| builds_on_another(repo, part, target))
        && parts.iter().any(|part| has_fewer_models(part, models))
    {
        return Ok(None);
    }
    let grounds = format!("each of its {} can land in turn", text::count(parts.len(), "part"));
    Ok(parts.into_iter().map(|part| part.status).reduce(|earlier, mut later| {
        later.reviews.splice(..0, earlier.reviews);
        Status { base: earlier.base, grounds: Some(grounds.clone()), ..later }
    }))
}

/// `stack` is newest first. The longest part counts, so that a pass cannot hide a later block.
fn longest_known_part(
    judge: &Judge,
    stack: &[Oid],
    landed: &Target,
) -> Result<Option<(usize, Judged)>> {
    let changes = stack.iter().map(|top| judge.project.repo.change(top, landed));
    judge.published.prefetch(judge.project, &changes.collect::<Result<Vec<_>>>()?)?;
    for (height, top) in stack.iter().enumerate() {
        let part = judge.judge(top, landed, Vec::new())?;
        if !part.is_unknown() {
            return Ok(Some((height, part)));
        }
    }
    Ok(None)
}

/// A pull request of its own is reviewed against the target. A piece of a branch is reviewed on top
/// of the piece before it, which has not landed.
fn builds_on_another(repo: &Repo, part: &Judged, target: &Target) -> bool {
    let has_landed = |base: &Oid| target.tip.as_ref().is_some_and(|tip| repo.contains(tip, base));
    passes(part).any(|pass| !has_landed(&pass.subject().base))
}

/// What a person let through, or what needed no model at all, does not need several.
fn has_fewer_models(part: &Judged, needed: usize) -> bool {
    let models = part.facts.reviews.as_ref().map_or(0, |it| it.assessment.models.len());
    part.facts.standing == Standing::Passed && (1..needed).contains(&models)
}

fn passes(part: &Judged) -> impl Iterator<Item = &Reviewed> {
    part.facts.reviews.iter().flat_map(|it| &it.assessment.reviews).filter(|it| it.passes())
}
