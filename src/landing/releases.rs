//! Release tools, which make a commit that a push in the same command would then carry.

use super::advice;
use super::changes::{Changes, Tip};
use super::reader::Reader;
use crate::shell::{Invocation, Options, Prediction};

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

pub fn apply(
    reader: &mut Reader,
    call: &Invocation,
    changes: &Changes,
) -> Option<Prediction<Changes>> {
    let (program, verb) = COMMITTERS.iter().find(|(name, _)| *name == call.words[0].program())?;
    let options = Options::parse(&call.words[1..], "");
    let is_idle = options.has("--no-git-tag-version --no-commit --dry-run -h --help");
    // With nothing after it, `npm version` only prints.
    if is_idle
        || verb.is_some_and(|verb| options.operand(0) != Some(verb))
        || (*program == "npm" && options.operands.len() < 2)
    {
        return None;
    }
    let mut simulated = reader.repositories.simulate(call.dir, changes)?;
    simulated.move_head(Tip::Unknown(advice::moved_by(&advice::spell(call.words))));
    Some(Prediction::leaves(simulated.changes))
}
