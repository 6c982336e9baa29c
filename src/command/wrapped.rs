//! A program that we do not know, whose arguments spell a push or a merge, is taken to run it.

use super::git_run::looks_like_a_push;
use super::mention::only_mentions;
use super::{GitCall, GitVerb, among, could_land};
use crate::shell::{Invocation, Script, Word};

/// What these are given as one word is code of another language, or data for it.
const INTERPRETERS: [&str; 7] = ["python", "node", "ruby", "perl", "php", "deno", "bun"];
/// After one of these, a single word is a command line.
const LEAD_TO_A_LINE: &str =
    "-c -lc -ic -ec -qc -- --cmd --command --exec --run --shell exec run shell";

/// Returns what `call` would run. `is_read` tells which programs have a reader of their own.
pub fn wrapped(call: &Invocation, is_read: impl Fn(&str) -> bool) -> Option<Script> {
    // A runner such as `devbox run` has been taken off, and has left a whole line.
    if call.words[0].as_str().contains(' ')
        && !call.is_captured
        && could_land(call.words[0].as_str())
    {
        return Some(call.script(call.words[0].as_str(), Vec::new()));
    }
    let found = (1..call.words.len()).find_map(|at| {
        let (before, words) = (&call.words[at - 1], &call.words[at..]);
        if words[0].as_str().contains(' ') {
            is_a_line(call, before, &words[0]).then(|| call.script(words[0].as_str(), Vec::new()))
        } else {
            let is_one = before != "help" && words.len() > 1 && is_read(&words[0].program_name());
            (is_one && matters(words)).then(|| call.script("\"$@\"", words.to_vec()))
        }
    });
    found.filter(|_| !only_mentions(&call.words[0].program_name()))
}

/// Tells `asdf exec git push` from `brew install git jq`.
fn matters(words: &[Word]) -> bool {
    match words[0].program_name().as_str() {
        "git" => GitCall::read(&words[1..]).is_some_and(|git| {
            matches!(GitVerb::of(&git.verb), GitVerb::Moves | GitVerb::Pushes)
                || git.verb == *"config"
        }),
        // Some of its commands are for people only.
        "mergeseal" => true,
        _ => could_land(Word::join(&words[..words.len().min(64)], " ").as_str()),
    }
}

fn is_a_line(call: &Invocation, before: &Word, word: &Word) -> bool {
    let program = call.words[0].program_name();
    if !could_land(word.as_str()) || INTERPRETERS.iter().any(|name| program.starts_with(name)) {
        return false;
    }
    if among(before, LEAD_TO_A_LINE) {
        return true;
    }
    // Any other word may as well be a message, and a push in it is left to git's hook. What has no
    // second door counts if it stands there as a whole command, as in `ssh host 'cd app && gh pr merge 7'`.
    let is_argument = |word: &&str| word.starts_with('-') || word.parse::<u64>().is_ok();
    let has_no_second_door = |command: &str| match &command.split_whitespace().collect::<Vec<_>>()[..]
    {
        [_, _, "merge", rest @ ..] => !rest.is_empty() && rest.iter().all(is_argument),
        ["git", "push", rest @ ..] => rest.contains(&"--no-verify") && rest.len() > 2,
        _ => false,
    };
    !before.as_str().starts_with('-')
        && word.as_str().split([';', '&', '|', '\n']).any(has_no_second_door)
}

/// Returns the program's name. `"$GIT" push origin main` is git's, and `"$EDITOR" file` is not.
pub fn program(words: &[Word], is_read: impl Fn(&str) -> bool) -> String {
    let name = words[0].program_name();
    if !Word::from(name.as_str()).is_opaque() {
        name
    } else if words.get(1).is_some_and(|next| is_read(&next.program_name())) {
        // As in `$SUDO git push`, which the rule for wrappers reads.
        name
    } else if words.windows(2).any(|pair| pair[0] == *"pr" && pair[1] == *"merge") {
        "gh".into()
    } else if looks_like_a_push(&words[1..]) {
        "git".into()
    } else {
        name
    }
}
