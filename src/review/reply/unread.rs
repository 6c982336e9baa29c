//! Notices a reviewer's admission that it never saw the change.

const INABILITIES: [&str; 10] = [
    "could not",
    "couldn't",
    "cannot",
    "can't",
    "can not",
    "unable to",
    "not able to",
    "wasn't able to",
    "failed to",
    "don't have",
];
const VERBS: [&str; 14] = [
    "read", "open", "access", "see", "view", "find", "locate", "load", "get", "obtain", "retrieve",
    "inspect", "review", "fetch",
];
const FILLERS: [&str; 13] = [
    "the", "this", "a", "any", "your", "actual", "full", "whole", "git", "provided", "or", "to",
    "of",
];
const CHANGE: [&str; 8] =
    ["diff", "diffs", "change", "changes", "changed", "patch", "repository", "checkout"];
/// These mean the change too, unless the sentence goes on to say which.
const CODE: [&str; 2] = ["files", "code"];
const ABSENCES: [&str; 5] = [
    "no diff was",
    "diff was not provided",
    "diff was not included",
    "diff could not be",
    "change could not be read",
];
/// These are absences too, unless they go on to say what the diff lacks.
const LACKS: [&str; 2] = ["diff is missing", "diff was missing"];
/// A reviewer who has read it all also "cannot see" or "could not find" things.
const SEARCHES: [&str; 3] = ["see", "find", "locate"];
/// The words that go on with a sentence, and do not narrow what came before them.
const ASIDES: [&str; 15] = [
    "and", "or", "so", "but", "because", "as", "since", "due", "from", "at", "here", "itself",
    "files", "anywhere", "entirely",
];

/// Returns the sentence in which the reviewer says that it could not read the change.
pub fn admission(prose: &str) -> Option<&str> {
    prose.split(['.', '\n', ';', '!']).map(str::trim).find(|sentence| admits(sentence))
}

fn admits(sentence: &str) -> bool {
    let sentence = sentence.to_lowercase().replace('\u{2019}', "'");
    let says = |inability: &&str| {
        sentence
            .split_once(inability)
            .is_some_and(|(before, after)| is_about_itself(before) && is_about_the_change(after))
    };
    let lacks_it = |lack: &&str| {
        sentence
            .split_once(lack)
            .is_some_and(|(_, after)| adds_nothing(&words(after).collect::<Vec<_>>()))
    };
    INABILITIES.iter().any(says)
        || LACKS.iter().any(lacks_it)
        || ABSENCES.iter().any(|absence| sentence.contains(absence))
}

/// Tells "I could not open the diff" from "the parser cannot open the diff".
fn is_about_itself(before: &str) -> bool {
    let helpers = ["was", "am", "were", "are", "still", "also", "simply"];
    let subject = words(before).rfind(|word| !helpers.contains(word));
    subject.is_none_or(|subject| {
        ["i", "i'm", "we", "but", "and", "sorry", "unfortunately"].contains(&subject)
    })
}

/// Tells "could not read the diff" from "could not find a fault in the diff", and from "could not
/// find any change to the tests".
fn is_about_the_change(after: &str) -> bool {
    let words: Vec<_> = words(after).collect();
    let Some(at) = words.iter().position(|word| !VERBS.contains(word) && !FILLERS.contains(word))
    else {
        return false;
    };
    let (verb, noun, rest) = (words[0], words[at], &words[at + 1..]);
    let is_narrowed = if SEARCHES.contains(&verb) {
        !adds_nothing(rest)
    } else {
        rest.first().is_some_and(|next| ["to", "that", "in", "which"].contains(next))
            && !adds_nothing(rest)
    };
    let is_the_change = CHANGE.contains(&noun) && (noun.starts_with("diff") || !is_narrowed);
    VERBS.contains(&verb) && (is_the_change || (CODE.contains(&noun) && adds_nothing(rest)))
}

fn adds_nothing(rest: &[&str]) -> bool {
    rest.first().is_none_or(|next| ASIDES.contains(next)) || rest.starts_with(&["to", "review"])
}

fn words(text: &str) -> impl DoubleEndedIterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '\'').filter(|word| !word.is_empty())
}
