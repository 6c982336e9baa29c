//! What a forge can be asked to do to a branch, whether by gh, glab, its API or an MCP tool.

use std::path::Path;

use super::address::Address;
use super::changes::{Changes, Head, Tip};
use super::covered_remote::{CoveredRemote, Write, WriteKind};
use super::forge_call::ForgeCall;
use super::pulls::Pull;
use super::reader::Reader;
use super::simulated_repo::{RepoSource, SimulatedRepo};
use super::{advice, writes};
use crate::model::{Reason, text};
use crate::shell::{Prediction, Word};
use crate::store::armed::Armed;

pub struct Merge {
    /// A number, a URL or a branch; `None` for the checked-out branch.
    pub selector: Option<Word>,
    /// The only commit that the forge is allowed to merge.
    pub pinned: Option<Word>,
    pub is_automatic: bool,
}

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
    let Merge { selector, pinned, is_automatic } = merge;
    let pinned = pinned
        .as_ref()
        .filter(|commit| commit.known().is_some_and(|id| !id.is_empty()))
        .map(|commit| forge_call.commit(commit));
    let pull = match reader.pulls.find(&forge_call, selector.as_ref()) {
        Ok(pull) => pull,
        Err(_) if let Some(tip) = &pinned => {
            merge_into_other_bases(reader, &mut forge_call, tip);
            let head_branch = forge_call
                .simulated
                .as_ref()
                .and_then(SimulatedRepo::branch)
                .unwrap_or_else(Word::unknown);
            Pull { found: None, head_branch, base: forge_call.covered.default_branch() }
        }
        Err(error) => {
            let reason = match selector {
                Some(selector) if selector.known().is_none() => {
                    advice::not_literal("The pull request", "gh pr merge 7")
                }
                _ => {
                    let commit = forge_call
                        .covered
                        .project
                        .repo
                        .reference("HEAD")
                        .map_or("COMMIT".into(), |head| head.to_string());
                    let which = selector
                        .as_ref()
                        .map(|selector| text::shell_word(selector.as_str()) + " ")
                        .unwrap_or_default();
                    advice::forge_is_silent(
                        &error,
                        &format!("gh pr merge {which}--match-head-commit {commit}"),
                    )
                }
            };
            reader.add_unknown(Some(&forge_call.covered.project), reason);
            return forge_call.changes;
        }
    };
    let found = pull.found.as_ref();
    if found.is_some_and(|found| found.state == "MERGED") {
        return forge_call.changes;
    }
    if let Some(covered) = found.and_then(|found| {
        CoveredRemote::at(&forge_call.covered.project, &Address::of_name(&found.url))
    }) {
        forge_call.covered = covered;
    }
    let kind = WriteKind::Merge { pull_request: found.map(|found| found.number) };
    for tip in pinned.map_or_else(|| forge_call.heads(&pull.head_branch, found), |tip| vec![tip]) {
        writes::land_on_forge(
            reader,
            &mut forge_call,
            &Write { branch: pull.base.clone(), tip, kind },
        );
    }
    if *is_automatic
        && forge_call.covered.protects(&pull.base)
        && let Some(branch) = pull.head_branch.known()
        && let Some(base) = pull.base.known()
    {
        let armed = Armed::new(
            found.map(|found| found.url.clone()),
            forge_call.covered.remote.clone(),
            base.into(),
        );
        set_armed(reader, &mut forge_call, branch, Some(armed));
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

/// A merge whose base is not known could land on any protected branch that the remote has. This
/// lands it on each but the default branch, which the caller takes for its base.
fn merge_into_other_bases(reader: &mut Reader, forge_call: &mut ForgeCall, tip: &Tip) {
    let covered = forge_call.covered.clone();
    let Some(remote) = &covered.remote else { return };
    let prefix = format!("refs/remotes/{remote}/");
    for name in covered.project.repo.references(&format!("{prefix}*")).unwrap_or_default() {
        let branch = Word::from(&name[prefix.len()..]);
        if branch != *"HEAD" && branch != covered.default_branch() && covered.protects(&branch) {
            let kind = WriteKind::Merge { pull_request: None };
            writes::land_on_forge(reader, forge_call, &Write { branch, tip: tip.clone(), kind });
        }
    }
}

/// Reads a merge on GitLab, which is not asked: the call must name the commit.
pub fn merge_request(reader: &mut Reader, forge_call: &mut ForgeCall, pinned: Option<&Word>) {
    let unpinned = Reason::new(
        "mergeseal cannot ask GitLab which commit a merge request is at.",
        "Name the commit, so that only that one can be merged: glab mr merge NUMBER --sha COMMIT",
    );
    let tip = pinned.map_or(Tip::Unknown(unpinned), |commit| forge_call.commit(commit));
    merge_into_other_bases(reader, forge_call, &tip);
    writes::land_on_forge(
        reader,
        forge_call,
        &Write {
            branch: forge_call.covered.default_branch(),
            tip,
            kind: WriteKind::Merge { pull_request: None },
        },
    );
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
    let tip = Tip::Fetched(format!("refs/remotes/upstream/{branch}"));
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

pub fn disarm(reader: &mut Reader, mut forge_call: ForgeCall, selector: Option<&Word>) -> Changes {
    if !forge_call.covered.armed(&forge_call.changes).is_empty()
        && let Ok(pull) = reader.pulls.find(&forge_call, selector)
    {
        set_armed(reader, &mut forge_call, pull.head_branch.as_str(), None);
    }
    forge_call.changes
}

fn set_armed(reader: &mut Reader, forge_call: &mut ForgeCall, branch: &str, armed: Option<Armed>) {
    forge_call.changes.armed.set((forge_call.key(), branch.into()), armed.clone());
    reader.reading.arming.push((forge_call.covered.project.clone(), branch.into(), armed));
}
