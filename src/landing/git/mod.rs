//! What a git command would do.

mod branches;
mod history;
mod push;
mod query;
mod refspec;
mod second_door;
mod setup;

pub use refspec::branch_of;
pub use setup::begin_clone;

use super::changes::Changes;
use super::reader::Reader;
use super::simulated_repo::SimulatedRepo;
use crate::command::{Git, GitVerb, PushCall};
use crate::shell::{self, Invocation, Prediction, Script, Word};

/// Git gives up on a loop of aliases, and so do we.
const MOST_ALIASES: usize = 16;

/// Returns whether `call` is a push that git's hook is sure to judge, without reading what it writes.
pub fn is_left_to_its_hook(reader: &mut Reader, call: &Invocation, changes: &Changes) -> bool {
    let mut git = Git::new(call);
    if call.words[0].program_name() != "git"
        || git.read(&call.words[1..]).is_none()
        || git.verb != *"push"
    {
        return false;
    }
    let places = Changes { made: changes.made.clone(), ..Changes::default() };
    let simulated = reader.repositories.simulate(git.place.as_deref(), &places);
    PushCall::read(&git).zip(simulated).is_some_and(|(push, simulated)| {
        // Git does not show its hook the options that ask GitLab for a merge.
        !push.asks_for_a_merge() && second_door::obstacle(reader, &git, &push, &simulated).is_none()
    })
}

pub fn read(reader: &mut Reader, call: &Invocation, changes: &Changes) -> Prediction<Changes> {
    read_as(reader, call, &call.words[1..], changes).unwrap_or_default()
}

/// Reads `git-push` and the like.
pub fn read_dashed(
    reader: &mut Reader,
    call: &Invocation,
    changes: &Changes,
) -> Prediction<Changes> {
    let verb = call.words[0].program_name().trim_start_matches("git-").into();
    read_as(reader, call, &[&[verb], &call.words[1..]].concat(), changes).unwrap_or_default()
}

/// Reads `call` as if it were git with these `words`.
pub fn read_as(
    reader: &mut Reader,
    call: &Invocation,
    words: &[Word],
    changes: &Changes,
) -> Option<Prediction<Changes>> {
    let mut git = Git::new(call);
    git.read(words)?;
    let is_question =
        git.verb == *"branch" && git.args.first().is_some_and(|arg| arg == "--show-current");
    let kind = if is_question { GitVerb::Looks } else { GitVerb::of(&git.verb) };
    reader.has_skimmed_a_move |= kind != GitVerb::Looks;
    if reader.skims(matches!(kind, GitVerb::Pushes | GitVerb::Unknown)) {
        return Some(
            query::location(&git)
                .unwrap_or_else(|| Prediction { runs: git.scripts(), ..Prediction::default() }),
        );
    }
    for _ in 0..MOST_ALIASES {
        if matches!(git.verb.as_str(), "clone" | "init") {
            return setup::begin(reader, &git, changes);
        }
        let simulated = SimulatedRepo {
            inline: git.inline.clone(),
            ..reader.repositories.simulate(git.place.as_deref(), changes)?
        };
        match GitVerb::of(&git.verb) {
            GitVerb::Pushes => return push::read(reader, &git, simulated),
            GitVerb::Looks | GitVerb::Moves => {
                return Some(built_in(&git, &simulated));
            }
            GitVerb::Unknown if git.verb.is_opaque() => {
                // `git "$@"` with nothing known may be anything; `git $verb origin main`, a push.
                if git.verb.may_split() && git.args.is_empty() {
                    git.args.push(Word::unknown_many());
                }
                let names_remote = git
                    .args
                    .iter()
                    .any(|arg| arg.may_split() || simulated.remotes().contains(&arg.to_string()));
                // In `git $options diff $files` the true verb comes later.
                let has_verb =
                    git.args.first().is_some_and(|next| GitVerb::of(next) == GitVerb::Looks);
                return (names_remote && !has_verb).then(|| push::read(reader, &git, simulated))?;
            }
            GitVerb::Unknown => {}
        }
        let run = |text: String, dir| {
            Prediction::runs(Script {
                text: format!("{text} \"$@\"").into(),
                arguments: git.args.clone(),
                dir,
            })
        };
        let Some(alias) = simulated.setting(&format!("alias.{}", git.verb.as_str().to_lowercase()))
        else {
            let program = crate::process::find(format!("git-{}", git.verb.known()?))?;
            return Some(run(shlex::try_quote(program.to_str()?).ok()?.into(), git.dir.clone()));
        };
        if let Some(text) = alias.as_str().strip_prefix('!') {
            return Some(run(text.into(), git.place.as_ref().map(|_| simulated.top)));
        }
        let words: Vec<_> = shlex::split(alias.as_str())?
            .into_iter()
            .map(Word::from)
            .chain(git.args.clone())
            .collect();
        git.read(&words)?;
    }
    None
}

fn built_in(git: &Git, simulated: &SimulatedRepo) -> Prediction<Changes> {
    let asked = git.call.is_captured.then(|| query::answer(git, simulated)).flatten();
    let answer = asked
        .or_else(|| query::check(git, simulated))
        .or_else(|| branches::apply(git, simulated.clone()))
        .or_else(|| history::apply(git, simulated.clone()))
        .or_else(|| setup::apply(git, simulated.clone()));
    Prediction { runs: git.scripts(), ..answer.unwrap_or_default() }
}

/// Returns an answer for a step that has no reason to fail.
fn surely(changes: Changes) -> Prediction<Changes> {
    Prediction { status: shell::ExitStatus::Success, ..Prediction::tries(changes) }
}
