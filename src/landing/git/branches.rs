//! The commands that make refs, remove them, or choose the checked-out branch.

use super::{Git, surely};
use crate::landing::advice;
use crate::landing::changes::{Changes, Head, Made, Tip};
use crate::landing::simulated_repo::SimulatedRepo;
use crate::shell::{self, Options, Prediction, UNKNOWN, Word};

pub fn apply(git: &Git, mut simulated: SimulatedRepo) -> Option<Prediction<Changes>> {
    let args = &git.args;
    match git.verb.as_str() {
        "checkout" | "switch" => return checkout(git, simulated),
        "branch" => branch(args, &mut simulated)?,
        "worktree" => return worktree(git, simulated),
        "stash" => {
            let [verb, name, ..] = &args[..] else { return None };
            if verb != "branch" {
                return None;
            }
            simulated.set_ref(
                &format!("refs/heads/{name}"),
                Tip::Unknown(advice::moved_by("git stash branch")),
            );
            simulated.check_out(Head::Branch(name.clone()));
        }
        "tag" => {
            let options = Options::parse(args, "-m --message -F --file -u --local-user");
            let name = options
                .operands
                .first()
                .filter(|_| !options.has("-l --list -d --delete -v -n --contains --points-at"))?;
            let tip = simulated.resolve(options.operands.get(1).unwrap_or(&"HEAD".into()));
            let is_new = simulated.stored(&format!("refs/tags/{name}")) == Tip::Absent;
            simulated.set_ref(&format!("refs/tags/{name}"), tip);
            if is_new {
                return Some(Prediction::leaves(simulated.changes));
            }
        }
        "update-ref" => {
            let options = Options::parse(args, "-m");
            let moved = || Tip::Unknown(advice::moved_by("git update-ref"));
            match &options.operands[..] {
                [] => simulated.set_ref(&format!("refs/heads/{UNKNOWN}"), moved()),
                [name, ..] if options.has("-d") => simulated.set_ref(name.as_str(), Tip::Absent),
                [name, value, ..] if name == "HEAD" => {
                    simulated.move_head(simulated.resolve(value));
                }
                [name, value, ..] => simulated.set_ref(name.as_str(), simulated.resolve(value)),
                [_] => return None,
            }
        }
        "symbolic-ref" => match &Options::parse(args, "-m").operands[..] {
            [head, name] if head == "HEAD" => {
                simulated.check_out(Head::Branch(super::refspec::branch_of(name.as_str())?));
            }
            [name, target] => simulated.set_ref(name.as_str(), simulated.resolve(target)),
            _ => return None,
        },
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
    if let Some(name) = options.value("--orphan") {
        simulated.set_ref(&format!("refs/heads/{name}"), Tip::Absent);
        simulated.check_out(Head::Branch(name.clone()));
    } else if let Some(name) = options.value("-b -B -c -C --create --force-create") {
        // A new branch where we stand touches no file, so nothing can be in its way.
        let stays = start.is_none_or(|start| matches!(simulated.resolve(start), tip @ Tip::At(_) if tip == simulated.resolve(&"HEAD".into())));
        // `-B` takes an old name too, unless another worktree has that branch.
        let is_alone =
            simulated.changes.made.is_empty() && !simulated.key.join("worktrees").exists();
        let resets = options.value("-B -C --force-create").is_some()
            && is_alone
            && simulated.has_branch(name);
        let is_safe = stays && (is_free(&simulated, name) || (resets && name.known().is_some()));
        create(&mut simulated, name, start, &options);
        simulated.check_out(Head::Branch(name.clone()));
        if is_safe {
            return Some(surely(simulated.changes));
        }
    } else if options.has("-d --detach") {
        simulated.check_out(Head::Detached(simulated.resolve(start.unwrap_or(&"HEAD".into()))));
    } else {
        let has_paths = options.operands.len() > 1
            || options.before_dashes == Some(0)
            || options.has("-p --patch --ours --theirs");
        let name = start.filter(|_| !has_paths)?;
        let is_path = git.verb == *"checkout"
            && (name.as_str().contains('*')
                || shell::resolve(git.dir.as_deref(), name).is_some_and(|path| path.exists()));
        let head = match name.as_str() {
            "-" | "@{-1}" => simulated.previous_head(),
            "HEAD" | "@" => return None,
            _ if options.has("-t --track") => {
                let local = Word::from(name.as_str().split_once('/')?.1);
                create(&mut simulated, &local, Some(name), &options);
                Head::Branch(local)
            }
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

/// Returns whether a new branch can surely be given this name.
fn is_free(simulated: &SimulatedRepo, name: &Word) -> bool {
    let is_new = if name.known().is_some() {
        !simulated.has_branch(name)
    } else {
        let taken = simulated.refs_under("refs/heads/");
        !name.is_opaque() && !taken.iter().any(|old| name.may_be(&old["refs/heads/".len()..]))
    };
    is_new && has_room(simulated, name)
}

/// Returns whether git would take the name: `a/b` cannot stand beside `a`.
fn has_room(simulated: &SimulatedRepo, name: &Word) -> bool {
    let text = name.as_str();
    let is_valid = !text.contains([' ', '~', '^', ':', '?', '*', '[', '\\'])
        && !text.contains("..")
        && !text.ends_with(['/', '.']);
    let parents = text.match_indices('/').map(|(at, _)| format!("refs/heads/{}", &text[..at]));
    is_valid
        && !text.is_empty()
        && parents.into_iter().all(|parent| simulated.stored(&parent) == Tip::Absent)
        && simulated.refs_under(&format!("refs/heads/{name}/")).is_empty()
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
    let tracking = |remote: &String| format!("refs/remotes/{remote}/{name}");
    let remotes = simulated.remotes();
    let known = remotes.iter().find(|remote| simulated.stored(&tracking(remote)) != Tip::Absent);
    // After a fetch any name may be a branch, but `notes.txt` is rather a file to bring back.
    let is_file_name =
        name.as_str().rsplit_once('.').is_some_and(|(_, end)| end.chars().all(char::is_alphabetic));
    let fetched = || remotes.iter().find(|remote| simulated.tip(&tracking(remote)) != Tip::Absent);
    let remote =
        known.or_else(fetched).filter(|_| known.is_some() || is_surely_a_branch || !is_file_name);
    match remote {
        Some(remote) => {
            create(simulated, name, Some(&format!("{remote}/{name}").into()), &Options::default());
        }
        // Some step that we cannot see may have made it.
        None if is_surely_a_branch || !is_file_name => {
            simulated.set_ref(&format!("refs/heads/{name}"), tip);
        }
        None => return None,
    }
    Some(Head::Branch(name.clone()))
}

fn create(simulated: &mut SimulatedRepo, name: &Word, start: Option<&Word>, options: &Options) {
    let tip = simulated.resolve(start.unwrap_or(&"HEAD".into()));
    let mode = simulated.setting("branch.autosetupmerge");
    let tracks = !options.has("--no-track")
        && (options.has("-t --track")
            || mode.as_ref().is_none_or(|mode| mode != "false" && mode != "simple"));
    if let Some(start) = start.filter(|_| tracks) {
        follow(simulated, name, start);
    }
    simulated.set_ref(&format!("refs/heads/{name}"), tip);
}

/// Makes `upstream` the upstream of `branch`, if it is a remote's branch.
fn follow(simulated: &mut SimulatedRepo, branch: &Word, upstream: &Word) {
    let short = upstream.as_str().trim_start_matches("refs/").trim_start_matches("remotes/");
    if let Some((remote, name)) = short
        .split_once('/')
        .filter(|(remote, _)| simulated.remotes().iter().any(|known| known == remote))
    {
        simulated.track(branch, remote.into(), name);
    }
}

fn branch(args: &[Word], simulated: &mut SimulatedRepo) -> Option<()> {
    let options = Options::parse(args, "-u --set-upstream-to --sort --format");
    let operands = &options.operands[..];
    let subject = operands.first().cloned().or_else(|| simulated.branch());
    if let Some(upstream) = options.value("-u --set-upstream-to") {
        follow(simulated, &subject?, upstream);
    } else if options.has("--unset-upstream") {
        simulated.set(&format!("branch.{}.merge", subject?), Vec::new());
    } else if options.has("-d -D --delete") {
        // Forgetting that some branch is gone loses nothing, and a push of it would fail.
        for name in
            operands.iter().filter(|name| name.known().is_some() && !options.has("-r --remotes"))
        {
            simulated.set_ref(&format!("refs/heads/{name}"), Tip::Absent);
        }
    } else if options.has("-m -M --move -c -C --copy") {
        let (old, new) = match operands {
            [new] => (simulated.branch()?, new),
            [old, new] => (old.clone(), new),
            _ => return None,
        };
        let tip = simulated.tip(&format!("refs/heads/{old}"));
        if let Some((remote, name)) = simulated.upstream(&old) {
            simulated.track(new, remote, name.as_str());
        }
        if options.has("-m -M --move") {
            if simulated.branch().as_ref() == Some(&old) {
                simulated.changes.heads.set(simulated.top.clone(), Head::Branch(new.clone()));
            }
            simulated.set_ref(&format!("refs/heads/{old}"), Tip::Absent);
        }
        simulated.set_ref(&format!("refs/heads/{new}"), tip);
    } else if options.only("-f --force -t --track --no-track -q --quiet") {
        create(simulated, operands.first()?, operands.get(1), &options);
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
    let namesake = Word::from(top.file_name()?.to_str()?);
    // A new branch in a new directory has nothing in its way.
    let is_safe = options.value("-b -B").is_some_and(|name| is_free(&simulated, name))
        && matches!(simulated.resolve(rest.first().unwrap_or(&"HEAD".into())), Tip::At(_))
        && !top.exists()
        && !simulated.changes.made.contains_key(&top);
    let head = match (options.value("-b -B"), rest.first()) {
        (Some(name), start) => {
            create(&mut simulated, name, start, &options);
            Head::Branch(name.clone())
        }
        (None, start) if options.has("-d --detach") => {
            Head::Detached(simulated.resolve(start.unwrap_or(&"HEAD".into())))
        }
        (None, Some(name)) if simulated.has_branch(name) => Head::Branch(name.clone()),
        (None, Some(name)) if name == "HEAD" => Head::Detached(simulated.resolve(name)),
        (None, Some(name)) => guess(&mut simulated, name, true)?,
        (None, None) => {
            if !simulated.has_branch(&namesake) {
                create(&mut simulated, &namesake, None, &options);
            }
            Head::Branch(namesake)
        }
    };
    simulated.changes.made.set(top.clone(), Made::Worktree(simulated.top.clone()));
    simulated.changes.heads.set(top.clone(), head);
    Some(if is_safe {
        Prediction { makes: Some(top), ..surely(simulated.changes) }
    } else {
        Prediction::tries(simulated.changes)
    })
}
