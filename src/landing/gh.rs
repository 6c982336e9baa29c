//! What a `gh` command would do.

use serde_json::Value;

use super::changes::{Changes, Head, Tip};
use super::merges::{self, Merge};
use super::reader::Reader;
use super::view::View;
use super::visit::Visit;
use super::{advice, api, pulls};
use crate::command::{GhCall, among};
use crate::forge;
use crate::shell::{Answer, Call, Options, Script, UNKNOWN, Word, jq};

/// Commands that gh has, which therefore are no aliases.
const GROUPS: &str = "alias api attestation auth browse cache codespace completion config extension gist \
    gpg-key help issue label org pr project release repo ruleset run search secret ssh-key status variable version workflow";
const PR_VERBS: &str = "checkout checks close comment create diff edit list lock merge new ready reopen revert review status unlock update-branch view";

pub fn read(reader: &mut Reader, call: &Call, changes: &Changes) -> Answer<Changes> {
    gh_with(reader, call, changes).unwrap_or_default()
}

fn gh_with(reader: &mut Reader, call: &Call, changes: &Changes) -> Option<Answer<Changes>> {
    let GhCall { group, verb, args, api } = GhCall::read(&call.words[1..]);
    if let Some(request) = &api {
        return api::read(reader, call, request, changes);
    }
    let (group, verb) = (group.as_str(), verb.as_str());
    let may_be_alias = !group.is_empty()
        && (!among(group, GROUPS) || (group == "pr" && !verb.is_empty() && !among(verb, PR_VERBS)));
    let may_land = matches!((group, verb), ("pr", "merge") | ("repo", "sync" | "create" | "new"));
    if reader.skims(may_be_alias || may_land) {
        return None;
    }
    if may_be_alias {
        return alias(call, changes);
    }
    let valued = match (group, verb) {
        ("pr", "merge") => {
            "-R --repo -A --author-email -b --body -F --body-file -t --subject --match-head-commit"
        }
        ("issue", "develop") => "-R --repo -b --base -n --name --branch-repo",
        ("repo", "create" | "new") => {
            "-d --description -h --homepage -r --remote -s --source -t --team"
        }
        _ => {
            "-R --repo -B --base -H --head -b --body --branch -F --body-file -t --title -T --template -a --assignee -l --label \
              -m --milestone -p --project -r --reviewer --add-label --remove-label --add-reviewer --add-assignee -c --comment \
              --json -q --jq -s --source --state -L --limit"
        }
    };
    let options = Options::parse(&args, if group == "alias" { "" } else { valued });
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
            Some(Answer::leaves(changes))
        }
        ("issue", "develop") if options.has("--checkout -c") => {
            let name = options.value("-n --name").cloned();
            let branch = name.or_else(|| Some(format!("{}-{UNKNOWN}", selector?).into()))?;
            Some(check_out(
                reader.repositories.view(call.dir, changes)?,
                branch,
                "gh issue develop",
            ))
        }
        ("repo", "clone") => {
            let name = selector?;
            let url = if name.as_str().contains(':') {
                name.clone()
            } else {
                format!("https://github.com/{name}").into()
            };
            let dir = options.operands.get(1).filter(|_| options.before_dashes != Some(1));
            let operands: Vec<_> = [url].into_iter().chain(dir.cloned()).collect();
            super::git::begin_clone(reader, &Options::parse(&operands, ""), call.dir, changes)
        }
        ("repo", "create" | "new") => create_from_local(call, &options),
        ("repo", "sync") if selector.is_some() => {
            let visit = Visit::find(&mut reader.repositories, call.dir, named, changes)?;
            let branch = options
                .value("-b --branch")
                .cloned()
                .unwrap_or_else(|| visit.site.default_branch());
            Some(merges::sync(
                reader,
                visit,
                branch,
                options.value("-s --source"),
                options.has("--force"),
            ))
        }
        ("repo", "view") => {
            let site = Visit::find(&mut reader.repositories, call.dir, named, changes)?.site;
            match options.value("-q --jq")?.as_str() {
                ".defaultBranchRef.name" => {
                    Some(Answer::prints(format!("{}\n", site.default_branch())))
                }
                ".nameWithOwner" => Some(Answer::prints(format!("{}\n", site.name()?))),
                _ => None,
            }
        }
        ("pr", "merge") if !options.has("--disable-auto") => {
            let visit = merges::visit_to_merge(reader, call.dir, named, changes)?;
            let (pinned, is_automatic) =
                (options.value("--match-head-commit").cloned(), options.has("--auto"));
            let deletes = options.has("-d --delete-branch") && !is_automatic;
            let merge = Merge { selector: selector.cloned(), pinned, is_automatic };
            Some(Answer::tries(merges::merge(reader, visit, &merge, deletes)))
        }
        ("pr", _) => {
            let visit = Visit::find(&mut reader.repositories, call.dir, named, changes)?;
            pull_request(reader, verb, &options, visit, call.is_captured)
        }
        _ => None,
    }
}

fn pull_request(
    reader: &mut Reader,
    verb: &str,
    options: &Options,
    mut visit: Visit,
    is_captured: bool,
) -> Option<Answer<Changes>> {
    let selector = options.operands.first();
    match verb {
        "merge" | "close" => Some(Answer::tries(merges::disarm(reader, visit, selector))),
        "create" | "new" if !options.has("--dry-run") => {
            let current = || visit.view.as_ref()?.branch();
            let head = options
                .value("-H --head")
                .and_then(|head| head.as_str().rsplit(':').next().map(Word::from))
                .or_else(current)?;
            let preferred =
                || visit.view.as_ref()?.setting(&format!("branch.{head}.gh-merge-base"));
            let base = options
                .value("-B --base")
                .cloned()
                .or_else(preferred)
                .unwrap_or_else(|| visit.site.default_branch());
            let url = pulls::made_up_url(&visit.site, &head);
            let (key, mut failed) = ((visit.key(), head), visit.changes.clone());
            failed.unopened.set(key.clone(), base.clone());
            visit.changes.opened.set(key, base);
            Some(Answer {
                output: format!("{url}\n").into(),
                on_failure: Some(failed),
                ..Answer::tries(visit.changes)
            })
        }
        "edit" => Some(Answer::tries(merges::retarget(
            reader,
            visit,
            selector,
            options.value("-B --base")?,
        ))),
        "update-branch" => Some(Answer::tries(merges::update_branch(reader, visit, selector))),
        "checkout" => {
            let found = reader.pulls.find(&visit, selector).ok();
            let branch = options
                .value("-b --branch")
                .cloned()
                .or(found.map(|pull| pull.head_branch))
                .unwrap_or_else(Word::unknown);
            Some(check_out(visit.view?, branch, "gh pr checkout"))
        }
        "view" | "list" if is_captured => {
            let filter = options.value("-q --jq");
            let selector =
                if verb == "list" { Some(options.value("-H --head")?) } else { selector };
            let fields = options.value("--json").filter(|_| !options.has("-t --template"))?;
            let pull = reader.pulls.json(&visit, selector, fields.as_str())?;
            let json = if verb == "list" { Value::from(vec![pull]) } else { pull };
            let output = match filter {
                Some(filter) => jq::select(filter.as_str(), &json)?,
                None => format!("{json}\n"),
            };
            Some(Answer { output: output.into(), ..Answer::default() })
        }
        _ => None,
    }
}

/// Returns the git commands that `gh repo create --source DIR` runs.
fn create_from_local(call: &Call, options: &Options) -> Option<Answer<Changes>> {
    let source = options.value("-s --source")?.clone();
    let remote = options.value("-r --remote").cloned().unwrap_or_else(|| "origin".into());
    // The repository is new, so all that matters of its address is that no clone has it.
    let mut text = r#"git -C "$1" remote add "$2" https://github.com/new/repository"#.to_owned();
    if options.has("--push") {
        text.push_str(r#" && git -C "$1" push --set-upstream "$2" HEAD"#);
    }
    let dir = call.dir.map(Into::into);
    Some(Answer::runs(Script { text: text.into(), arguments: vec![source, remote], dir }))
}

/// Checks out a branch that `step` fetches from the forge.
fn check_out(mut view: View, branch: Word, step: &str) -> Answer<Changes> {
    view.set_ref(&format!("refs/heads/{branch}"), Tip::Unknown(advice::moved_by(step)));
    view.check_out(Head::Branch(branch));
    Answer::tries(view.changes)
}

fn alias(call: &Call, changes: &Changes) -> Option<Answer<Changes>> {
    let stored = forge::aliases();
    let (text, arguments) = (1..=2).rev().find_map(|length| {
        let (name, arguments) = call.words[1..].split_at_checked(length)?;
        let name = Word::join(name, " ").to_string();
        let stored = || {
            stored.iter().find(|(known, _)| *known == name).map(|(_, text)| text.as_str().into())
        };
        Some((changes.gh_aliases.get(&name).cloned().or_else(stored)?, arguments))
    })?;
    let script = |text: &str, arguments| {
        Answer::runs(Script { text: text.into(), arguments, dir: call.dir.map(Into::into) })
    };
    if let Some(text) = text.as_str().strip_prefix('!') {
        return Some(script(text, arguments.to_vec()));
    }
    // Arguments fill `$1` and so on, and those left over are added to the end.
    let (mut text, mut extra) = (text.to_string(), Vec::new());
    for (index, argument) in arguments.iter().enumerate() {
        if text.contains('$') {
            text = text.replace(&format!("${}", index + 1), argument.as_str());
        } else {
            extra.push(argument.clone());
        }
    }
    Some(script(
        "gh \"$@\"",
        shlex::split(&text)?.into_iter().map(Word::from).chain(extra).collect(),
    ))
}
