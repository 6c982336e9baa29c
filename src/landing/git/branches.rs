//! The commands that make refs, remove them, or choose the checked-out branch.

use super::{Git, surely};
use crate::landing::advice;
use crate::landing::changes::{Changes, Head, Made, Tip};
use crate::landing::simulated_repo::SimulatedRepo;
use crate::shell::{self, Options, Prediction, Word};

pub fn apply(git: &Git, mut simulated: SimulatedRepo) -> Option<Prediction<Changes>> {
    let args = &git.args;
    match git.verb.as_str() {
        "checkout" | "switch" => return checkout(git, simulated),
        "branch" => branch(args, &mut simulated)?,
        "worktree" => return worktree(git, simulated),
        "stash" if args.first()? != "branch" => return None,
        "symbolic-ref" if Options::parse(args, "-m").operands.len() < 2 => return None,
        "stash" | "symbolic-ref" | "bisect" => {
            simulated.forget_branches(advice::moved_by(&format!("git {}", git.verb)));
            simulated.check_out(Head::Branch(Word::unknown()));
        }
        "tag" => {
            let options = Options::parse(args, "-m --message -F --file -u --local-user");
            let name = options
                .operands
                .first()
                .filter(|_| !options.has("-l --list -d --delete -v -n --contains --points-at"))?;
            let tip = simulated.resolve(options.operands.get(1).unwrap_or(&"HEAD".into()));
            simulated.set_ref(&format!("refs/tags/{name}"), tip);
            return Some(Prediction::leaves(simulated.changes));
        }
        _ => return None,
    }
    Some(Prediction::tries(simulated.changes))
}

fn checkout(git: &Git, mut simulated: SimulatedRepo) -> Option<Prediction<Changes>> {
    let options = Options::abbreviated(
        &git.args,
        "-b -B -c -C --create --force-create --orphan",
        "--detach --force --track --patch",
    );
    let start = options.operands.first();
    if options.has("--orphan -d --detach")
        || (options.has("-t --track") && options.only("-t --track -q"))
    {
        simulated.check_out(Head::Branch(Word::unknown()));
    } else if let Some(name) = options.value("-b -B -c -C --create --force-create") {
        // A new branch where we stand touches no file, so nothing can be in its way.
        let stays =
            start.is_none_or(|start| simulated.resolve(start) == simulated.resolve(&"HEAD".into()));
        let is_safe =
            stays && (is_free(&simulated, name) || options.value("-B -C --force-create").is_some());
        create(&mut simulated, name, start);
        simulated.check_out(Head::Branch(name.clone()));
        if is_safe {
            return Some(surely(simulated.changes));
        }
    } else {
        let has_paths = options.operands.len() > 1
            || options.before_dashes == Some(0)
            || options.has("-p --patch --ours --theirs");
        let name = start.filter(|_| !has_paths)?;
        let is_path = git.verb == *"checkout"
            && (name.as_str().contains('*')
                || shell::resolve(git.dir.as_deref(), name).is_some_and(|path| path.exists()));
        let head = match name.as_str() {
            "-" | "@{-1}" => Head::Branch(Word::unknown()),
            "HEAD" | "@" => return None,
            _ if simulated.has_branch(name) => Head::Branch(name.clone()),
            _ if is_path => return None,
            _ => guess(&mut simulated, name, git.verb == *"switch")?,
        };
        if head == simulated.head() && name.known().is_some() {
            return Some(surely(simulated.changes));
        }
        simulated.check_out(head);
    }
    Some(Prediction::tries(simulated.changes))
}

/// Returns whether no branch can have this name yet.
fn is_free(simulated: &SimulatedRepo, name: &Word) -> bool {
    if name.known().is_some() {
        // `a/b` cannot stand beside `a`.
        let text = name.as_str();
        let mut parents = text.match_indices('/').map(|(at, _)| &text[..at]).chain([text]);
        return text.chars().all(|c| c.is_alphanumeric() || "/._-#+".contains(c))
            && !parents.any(|parent| simulated.has_branch(&parent.into()))
            && simulated.refs_under(&format!("refs/heads/{name}/")).is_empty();
    }
    let taken = simulated.refs_under("refs/heads/");
    !name.is_opaque() && !taken.iter().any(|old| name.may_be(&old["refs/heads/".len()..]))
}

/// Returns what checking out `name`, which is no local branch, leads to.
fn guess(simulated: &mut SimulatedRepo, name: &Word, is_surely_a_branch: bool) -> Option<Head> {
    let is_revision = simulated.full_name(name.as_str()).is_some()
        || name.as_str().contains(['~', '^', '@'])
        || name.as_str().ends_with("_HEAD");
    let tip = simulated.resolve(name);
    if is_revision || matches!(tip, Tip::At(_)) {
        return Some(Head::Detached(tip));
    }
    let tracking =
        simulated.remotes().into_iter().map(|remote| format!("refs/remotes/{remote}/{name}"));
    let known = tracking.into_iter().find(|name| simulated.stored(name) != Tip::Absent);
    // A step that we cannot see may have made any branch, but `notes.txt` is rather a file to bring back.
    let is_file_name =
        name.as_str().rsplit_once('.').is_some_and(|(_, end)| end.chars().all(char::is_alphabetic));
    if known.is_none() && is_file_name && !is_surely_a_branch {
        return None;
    }
    simulated
        .set_ref(&format!("refs/heads/{name}"), known.map_or(tip, |known| simulated.tip(&known)));
    Some(Head::Branch(name.clone()))
}

fn create(simulated: &mut SimulatedRepo, name: &Word, start: Option<&Word>) {
    simulated
        .set_ref(&format!("refs/heads/{name}"), simulated.resolve(start.unwrap_or(&"HEAD".into())));
    if start.is_some() {
        simulated.forget_upstream(name);
    }
}

fn branch(args: &[Word], simulated: &mut SimulatedRepo) -> Option<()> {
    let options = Options::parse(args, "-u --set-upstream-to --sort --format");
    let operands = &options.operands[..];
    if options.has("-u --set-upstream-to --unset-upstream") {
        simulated.forget_upstream(&operands.first().cloned().or_else(|| simulated.branch())?);
    } else if options.has("-m -M --move -c -C --copy") {
        let (new, old) = operands.split_last()?;
        let old = old.first().cloned().or_else(|| simulated.branch())?;
        create(simulated, new, Some(&format!("refs/heads/{old}").into()));
        if options.has("-m -M --move") && simulated.branch() == Some(old) {
            simulated.check_out(Head::Branch(new.clone()));
        }
    } else if options.only("-f --force -t --track --no-track -q --quiet") {
        create(simulated, operands.first()?, operands.get(1));
    } else {
        return None;
    }
    Some(())
}

fn worktree(git: &Git, mut simulated: SimulatedRepo) -> Option<Prediction<Changes>> {
    let options = Options::parse(&git.args, "-b -B --reason");
    let [_, path, rest @ ..] = &options.operands[..] else { return None };
    let top =
        shell::resolve(git.dir.as_deref(), path).filter(|_| options.operand(0) == Some("add"))?;
    // A new branch in a new directory has nothing in its way.
    let is_safe =
        options.value("-b -B").is_some_and(|name| is_free(&simulated, name)) && !top.exists();
    let head = match (options.value("-b -B"), rest.first()) {
        (Some(name), start) => {
            create(&mut simulated, name, start);
            Head::Branch(name.clone())
        }
        (None, Some(name)) if simulated.has_branch(name) && !options.has("-d --detach") => {
            Head::Branch(name.clone())
        }
        (None, _) => Head::Branch(Word::unknown()),
    };
    simulated.changes.made.set(top.clone(), Made::Worktree(simulated.top.clone()));
    simulated.changes.heads.set(top.clone(), head);
    Some(if is_safe {
        Prediction { makes: Some(top), ..surely(simulated.changes) }
    } else {
        Prediction::tries(simulated.changes)
    })
}
