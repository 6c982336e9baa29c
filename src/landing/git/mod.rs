//! What a git command would do.

mod branches;
mod history;
mod push;
mod query;
mod refspec;
mod setup;

use std::path::{Path, PathBuf};

pub use refspec::branch_of;
pub use setup::begin_clone;

use super::changes::Changes;
use super::reader::Reader;
use super::simulated_repo::{SimulatedRepo, setting_name};
use crate::command::{GitCall, among};
use crate::shell::{self, Invocation, Options, Prediction, Script, Word};

/// Commands that cannot be aliases, since git has them, and that push nothing.
const BUILT_IN: &str = "add am annotate apply archive bisect blame branch bundle cat-file check-attr \
    check-ignore check-ref-format checkout cherry cherry-pick clean clone commit commit-tree config \
    count-objects describe diff diff-files diff-index diff-tree difftool fetch filter-branch filter-repo \
    for-each-ref format-patch fsck gc grep hash-object help init lfs log ls-files ls-remote ls-tree \
    maintenance merge merge-base merge-tree mergetool mv name-rev notes prune pull range-diff read-tree \
    rebase reflog remote repack rerere reset restore rev-list rev-parse revert rm shortlog show \
    show-branch show-ref sparse-checkout stash status submodule switch symbolic-ref tag update-index \
    update-ref var verify-commit version worktree write-tree";

/// Git gives up on a loop of aliases, and so do we.
const MOST_ALIASES: usize = 16;

/// One git command, with the options before it applied.
struct Git<'a> {
    call: &'a Invocation<'a>,
    dir: Option<PathBuf>,
    /// Where the repository is looked for: `dir`, unless `--git-dir` is given.
    place: Option<PathBuf>,
    inline: Vec<(String, Word)>,
    verb: Word,
    args: Vec<Word>,
}

impl<'a> Git<'a> {
    fn new(call: &'a Invocation) -> Self {
        let dir = call.dir.map(Path::to_owned);
        let count = call.variable("GIT_CONFIG_COUNT").and_then(|count| count.as_str().parse().ok());
        let pair = |n| {
            let value =
                call.variable(&format!("GIT_CONFIG_VALUE_{n}")).cloned().unwrap_or_default();
            Some((setting_name(call.variable(&format!("GIT_CONFIG_KEY_{n}"))?.as_str()), value))
        };
        let inline = (0..count.unwrap_or(0)).map_while(pair).collect();
        Self { call, place: dir.clone(), dir, inline, verb: Word::default(), args: Vec::new() }
    }

    /// Takes in all that follows `git`. Returns `None` if that only prints help.
    fn read(&mut self, words: &[Word]) -> Option<()> {
        let GitCall { globals: options, verb, args } = GitCall::read(words)?;
        for dir in options.values("-C") {
            self.dir = shell::resolve(self.dir.as_deref(), dir);
            self.place.clone_from(&self.dir);
        }
        if let Some(git_dir) = options.value("--git-dir").or_else(|| self.call.variable("GIT_DIR"))
        {
            self.place = shell::resolve(self.dir.as_deref(), git_dir);
        }
        for setting in options.values("-c").map(Word::as_str) {
            let (name, value) = setting.split_once('=').unwrap_or((setting, "true"));
            self.inline.push((setting_name(name), value.into()));
        }
        for (name, variable) in
            options.values("--config-env").filter_map(|setting| setting.as_str().split_once('='))
        {
            self.inline.push((
                setting_name(name),
                self.call.variable(variable).cloned().unwrap_or_else(Word::unknown),
            ));
        }
        self.verb = verb;
        self.args = args;
        Some(())
    }

    /// Returns the shell text that the command runs by itself.
    fn scripts(&self) -> Vec<Script> {
        let script = |text: Word, dir: Option<PathBuf>| Script { text, arguments: Vec::new(), dir };
        match (self.verb.as_str(), &Options::leading(&self.args, "").operands[..]) {
            ("rebase", _) => {
                let options = Options::parse(&self.args, "-x --exec");
                options
                    .values("-x --exec")
                    .map(|text| script(text.clone(), self.dir.clone()))
                    .collect()
            }
            ("bisect", [run, command @ ..]) if run == "run" => {
                vec![Script {
                    arguments: command.to_vec(),
                    ..script("\"$@\"".into(), self.dir.clone())
                }]
            }
            ("submodule", [each, rest @ ..]) if each == "foreach" => {
                let (text, arguments) = match Options::leading(rest, "").operands {
                    words if words.len() == 1 => (words[0].clone(), Vec::new()),
                    words => ("\"$@\"".into(), words),
                };
                let top = self.dir.as_deref().and_then(crate::git::worktree_root);
                let listed = top
                    .and_then(|top| crate::file::read_text(&top.join(".gitmodules")).ok()?)
                    .unwrap_or_default();
                let paths = listed
                    .lines()
                    .filter_map(|line| line.trim().strip_prefix("path")?.trim().strip_prefix('='));
                let dirs: Vec<_> = paths.map(|path| top.map(|top| top.join(path.trim()))).collect();
                let dirs = if top.is_some() { dirs } else { vec![None] };
                dirs.into_iter()
                    .map(|dir| Script { text: text.clone(), arguments: arguments.clone(), dir })
                    .collect()
            }
            _ => Vec::new(),
        }
    }
}

/// Returns whether these arguments to an unknown program are those of `git push`.
pub fn looks_like_a_push(args: &[Word]) -> bool {
    let Some(git) = GitCall::read(args).filter(|git| git.verb == *"push") else { return false };
    // A lone operand is more often an image or a package than a remote.
    match &Options::parse(&git.args, "").operands[..] {
        [only] => only == "origin" || only == "upstream",
        _ => true,
    }
}

pub fn read(reader: &mut Reader, call: &Invocation, changes: &Changes) -> Prediction<Changes> {
    git_with(reader, call, &call.words[1..], changes).unwrap_or_default()
}

/// Reads `git-push` and the like.
pub fn read_dashed(
    reader: &mut Reader,
    call: &Invocation,
    changes: &Changes,
) -> Prediction<Changes> {
    let verb = call.words[0].program().trim_start_matches("git-").into();
    git_with(reader, call, &[&[verb], &call.words[1..]].concat(), changes).unwrap_or_default()
}

fn git_with(
    reader: &mut Reader,
    call: &Invocation,
    words: &[Word],
    changes: &Changes,
) -> Option<Prediction<Changes>> {
    let mut git = Git::new(call);
    git.read(words)?;
    if reader.skims(!among(&git.verb, BUILT_IN)) {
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
        match git.verb.as_str() {
            "push" | "send-pack" | "subtree" => return push::read(reader, &git, simulated),
            _ if among(&git.verb, BUILT_IN) => return Some(built_in(&git, &simulated)),
            _ if git.verb.is_opaque() => {
                // `git "$@"` with nothing known may be anything; `git $verb origin main`, a push.
                if git.verb.may_split() && git.args.is_empty() {
                    git.args.push(Word::unknown_many());
                }
                let names_remote = git
                    .args
                    .iter()
                    .any(|arg| arg.may_split() || simulated.remotes().contains(&arg.to_string()));
                return names_remote.then(|| push::read(reader, &git, simulated))?;
            }
            _ => {}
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
