//! `git push`, and the two other commands that push.

use super::refspec::{Push, branch_of};
use super::{Git, second_door};
use crate::command::PushCall;
use crate::forge::Address;
use crate::landing::changes::{Changes, Tip};
use crate::landing::covered_remote::{CoveredRemote, Write, WriteKind, may_fit};
use crate::landing::reader::Reader;
use crate::landing::simulated_repo::{RepoSource, SimulatedRepo};
use crate::landing::{advice, tags, writes};
use crate::policy::Policy;
use crate::shell::{Prediction, Word};

/// Where a push goes, as far as the gate cares.
enum Destination {
    Covered(CoveredRemote),
    /// From a covered repository, to a place of which it has no record.
    Stranger(CoveredRemote),
}

pub(super) fn read(
    reader: &mut Reader,
    git: &Git,
    mut simulated: SimulatedRepo,
) -> Option<Prediction<Changes>> {
    let is_subtree = git.verb == *"subtree";
    let Some(call) = PushCall::read(git) else { return super::history::apply(git, simulated) };
    let (remote, given) = call.remote_and_refspecs(&simulated.remotes());
    let remote = remote.cloned().unwrap_or_else(|| usual_remote(&simulated));
    let remotes = if remote.is_opaque() && !simulated.remotes().is_empty() {
        simulated.remotes().into_iter().map(Word::from).collect()
    } else {
        vec![remote]
    };
    let before = simulated.clone();
    for remote in &remotes {
        let destinations = destinations(reader, &before, remote);
        let guarded = guarded(&destinations, &before.changes);
        let push = Push { simulated: &before, options: &call.options, remote, guarded: &guarded };
        let writes = if is_subtree {
            let branch =
                branch_of(given.first()?.as_str().rsplit(':').next()?.trim_start_matches('+'))?;
            vec![Write::unknown(branch, advice::rewritten_history("git subtree push"))]
        } else if git.verb == *"send-pack" && given.is_empty() {
            push.writes(&[":".into()])
        } else {
            push.writes(given)
        };
        // With no repository in sight, the usual branches are taken to be protected.
        if let (RepoSource::Lost(reason), []) = (&before.source, &destinations[..])
            && writes.iter().any(|write| may_fit(&write.branch, &Policy::default().protected))
        {
            reader.add_unplaced(reason.clone());
        }
        for destination in &destinations {
            let (Destination::Covered(covered) | Destination::Stranger(covered)) = destination;
            if !covered.project.settings().protected_tags.globs().is_empty() {
                let has_second_door = second_door::obstacle(reader, git, &call, &before).is_none();
                land_tags(reader, covered, &push, given, has_second_door);
            }
            if let (Destination::Covered(covered), true) = (destination, push.is_bulk(given)) {
                covered.note(
                    &Word::unknown(),
                    Tip::Unknown(advice::moved_by("git push")),
                    &mut simulated.changes,
                );
            }
            for write in &writes {
                let found = reader.reading.landings.len();
                arrive(reader, destination, remote, write, &mut simulated);
                if reader.reading.landings.len() > found
                    && second_door::is_open_to(git, write, &before)
                {
                    let obstacle = second_door::obstacle(reader, git, &call, &before);
                    second_door::leave_to_git(reader, found, obstacle);
                }
                if let (Destination::Covered(covered), true) =
                    (destination, call.asks_for_a_merge())
                {
                    let branch = call.merge_target().unwrap_or_else(|| covered.default_branch());
                    let (tip, kind) = (write.tip.clone(), WriteKind::Merge { pull_request: None });
                    writes::land(reader, covered, &Write { branch, tip, kind }, &simulated.changes);
                }
            }
        }
        for write in &writes {
            let kind = if remote == "." { "heads".into() } else { format!("remotes/{remote}") };
            simulated.set_ref(&format!("refs/{kind}/{}", write.branch), write.tip.clone());
        }
    }
    if let Some(branch) = before.branch().filter(|_| call.options.has("-u --set-upstream")) {
        simulated.forget_upstream(&branch);
    }
    Some(Prediction::tries(simulated.changes))
}

/// Only git's hook knows which tags the remote has. Without it, a tag that is forced is taken to
/// replace one, and a push of all tags is judged by each that is here.
fn land_tags(
    reader: &mut Reader,
    covered: &CoveredRemote,
    push: &Push,
    given: &[Word],
    has_second_door: bool,
) {
    let (mut written, takes_any) = push.tags(given);
    if has_second_door {
        written.retain(|(name, tip)| name.known().is_some() && matches!(tip, Tip::At(_)));
    } else if takes_any {
        for name in push.simulated.refs_under("refs/tags/") {
            let tip = if push.is_forced() { Tip::Absent } else { push.simulated.tip(&name) };
            written.push((name["refs/tags/".len()..].into(), tip));
        }
    }
    for (name, tip) in written {
        tags::land(reader, covered, &name, &tip);
    }
}

fn arrive(
    reader: &mut Reader,
    destination: &Destination,
    remote: &Word,
    write: &Write,
    simulated: &mut SimulatedRepo,
) {
    match destination {
        Destination::Covered(covered) => {
            let mut write = write.clone();
            if let RepoSource::Lost(reason) = &simulated.source
                && write.branch.is_opaque()
            {
                write = Write::unknown(covered.default_branch(), reason.clone());
            }
            writes::land(reader, covered, &write, &simulated.changes);
            covered.note(&write.branch, write.tip, &mut simulated.changes);
        }
        Destination::Stranger(covered) if covered.protects(&write.branch) => {
            reader.add_unknown(
                Some(&covered.project),
                advice::unknown_remote(remote, &write.branch.pattern()),
            );
        }
        Destination::Stranger(_) => {}
    }
}

fn destinations(reader: &mut Reader, simulated: &SimulatedRepo, remote: &Word) -> Vec<Destination> {
    let urls = urls(simulated, remote);
    let own = match &simulated.source {
        RepoSource::OnDisk(project) => {
            Some(project).filter(|project| reader.repositories.covers(project))
        }
        RepoSource::New if urls.iter().all(|url| url.known().is_some()) => None,
        RepoSource::New | RepoSource::Lost(_) => {
            let projects = reader.repositories.own_projects();
            let covered =
                projects.into_iter().filter(|project| reader.repositories.covers(project));
            return covered
                .map(|project| Destination::Covered(CoveredRemote::main(project)))
                .collect();
        }
    };
    if let Some(project) = own {
        let (repo, name) = (&project.repo, remote.as_str());
        let covered = |remote: Option<&str>| {
            vec![Destination::Covered(CoveredRemote {
                project: project.clone(),
                remote: remote.map(Into::into),
            })]
        };
        if name == "." {
            return if repo.remotes().is_empty() { covered(None) } else { Vec::new() };
        }
        let key = |key| format!("remote.{name}.{key}");
        let is_unchanged =
            |key: String| simulated.setting(&key).as_ref().map(Word::as_str) == repo.config(&key);
        if is_unchanged(key("url"))
            && is_unchanged(key("pushurl"))
            && repo.remote_default_branch(name).is_some()
        {
            return covered(Some(name));
        }
    }
    let mut find = |url: &Word| {
        // Credentials are often unknown, and make no difference.
        let covered = reader
            .repositories
            .remote_at(Some(simulated), &Address::of_url(url.as_str(), &simulated.top));
        covered
            .map(Destination::Covered)
            .or_else(|| Some(Destination::Stranger(CoveredRemote::main(own?.clone()))))
    };
    urls.iter().filter_map(&mut find).collect()
}

/// Returns the remote of a push that names none.
fn usual_remote(simulated: &SimulatedRepo) -> Word {
    let of_branch = |key| simulated.setting(&format!("branch.{}.{key}", simulated.branch()?));
    let chosen = of_branch("pushremote")
        .or_else(|| simulated.setting("remote.pushdefault"))
        .or_else(|| of_branch("remote"));
    chosen.unwrap_or_else(|| match &simulated.remotes()[..] {
        [only] => only.as_str().into(),
        _ => "origin".into(),
    })
}

fn urls(simulated: &SimulatedRepo, remote: &Word) -> Vec<Word> {
    let listed =
        ["pushurl", "url"].map(|key| simulated.settings(&format!("remote.{remote}.{key}")));
    listed.into_iter().find(|urls| !urls.is_empty()).unwrap_or_else(|| vec![remote.clone()])
}

fn guarded(destinations: &[Destination], changes: &Changes) -> Vec<String> {
    let globs = |(Destination::Covered(covered) | Destination::Stranger(covered)): &Destination| {
        let armed = covered.armed(changes).into_iter().map(|(branch, _)| branch);
        covered.project.protected().globs().iter().cloned().chain(armed).collect::<Vec<_>>()
    };
    destinations.iter().flat_map(globs).collect()
}
