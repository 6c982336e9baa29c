//! MCP tools that merge, push or commit on a forge. Servers agree on little, so a tool is known by
//! the words in its name, and an argument by any of its usual names.

use std::path::Path;

use serde_json::Value;

use super::api::word;
use super::changes::{Changes, Tip};
use super::gh::{Merge, Visit};
use super::reader::Reader;
use super::site::{Manner, Write};
use super::{Dialect, Reading, advice, read_shell};
use crate::model::text;
use crate::project::Workspace;
use crate::shell::{self, Word};

const READING: [&str; 9] =
    ["get", "list", "search", "read", "view", "check", "is", "can", "status"];

const RUNNING: [&str; 8] =
    ["run", "exec", "execute", "shell", "bash", "terminal", "command", "process"];

enum Tool {
    /// It runs this text in a shell, or does what the text would.
    Shell(String),
    Forge(Deed),
}

enum Deed {
    Merge,
    MergeRequest,
    MergeBranch,
    Disarm,
    Commit,
    SetRef,
    DeleteRef,
}

struct Arguments<'a>(&'a Value);

impl Arguments<'_> {
    /// Returns the first argument that has one of `names`, whatever its case and underscores.
    fn get(&self, names: &str) -> Option<Word> {
        let is_named = |key: &str| {
            names.split(' ').any(|name| key.replace('_', "").eq_ignore_ascii_case(name))
        };
        let values = self.0.as_object()?.iter().filter(|(key, _)| is_named(key));
        values.filter_map(|(_, value)| word(value)).find(|value| value != "")
    }

    fn is_on(&self, names: &str) -> bool {
        self.get(names).is_some_and(|value| value == *"true")
    }

    fn repository(&self) -> Option<Word> {
        let name = self
            .get("repo repository reponame reposlug repofullname repositoryfullname projectid")?;
        Some(match self.get("owner org workspace") {
            Some(owner) if !name.as_str().contains('/') => format!("{owner}/{name}").into(),
            _ => name.as_str().replace("%2F", "/").into(),
        })
    }

    fn as_git_push(&self) -> String {
        let branch = self.get("branch branchname refspec localbranch");
        let refspec = match self.get("remotebranch") {
            Some(remote) => {
                Some(format!("{}:{remote}", branch.unwrap_or_else(|| "HEAD".into())).into())
            }
            None => branch,
        };
        let remote = self.get("remote").or_else(|| refspec.as_ref().map(|_| "origin".into()));
        let flags =
            [("force forcewithlease", "--force"), ("delete", "--delete"), ("dryrun", "--dry-run")];
        let flags =
            flags.into_iter().filter(|(names, _)| self.is_on(names)).map(|(_, flag)| flag.into());
        let words =
            flags.chain(remote).chain(refspec).map(|word: Word| text::shell_word(word.as_str()));
        format!("git push {}", words.collect::<Vec<_>>().join(" "))
    }
}

/// Reads a call to an MCP tool, whose name has no server prefix.
pub fn read_mcp(tool: &str, input: &Value, dir: Option<&Path>, workspace: &Workspace) -> Reading {
    let arguments = Arguments(input);
    // One tool may stand for several, as `pull_request_write` does.
    let words = words(&format!("{tool} {}", arguments.get("method action").unwrap_or_default()));
    let start = dir.or(workspace.roots.first().map(AsRef::as_ref));
    match classify(&words, &arguments) {
        None => Reading::default(),
        Some(Tool::Shell(line)) => {
            let place = arguments.get("repopath path directory cwd workingdirectory");
            let dir = shell::resolve(start, &place.unwrap_or_else(|| ".".into()));
            Reading {
                commands: Vec::new(),
                ..read_shell(&line, Dialect::Bash, dir.as_deref(), workspace)
            }
        }
        Some(Tool::Forge(deed)) => {
            let mut reader = Reader::new(workspace, dir);
            reader.spelling = text::line(tool);
            let named = arguments.repository().filter(|name| name.as_str().contains('/'));
            if let Some(visit) = reader.visit_to_merge(start, named.as_ref(), &Changes::default()) {
                reader.perform(&deed, &words, &arguments, visit);
            }
            reader.reading
        }
    }
}

impl Reader<'_> {
    fn perform(&mut self, deed: &Deed, words: &[String], arguments: &Arguments, mut visit: Visit) {
        let or_unknown = |names| arguments.get(names).unwrap_or_else(Word::unknown);
        let selector = arguments
            .get("pullnumber number prnumber pullrequestnumber pullrequestid pr index url");
        let pinned = arguments.get("sha expectedheadsha expectedheadoid headsha");
        let tip = match deed {
            Deed::Merge => {
                let is_automatic = words.iter().any(|word| word.starts_with("auto"));
                let selector = selector.or_else(|| Some(Word::unknown()));
                return drop(self.merge(visit, &Merge { selector, pinned, is_automatic }, false));
            }
            Deed::MergeRequest => return self.merge_request(&mut visit, pinned.as_ref()),
            Deed::MergeBranch => {
                let (base, head) = (
                    or_unknown("base target targetbranch"),
                    or_unknown("head source sourcebranch"),
                );
                return self.merge_branch(&mut visit, &base, &head);
            }
            Deed::Disarm => return drop(self.disarm(visit, selector.as_ref())),
            Deed::Commit => Tip::Unknown(advice::made_on_the_forge()),
            Deed::SetRef => visit.commit(&or_unknown("sha")),
            Deed::DeleteRef => Tip::Absent,
        };
        let named =
            arguments.get("branch branchname ref").unwrap_or_else(|| visit.site.default_branch());
        if let Some(branch) = super::git::branch_of(named.as_str()) {
            let manner = Manner::Push { forced: arguments.is_on("force") };
            self.write(&mut visit, &Write { branch, tip, manner });
        }
    }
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

fn classify(words: &[String], arguments: &Arguments) -> Option<Tool> {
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
    let names_repository = arguments.repository().is_some();
    let names_branch =
        names_repository && !is_pull && arguments.get("branch branchname ref").is_some();
    let is_about_a_ref = words
        .iter()
        .rfind(|word| !word.is_empty())
        .is_some_and(|last| ["branch", "ref", "reference"].contains(&last.as_str()));
    let deed = match () {
        () if has(&READING) => return None,
        () if has(&["git"]) && has(&["push"]) && !has(&["stash", "files"]) => {
            return Some(Tool::Shell(arguments.as_git_push()));
        }
        () if has(&RUNNING)
            && let Some(line) = arguments.get("command cmd") =>
        {
            return Some(Tool::Shell(line.to_string()));
        }
        () if merges && has(&["disable", "cancel"]) => Deed::Disarm,
        () if (nouns > 0 || has(&["mr"])) && (merges || has(&["accept"])) => Deed::MergeRequest,
        () if merges && (is_pull || (names_repository && has(&["auto", "automerge"]))) => {
            Deed::Merge
        }
        () if merges && names_repository && has(&["branch", "branches"]) && !has(&["git"]) => {
            Deed::MergeBranch
        }
        () if names_branch && is_about_a_ref && has(&["delete"]) => Deed::DeleteRef,
        () if names_branch
            && is_about_a_ref
            && has(&["update"])
            && arguments.get("sha").is_some() =>
        {
            Deed::SetRef
        }
        () if names_repository
            && !is_pull
            && has(&["file", "files", "commit"])
            && has(&["push", "create", "update", "delete"])
            && !has(&["comment"]) =>
        {
            Deed::Commit
        }
        () => return None,
    };
    Some(Tool::Forge(deed))
}
