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
const ABSENCES: [&str; 7] = [
    "no diff was",
    "diff was not provided",
    "diff was not included",
    "diff is missing",
    "diff was missing",
    "diff could not be",
    "change could not be read",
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
    INABILITIES.iter().any(says) || ABSENCES.iter().any(|absence| sentence.contains(absence))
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
    let is_narrowed = words
        .get(at + 1)
        .is_some_and(|next| ["to", "that", "in", "which", "causing", "breaking"].contains(next));
    words.first().is_some_and(|verb| VERBS.contains(verb))
        && CHANGE.contains(&words[at])
        && (words[at].starts_with("diff") || !is_narrowed)
}

fn words(text: &str) -> impl DoubleEndedIterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '\'').filter(|word| !word.is_empty())
}
