//! The commands that move a branch: to a commit that exists already, or to one that they make.

use super::Git;
use crate::landing::advice;
use crate::landing::changes::{Changes, Head, Tip};
use crate::landing::view::View;
use crate::shell::{Answer, Options, UNKNOWN, Word};

const VALUED: &str = "-m --message -F --file -s --strategy -X --strategy-option --onto -x --exec --depth --deepen -j --jobs --filter";

pub fn apply(git: &Git, mut view: View) -> Option<Answer<Changes>> {
    let verb = git.verb.as_str();
    let options = Options::parse(&git.args, VALUED);
    let made = Tip::Unknown(advice::moved_by(&format!("git {verb}")));
    let head = |view: &View| view.resolve(&"HEAD".into());
    let upstream = Word::from("@{u}");
    let tip = match verb {
        _ if options.has("--dry-run --help") => return None,

        "cherry-pick" | "revert" if !options.has("-n --no-commit") => made,
        "filter-branch" | "filter-repo" => {
            view.set_ref(&format!("refs/heads/{UNKNOWN}"), made);
            return Some(Answer::leaves(view.changes));
        }
        "reset" => {
            let [revision] = &options.operands[..] else { return None };
            let is_path = crate::shell::resolve(git.dir.as_deref(), revision)
                .is_some_and(|path| path.exists());
            if options.before_dashes == Some(0) || (is_path && !view.has_branch(revision)) {
                return None;
            }
            view.resolve(revision)
        }
        "fetch" => {
            fetch(&options, &mut view);
            return Some(Answer::leaves(view.changes));
        }
        "remote" if options.operand(0) == Some("update") => {
            view.remotes().iter().for_each(|remote| refresh(&mut view, remote));
            return Some(Answer::leaves(view.changes));
        }
        "merge" if options.has("--squash --abort --quit") => return None,
        "merge" if options.operands.len() <= 1 && !options.has("--continue") => {
            let incoming = view.resolve(options.operands.first().unwrap_or(&upstream));
            forward(&view, head(&view), incoming, &options).unwrap_or(made)
        }
        "pull" => {
            fetch(&options, &mut view);
            let incoming = match &options.operands[..] {
                [] | [_] => view.resolve(&upstream),
                [remote, name] if remote == "." => view.resolve(name),
                [remote, name] => view.tip(&format!("refs/remotes/{remote}/{name}")),
                _ => made.clone(),
            };
            forward(&view, head(&view), incoming, &options).unwrap_or(made)
        }
        "rebase" => {
            if let Some(branch) = options.operands.get(1) {
                view.check_out(Head::Branch(branch.clone()));
            } else if let (Head::Detached(_), true) =
                (view.head(), options.has("--continue --abort --skip"))
            {
                // The rebase that is under way ends on the branch that it began on.
                view.check_out(Head::Branch(
                    view.last_switch().map_or_else(Word::unknown, |(_, to)| to),
                ));
            }
            let onto = view.resolve(options.operands.first().unwrap_or(&upstream));
            let is_plain = options.only("-q --quiet --autostash");
            is_plain.then(|| forward(&view, head(&view), onto, &options)).flatten().unwrap_or(made)
        }
        "commit" | "am" | "merge" => made,
        _ => return None,
    };
    let is_unknown = matches!(tip, Tip::Unknown(_));
    let cannot_fail = verb == "reset" && options.has("--hard") && matches!(tip, Tip::At(_));
    view.move_head(tip);
    Some(if cannot_fail {
        super::surely(view.changes)
    } else if is_unknown && verb != "rebase" {
        Answer::leaves(view.changes)
    } else {
        Answer::tries(view.changes)
    })
}

pub fn subtree(verb: &Word, options: &Options, mut view: View) -> Answer<Changes> {
    let made = Tip::Unknown(advice::moved_by("git subtree"));
    match options.value("-b --branch") {
        Some(branch) => view.set_ref(&format!("refs/heads/{branch}"), made),
        None if verb == "split" => {}
        None => view.move_head(made),
    }
    Answer::leaves(view.changes)
}

/// Returns where taking in `incoming` leaves `current`, if that makes no commit.
fn forward(view: &View, current: Tip, incoming: Tip, options: &Options) -> Option<Tip> {
    let is_only_forward = options.has("--ff-only");
    let is_forbidden = ["merge.ff", "pull.ff"]
        .iter()
        .any(|name| view.setting(name).is_some_and(|value| value == *"false"));
    if options.has("--no-ff") || (is_forbidden && !is_only_forward) {
        return None;
    }
    let last_known = |tip: &Tip| match tip {
        Tip::Fetched(name) => view.stored(name),
        tip => tip.clone(),
    };
    let contains = |outer: &Tip, inner: &Tip| match (last_known(outer), last_known(inner)) {
        (Tip::At(outer), Tip::At(inner)) => {
            view.repo().is_some_and(|repo| repo.contains(&outer, &inner))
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
            if is_only_forward && name.ends_with(&format!("/{}", view.branch()?)) =>
        {
            Some(incoming)
        }
        _ => None,
    }
}

fn fetch(options: &Options, view: &mut View) {
    let Some((remote, refspecs)) = options.operands.split_first() else {
        return view.remotes().iter().for_each(|remote| refresh(view, remote));
    };
    if view.remotes().contains(&remote.to_string()) {
        refresh(view, remote.as_str());
    }
    for (source, destination) in refspecs
        .iter()
        .filter_map(|refspec| refspec.as_str().trim_start_matches('+').split_once(':'))
    {
        let tip = match super::refspec::branch_of(source) {
            _ if remote == "." => view.resolve(&source.into()),
            Some(branch) if !source.contains('*') => {
                Tip::Fetched(format!("refs/remotes/{remote}/{branch}"))
            }
            _ => Tip::Unknown(advice::moved_by("git fetch")),
        };
        let destination = destination.replace('*', &UNKNOWN.to_string());
        let kind = if destination.starts_with("refs/") { "" } else { "refs/heads/" };
        view.set_ref(&format!("{kind}{destination}"), tip);
    }
}

fn refresh(view: &mut View, remote: &str) {
    let all = format!("refs/remotes/{remote}/{UNKNOWN}");
    view.set_ref(&all, Tip::Fetched(all.clone()));
}
