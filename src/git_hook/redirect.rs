//! A directory of our own for git to find its hooks in, each of which runs the owner's.
//!
//! It is for when `core.hooksPath` names a directory that is committed, or serves other
//! repositories, or is written anew by a tool such as husky. None of those is ours to edit.

use std::path::{Path, PathBuf};

use super::hooks_dir::{HooksDir, NAME};
use super::script::SIGNATURE;
use super::step::{Step, entries, exists, name, read};
use crate::model::Result;

const FORWARD: &str = include_str!("../../hooks-templates/git/forward.sh");
const THEIRS: &str = include_str!("../../hooks-templates/git/theirs.sh");

/// These are always forwarded, as a checkout can bring one at any time.
const USUAL_HOOKS: &str = "applypatch-msg commit-msg post-applypatch post-checkout post-commit post-merge
    post-rewrite pre-applypatch pre-auto-gc pre-commit pre-merge-commit pre-rebase prepare-commit-msg
    sendemail-validate";
/// These only if the owner has them: git runs them very often, or acts differently if one exists.
const RARE_HOOKS: &str = "p4-changelist p4-post-changelist p4-pre-submit p4-prepare-changelist
    post-index-change post-receive post-update pre-receive proc-receive push-to-checkout
    reference-transaction update";

pub fn put_in(ours: &HooksDir, theirs: &Path, script: &str) -> Result<Vec<Step>> {
    let mut steps = Vec::from_iter(Step::write(&ours.0.join("theirs.sh"), THEIRS));
    let rare = RARE_HOOKS.split_whitespace().filter(|hook| theirs.join(hook).exists());
    for hook in USUAL_HOOKS.split_whitespace().chain(rare) {
        let path = ours.0.join(hook);
        // A tool that asks git where the hooks are installs its own here.
        if !exists(&path) || read(&path).contains(SIGNATURE) {
            steps.extend(Step::write(&path, &FORWARD.replace("@NAME@", hook)));
        }
    }
    steps.extend(ours.put_in(script)?);
    Ok(steps)
}

/// Returns whether some other tool has installed a hook in the directory.
pub fn has_guests(ours: &HooksDir) -> bool {
    let is_foreign = |path: &PathBuf| path.is_file() && !read(path).contains(SIGNATURE);
    ours.chained().is_some() || entries(&ours.0).iter().any(is_foreign)
}

/// Removes the directory. What other tools have installed in it goes where they meant it to.
pub fn take_out(ours: &HooksDir, theirs: &Path) -> Vec<Step> {
    let chained = ours.chained();
    let slot = ours.slot();
    let files = entries(&ours.0)
        .into_iter()
        .filter(|path| path.is_file() && Some(path) != chained.as_ref());
    let (own, foreign): (Vec<_>, Vec<_>) = files.partition(|path| read(path).contains(SIGNATURE));
    let mut moves: Vec<_> = foreign.iter().map(|path| (path, name(path))).collect();
    if !foreign.contains(&slot) {
        moves.extend(
            chained
                .iter()
                .map(|path| (path, if slot.ends_with(NAME) { NAME } else { name(&slot) })),
        );
    }
    let moves = moves.into_iter().map(|(from, name)| (from.clone(), theirs.join(name)));
    let moves = moves.filter(|(_, to)| !exists(to)).map(|(from, to)| Step::Move { from, to });
    let sweeps = [ours.mirror(), ours.0.clone()].into_iter().filter(|dir| exists(dir));
    moves.chain(own.into_iter().map(Step::Remove)).chain(sweeps.map(Step::Sweep)).collect()
}
