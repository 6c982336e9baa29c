//! Which writes to a remote's tags are landings. Many projects release by pushing one.

use super::changes::{Changes, Tip};
use super::covered_remote::CoveredRemote;
use super::forge_call::ForgeCall;
use super::reader::Reader;
use super::{Effect, Update, advice};
use crate::command::TagOrder;
use crate::git::Target;
use crate::model::Oid;
use crate::shell::{Invocation, Word};

/// Returns whether `tag`, without `refs/tags/`, is protected, or with unknown parts, could be.
pub fn protects(covered: &CoveredRemote, tag: &Word) -> bool {
    let protected = &covered.project.settings().protected_tags;
    match tag.known() {
        Some(name) => protected.contains(name),
        None => protected.globs().iter().any(|glob| tag.fits(glob) != Some(false)),
    }
}

/// Adds the landing that making `tag` at `tip` is, if it is protected. [`Tip::Absent`] deletes it.
///
/// This takes the tag for a new one. Where it may be replacing one, call [`replace`].
pub fn land(reader: &mut Reader, covered: &CoveredRemote, tag: &Word, tip: &Tip) {
    if !protects(covered, tag) {
        return;
    }
    let project = &covered.project;
    let commit = match tip {
        Tip::Absent => return replace(reader, covered, tag),
        Tip::Unknown(reason) => return reader.add_unknown(Some(project), reason.clone()),
        // An annotated tag is an object of its own, which names the commit.
        Tip::At(id) => project.repo.find_commit(id.as_str()).unwrap_or_else(|| id.clone()),
    };
    let target = target_for(covered, &commit);
    if let Some(remote) = &target.remote
        && project.repo.was_set_by_hand(&tracking(&target))
    {
        return reader.add_unknown(Some(project), advice::set_by_hand(remote, &target.branch));
    }
    let update = Update::Tag { name: tag.pattern(), commit };
    reader.add(Effect::Known { project: project.clone(), target, update }, None);
}

/// Adds the landing that moving or deleting `tag` is, if it is protected.
pub fn replace(reader: &mut Reader, covered: &CoveredRemote, tag: &Word) {
    if protects(covered, tag) {
        let (project, update) = (covered.project.clone(), Update::Retag { name: tag.pattern() });
        reader.add(Effect::Known { project, target: usual_target(covered), update }, None);
    }
}

/// Reads `gh release VERB` and its like, with which the forge makes or deletes a tag.
pub fn read_release(reader: &mut Reader, call: &Invocation, changes: &Changes) {
    if let Some(TagOrder { tags, source, repository }) = TagOrder::read(call)
        && !reader.skims(true)
        && let Some(forge_call) =
            ForgeCall::find(&mut reader.repositories, call.dir, repository.as_ref(), changes)
    {
        reader.spelling = advice::spell(call.words);
        for tag in &tags {
            match &source {
                Some(source) => land_on_forge(reader, &forge_call, tag, source),
                None => replace(reader, &forge_call.covered, tag),
            }
        }
    }
}

/// Lands a tag that the forge makes at `source`, which is a commit's id or one of its branches.
pub fn land_on_forge(reader: &mut Reader, forge_call: &ForgeCall, tag: &Word, source: &Word) {
    let covered = &forge_call.covered;
    let branch = Word::from(source.as_str().trim_start_matches("refs/heads/"));
    let has_landed = branch.known().is_some() && covered.protects(&branch);
    if has_landed || !protects(covered, tag) {
        return;
    }
    let tips = match forge_call.commit(source) {
        Tip::Unknown(_) if source.known().is_some() => forge_call.heads(&branch, None),
        tip => vec![tip],
    };
    for tip in tips {
        land(reader, covered, tag, &tip);
    }
}

/// Returns a protected branch that has `commit`, or else the one that it would be reviewed against.
fn target_for(covered: &CoveredRemote, commit: &Oid) -> Target {
    let repo = &covered.project.repo;
    let has_it =
        |target: &Target| target.tip.as_ref().is_some_and(|tip| repo.contains(tip, commit));
    guarded(covered).find(has_it).unwrap_or_else(|| usual_target(covered))
}

fn usual_target(covered: &CoveredRemote) -> Target {
    let usual = covered.project.target(None);
    // A remote that has never been fetched, such as a mirror, has no branch to measure from.
    Some(covered.target(&usual.branch)).filter(|target| target.tip.is_some()).unwrap_or(usual)
}

/// Returns the protected branches that the remote had when it was last fetched.
fn guarded(covered: &CoveredRemote) -> impl Iterator<Item = Target> {
    let remote = covered.remote.as_ref();
    let start =
        remote.map_or_else(|| "refs/heads/".into(), |remote| format!("refs/remotes/{remote}/"));
    let names = covered.project.repo.references(&format!("{start}*")).unwrap_or_default();
    names.into_iter().filter_map(move |name| {
        let branch = name.strip_prefix(&start)?;
        covered.project.protected().contains(branch).then(|| covered.target(branch))
    })
}

fn tracking(target: &Target) -> String {
    format!("refs/remotes/{target}")
}
