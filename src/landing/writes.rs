//! Which writes to a remote's branches are landings.

use super::changes::{Changes, Tip};
use super::covered_remote::{CoveredRemote, Write, WriteKind};
use super::forge_call::ForgeCall;
use super::reader::Reader;
use super::{Effect, Update, advice};
use crate::command::Via;
use crate::forge::{Kind, Location, State};
use crate::git::{Repo, Target};
use crate::model::{Oid, Reason};
use crate::shell::Word;
use crate::store::armed::Armed;

/// Adds the landing that `write` makes, if its branch is guarded.
pub fn land(reader: &mut Reader, covered: &CoveredRemote, write: &Write, changes: &Changes) {
    if covered.protects(&write.branch) {
        return land_protected(
            reader,
            covered,
            write,
            changes.has_reviewed.then(advice::review_first),
        );
    }
    for (branch, armed) in covered.armed(changes) {
        let is_hit = write.tip != Tip::Absent && write.branch.may_be(&branch);
        // What an earlier step of this command arms, the forge cannot know of yet.
        let is_new =
            changes.armed.contains_key(&(covered.project.repo.common_dir().into(), branch.clone()));
        let armed = match (is_hit, is_new) {
            (false, _) => None,
            (true, true) => Some(armed),
            (true, false) => as_the_forge_says(reader, covered, &branch, armed),
        };
        if let Some(armed) = armed.filter(|armed| covered.protects(&armed.base.as_str().into())) {
            let covered = CoveredRemote { project: covered.project.clone(), remote: armed.remote };
            let base = if write.branch.known().is_some() {
                armed.base.as_str().into()
            } else {
                Word::unknown()
            };
            let merge = Write {
                branch: base,
                tip: write.tip.clone(),
                kind: WriteKind::Merge { pull_request: None },
            };
            land_protected(reader, &covered, &merge, Some(advice::armed(&branch, &armed.base)));
        }
    }
}

/// Lands a write that the forge makes, and notes it for the steps that follow.
pub fn land_on_forge(reader: &mut Reader, forge_call: &mut ForgeCall, write: &Write) {
    land(reader, &forge_call.covered, write, &forge_call.changes);
    let tip = match write.kind {
        WriteKind::Push { .. } if !matches!(write.tip, Tip::Unknown(_)) => write.tip.clone(),
        _ => Tip::Unknown(advice::moved_by(&reader.spelling)),
    };
    forge_call.covered.note(&write.branch, tip, &mut forge_call.changes);
}

fn land_protected(
    reader: &mut Reader,
    covered: &CoveredRemote,
    write: &Write,
    context: Option<Reason>,
) {
    let project = &covered.project;
    let Some(branch) = write.branch.known() else {
        return reader.add_unknown(Some(project), advice::unknown_branch());
    };
    let target = covered.target(branch);
    let tracking = format!("refs/remotes/{target}");
    let update = match (&write.tip, write.kind) {
        (tip, WriteKind::Push { forced }) if covered.catches_up(&target, tip, forced) => return,
        (Tip::Unknown(reason), _) => Err(reason.clone()),
        (Tip::Absent, _) => Ok(Update::Delete),
        (Tip::At(commit), _) if is_hidden(&project.repo, &target, &tracking, commit) => {
            Err(advice::set_by_hand(target.remote.as_deref().unwrap_or_default(), branch))
        }
        (Tip::At(commit), WriteKind::Push { forced }) => {
            Ok(Update::Push { commit: commit.clone(), forced })
        }
        (Tip::At(commit), WriteKind::Merge { pull_request }) => {
            Ok(Update::Merge { commit: commit.clone(), pull_request })
        }
    };
    match update {
        Ok(update) => {
            reader.add(Effect::Known { project: project.clone(), target, update }, context);
        }
        Err(mut reason) => {
            if let Some(context) = context {
                reason.why = format!("{} {}", context.why, reason.why);
            }
            reader.add_unknown(Some(project), reason);
        }
    }
}

/// Returns where `branch` is set to merge by itself, if it is. If the forge does not say, it is.
fn as_the_forge_says(
    reader: &mut Reader,
    covered: &CoveredRemote,
    branch: &str,
    noted: Armed,
) -> Option<Armed> {
    let project = &covered.project;
    let url = noted.url.as_deref();
    let via = Via { kind: url.and_then(Kind::of_pull_request), host: url.and_then(Location::of) };
    let base = CoveredRemote { project: project.clone(), remote: noted.remote.clone() };
    let forge_call = ForgeCall::about(base, via);
    let Ok(pull) = reader.pulls.ask(&forge_call, Some(url.unwrap_or(branch))) else {
        // A forge that never answers must not leave a long-lived branch armed for good.
        let (base, head) = (forge_call.covered.target(&noted.base).tip, covered.target(branch).tip);
        let has_landed =
            base.zip(head).is_some_and(|(base, head)| project.repo.contains(&base, &head));
        if has_landed && !project.store.may_yet_be_armed(branch) {
            reader.reading.arming.push((project.clone(), branch.into(), None));
            return None;
        }
        return Some(noted);
    };
    if let Some(pull) = pull.as_ref().filter(|pull| pull.state == State::Open) {
        let forge = forge_call.site().and_then(|site| site.forge());
        if forge.ok().and_then(|forge| forge.auto_merge(pull)) != Some(false) {
            return Some(Armed { base: pull.base_branch.clone(), ..noted });
        }
    }
    // Without a URL, a pull request that is over may be an older one of the same branch.
    let is_over = url.is_some() && pull.is_some_and(|pull| pull.state != State::Open);
    if is_over || !project.store.may_yet_be_armed(branch) {
        reader.reading.arming.push((project.clone(), branch.into(), None));
    }
    None
}

/// Returns whether `commit` seems to have landed only because someone moved the tracking ref.
fn is_hidden(repo: &Repo, target: &Target, tracking: &str, commit: &Oid) -> bool {
    target.remote.is_some() && target.tip.as_ref() == Some(commit) && repo.was_set_by_hand(tracking)
}
