//! Tells from its words alone that a tool which we do not know is asked to merge a pull request.
//!
//! Many programs can merge something. What marks ours is the thing that is merged: a noun such as
//! `pr` beside the verb, or a pull request's number or URL after it.

mod order;
#[cfg(test)]
mod tests;

use order::Order;

use super::mention::only_mentions;
use super::merge::{Extent, Merge, Via, forge_in_name};
use super::name::{Name, PULL_REQUEST};
use super::{GitCall, among};
use crate::forge::{self, Kind};
use crate::shell::{Invocation, Options, Word};

/// A bare `merge` says nothing of what is merged, so these tools for stacks must be known by name.
const STACK_TOOLS: &str = "gt graphite spr av gs spice ghstack stack stax jst town trunk";
/// These run the file that is their first argument.
const INTERPRETERS: &str = "python python3 node ruby perl bun tsx";
/// Other systems of version control, whose `merge 7` is about a revision.
const NUMBER_REVISIONS: &str = "hg svn p4 bzr brz cvs fossil";
/// One of these is in every such call.
const VERBS: [&str; 9] =
    ["merge", "land", "complete", "accept", "queue", "ship", "submit", "--stat", "--http-method"];
const AUTO_MERGE: &str = "--auto --auto-merge --automerge --auto-complete --set-auto-complete \
    --merge-when-ready --merge-when-pipeline-succeeds --when-pipeline-succeeds --when-checks-succeed";
const NAMES_IT: &str = "--id --pr --mr --number --index --iid --pull-request --pull-request-id";

pub struct OtherTool {
    pub merge: Merge,
    /// The repository or the remote that the call names.
    pub repository: Option<Word>,
    /// Whether only a bare verb speaks for a merge, so that it may well be some other work.
    pub is_a_guess: bool,
}

impl OtherTool {
    /// Returns `None` unless the call asks for a merge. In `mypy land` the word names a directory.
    pub fn of_call(call: &Invocation) -> Option<Self> {
        let is_a_path =
            |word: &Word| word == "land" && call.dir.is_some_and(|dir| dir.join("land").exists());
        Self::read(call.words).filter(|tool| !(tool.is_a_guess && call.words.iter().any(is_a_path)))
    }

    /// Reads a program with its arguments, from the words alone.
    fn read(words: &[Word]) -> Option<Self> {
        if !words.iter().any(|word| hints_at_a_merge(word.as_str()))
            && stem(words[0].program()) != "gt"
        {
            return None;
        }
        let words = as_tool(words)?;
        let (program, args) = (Name::of(stem(words[0].program())), &words[1..]);
        let options = Options::parse(args, "-R -r --repo --repository --remote");
        let mut commands = (0..args.len())
            .filter(|at| !args[*at].as_str().starts_with('-') && !follows_an_option(args, *at));
        if args.iter().any(|word| among(word, "-h --help"))
            || options.has("--dry-run --dryrun --disable-auto")
            || commands.next().is_some_and(|at| among(&args[at], "help test search"))
        {
            return None;
        }
        let order = Order::find(&program, args)?;
        let mut named_after = words[..=order.at].iter().map(|word| stem(word.program()));
        let kind = named_after.find_map(forge_in_name);
        let selector = match order.extent {
            Extent::New { .. } => value(args, "--source-branch --source --head"),
            _ => selector(&args[order.rest..], &args[..order.rest]),
        };
        let url = selector.clone().filter(|it| Kind::of_pull_request(it.as_str()).is_some());
        let kind = url.as_ref().and_then(|url| Kind::of_pull_request(url.as_str())).or(kind);
        Some(Self {
            is_a_guess: order.is_a_guess,
            repository: url
                .or_else(|| options.value("-R -r --repo --repository --remote").cloned()),
            merge: Merge {
                via: Via { kind, host: None },
                selector,
                is_automatic: order.is_automatic || is_on(args, AUTO_MERGE),
                extent: order.extent,
                // An option that we cannot vouch for pins nothing.
                ..Merge::default()
            },
        })
    }

    /// Returns whether text in lower case that cannot be parsed seems to hold such a call.
    pub fn is_in(text: &str) -> bool {
        const LONGEST: usize = 2000;
        let has = |verb: &&str| memchr::memmem::find(text.as_bytes(), verb.as_bytes()).is_some();
        let verbs: Vec<_> = VERBS.into_iter().filter(has).collect();
        if verbs.is_empty() {
            return false;
        }
        let mut commands = text.split(['\n', ';', '&', '|', '(', ')', '`', '"', '\'']);
        commands.any(|command| {
            if command.len() > LONGEST || !verbs.iter().any(|verb| command.contains(verb)) {
                return false;
            }
            let words: Vec<_> = command.split_whitespace().map(Word::from).collect();
            // It may be prose, in which a verb alone means nothing.
            let is_of_a_tool = words.iter().take(2).any(|it| it == "gh" || among(it, STACK_TOOLS));
            Self::read(&words)
                .is_some_and(|call| is_of_a_tool || call.merge.extent != Extent::Unclear)
        })
    }

    /// Returns whether the words are those of a client like curl that writes to a `/merge`.
    pub fn writes_to_a_merge_url(words: &[Word]) -> bool {
        let is_url =
            |word: &Word| word.as_str().contains("://") && word.as_str().ends_with("/merge");
        let is_write =
            |word: &Word| among(word.as_str().trim_start_matches("-X"), "PUT POST put post");
        words.iter().any(is_url) && words.iter().any(is_write) && Self::may_send_a_merge(words)
    }

    /// Returns whether a program that is given `api` and these words may be sending a merge.
    pub fn may_send_a_merge(words: &[Word]) -> bool {
        !only_mentions(words[0].program())
            && words[0].program() != "git"
            && words.iter().any(|word| hints_at_a_merge(word.as_str()))
    }
}

/// Turns nearly every command away before anything is allocated.
fn hints_at_a_merge(word: &str) -> bool {
    const MOST: usize = 400;
    let has = |part: &str| {
        word.as_bytes().windows(part.len()).any(|bytes| bytes.eq_ignore_ascii_case(part.as_bytes()))
    };
    word == "m" || (word.len() < MOST && VERBS.into_iter().any(has))
}

/// Returns the words from the true tool onwards: `spr merge` of `git spr merge`.
fn as_tool(words: &[Word]) -> Option<Vec<Word>> {
    let program = words[0].program();
    if only_mentions(program) || among(program, NUMBER_REVISIONS) {
        return None;
    }
    if program == "git" {
        let GitCall { verb, args, .. } = GitCall::read(&words[1..])?;
        let name = Name::of(verb.as_str());
        let is_an_extension = name.has(PULL_REQUEST) || name.has(STACK_TOOLS);
        return is_an_extension.then(|| [vec![verb], args].concat());
    }
    if let [gh, _, exec, rest @ ..] = words
        && gh.program() == "gh"
        && exec == "exec"
    {
        return Some([std::slice::from_ref(gh), rest].concat());
    }
    let runs_a_file = among(program, INTERPRETERS)
        && words.get(1).is_some_and(|file| !file.as_str().starts_with('-'));
    Some(words[usize::from(runs_a_file)..].to_vec())
}

fn stem(program: &str) -> &str {
    program.split(['.', '@']).find(|part| !part.is_empty()).unwrap_or(program)
}

fn follows_an_option(args: &[Word], at: usize) -> bool {
    let before = at.checked_sub(1).map(|before| args[before].as_str());
    before.is_some_and(|before| before.starts_with('-') && before != "--" && !before.contains('='))
}

fn is_number(word: &Word) -> bool {
    forge::number_of(word.as_str()).is_some()
}

/// Returns the value in `PR=7`, as make and its like take it.
fn assigned(word: &Word) -> Option<Word> {
    let (name, value) = word.as_str().split_once('=')?;
    Name::of(name).is_pull_request().then(|| value.into())
}

/// Returns which pull request is meant. We do not know which options take a value, so where the
/// words can be read in two ways it is unknown.
fn selector(rest: &[Word], before: &[Word]) -> Option<Word> {
    if is_on(rest, "--all") {
        return Some(Word::unknown());
    }
    let mut sure: Vec<Word> = value(&[before, rest].concat(), NAMES_IT).into_iter().collect();
    let mut doubtful = Vec::new();
    // In `pr 7 merge` the number comes first.
    sure.extend(before.iter().rev().nth(1).filter(|word| is_number(word)).cloned());
    for (at, word) in rest.iter().enumerate().filter(|(_, word)| !word.as_str().starts_with('-')) {
        if !follows_an_option(rest, at) {
            sure.push(assigned(word).unwrap_or_else(|| word.clone()));
        } else if !among(&rest[at - 1], "-R -r --repo --repository --remote") {
            doubtful.push(word.clone());
        }
    }
    sure.dedup();
    let numbers: Vec<_> = doubtful.iter().filter(|word| is_number(word)).collect();
    match (&sure[..], &numbers[..]) {
        ([one], _) if is_number(one) || numbers.is_empty() => Some(one.clone()),
        ([], [number]) => Some((*number).clone()),
        ([], []) if doubtful.is_empty() => None,
        _ => Some(Word::unknown()),
    }
}

fn value(args: &[Word], names: &str) -> Option<Word> {
    Options::parse(args, names).value(names).cloned()
}

/// Returns whether one of the flags is given, and not followed by `false`.
fn is_on(args: &[Word], names: &str) -> bool {
    Options::parse(args, "").has(names)
        && value(args, names).is_none_or(|value| !value.as_str().eq_ignore_ascii_case("false"))
}
