//! Jujutsu, whose `jj git push` runs none of git's hooks. So what cannot be resolved is refused.
//!
//! In a repository that it shares with git, jj writes each bookmark to git's branch of that name, and
//! keeps git's HEAD at the parent of its working-copy commit.

use super::changes::{Changes, Head, Tip};
use super::covered_remote::{CoveredRemote, Write, WriteKind};
use super::reader::Reader;
use super::simulated_repo::{RepoSource, SimulatedRepo};
use super::{advice, writes};
use crate::command::{JjAction, JjCall, JjPush};
use crate::git::jj;
use crate::model::{Reason, text};
use crate::shell::{self, Invocation, Prediction, Word};

pub fn read(
    reader: &mut Reader,
    call: &Invocation,
    changes: &Changes,
) -> Option<Prediction<Changes>> {
    let JjCall { verb, repository, action } = JjCall::read(&call.words[1..])?;
    reader.has_skimmed_a_move = true;
    if reader.skims(!matches!(action, JjAction::Move(_) | JjAction::Rewrite)) {
        return None;
    }
    let dir = shell::resolve(call.dir, &repository);
    let main_workspace = dir.as_deref().and_then(jj::main_workspace);
    let mut simulated =
        reader.repositories.simulate(main_workspace.as_deref().or(dir.as_deref()), changes)?;
    if main_workspace.is_some() {
        simulated.forget_branches(Reason::new(
            "In this workspace of jj, git's branches may be behind the bookmarks.",
            "Review and push from the workspace that has .git, or name another bookmark with --bookmark",
        ));
    }
    let moved = advice::moved_by(&format!("jj {verb}"));
    match action {
        JjAction::Run(words) => return Some(Prediction::runs(call.script("\"$@\"", words))),
        JjAction::Unknown
            if let Some(alias) = dir.and_then(|dir| jj::alias(&dir, verb.as_str())) =>
        {
            let mut words = call.words.to_vec();
            let at = words.iter().position(|word| *word == verb)?;
            words.splice(at..=at, alias.into_iter().map(Word::from));
            return Some(Prediction::runs(call.script("\"$@\"", words)));
        }
        JjAction::Unknown | JjAction::Rewrite => rewrite(&mut simulated, &moved),
        JjAction::Move(names) => forget(&mut simulated, &names, &moved),
        JjAction::Push(chosen) => {
            forget(&mut simulated, &chosen.made, &moved);
            push(reader, &chosen, &mut simulated);
        }
    }
    Some(Prediction::leaves(simulated.changes))
}

fn forget(simulated: &mut SimulatedRepo, names: &[Word], moved: &Reason) {
    for name in names {
        simulated.set_ref(&format!("refs/heads/{name}"), Tip::Unknown(moved.clone()));
    }
}

/// Any commit may be rewritten, and its bookmarks with it, but for those that the default branch has.
fn rewrite(simulated: &mut SimulatedRepo, moved: &Reason) {
    let landed = simulated.repo().and_then(|repo| repo.default_target().tip);
    for name in simulated.refs_under("refs/heads/") {
        let has_landed = match (simulated.tip(&name), &landed, simulated.repo()) {
            (Tip::At(commit), Some(landed), Some(repo)) => repo.contains(landed, &commit),
            _ => false,
        };
        if !has_landed {
            simulated.set_ref(&name, Tip::Unknown(moved.clone()));
        }
    }
    simulated.check_out(Head::Detached(Tip::Unknown(moved.clone())));
}

fn push(reader: &mut Reader, chosen: &JjPush, simulated: &mut SimulatedRepo) {
    let RepoSource::OnDisk(project) = simulated.source.clone() else {
        return reader.add_unplaced(advice::unknown_directory());
    };
    let remote = match (chosen.remote.as_ref().and_then(Word::known), &project.repo.remotes()[..]) {
        _ if !reader.repositories.covers(&project) => return,
        (Some(remote), _) | (None, &[remote]) => remote.into(),
        (None, _) => {
            jj::setting(project.repo.root(), "git.push").unwrap_or_else(|| "origin".into())
        }
    };
    let tracking = format!("refs/remotes/{remote}/");
    let covered = CoveredRemote { project, remote: Some(remote) };
    let mut branches = std::collections::BTreeSet::new();
    for prefix in ["refs/heads/", &tracking] {
        branches.extend(
            simulated.refs_under(prefix).iter().map(|name| Word::from(&name[prefix.len()..])),
        );
    }
    for branch in branches.into_iter().filter(|branch| branch != "HEAD" && branch.known().is_some())
    {
        let there = simulated.stored(&format!("{tracking}{branch}"));
        let tip = simulated.tip(&format!("refs/heads/{branch}"));
        let is_pushed = match &tip {
            _ if tip == there => false,
            Tip::Absent => chosen.deletes || chosen.named.contains(&branch),
            _ if chosen.takes_stack => may_be_in_stack(simulated, &tip, &there),
            _ => chosen.takes_any || chosen.named.iter().any(|name| name.may_be(branch.as_str())),
        };
        if is_pushed {
            let tip = unless_working_copy(simulated, &branch, tip);
            let write = Write { branch, tip, kind: WriteKind::Push { forced: true } };
            writes::land(reader, &covered, &write, &simulated.changes);
            covered.note(&write.branch, write.tip, &mut simulated.changes);
        }
    }
}

fn may_be_in_stack(simulated: &SimulatedRepo, tip: &Tip, there: &Tip) -> bool {
    let (Some(repo), Tip::At(commit)) = (simulated.repo(), tip) else { return true };
    let is_behind = matches!(there, Tip::At(there) if repo.contains(there, commit));
    match simulated.resolve(&"HEAD".into()) {
        Tip::At(head) => {
            !is_behind && (repo.contains(&head, commit) || repo.contains(commit, &head))
        }
        _ => !is_behind,
    }
}

/// Before it pushes, jj puts every edit into the working-copy commit, which is a child of HEAD.
fn unless_working_copy(simulated: &SimulatedRepo, branch: &Word, tip: Tip) -> Tip {
    match (simulated.repo(), &tip, simulated.resolve(&"HEAD".into())) {
        (Some(repo), Tip::At(commit), Tip::At(head))
            if *commit != head && repo.contains(commit, &head) =>
        {
            Tip::Unknown(Reason::new(
                format!(
                    "{branch} may hold jj's working-copy commit, which takes in every edit as the push begins."
                ),
                format!("jj new {} && mergeseal review", text::shell_word(branch.as_str())),
            ))
        }
        _ => tip,
    }
}
