//! MCP tools that merge, push or commit on a forge. Servers agree on little, so a tool is known by
//! the words in its name, and an argument by any of its usual names.

use std::path::Path;

use serde_json::Value;

use super::api::word;
use super::changes::Changes;
use super::gh::Merge;
use super::reader::Reader;
use super::site::Write;
use super::{Dialect, Reading, advice, read_shell};
use crate::model::text;
use crate::project::Workspace;
use crate::shell::Word;

const READING: [&str; 9] =
    ["get", "list", "search", "read", "view", "check", "is", "can", "status"];

enum Tool {
    Merge,
    MergeRequest,
    Disarm,
    Commit,
    Push,
}

/// Reads a call to an MCP tool, whose name has no server prefix.
pub fn read_mcp(tool: &str, input: &Value, dir: Option<&Path>, workspace: &Workspace) -> Reading {
    let decoded = input.as_str().and_then(|json| serde_json::from_str::<Value>(json).ok());
    let input = decoded.as_ref().unwrap_or(input);
    let argument = |names: &str| {
        let is_named = |key: &str| {
            names.split(' ').any(|name| key.replace('_', "").eq_ignore_ascii_case(name))
        };
        let values = input.as_object()?.iter().filter(|(key, _)| is_named(key));
        values.filter_map(|(_, value)| word(value)).find(|value| value != "")
    };
    let repository = match (
        argument("owner org workspace"),
        argument("repo repository reponame reposlug repofullname repositoryfullname projectid"),
    ) {
        (Some(owner), Some(name)) if !name.as_str().contains('/') => {
            Some(format!("{owner}/{name}").into())
        }
        (_, name) => name.map(|name| Word::from(name.as_str().replace("%2F", "/"))),
    };
    let words = words(tool);
    let Some(kind) = classify(&words, repository.is_some()) else { return Reading::default() };
    let named = repository.filter(|name| name.as_str().contains('/'));
    let mut reader = Reader::new(workspace, dir);
    reader.spelling = text::line(tool);
    let changes = Changes::default();
    let selector =
        argument("pullnumber number prnumber pullrequestnumber pullrequestid pr index url");
    let start = dir.or(workspace.roots.first().map(AsRef::as_ref));
    let pinned = argument("sha expectedheadsha expectedheadoid headsha");
    if let Tool::Push = kind {
        let flag =
            |name, flag| argument(name).filter(|value| value == "true").map(|_| Word::from(flag));
        let branch = argument("branch branchname refspec localbranch");
        let refspec = match (branch, argument("remotebranch")) {
            (branch, Some(remote)) => {
                Some(format!("{}:{remote}", branch.unwrap_or_else(|| "HEAD".into())).into())
            }
            (branch, None) => branch,
        };
        let remote = argument("remote").or_else(|| refspec.as_ref().map(|_| "origin".into()));
        let place = argument("repopath path directory cwd").map(|path| ["-C".into(), path]);
        let options = [
            Some("push".into()),
            flag("force forcewithlease", "--force"),
            flag("delete", "--delete"),
            flag("dryrun", "--dry-run"),
            remote,
            refspec,
        ];
        let words: Vec<Word> =
            place.into_iter().flatten().chain(options.into_iter().flatten()).collect();
        let quoted =
            words.iter().map(|word| text::shell_word(word.as_str())).collect::<Vec<_>>().join(" ");
        return Reading {
            commands: Vec::new(),
            ..read_shell(&format!("git {quoted}"), Dialect::Bash, start, workspace)
        };
    }
    let Some(mut visit) = reader.visit_to_merge(start, named.as_ref(), &changes) else {
        return reader.reading;
    };
    match kind {
        Tool::Merge => {
            let is_automatic = words.iter().any(|word| word.starts_with("auto"));
            reader.merge(
                visit,
                &Merge {
                    selector: selector.or_else(|| Some(Word::unknown())),
                    pinned,
                    is_automatic,
                },
                false,
            );
        }
        Tool::MergeRequest => reader.merge_request(&mut visit, pinned.as_ref()),
        Tool::Disarm => drop(reader.disarm(visit, selector.as_ref())),
        Tool::Commit | Tool::Push => {
            let branch =
                argument("branch branchname ref").unwrap_or_else(|| visit.site.default_branch());
            if let Some(branch) = super::git::branch_of(branch.as_str()) {
                reader.write(&mut visit, &Write::unknown(branch, advice::made_on_the_forge()));
            }
        }
    }
    reader.reading
}

/// Splits `merge_pull_request`, `merge-pr` and `mergePullRequest` alike.
fn words(tool: &str) -> Vec<String> {
    let mut spaced = String::new();
    for c in tool.chars() {
        spaced.extend((c.is_uppercase() && spaced.ends_with(char::is_lowercase)).then_some(' '));
        spaced.push(c);
    }
    spaced.split(|c: char| !c.is_alphanumeric()).map(str::to_lowercase).collect()
}

fn classify(words: &[String], names_repository: bool) -> Option<Tool> {
    let has = |wanted: &[&str]| words.iter().any(|word| wanted.contains(&word.as_str()));
    let is_pull = has(&["pull", "pr", "pulls", "pullrequest"]);
    // In `create_merge_request` the word is part of a noun.
    let nouns = words
        .windows(2)
        .filter(|pair| pair[0] == "merge" && pair[1].starts_with("request"))
        .count();
    let merges = words
        .iter()
        .filter(|word| matches!(word.as_str(), "merge" | "automerge" | "enqueue"))
        .count()
        > nouns;
    match () {
        () if has(&READING) => None,
        () if merges && has(&["disable", "cancel"]) => Some(Tool::Disarm),
        () if (nouns > 0 || has(&["mr"])) && (merges || has(&["accept"])) => {
            Some(Tool::MergeRequest)
        }
        () if merges && (is_pull || (names_repository && has(&["auto", "automerge"]))) => {
            Some(Tool::Merge)
        }
        () if has(&["git"]) && has(&["push"]) && !has(&["stash", "files"]) => Some(Tool::Push),
        () if names_repository
            && !is_pull
            && has(&["file", "files", "commit"])
            && has(&["push", "create", "update", "delete"])
            && !has(&["comment"]) =>
        {
            Some(Tool::Commit)
        }
        () => None,
    }
}
