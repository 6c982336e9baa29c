//! The commands that move a branch: to a commit that exists already, or to one that they make.

use super::Git;
use crate::landing::advice;
use crate::landing::changes::{Changes, Head, Tip};
use crate::landing::simulated_repo::SimulatedRepo;
use crate::shell::{Options, Prediction, UNKNOWN, Word};

const VALUED: &str = "-m --message -F --file -s --strategy -X --strategy-option --onto -x --exec --depth --deepen -j --jobs --filter";

pub fn apply(git: &Git, mut simulated: SimulatedRepo) -> Option<Prediction<Changes>> {
    let verb = git.verb.as_str();
    let options = Options::parse(&git.args, VALUED);
    let made = Tip::Unknown(advice::moved_by(&format!("git {verb}")));
    let head = |simulated: &SimulatedRepo| simulated.resolve(&"HEAD".into());
    let upstream = Word::from("@{u}");
    let tip = match verb {
        _ if options.has("--dry-run --help") => return None,

        "cherry-pick" | "revert" if !options.has("-n --no-commit") => made,
        "filter-branch" | "filter-repo" => {
            simulated.set_ref(&format!("refs/heads/{UNKNOWN}"), made);
            return Some(Prediction::leaves(simulated.changes));
        }
        "reset" => {
            let [revision] = &options.operands[..] else { return None };
            let is_path = crate::shell::resolve(git.dir.as_deref(), revision)
                .is_some_and(|path| path.exists());
            if options.before_dashes == Some(0) || (is_path && !simulated.has_branch(revision)) {
                return None;
            }
            simulated.resolve(revision)
        }
        "fetch" => {
            fetch(&options, &mut simulated);
            return Some(Prediction::leaves(simulated.changes));
        }
        "remote" if options.operand(0) == Some("update") => {
            simulated.remotes().iter().for_each(|remote| refresh(&mut simulated, remote));
            return Some(Prediction::leaves(simulated.changes));
        }
        "merge" if options.has("--squash --abort --quit") => return None,
        "merge" if options.operands.len() <= 1 && !options.has("--continue") => {
            let incoming = simulated.resolve(options.operands.first().unwrap_or(&upstream));
            forward(&simulated, head(&simulated), incoming, &options).unwrap_or(made)
        }
        "pull" => {
            fetch(&options, &mut simulated);
            let incoming = match &options.operands[..] {
                [] | [_] => simulated.resolve(&upstream),
                [remote, name] if remote == "." => simulated.resolve(name),
                [remote, name] => simulated.tip(&format!("refs/remotes/{remote}/{name}")),
                _ => made.clone(),
            };
            forward(&simulated, head(&simulated), incoming, &options).unwrap_or(made)
        }
        "rebase" => {
            if let Some(branch) = options.operands.get(1) {
                simulated.check_out(Head::Branch(branch.clone()));
            } else if let (Head::Detached(_), true) =
                (simulated.head(), options.has("--continue --abort --skip"))
            {
                // The rebase that is under way ends on the branch that it began on.
                simulated.check_out(Head::Branch(
                    simulated.last_switch().map_or_else(Word::unknown, |(_, to)| to),
                ));
            }
            let onto = simulated.resolve(options.operands.first().unwrap_or(&upstream));
            let is_plain = options.only("-q --quiet --autostash");
            is_plain
                .then(|| forward(&simulated, head(&simulated), onto, &options))
                .flatten()
                .unwrap_or(made)
        }
        "commit" | "am" | "merge" => made,
        _ => return None,
    };
    let is_unknown = matches!(tip, Tip::Unknown(_));
    let cannot_fail = verb == "reset" && options.has("--hard") && matches!(tip, Tip::At(_));
    simulated.move_head(tip);
    Some(if cannot_fail {
        super::surely(simulated.changes)
    } else if is_unknown && verb != "rebase" {
        Prediction::leaves(simulated.changes)
    } else {
        Prediction::tries(simulated.changes)
    })
}

pub fn subtree(
    verb: &Word,
    options: &Options,
    mut simulated: SimulatedRepo,
) -> Prediction<Changes> {
    let made = Tip::Unknown(advice::moved_by("git subtree"));
    match options.value("-b --branch") {
        Some(branch) => simulated.set_ref(&format!("refs/heads/{branch}"), made),
        None if verb == "split" => {}
        None => simulated.move_head(made),
    }
    Prediction::leaves(simulated.changes)
}

/// Returns where taking in `incoming` leaves `current`, if that makes no commit.
fn forward(
    simulated: &SimulatedRepo,
    current: Tip,
    incoming: Tip,
    options: &Options,
) -> Option<Tip> {
    let is_only_forward = options.has("--ff-only");
    let is_forbidden = ["merge.ff", "pull.ff"]
        .iter()
        .any(|name| simulated.setting(name).is_some_and(|value| value == *"false"));
    if options.has("--no-ff") || (is_forbidden && !is_only_forward) {
        return None;
    }
    let last_known = |tip: &Tip| match tip {
        Tip::Fetched(name) => simulated.stored(name),
        tip => tip.clone(),
    };
    let contains = |outer: &Tip, inner: &Tip| match (last_known(outer), last_known(inner)) {
        (Tip::At(outer), Tip::At(inner)) => {
            simulated.repo().is_some_and(|repo| repo.contains(&outer, &inner))
        }
        _ => false,
    };
    match (&current, &incoming) {
        (Tip::Fetched(one), Tip::Fetched(other)) if one == other => Some(current),
        (Tip::At(_), Tip::At(_) | Tip::Fetched(_)) if contains(&incoming, &current) => {
            Some(incoming)
        }
        (Tip::At(_), Tip::At(_)) if contains(&current, &incoming) => Some(current),
        // Either it is `incoming`, or the remote's branch of this very name has that already.
        (Tip::Fetched(name), Tip::At(_) | Tip::Fetched(_))
            if is_only_forward && name.ends_with(&format!("/{}", simulated.branch()?)) =>
        {
            Some(incoming)
        }
        _ => None,
    }
}

fn fetch(options: &Options, simulated: &mut SimulatedRepo) {
    let Some((remote, refspecs)) = options.operands.split_first() else {
        return simulated.remotes().iter().for_each(|remote| refresh(simulated, remote));
    };
    if simulated.remotes().contains(&remote.to_string()) {
        refresh(simulated, remote.as_str());
    }
    for (source, destination) in refspecs
        .iter()
        .filter_map(|refspec| refspec.as_str().trim_start_matches('+').split_once(':'))
    {
        let tip = match super::refspec::branch_of(source) {
            _ if remote == "." => simulated.resolve(&source.into()),
            Some(branch) if !source.contains('*') => {
                Tip::Fetched(format!("refs/remotes/{remote}/{branch}"))
            }
            _ => Tip::Unknown(advice::moved_by("git fetch")),
        };
        let destination = destination.replace('*', &UNKNOWN.to_string());
        let kind = if destination.starts_with("refs/") { "" } else { "refs/heads/" };
        simulated.set_ref(&format!("{kind}{destination}"), tip);
    }
}

fn refresh(simulated: &mut SimulatedRepo, remote: &str) {
    let all = format!("refs/remotes/{remote}/{UNKNOWN}");
    simulated.set_ref(&all, Tip::Fetched(all.clone()));
}
