//! `git push`, and the two other commands that push.

use super::Git;
use super::refspec::{Push, branch_of};
use crate::landing::address::Address;
use crate::landing::changes::{Changes, Tip};
use crate::landing::covered_remote::{CoveredRemote, Write, WriteKind, may_fit};
use crate::landing::reader::Reader;
use crate::landing::simulated_repo::{RepoSource, SimulatedRepo};
use crate::landing::{advice, writes};
use crate::policy::Policy;
use crate::shell::{Options, Prediction, Word};

const VALUED: &str = "--repo --receive-pack --exec -o --push-option --recurse-submodules";
const FLAGS: &str = "--all --branches --mirror --delete --tags --dry-run --porcelain --force \
    --force-with-lease --force-if-includes --follow-tags --prune --set-upstream --thin --quiet \
    --verbose --verify --no-verify --progress --signed --atomic --ipv4 --ipv6 --help";

/// Where a push goes, as far as the gate cares.
enum Destination {
    Covered(CoveredRemote),
    /// From a covered repository, to a place of which it has no record.
    Stranger(CoveredRemote),
    /// The repository itself is not known, and the agent has none of its own.
    Anywhere,
}

pub(super) fn read(
    reader: &mut Reader,
    git: &Git,
    mut simulated: SimulatedRepo,
) -> Option<Prediction<Changes>> {
    let is_subtree = git.verb == *"subtree";
    let valued =
        if is_subtree { "-P --prefix -m --message -b --branch --onto --annotate" } else { VALUED };
    let options = Options::abbreviated(&git.args, valued, FLAGS);
    let mut operands = &options.operands[..];
    if is_subtree {
        let (verb, rest) = operands.split_first()?;
        if verb != "push" {
            return Some(super::history::subtree(verb, &options, simulated));
        }
        operands = rest;
    }
    if options.has("-n --dry-run") || options.has("-h --help") {
        return None;
    }
    // An unknown that stands before the name of a remote can only be options.
    while let [unknown, next, ..] = operands
        && unknown.is_opaque()
        && (next.is_opaque() && unknown.may_split() && operands.len() > 2
            || simulated.remotes().contains(&next.to_string()))
    {
        operands = &operands[1..];
    }
    let remote = operands
        .first()
        .or(options.value("--repo"))
        .cloned()
        .unwrap_or_else(|| usual_remote(&simulated));
    let given = if remote.may_split() && operands.len() == 1 {
        operands
    } else {
        operands.get(1..).unwrap_or_default()
    };
    let remotes = if remote.is_opaque() && !simulated.remotes().is_empty() {
        simulated.remotes().into_iter().map(Word::from).collect()
    } else {
        vec![remote]
    };
    let before = simulated.clone();
    for remote in &remotes {
        let destinations = destinations(reader, &before, remote);
        let guarded = guarded(&destinations, &before.changes);
        let push = Push { simulated: &before, options: &options, remote, guarded: &guarded };
        let writes = if is_subtree {
            let branch =
                branch_of(given.first()?.as_str().rsplit(':').next()?.trim_start_matches('+'))?;
            vec![Write::unknown(branch, advice::rewritten_history("git subtree push"))]
        } else if git.verb == *"send-pack" && given.is_empty() {
            push.writes(&[":".into()])
        } else {
            push.writes(given)
        };
        for destination in &destinations {
            if let (Destination::Covered(covered), true) = (destination, push.is_bulk(given)) {
                covered.note(
                    &Word::unknown(),
                    Tip::Unknown(advice::moved_by("git push")),
                    &mut simulated.changes,
                );
            }
            for write in &writes {
                arrive(reader, destination, remote, write, &mut simulated);
            }
            if let Destination::Covered(covered) = destination {
                for merge in
                    writes.iter().filter_map(|write| automatic_merge(&options, covered, write))
                {
                    writes::land(reader, covered, &merge, &simulated.changes);
                }
            }
        }
        for write in &writes {
            let kind = if remote == "." { "heads".into() } else { format!("remotes/{remote}") };
            simulated.set_ref(&format!("refs/{kind}/{}", write.branch), write.tip.clone());
        }
        if let (true, [write], Some(branch)) =
            (options.has("-u --set-upstream"), &writes[..], before.branch())
        {
            let source = given
                .first()
                .map_or("HEAD", |given| given.as_str().split(':').next().unwrap_or_default());
            let source = if matches!(source, "HEAD" | "@") { branch } else { source.into() };
            simulated.track(&source, remote.clone(), write.branch.as_str());
        }
    }
    Some(Prediction::tries(simulated.changes))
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
        Destination::Anywhere if may_fit(&write.branch, &Policy::default().protected) => {
            let reason = if let RepoSource::Lost(reason) = &simulated.source {
                reason.clone()
            } else {
                advice::unknown_directory()
            };
            reader.add_unknown(None, reason);
        }
        Destination::Stranger(_) | Destination::Anywhere => {}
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
            if projects.is_empty() {
                return vec![Destination::Anywhere];
            }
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

/// Returns the merge that GitLab's push options ask for once the pipeline has passed.
fn automatic_merge(options: &Options, covered: &CoveredRemote, pushed: &Write) -> Option<Write> {
    let given = || {
        options
            .values("-o --push-option")
            .filter_map(|it| it.as_str().strip_prefix("merge_request."))
    };
    given().find(|option| matches!(*option, "auto_merge" | "merge_when_pipeline_succeeds"))?;
    let target = given().find_map(|option| option.strip_prefix("target="));
    Some(Write {
        branch: target.map_or_else(|| covered.default_branch(), Word::from),
        tip: pushed.tip.clone(),
        kind: WriteKind::Merge { pull_request: None },
    })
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
    let globs = |destination: &Destination| match destination {
        Destination::Covered(covered) | Destination::Stranger(covered) => {
            let armed = covered.armed(changes).into_iter().map(|(branch, _)| branch);
            covered.project.protected().globs().iter().cloned().chain(armed).collect()
        }
        Destination::Anywhere => Policy::default().protected,
    };
    destinations.iter().flat_map(globs).collect()
}
