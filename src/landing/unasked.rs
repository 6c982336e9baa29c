//! Merges about which the forge's API says nothing: what git can tell, and else another way to land.

use super::changes::Tip;
use super::covered_remote::{Write, WriteKind};
use super::forge_call::ForgeCall;
use super::pulls::Pull;
use super::reader::Reader;
use super::{advice, writes};
use crate::command::Merge;
use crate::forge::{self, Kind, Site};
use crate::model::{Error, Reason, text};
use crate::shell::Word;

/// Returns the pull request with a guess at its base, and each commit that it could be at.
pub fn by_git(forge_call: &ForgeCall, merge: &Merge) -> Option<(Pull, Vec<Tip>)> {
    let site = forge_call.site().ok().filter(|_| forge_call.is_surely_its_remote())?;
    let base = forge_call.covered.default_branch();
    let selector = merge.selector.as_ref();
    if let Some(number) = selector.filter(|it| forge::number_of(it.as_str()).is_some()) {
        let found = site.pull_request_by_git(number.as_str());
        let found = found.filter(|found| !found.head_branch.is_empty())?;
        // Another branch at the same commit may be the true one, so every earlier push counts.
        let tips = forge_call.heads(&Word::unknown(), Some(&found));
        let head_branch = found.head_branch.as_str().into();
        return Some((Pull { found: Some(found), head_branch, base }, tips));
    }
    let head_branch = selector.cloned().or_else(|| forge_call.current_branch())?;
    if site.kind() != Kind::Other || head_branch.known().is_none() {
        return None;
    }
    let tips = forge_call.heads_if_pushed(&head_branch);
    Some((Pull { found: None, head_branch, base }, tips))
}

/// Refuses a merge because the forge could not be asked about it.
pub fn refuse(reader: &mut Reader, forge_call: &ForgeCall, merge: &Merge, error: &Error) {
    let cause = error.message.trim_end_matches('.');
    let why = format!("The forge could not be asked what would land ({cause}).");
    let reason = match (&merge.selector, error.hints.first()) {
        (_, Some(hint)) => Reason::new(why, hint.clone()),
        (Some(selector), None)
            if selector.known().is_none() && merge.via.kind == Some(Kind::GitHub) =>
        {
            advice::not_literal("The pull request", "gh pr merge 7")
        }
        _ => return offer_the_checkout(reader, forge_call, merge, &why),
    };
    reader.add_unknown(Some(&forge_call.covered.project), reason);
}

/// Refuses a merge, and names a way to land the commit that is checked out.
pub fn offer_the_checkout(reader: &mut Reader, forge_call: &ForgeCall, merge: &Merge, why: &str) {
    let covered = &forge_call.covered;
    let branch = covered.default_branch();
    let tip = forge_call.simulated.as_ref().map(|simulated| simulated.resolve(&"HEAD".into()));
    let commit = match &tip {
        Some(Tip::At(commit)) => commit.to_string(),
        _ => "COMMIT".into(),
    };
    // While that commit has no review, this comes first, and so the review is the next step.
    if let Some(tip @ Tip::At(_)) = tip {
        let kind = WriteKind::Merge { pull_request: None };
        let write = Write { branch: branch.clone(), tip, kind };
        writes::land(reader, covered, &write, &forge_call.changes);
    }
    let site = own_site(forge_call, merge);
    let reason = if let Some(command) = own_command(reader, &site, merge, Some(&commit)) {
        let pin = site.kind().pin();
        Reason::new(
            format!("{why} A merge that names its commit with {pin} can be judged."),
            command,
        )
    } else {
        let remote = text::shell_word(covered.remote.as_deref().unwrap_or("."));
        let refspec = text::shell_word(&format!("{commit}:{branch}"));
        Reason::new(
            format!(
                "{why} Name the pull request by its branch, or push the reviewed commit. If the forge takes neither, ask a person to merge it."
            ),
            format!("git push {remote} {refspec}"),
        )
    };
    reader.add_unknown(Some(&covered.project), reason);
}

/// Returns the forge whose own tool can do the merge instead.
pub fn own_site<'a>(forge_call: &'a ForgeCall, merge: &Merge) -> Site<'a> {
    let site = Site::of(&forge_call.covered.project.repo, forge_call.covered.remote.as_deref());
    match merge.via.kind {
        Some(Kind::GitLab) => site.known_as(Kind::GitLab),
        _ => forge_call.site().unwrap_or(site),
    }
}

/// Returns the same merge in the words of that tool, if there is one.
pub fn own_command(
    reader: &Reader,
    site: &Site,
    merge: &Merge,
    commit: Option<&str>,
) -> Option<String> {
    let spelling = reader.spelling.to_lowercase();
    let method = ["squash", "rebase"].into_iter().find(|method| spelling.contains(method));
    let selector = merge.selector.as_ref().and_then(Word::known);
    site.merge_command(selector, method.unwrap_or("merge"), commit)
}
