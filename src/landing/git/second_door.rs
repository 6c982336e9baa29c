//! Whether a push that cannot be resolved may be left to git's own hook, which sees its true refs.

use super::Git;
use crate::command::PushCall;
use crate::git_hook;
use crate::landing::Effect;
use crate::landing::changes::{Changes, Tip};
use crate::landing::covered_remote::Write;
use crate::landing::reader::Reader;
use crate::landing::simulated_repo::{RepoSource, SimulatedRepo};

/// Returns why git's hook cannot be relied on to judge this push, as it reads after "because".
pub fn obstacle(
    reader: &mut Reader,
    git: &Git,
    push: &PushCall,
    simulated: &SimulatedRepo,
) -> Option<String> {
    let RepoSource::OnDisk(project) = &simulated.source else {
        return Some("it may not be in that repository".into());
    };
    if !reader.repositories.has_git_hook(project) {
        return Some("it is not in place here".into());
    }
    if git_hook::is_another_git(git.call)
        || git.verb == *"send-pack"
        || git.place != git.dir
        || push.options.has("--no-verify")
    {
        return Some("this push may skip it".into());
    }
    if !git.verb.is_opaque() && push.may_hide_options() {
        return Some("an unknown word could be --no-verify".into());
    }
    if !reader.has_agents_environment || git.call.changed_variables().is_none() {
        return Some("this push may not look like an agent's to it".into());
    }
    if let Some(name) = git_hook::changed_switch(git.call) {
        return Some(format!("the command changes {name}"));
    }
    reader.survey.could_switch_off_git_hook.then(|| "the command could switch it off".into())
}

/// Returns whether `write` is unresolved, and git's hook could let it through. A commit that the
/// command makes for a branch that it names is refused either way, and better before anything runs.
pub fn is_open_to(git: &Git, write: &Write, simulated: &SimulatedRepo) -> bool {
    let Changes { has_committed, is_blurred, .. } = simulated.changes;
    let is_new = git.verb == *"subtree" || has_committed || is_blurred;
    write.branch.known().is_none() || (!is_new && matches!(write.tip, Tip::Unknown(_)))
}

/// Takes back the landings from the index `first` on, or adds to their reasons why it cannot.
pub fn leave_to_git(reader: &mut Reader, first: usize, obstacle: Option<String>) {
    let reading = &mut reader.reading;
    let Some(obstacle) = obstacle else {
        reading.landings.truncate(first);
        if !reading.left_to_git.contains(&reader.spelling) {
            reading.left_to_git.push(reader.spelling.clone());
        }
        return;
    };
    for landing in &mut reading.landings[first..] {
        if let Effect::Unknown { reason, .. } = &mut landing.effect {
            reason.why = format!(
                "{} It cannot be left to git's pre-push hook, because {obstacle}.",
                reason.why
            );
        }
    }
}
