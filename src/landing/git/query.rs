//! Answers the commonest questions that agents put to git: where, which branch and which commit.
//!
//! Any other answer is unknown. A push that rests on it is left to git's hook.

use super::Git;
use crate::command::among;
use crate::landing::changes::{Changes, Tip};
use crate::landing::simulated_repo::{RepoSource, SimulatedRepo};
use crate::shell::{Options, Prediction, UNKNOWN, Word};

/// Says where the worktree and its git directory are, for which no repository need be opened.
pub fn location(git: &Git) -> Option<Prediction<Changes>> {
    let dir = git.dir.as_deref().filter(|_| git.verb == *"rev-parse" && git.place == git.dir)?;
    let args = git.args.iter().map(Word::as_str).filter(|arg| !arg.starts_with("--path-format"));
    let top = || crate::git::worktree_root(dir);
    let git_dir = || Some(top()?.join(".git")).filter(|dir| dir.is_dir());
    let path = match args.collect::<Vec<_>>()[..] {
        ["--show-toplevel"] => top()?.into(),
        ["--show-cdup"] => "../".repeat(dir.strip_prefix(top()?).ok()?.iter().count()).into(),
        ["--git-dir" | "--git-common-dir" | "--absolute-git-dir"] => git_dir()?,
        ["--git-path", path] => git_dir()?.join(path),
        _ => return None,
    };
    Some(line(path.to_str()?))
}

pub fn answer(git: &Git, simulated: &SimulatedRepo) -> Option<Prediction<Changes>> {
    if matches!(simulated.source, RepoSource::Lost(_)) {
        return None;
    }
    let options = Options::parse(&git.args, "--format");
    let operands: Vec<_> = options.operands.iter().map(Word::as_str).collect();
    let shorten = |name: &str| {
        if options.has("--short --abbrev-ref") { short(name).to_owned() } else { name.into() }
    };
    let found =
        |text: Option<String>| Some(text.map_or_else(Prediction::fails, |text| line(&text)));
    match (git.verb.as_str(), &operands[..]) {
        ("branch", []) if options.has("--show-current") => Some(
            simulated
                .branch()
                .map_or_else(|| Prediction::prints(""), |branch| line(branch.as_str())),
        ),
        ("symbolic-ref", [name]) => found(symbolic(simulated, name).map(|name| shorten(&name))),
        ("rev-parse", []) if options.has("--show-toplevel") => Some(line(simulated.top.to_str()?)),
        ("rev-parse", _)
            if !simulated.changes.made.contains_key(&simulated.top)
                && let Some(answer) = location(git) =>
        {
            Some(answer)
        }
        ("rev-parse", [name]) if options.has("--abbrev-ref --symbolic-full-name") => {
            // Below, a name that is not found fails. That would be wrong of `@{u}`.
            if name.contains(UNKNOWN) || name.contains("@{") {
                return None;
            }
            let full = symbolic(simulated, name).or_else(|| simulated.full_name(name));
            found(
                full.map(|name| shorten(&name))
                    .or_else(|| (*name == "HEAD").then(|| "HEAD".into())),
            )
        }
        ("rev-parse", [name]) if options.only("--verify -q --quiet --short") => {
            commit(simulated, name, options.has("--short"))
        }
        ("log" | "show", [] | [_]) if options.only("-1 -s --format --pretty") => {
            let format = options.value("--format --pretty")?.as_str().trim_start_matches("format:");
            let is_one_id = format == "%H" && (options.has("-1") || options.has("-s"));
            is_one_id.then(|| commit(simulated, operands.first().unwrap_or(&"HEAD"), false))?
        }
        _ => None,
    }
}

/// Decides whether a branch exists, which guards many a `git checkout -b`.
pub fn check(git: &Git, simulated: &SimulatedRepo) -> Option<Prediction<Changes>> {
    let name = git.args.last()?.known().filter(|_| among(&git.verb, "show-ref rev-parse"))?;
    match simulated.tip(&simulated.full_name(name).unwrap_or(name.into())) {
        Tip::At(_) => Some(Prediction::prints(Word::unknown())),
        tip => (tip == Tip::Absent && name.starts_with("refs/")).then(Prediction::fails),
    }
}

fn line(text: &str) -> Prediction<Changes> {
    Prediction::prints(format!("{text}\n"))
}

fn short(name: &str) -> &str {
    ["refs/heads/", "refs/remotes/", "refs/tags/"]
        .iter()
        .find_map(|kind| name.strip_prefix(kind))
        .unwrap_or(name)
}

fn symbolic(simulated: &SimulatedRepo, name: &str) -> Option<String> {
    match name {
        "HEAD" | "@" => Some(format!("refs/heads/{}", simulated.branch()?)),
        _ if name.starts_with("refs/") => simulated.repo()?.symbolic_ref(name),
        _ => simulated.repo()?.symbolic_ref(&format!("refs/remotes/{name}")),
    }
}

fn commit(
    simulated: &SimulatedRepo,
    revision: &str,
    is_short: bool,
) -> Option<Prediction<Changes>> {
    let Tip::At(commit) = simulated.resolve(&revision.into()) else { return None };
    Some(line(if is_short { commit.short() } else { commit.as_str() }))
}
