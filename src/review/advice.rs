//! Notices advice to delete a protected path. A fault in such a file's content is still a fault.

use crate::model::{Finding, Severity};
use crate::policy::{Policy, path_matches};

const ALWAYS_PROTECTED: [&str; 3] =
    [super::spec::SPECS_DIR, super::spec::FLOW_NEXT_DIR, crate::file::REVIEW_DIR];

const VERBS: [&str; 7] = ["delete", "remove", "drop", "rm", "untrack", "gitignore", "ignore"];
const GERUNDS: [&str; 4] = ["deleting", "removing", "dropping", "ignoring"];
const PARTICIPLES: [&str; 5] = ["deleted", "removed", "dropped", "gitignored", "ignored"];
/// The words after which a verb is advice, and not an account of what the code does.
const ADVISING: [&str; 8] =
    ["please", "should", "just", "consider", "recommend", "suggest", "so", "git"];
const ENDS_OBJECT: [&str; 12] =
    ["from", "in", "of", "inside", "on", "at", "because", "as", "since", "before", "and", "which"];
/// The words that stand for the file that a finding names.
const THE_FILE: [&str; 10] = [
    "file",
    "files",
    "directory",
    "folder",
    "spec",
    "specs",
    "plan",
    "document",
    "artifact",
    "artifacts",
];

pub fn protected_paths(policy: &Policy) -> impl Iterator<Item = &str> {
    ALWAYS_PROTECTED.into_iter().chain(policy.protected_paths.iter().map(String::as_str))
}

pub fn deletes_protected_path(finding: &Finding, policy: &Policy) -> bool {
    // The words are only a guess at what the reviewer meant. "Delete .specs/deploy.md" may be how
    // it reports a leaked key, and a fault that grave is never lost to a guess.
    if finding.severity == Severity::P0 {
        return false;
    }
    let is_protected = |path: &str| {
        // A directory is protected if what is in it is.
        protected_paths(policy).any(|glob| {
            path_matches(glob, path.trim_end_matches('/'))
                || path_matches(glob, &format!("{}/x", path.trim_end_matches('/')))
        })
    };
    let names_one = finding.file.as_deref().is_some_and(is_protected);
    let is_the_path = |phrase: &[&str]| {
        let is_path = |word: &&str| word.contains(['/', '.']) && is_protected(word);
        let ends_in_noun =
            phrase.last().is_some_and(|last| THE_FILE.contains(&last.to_lowercase().as_str()));
        phrase.last().is_some_and(is_path)
            || (ends_in_noun && (names_one || phrase.iter().any(is_path)))
    };
    // Advice in the detail does not make moot a finding about other code.
    let detail = if names_one || finding.file.is_none() { finding.detail.as_str() } else { "" };
    let text = format!("{}\n{detail}", finding.title).replace(". ", "\n");
    text.split(['\n', ';', ':', ',']).any(|clause| {
        let words = clause
            .split_whitespace()
            .map(|word| word.trim_end_matches('.').trim_matches(['`', '"', '\'', '(', ')']));
        advised_for_deletion(&words.collect::<Vec<_>>()).is_some_and(is_the_path)
    })
}

/// Returns the X of "delete X", "consider removing X" or "X should be deleted".
fn advised_for_deletion<'a>(words: &'a [&'a str]) -> Option<&'a [&'a str]> {
    let is = |at: usize, among: &[&str]| {
        words.get(at).is_some_and(|word| among.contains(&word.to_lowercase().as_str()))
    };
    let up_to_preposition = |from: usize, to: usize| {
        &words[from..(from..to).find(|at| is(*at, &ENDS_OBJECT)).unwrap_or(to)]
    };
    (0..words.len()).find_map(|at| {
        let is_advised = at > 0 && is(at - 1, &ADVISING);
        if (is(at, &VERBS) && (at == 0 || is_advised)) || (is(at, &GERUNDS) && is_advised) {
            return Some(up_to_preposition(at + 1, words.len()));
        }
        let is_passive =
            is(at, &["should", "must"]) && is(at + 1, &["be"]) && is(at + 2, &PARTICIPLES);
        is_passive.then(|| up_to_preposition(0, at))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_advice_to_delete_the_path_itself_is_dropped() {
        let policy = Policy { protected_paths: vec!["docs/plans/*".into()], ..Policy::default() };
        for (file, title, dropped) in [
            (".specs/a.md", "Delete this file", true),
            (".specs/a.md", "Stale spec: remove the spec file from the repository", true),
            (".specs/a.md", "This file should be deleted.", true),
            ("README.md", "Consider removing `.review/` before merging", true),
            (".flow/memory/a.md", "Delete this file", true),
            ("README.md", "Please gitignore .flow/", true),
            ("README.md", "Remove the docs/plans directory", true),
            ("docs/plans/x.md", "Delete docs/plans/x.md", true),
            (".specs/a.md", "Remove the password from .specs/a.md", false),
            (".specs/a.md", "Do not delete this file", false),
            (".specs/a.md", "The token in this file should be removed", false),
            ("clean.sh", "The script deletes .specs/ on every run", false),
            ("clean.sh", "It will remove .review/", false),
            ("src/old.py", "Delete this file", false),
        ] {
            let finding = Finding { file: Some(file.into()), ..Finding::titled(title) };
            assert_eq!(deletes_protected_path(&finding, &policy), dropped, "{title}");
            let grave = Finding { severity: Severity::P0, ..finding };
            assert!(!deletes_protected_path(&grave, &policy), "{title}");
        }
    }
}
