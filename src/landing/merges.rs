//! What a forge can be asked to do to a branch, whether by gh, glab, its API or an MCP tool.

use std::path::Path;

use super::changes::{Changes, Head, Tip};
use super::covered_remote::{CoveredRemote, Write, WriteKind};
use super::forge_call::ForgeCall;
use super::pulls::Pull;
use super::reader::Reader;
use super::simulated_repo::RepoSource;
use super::{advice, stacks, unasked, writes};
use crate::command::{Extent, Merge};
use crate::forge::{Address, Site, State};
use crate::model::{Reason, Result};
use crate::shell::{Prediction, Word};
use crate::store::armed::Armed;

/// Like [`ForgeCall::find`] for a call that merges, which is refused if its repository is unknown.
pub fn call_to_merge(
    reader: &mut Reader,
    dir: Option<&Path>,
    named: Option<&Word>,
    changes: &Changes,
) -> Option<ForgeCall> {
    let forge_call = ForgeCall::find(&mut reader.repositories, dir, named, changes);
    let is_placed = named.and_then(Word::known).is_some_and(|name| !name.contains('{'))
        || reader
            .repositories
            .simulate(dir, changes)
            .is_some_and(|simulated| !matches!(simulated.source, RepoSource::Lost(_)));
    if forge_call.is_none() && !is_placed {
        reader.add_unplaced(advice::not_literal(
            "The repository that it is about",
            "gh pr merge NUMBER --repo OWNER/NAME",
        ));
    }
    forge_call
}

/// Lands a merge, and returns the changes once it is done.
pub fn merge(
    reader: &mut Reader,
    mut forge_call: ForgeCall,
    merge: &Merge,
    deletes_branch: bool,
) -> Changes {
    if merge.selector.is_none()
        && forge_call.simulated.as_ref().is_some_and(|it| matches!(it.source, RepoSource::Lost(_)))
    {
        reader.add_unknown(Some(&forge_call.covered.project), advice::unknown_checkout());
        return forge_call.changes;
    }
    forge_call.aim(&merge.via);
    let landed = match &merge.extent {
        Extent::One => merge_one(reader, &mut forge_call, merge).map(Some),
        Extent::New { base } => Ok(Some(merge_new(reader, &mut forge_call, merge, base.as_ref()))),
        Extent::WithThoseBelow | Extent::Stack => {
            stacks::merge(reader, &mut forge_call, merge).map(|()| None)
        }
        Extent::Unclear => {
            refuse_unclear(reader, &mut forge_call, merge);
            Ok(None)
        }
    };
    if let Err(error) = &landed {
        unasked::refuse(reader, &forge_call, merge, error);
    }
    let Ok(Some(pull)) = landed else { return forge_call.changes };
    let found = pull.found.as_ref();
    if (merge.is_automatic || found.is_some_and(|found| found.auto_merge == Some(true)))
        && forge_call.covered.protects(&pull.base)
        && let Some(branch) = pull.head_branch.known()
        && let Some(base) = pull.base.known()
    {
        let url = found.map(|found| found.url.clone()).filter(|url| !url.is_empty());
        let armed = Armed::new(url, forge_call.covered.remote.clone(), base.into());
        forge_call.changes.armed.set((forge_call.key(), branch.into()), Some(armed.clone()));
        reader.reading.arming.push((
            forge_call.covered.project.clone(),
            branch.into(),
            Some(armed),
        ));
    }
    match forge_call.simulated {
        // gh leaves the branch that it deletes for the base, and pulls that.
        Some(mut simulated)
            if deletes_branch && simulated.branch().as_ref() == Some(&pull.head_branch) =>
        {
            simulated.changes = forge_call.changes;
            simulated.check_out(Head::Branch(pull.base));
            simulated.move_head(Tip::Unknown(advice::moved_by("gh pr merge --delete-branch")));
            simulated.changes
        }
        _ => forge_call.changes,
    }
}

fn merge_one(reader: &mut Reader, forge_call: &mut ForgeCall, merge: &Merge) -> Result<Pull> {
    let pinned = merge.pinned.as_ref().filter(|it| it.known().is_some_and(|id| !id.is_empty()));
    let pinned = pinned.map(|commit| vec![forge_call.commit(commit)]);
    let (pull, tips) = match reader.pulls.find(forge_call, merge.selector.as_ref()) {
        Ok(pull) => {
            let pinned = pinned.filter(|_| !merge.may_ignore_pin);
            let tips =
                pinned.unwrap_or_else(|| forge_call.heads(&pull.head_branch, pull.found.as_ref()));
            (pull, tips)
        }
        Err(error) => {
            let head_branch = forge_call.current_branch().unwrap_or_else(Word::unknown);
            let guess =
                Pull { found: None, head_branch, base: forge_call.covered.default_branch() };
            let pinned = pinned.map(|tips| (guess, tips));
            let (pull, tips) =
                pinned.or_else(|| unasked::by_git(forge_call, merge)).ok_or(error)?;
            for tip in &tips {
                merge_into_other_bases(reader, forge_call, tip);
            }
            (pull, tips)
        }
    };
    let found = pull.found.as_ref();
    if found.is_some_and(|found| found.state == State::Merged) {
        return Ok(pull);
    }
    // Among a fork's remotes gh chooses for itself, and its answer tells which.
    let address = found.map(|found| Address::of_name(&found.url));
    let address =
        address.filter(|it| Some(it) != forge_call.covered.name().map(Address::Hosted).as_ref());
    if let Some(covered) =
        address.and_then(|it| CoveredRemote::at(&forge_call.covered.project, &it))
    {
        forge_call.covered = covered;
    }
    let kind = WriteKind::Merge { pull_request: found.map(|found| found.number) };
    for tip in tips {
        writes::land_on_forge(reader, forge_call, &Write { branch: pull.base.clone(), tip, kind });
    }
    Ok(pull)
}

/// Lands a pull request that the call opens and sets to merge by itself.
fn merge_new(
    reader: &mut Reader,
    forge_call: &mut ForgeCall,
    merge: &Merge,
    base: Option<&Word>,
) -> Pull {
    let head_branch = merge.selector.clone().or_else(|| forge_call.current_branch());
    let head_branch = head_branch.unwrap_or_else(Word::unknown);
    let base = base.cloned().unwrap_or_else(|| forge_call.covered.default_branch());
    for tip in forge_call.heads_if_pushed(&head_branch) {
        let kind = WriteKind::Merge { pull_request: None };
        writes::land_on_forge(reader, forge_call, &Write { branch: base.clone(), tip, kind });
    }
    Pull { found: None, head_branch, base }
}

/// Refuses a merge of which only the tool knows the extent, and names one that can be judged.
fn refuse_unclear(reader: &mut Reader, forge_call: &mut ForgeCall, merge: &Merge) {
    const WHY: &str = "mergeseal cannot tell which commits this tool would merge.";
    let selector = merge.selector.clone().filter(|selector| selector.known().is_some());
    let plain = Merge { selector, ..Merge::default() };
    let command =
        unasked::own_command(reader, &unasked::own_site(forge_call, &plain), &plain, None);
    // Its reasons come first, so that until it has a review, the review is the next step.
    if let Some(command) = command
        && merge_one(reader, forge_call, &plain).is_ok()
    {
        reader.add_unknown(Some(&forge_call.covered.project), Reason::new(WHY, command));
    } else {
        unasked::offer_the_checkout(reader, forge_call, &plain, WHY);
    }
}

/// A merge whose base is not known could land on any protected branch that the remote has. This
/// lands it on each but the default branch, which the caller takes for its base.
fn merge_into_other_bases(reader: &mut Reader, forge_call: &mut ForgeCall, tip: &Tip) {
    let covered = forge_call.covered.clone();
    let site = Site::of(&covered.project.repo, covered.remote.as_deref());
    for branch in site.branches().into_iter().map(Word::from) {
        if branch != covered.default_branch() && covered.protects(&branch) {
            let kind = WriteKind::Merge { pull_request: None };
            writes::land_on_forge(reader, forge_call, &Write { branch, tip: tip.clone(), kind });
        }
    }
}

/// Lands a merge, made on the forge, of a branch or a commit into `base`.
pub fn merge_branch(reader: &mut Reader, forge_call: &mut ForgeCall, base: &Word, head: &Word) {
    let is_guarded = forge_call.covered.protects(base)
        || !forge_call.covered.armed(&forge_call.changes).is_empty();
    let tips = match forge_call.commit(head) {
        Tip::Unknown(_) if is_guarded => forge_call.heads(head, None),
        tip => vec![tip],
    };
    for tip in tips {
        writes::land_on_forge(
            reader,
            forge_call,
            &Write { branch: base.clone(), tip, kind: WriteKind::Merge { pull_request: None } },
        );
    }
}

/// Reads a sync on the forge. From a fork's own upstream it brings only what has landed there.
pub fn sync(
    reader: &mut Reader,
    mut forge_call: ForgeCall,
    branch: Word,
    source: Option<&Word>,
    forced: bool,
) -> Prediction<Changes> {
    let upstream = CoveredRemote {
        project: forge_call.covered.project.clone(),
        remote: Some("upstream".into()),
    };
    let is_from_upstream = source.is_none_or(|source| {
        upstream
            .name()
            .is_some_and(|name| Address::of_name(source.as_str()) == Address::Hosted(name))
    });
    let tip = upstream.target(branch.as_str()).tip.map_or(Tip::Absent, Tip::At);
    let is_harmless = is_from_upstream
        && forge_call.covered.catches_up(&forge_call.covered.target(branch.as_str()), &tip, forced);
    if !is_harmless {
        let reason = Reason::new(
            "It brings in commits from another repository, which cannot be known before it runs.",
            "Fetch them and merge them here, then run: mergeseal review",
        );
        writes::land_on_forge(reader, &mut forge_call, &Write::unknown(branch, reason));
    }
    Prediction::tries(forge_call.changes)
}

pub fn retarget(
    reader: &mut Reader,
    mut forge_call: ForgeCall,
    selector: Option<&Word>,
    base: &Word,
) -> Changes {
    let head = reader
        .pulls
        .find(&forge_call, selector)
        .map_or_else(|_| Word::unknown(), |pull| pull.head_branch);
    forge_call.changes.retargeted.set((forge_call.key(), head), base.clone());
    forge_call.changes
}

pub fn update_branch(
    reader: &mut Reader,
    mut forge_call: ForgeCall,
    selector: Option<&Word>,
) -> Changes {
    let head = reader
        .pulls
        .find(&forge_call, selector)
        .map_or_else(|_| Word::unknown(), |pull| pull.head_branch);
    // It brings in only what the base has, so by itself it lands nothing new.
    forge_call.covered.note(
        &head,
        Tip::Unknown(advice::moved_by("gh pr update-branch")),
        &mut forge_call.changes,
    );
    forge_call.changes
}

/// Lets the later steps of this command count on it. What is on file waits for the forge's word.
pub fn disarm(reader: &mut Reader, mut forge_call: ForgeCall, selector: Option<&Word>) -> Changes {
    if !forge_call.covered.armed(&forge_call.changes).is_empty()
        && let Ok(pull) = reader.pulls.find(&forge_call, selector)
    {
        forge_call.changes.armed.set((forge_call.key(), pull.head_branch.to_string()), None);
    }
    forge_call.changes
}
