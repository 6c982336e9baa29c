//! Release tools, which make a commit that a push in the same command would then carry.

use crate::shell::{Options, Word};

/// Each program, and the verb with which it commits if it has verbs.
const COMMITTERS: [(&str, Option<&str>); 12] = [
    ("npm", Some("version")),
    ("pnpm", Some("version")),
    ("yarn", Some("version")),
    ("lerna", Some("version")),
    ("cargo", Some("release")),
    ("cz", Some("bump")),
    ("bump-my-version", Some("bump")),
    ("semantic-release", Some("version")),
    ("bump2version", None),
    ("standard-version", None),
    ("commit-and-tag-version", None),
    ("release-it", None),
];

pub fn commits_a_release(words: &[Word]) -> bool {
    let Some((program, verb)) = COMMITTERS.iter().find(|(name, _)| *name == words[0].program())
    else {
        return false;
    };
    let options = Options::parse(&words[1..], "");
    // With nothing after it, `npm version` only prints.
    !options.has("--no-git-tag-version --no-commit --dry-run -h --help")
        && verb.is_none_or(|verb| options.operand(0) == Some(verb))
        && (*program != "npm" || options.operands.len() > 1)
}
