//! What a forge can be asked to do to a branch, whether by gh, glab, its API or an MCP tool.

use std::path::Path;

use super::address::Address;
use super::changes::{Changes, Head, Tip};
use super::pulls::Pull;
use super::reader::Reader;
use super::site::{Manner, Site, Write};
use super::view::{Ground, View};
use super::visit::Visit;
use super::{advice, writes};
use crate::model::{Reason, text};
use crate::shell::{Answer, Word};
use crate::store::armed::Armed;

pub struct Merge {
    /// A number, a URL or a branch; `None` for the checked-out branch.
    pub selector: Option<Word>,
    /// The only commit that the forge is allowed to merge.
    pub pinned: Option<Word>,
    pub is_automatic: bool,
}

/// Like [`Visit::find`] for a call that merges, which is refused if its repository is unknown.
pub fn visit_to_merge(
    reader: &mut Reader,
    dir: Option<&Path>,
    named: Option<&Word>,
    changes: &Changes,
) -> Option<Visit> {
    let visit = Visit::find(&mut reader.repositories, dir, named, changes);
    let is_placed = named.and_then(Word::known).is_some_and(|name| !name.contains('{'))
        || reader
            .repositories
            .view(dir, changes)
            .is_some_and(|view| !matches!(view.ground, Ground::Lost(_)));
    if visit.is_none() && !is_placed {
        reader.add_unplaced(advice::not_literal(
            "The repository that it is about",
            "gh pr merge NUMBER --repo OWNER/NAME",
        ));
    }
    visit
}

/// Lands a merge, and returns the changes once it is done.
pub fn merge(
    reader: &mut Reader,
    mut visit: Visit,
    merge: &Merge,
    deletes_branch: bool,
) -> Changes {
    let Merge { selector, pinned, is_automatic } = merge;
    let pinned = pinned
        .as_ref()
        .filter(|commit| commit.known().is_some_and(|id| !id.is_empty()))
        .map(|commit| visit.commit(commit));
    let pull = match reader.pulls.find(&visit, selector.as_ref()) {
        Ok(pull) => pull,
        Err(_) if pinned.is_some() => {
            let head_branch =
                visit.view.as_ref().and_then(View::branch).unwrap_or_else(Word::unknown);
            Pull { found: None, head_branch, base: visit.site.default_branch() }
        }
        Err(error) => {
            let reason = match selector {
                Some(selector) if selector.known().is_none() => {
                    advice::not_literal("The pull request", "gh pr merge 7")
                }
                _ => {
                    let commit = visit
                        .site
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
            reader.add_unknown(Some(&visit.site.project), reason);
            return visit.changes;
        }
    };
    let found = pull.found.as_ref();
    if found.is_some_and(|found| found.state == "MERGED") {
        return visit.changes;
    }
    if let Some(site) =
        found.and_then(|found| Site::at(&visit.site.project, &Address::of_name(&found.url)))
    {
        visit.site = site;
    }
    let manner = Manner::Merge { pull_request: found.map(|found| found.number) };
    for tip in pinned.map_or_else(|| visit.heads(&pull.head_branch, found), |tip| vec![tip]) {
        writes::land_on_forge(
            reader,
            &mut visit,
            &Write { branch: pull.base.clone(), tip, manner },
        );
    }
    if let (true, Some(branch), Some(base)) = (
        *is_automatic && visit.site.protects(&pull.base),
        pull.head_branch.known(),
        pull.base.known(),
    ) {
        let armed = Armed::new(
            found.map(|found| found.url.clone()),
            visit.site.remote.clone(),
            base.into(),
        );
        set_armed(reader, &mut visit, branch, Some(armed));
    }
    match visit.view {
        // gh leaves the branch that it deletes for the base, and pulls that.
        Some(mut view) if deletes_branch && view.branch().as_ref() == Some(&pull.head_branch) => {
            view.changes = visit.changes;
            view.check_out(Head::Branch(pull.base));
            view.move_head(Tip::Unknown(advice::moved_by("gh pr merge --delete-branch")));
            view.changes
        }
        _ => visit.changes,
    }
}

/// Reads a merge on GitLab, which is not asked: the call must name the commit.
pub fn merge_request(reader: &mut Reader, visit: &mut Visit, pinned: Option<&Word>) {
    let unpinned = Reason::new(
        "mergeseal cannot ask GitLab which commit a merge request is at.",
        "Name the commit, so that only that one can be merged: glab mr merge NUMBER --sha COMMIT",
    );
    let tip = pinned.map_or(Tip::Unknown(unpinned), |commit| visit.commit(commit));
    writes::land_on_forge(
        reader,
        visit,
        &Write {
            branch: visit.site.default_branch(),
            tip,
            manner: Manner::Merge { pull_request: None },
        },
    );
}

/// Lands a merge, made on the forge, of a branch or a commit into `base`.
pub fn merge_branch(reader: &mut Reader, visit: &mut Visit, base: &Word, head: &Word) {
    let is_guarded = visit.site.protects(base) || !visit.site.armed(&visit.changes).is_empty();
    let tips = match visit.commit(head) {
        Tip::Unknown(_) if is_guarded => visit.heads(head, None),
        tip => vec![tip],
    };
    for tip in tips {
        writes::land_on_forge(
            reader,
            visit,
            &Write { branch: base.clone(), tip, manner: Manner::Merge { pull_request: None } },
        );
    }
}

/// Reads a sync on the forge. From a fork's own upstream it brings only what has landed there.
pub fn sync(
    reader: &mut Reader,
    mut visit: Visit,
    branch: Word,
    source: Option<&Word>,
    forced: bool,
) -> Answer<Changes> {
    let upstream = Site { project: visit.site.project.clone(), remote: Some("upstream".into()) };
    let is_from_upstream = source.is_none_or(|source| {
        upstream
            .name()
            .is_some_and(|name| Address::of_name(source.as_str()) == Address::Hosted(name))
    });
    let tip = Tip::Fetched(format!("refs/remotes/upstream/{branch}"));
    let is_harmless = is_from_upstream
        && visit.site.catches_up(&visit.site.target(branch.as_str()), &tip, forced);
    if !is_harmless {
        let reason = Reason::new(
            "It brings in commits from another repository, which cannot be known before it runs.",
            "Fetch them and merge them here, then run: mergeseal review",
        );
        writes::land_on_forge(reader, &mut visit, &Write::unknown(branch, reason));
    }
    Answer::tries(visit.changes)
}

pub fn retarget(
    reader: &mut Reader,
    mut visit: Visit,
    selector: Option<&Word>,
    base: &Word,
) -> Changes {
    let head = reader
        .pulls
        .find(&visit, selector)
        .map_or_else(|_| Word::unknown(), |pull| pull.head_branch);
    visit.changes.retargeted.set((visit.key(), head), base.clone());
    visit.changes
}

pub fn update_branch(reader: &mut Reader, mut visit: Visit, selector: Option<&Word>) -> Changes {
    let head = reader
        .pulls
        .find(&visit, selector)
        .map_or_else(|_| Word::unknown(), |pull| pull.head_branch);
    // It brings in only what the base has, so by itself it lands nothing new.
    visit.site.note(
        &head,
        Tip::Unknown(advice::moved_by("gh pr update-branch")),
        &mut visit.changes,
    );
    visit.changes
}

pub fn disarm(reader: &mut Reader, mut visit: Visit, selector: Option<&Word>) -> Changes {
    if !visit.site.armed(&visit.changes).is_empty()
        && let Ok(pull) = reader.pulls.find(&visit, selector)
    {
        set_armed(reader, &mut visit, pull.head_branch.as_str(), None);
    }
    visit.changes
}

fn set_armed(reader: &mut Reader, visit: &mut Visit, branch: &str, armed: Option<Armed>) {
    visit.changes.armed.set((visit.key(), branch.into()), armed.clone());
    reader.reading.arming.push((visit.site.project.clone(), branch.into(), armed));
}
