//! Answers the questions that agents put to git in substitutions, from the repository.

use super::Git;
use crate::landing::changes::{Changes, Tip};
use crate::landing::simulated_repo::{RepoSource, SimulatedRepo, setting_name};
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
    let options = Options::parse(&git.args, "--format --sort -n --default");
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
        ("tag", []) if options.has("--sort") && options.only("--sort -l --list") => {
            Some(Prediction::prints(any_tag(simulated)?))
        }
        ("tag", [] | [_]) if options.has("--points-at") && options.only("--points-at") => {
            let revision = options.value("--points-at").or(options.operands.first());
            let wanted = simulated.resolve(revision.unwrap_or(&"HEAD".into()));
            let mut tags = simulated.refs_under("refs/tags/");
            tags.retain(|tag| simulated.resolve(&tag.as_str().into()) == wanted);
            let names: String = tags.iter().flat_map(|tag| [short(tag), "\n"]).collect();
            matches!(wanted, Tip::At(_)).then(|| Prediction::prints(names))
        }
        ("branch" | "for-each-ref" | "tag", _) => list(git, simulated, &options),
        ("describe", _) if options.only("--tags --abbrev --exact-match --match --long") => {
            Some(Prediction { output: any_tag(simulated)?.into(), ..Prediction::default() })
        }
        ("symbolic-ref", [name]) => found(symbolic(simulated, name).map(|name| shorten(&name))),
        ("rev-parse", []) if options.has("--show-toplevel") => Some(line(simulated.top.to_str()?)),
        ("rev-parse", _)
            if !simulated.changes.made.contains_key(&simulated.top)
                && let Some(answer) = location(git) =>
        {
            Some(answer)
        }
        ("rev-parse", [name]) if options.has("--abbrev-ref --symbolic-full-name") => {
            // Below, a name that is not found fails. That would be wrong of `@{push}` or `@{-1}`.
            if name.contains(UNKNOWN) || (name.contains("@{") && !name.contains("@{u")) {
                return None;
            }
            let full = symbolic(simulated, name)
                .or_else(|| simulated.upstream_named(name))
                .or_else(|| simulated.full_name(name));
            found(
                full.map(|name| shorten(&name))
                    .or_else(|| (*name == "HEAD").then(|| "HEAD".into())),
            )
        }
        ("rev-parse", [name]) if options.only("--verify -q --quiet --short") => {
            commit(simulated, name, options.has("--short"))
        }
        ("log" | "show" | "rev-list", [] | [_])
            if options.has("-1") || options.value("-n").is_some_and(|count| count == "1") =>
        {
            let format = options
                .value("--format --pretty")
                .map_or("", |format| format.as_str().trim_start_matches("format:"));
            let is_id = options.only("-1 -n --format --pretty -s")
                && (format.eq_ignore_ascii_case("%H") || git.verb == *"rev-list");
            is_id.then(|| commit(simulated, operands.first().unwrap_or(&"HEAD"), format == "%h"))?
        }
        ("config", [name] | ["get", name])
            if options.only("--get --local") && !name.contains(UNKNOWN) =>
        {
            found(simulated.setting(&setting_name(name)).map(|value| value.to_string()))
        }
        ("remote", []) if options.only("") => {
            Some(Prediction::prints(simulated.remotes().join("\n") + "\n"))
        }
        ("remote", ["get-url", name]) => {
            found(simulated.setting(&format!("remote.{name}.url")).map(|url| url.to_string()))
        }
        // Only this line of the report is ever picked out.
        ("remote", ["show", name]) => Some(line(&format!(
            "  HEAD branch: {}",
            simulated.repo()?.remote_default_branch(name)?
        ))),
        _ => None,
    }
}

/// Decides whether a branch exists, which guards many a `git checkout -b`.
pub fn check(git: &Git, simulated: &SimulatedRepo) -> Option<Prediction<Changes>> {
    let options = Options::parse(&git.args, "");
    let [name] = &options.operands[..] else { return None };
    let is_asked = matches!(git.verb.as_str(), "show-ref" | "rev-parse") && options.has("--verify");
    let name = name.known().filter(|_| is_asked)?;
    match simulated.full_name(name).map(|full| simulated.tip(&full)) {
        Some(Tip::At(_)) => Some(Prediction::prints(Word::unknown())),
        None if !name.contains(['~', '^', '@', ':']) && !name.ends_with("HEAD") => {
            simulated.repo()?.find_commit(name).is_none().then(Prediction::fails)
        }
        _ => None,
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

/// Returns the start that all tags share, which is often enough to tell that a name is not protected.
fn any_tag(simulated: &SimulatedRepo) -> Option<String> {
    let tags = simulated.refs_under("refs/tags/");
    let (first, last) = (short(tags.first()?).chars(), short(tags.last()?).chars());
    let shared = first.zip(last).take_while(|(one, other)| one == other).map(|(c, _)| c);
    Some(shared.chain([UNKNOWN, '\n']).collect())
}

/// Lists refs. With a filter such as `--merged`, it lists all that the filter could let through.
fn list(git: &Git, simulated: &SimulatedRepo, options: &Options) -> Option<Prediction<Changes>> {
    let (is_branch, is_tag) = (git.verb == *"branch", git.verb == *"tag");
    let is_filtered = options.has("--merged --no-merged");
    if !options.only("--format --sort -r --remotes -l --list --merged --no-merged --no-color") {
        return None;
    }
    let mut globs = options.operands.iter().map(Word::as_str);
    let base = is_filtered.then(|| simulated.resolve(&globs.next().unwrap_or("HEAD").into()));
    let globs: Vec<_> = globs.collect();
    let is_filtered_by_name = (is_branch || is_tag) && !globs.is_empty();
    if is_filtered_by_name && !options.has("-l --list") {
        return None;
    }
    let under = match (is_branch, options.has("-r --remotes")) {
        _ if is_tag => "refs/tags/",
        (false, _) => globs.first().filter(|_| globs.len() == 1)?.split('*').next()?,
        (true, true) => "refs/remotes/",
        (true, false) => "refs/heads/",
    };
    let mut listed = Vec::new();
    for name in simulated
        .refs_under(under)
        .iter()
        .filter(|name| !name.contains(UNKNOWN) || !name.starts_with("refs/remotes/"))
    {
        let is_left_out = match (&base, simulated.tip(name), simulated.repo()) {
            (Some(Tip::At(base)), Tip::At(tip), Some(repo)) => {
                repo.contains(base, &tip) != options.has("--merged")
            }
            _ => false,
        };
        let fits = |glob: &&str| Word::from(short(name)).fits(glob) != Some(false);
        if is_left_out || (is_filtered_by_name && !globs.iter().any(fits)) {
            continue;
        }
        let mark =
            if simulated.branch().is_some_and(|branch| *name == format!("refs/heads/{branch}")) {
                '*'
            } else {
                ' '
            };
        listed.push(match options.value("--format").map(Word::as_str) {
            None if is_branch => format!("{mark} {}\n", short(name)),
            None if is_tag => format!("{}\n", short(name)),
            format => {
                let line = format?.replace("%(refname)", name).replace(":lstrip=", ":strip=");
                let line =
                    (1..=3).fold(line.replace("%(refname:short)", short(name)), |line, n| {
                        let rest = name.splitn(n + 1, '/').nth(n).unwrap_or_default();
                        line.replace(&format!("%(refname:strip={n})"), rest)
                    });
                Some(line + "\n").filter(|line| !line.contains('%'))?
            }
        });
    }
    // The order of any other sort is not worked out, and `head -1` would trust it.
    (!options.has("--sort")).then(|| Prediction::prints(listed.concat()))
}
