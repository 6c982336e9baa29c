//! What a `gh` command would do.

use serde_json::Value;

use super::changes::{Changes, Head, Tip};
use super::forge_call::ForgeCall;
use super::reader::Reader;
use super::simulated_repo::SimulatedRepo;
use super::{advice, api, merges, other_tools, pulls, tags};
use crate::command::{Extent, GhCall, Merge, Via, among, jq};
use crate::forge;
use crate::shell::{Invocation, Options, Prediction, UNKNOWN, Word};

pub fn read(reader: &mut Reader, call: &Invocation, changes: &Changes) -> Prediction<Changes> {
    gh_with(reader, call, changes).unwrap_or_default()
}

fn gh_with(
    reader: &mut Reader,
    call: &Invocation,
    changes: &Changes,
) -> Option<Prediction<Changes>> {
    let gh = GhCall::read(&call.words[1..]).at_its_worst(call);
    if let Some(request) = &gh.api {
        return api::read(reader, call, request, changes);
    }
    let (group, verb, may_be_alias) = (gh.group.as_str(), gh.verb.as_str(), gh.may_be_alias());
    let may_land = matches!((group, verb), ("pr", "merge") | ("repo", "sync" | "create" | "new"));
    tags::read_release(reader, call, changes);
    if reader.skims(may_be_alias || may_land) {
        return None;
    }
    if may_be_alias {
        return alias(call, changes).or_else(|| extension(reader, call, changes));
    }
    let options = gh.options();
    if options.has("-h --help") {
        return None;
    }
    let selector = options.operands.first();
    let url = selector.filter(|selector| selector.as_str().contains("://") || group == "repo");
    let named = url.or(options.value("-R --repo")).or_else(|| call.variable("GH_REPO"));
    match (group, verb) {
        ("alias", "set") => {
            let [name, text] = &options.operands[..] else { return None };
            let text = if text == "-" { call.read("-") } else { text.clone() };
            let mut changes = changes.clone();
            changes.gh_aliases.set(
                name.to_string(),
                if options.has("-s --shell") { format!("!{text}").into() } else { text },
            );
            Some(Prediction::leaves(changes))
        }
        ("issue", "develop") if options.has("--checkout -c") => {
            let name = options.value("-n --name").cloned();
            let branch = name.or_else(|| Some(format!("{}-{UNKNOWN}", selector?).into()))?;
            Some(check_out(
                reader.repositories.simulate(call.dir, changes)?,
                branch,
                "gh issue develop",
            ))
        }
        ("repo", "clone") => clone(reader, call, &options, changes),
        ("repo", "create" | "new") => create_from_local(call, &options),
        ("repo", "sync") if selector.is_some() => {
            let forge_call = ForgeCall::find(&mut reader.repositories, call.dir, named, changes)?;
            let branch = options
                .value("-b --branch")
                .cloned()
                .unwrap_or_else(|| forge_call.covered.default_branch());
            Some(merges::sync(
                reader,
                forge_call,
                branch,
                options.value("-s --source"),
                options.has("--force"),
            ))
        }
        ("repo", "view") => {
            let covered =
                ForgeCall::find(&mut reader.repositories, call.dir, named, changes)?.covered;
            match options.value("-q --jq")?.as_str() {
                ".defaultBranchRef.name" => {
                    Some(Prediction::prints(format!("{}\n", covered.default_branch())))
                }
                ".nameWithOwner" => Some(Prediction::prints(format!("{}\n", covered.name()?))),
                _ => None,
            }
        }
        ("pr", "merge") if !options.has("--disable-auto") => {
            let forge_call = merges::call_to_merge(reader, call.dir, named, changes)?;
            let pinned = options.value("--match-head-commit").cloned();
            let is_automatic = options.has("--auto");
            let deletes = options.has("-d --delete-branch") && !is_automatic;
            let (via, selector) = (Via::of_call(call, None), selector.cloned());
            let merge = Merge { via, selector, pinned, is_automatic, ..Merge::default() };
            Some(Prediction::tries(merges::merge(reader, forge_call, &merge, deletes)))
        }
        ("pr", _) => {
            let forge_call = ForgeCall::find(&mut reader.repositories, call.dir, named, changes)?;
            pull_request(reader, verb, &options, forge_call, call.is_captured)
        }
        _ => None,
    }
}

fn clone(
    reader: &mut Reader,
    call: &Invocation,
    options: &Options,
    changes: &Changes,
) -> Option<Prediction<Changes>> {
    let name = options.operands.first()?;
    let url = if name.as_str().contains(':') {
        name.clone()
    } else {
        format!("https://github.com/{name}").into()
    };
    // What follows `--` is for git, and is no directory.
    let dir = if options.before_dashes == Some(1) { None } else { options.operands.get(1) };
    let operands: Vec<_> = [url].into_iter().chain(dir.cloned()).collect();
    super::git::begin_clone(reader, &Options::parse(&operands, ""), call.dir, changes)
}

/// Reads a command that is neither gh's own nor an alias.
fn extension(
    reader: &mut Reader,
    call: &Invocation,
    changes: &Changes,
) -> Option<Prediction<Changes>> {
    let GhCall { group, verb, args, .. } = GhCall::read(&call.words[1..]);
    let options = Options::parse(&args, "--merge-method");
    if group != *"stack" || options.has("-h --help") {
        return other_tools::read(reader, call, changes);
    }
    let named = call.variable("GH_REPO");
    if verb == *"merge" {
        let forge_call = merges::call_to_merge(reader, call.dir, named, changes)?;
        let (via, selector) = (Via::of_call(call, None), options.operands.first().cloned());
        let merge = Merge { via, selector, extent: Extent::Stack, ..Merge::default() };
        return Some(Prediction::tries(merges::merge(reader, forge_call, &merge, false)));
    }
    if !among(&verb, "push submit sync link") {
        return other_tools::read(reader, call, changes);
    }
    let mut forge_call = ForgeCall::find(&mut reader.repositories, call.dir, named, changes)?;
    let moved = Tip::Unknown(advice::moved_by(&format!("gh stack {verb}")));
    forge_call.covered.note(&Word::unknown(), moved, &mut forge_call.changes);
    Some(Prediction::leaves(forge_call.changes))
}

fn pull_request(
    reader: &mut Reader,
    verb: &str,
    options: &Options,
    mut forge_call: ForgeCall,
    is_captured: bool,
) -> Option<Prediction<Changes>> {
    let selector = options.operands.first();
    match verb {
        "merge" | "close" => Some(Prediction::tries(merges::disarm(reader, forge_call, selector))),
        "create" | "new" if !options.has("--dry-run") => {
            let current = || forge_call.simulated.as_ref()?.branch();
            let head = options
                .value("-H --head")
                .and_then(|head| head.as_str().rsplit(':').next().map(Word::from))
                .or_else(current)?;
            let preferred =
                || forge_call.simulated.as_ref()?.setting(&format!("branch.{head}.gh-merge-base"));
            let base = options
                .value("-B --base")
                .cloned()
                .or_else(preferred)
                .unwrap_or_else(|| forge_call.covered.default_branch());
            let url = pulls::made_up_url(&forge_call.covered, &head);
            let key = (forge_call.key(), head);
            let mut failed = forge_call.changes.clone();
            failed.unopened.set(key.clone(), base.clone());
            forge_call.changes.opened.set(key, base);
            Some(Prediction {
                output: format!("{url}\n").into(),
                on_failure: Some(failed),
                ..Prediction::tries(forge_call.changes)
            })
        }
        "edit" => Some(Prediction::tries(merges::retarget(
            reader,
            forge_call,
            selector,
            options.value("-B --base")?,
        ))),
        "update-branch" => {
            Some(Prediction::tries(merges::update_branch(reader, forge_call, selector)))
        }
        "checkout" => {
            let found = reader.pulls.find(&forge_call, selector).ok();
            let branch = options
                .value("-b --branch")
                .cloned()
                .or(found.map(|pull| pull.head_branch))
                .unwrap_or_else(Word::unknown);
            Some(check_out(forge_call.simulated?, branch, "gh pr checkout"))
        }
        "view" | "list" if is_captured => {
            let filter = options.value("-q --jq");
            let selector =
                if verb == "list" { Some(options.value("-H --head")?) } else { selector };
            if options.has("-t --template") {
                return None;
            }
            let fields = options.value("--json")?;
            let pull = reader.pulls.json(&forge_call, selector, fields.as_str())?;
            let json = if verb == "list" { Value::from(vec![pull]) } else { pull };
            let output = match filter {
                Some(filter) => jq::select(filter.as_str(), &json)?,
                None => format!("{json}\n"),
            };
            Some(Prediction { output: output.into(), ..Prediction::default() })
        }
        _ => None,
    }
}

/// Returns the git commands that `gh repo create --source DIR` runs.
fn create_from_local(call: &Invocation, options: &Options) -> Option<Prediction<Changes>> {
    let source = options.value("-s --source")?.clone();
    let remote = options.value("-r --remote").cloned().unwrap_or_else(|| "origin".into());
    // The repository is new, so all that matters of its address is that no clone has it.
    let mut text = r#"git -C "$1" remote add "$2" https://github.com/new/repository"#.to_owned();
    if options.has("--push") {
        text.push_str(r#" && git -C "$1" push --set-upstream "$2" HEAD"#);
    }
    Some(Prediction::runs(call.script(&text, vec![source, remote])))
}

/// Checks out a branch that `step` fetches from the forge.
fn check_out(mut simulated: SimulatedRepo, branch: Word, step: &str) -> Prediction<Changes> {
    simulated.set_ref(&format!("refs/heads/{branch}"), Tip::Unknown(advice::moved_by(step)));
    simulated.check_out(Head::Branch(branch));
    Prediction::tries(simulated.changes)
}

fn alias(call: &Invocation, changes: &Changes) -> Option<Prediction<Changes>> {
    let stored = forge::aliases();
    let (text, arguments) = (1..=2).rev().find_map(|length| {
        let (name, arguments) = call.words[1..].split_at_checked(length)?;
        let name = Word::join(name, " ").to_string();
        let stored = || {
            stored.iter().find(|(known, _)| *known == name).map(|(_, text)| text.as_str().into())
        };
        Some((changes.gh_aliases.get(&name).cloned().or_else(stored)?, arguments))
    })?;
    let script = |text: &str, arguments| Prediction::runs(call.script(text, arguments));
    if let Some(text) = text.as_str().strip_prefix('!') {
        return Some(script(text, arguments.to_vec()));
    }
    Some(script("gh \"$@\"", GhCall::expand_alias(text.as_str(), arguments)?))
}
