//! The calls of MCP tools. Servers agree on little, so a tool is known by the words in its name,
//! and an argument by any of its usual names.

use serde_json::Value;

use super::{among, word};
use crate::model::text;
use crate::shell::Word;

const READ_VERBS: &str =
    "browse can check count describe diff download fetch find get grep inspect is list log lookup
    preview read retrieve search show snapshot status view";
const WRITE_VERBS: &str = "accept add append apply approve archive assign automerge cancel checkout clear click close comment
    commit copy create delete deploy destroy disable dismiss drop edit editor enable enqueue eval evaluate exec execute fork format
    import insert install launch merge mkdir modify move mutate patch post publish push put rebase reformat reject remove rename
    reopen replace reply request reset restore revert run save send set start stash submit sync transition trigger truncate update
    upload upsert write";
const RUNNING: &str = "run exec execute shell bash terminal command process";

/// One call of a tool, whose name has no server prefix.
pub struct McpCall<'a> {
    name: Name,
    input: &'a Value,
}

/// What a call does, where that could move a branch.
#[derive(Debug, PartialEq, Eq)]
pub enum McpAction {
    /// It runs this text in a shell, or does what the text would.
    Shell(String),
    Forge(ForgeAction),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ForgeAction {
    MergePullRequest {
        is_automatic: bool,
    },
    /// GitLab's kind of merge.
    AcceptMergeRequest,
    MergeBranch,
    DisableAutoMerge,
    Commit,
    SetRef,
    DeleteRef,
}

impl<'a> McpCall<'a> {
    pub fn read(name: &str, input: &'a Value) -> Self {
        Self { name: Name::of(name), input }
    }

    /// Returns whether the tool's name says that it changes something.
    pub fn writes(&self) -> bool {
        self.name.intent() == Intent::Writes
    }

    pub fn removes(&self) -> bool {
        self.name.has("delete remove")
    }

    /// Returns the first argument that has one of `names`, whatever its case and underscores.
    pub fn argument(&self, names: &str) -> Option<Word> {
        let arguments = self.input.as_object()?.iter();
        let matching =
            arguments.filter(|(key, _)| among(key.replace('_', "").to_lowercase(), names));
        matching.filter_map(|(_, value)| word(value)).find(|value| value != "")
    }

    pub fn is_on(&self, names: &str) -> bool {
        self.argument(names).is_some_and(|value| value == *"true")
    }

    /// Returns the repository on a forge that the call names, with its owner if it gives one.
    pub fn repository(&self) -> Option<Word> {
        let name = self.argument(
            "repo repository reponame reposlug repofullname repositoryfullname projectid",
        )?;
        Some(match self.argument("owner org workspace") {
            Some(owner) if !name.as_str().contains('/') => format!("{owner}/{name}").into(),
            _ => name.as_str().replace("%2F", "/").into(),
        })
    }

    pub fn branch(&self) -> Option<Word> {
        self.argument("branch branchname ref")
    }

    pub fn action(&self) -> Option<McpAction> {
        if self.name.intent() == Intent::Reads {
            return None;
        }
        // One tool may stand for several, as `pull_request_write` does. A method that reads adds
        // nothing, and takes nothing away: a tool that merges may well ignore the argument.
        let mut name = self.name.clone();
        let method = Name::of(self.argument("method action").unwrap_or_default().as_str());
        if method.intent() != Intent::Reads {
            name.0.extend(method.0);
        }
        if name.has("git") && name.has("push") && !name.has("stash files") {
            return Some(McpAction::Shell(self.as_git_push()));
        }
        if name.has(RUNNING)
            && let Some(line) = self.argument("command cmd")
        {
            return Some(McpAction::Shell(line.to_string()));
        }
        self.merge(&name).or_else(|| self.write_to_branch(&name)).map(McpAction::Forge)
    }

    fn merge(&self, name: &Name) -> Option<ForgeAction> {
        // In `create_merge_request` the word is part of a noun.
        let is_noun = |pair: &&[String]| pair[0] == "merge" && pair[1].starts_with("request");
        let nouns = name.0.windows(2).filter(is_noun).count();
        let merges =
            name.0.iter().filter(|word| among(word, "merge automerge enqueue")).count() > nouns;
        if merges && name.has("disable cancel") {
            return Some(ForgeAction::DisableAutoMerge);
        }
        if (nouns > 0 || name.has("mr")) && (merges || name.has("accept")) {
            return Some(ForgeAction::AcceptMergeRequest);
        }
        if !merges {
            return None;
        }
        let names_repository = self.repository().is_some();
        if name.is_about_a_pull_request() || (names_repository && name.has("auto automerge")) {
            let is_automatic = name.0.iter().any(|word| word.starts_with("auto"));
            return Some(ForgeAction::MergePullRequest { is_automatic });
        }
        if names_repository && name.has("branch branches") && !name.has("git") {
            return Some(ForgeAction::MergeBranch);
        }
        None
    }

    fn write_to_branch(&self, name: &Name) -> Option<ForgeAction> {
        if self.repository().is_none() || name.is_about_a_pull_request() {
            return None;
        }
        let is_about_a_ref = self.branch().is_some()
            && name.0.last().is_some_and(|last| among(last, "branch ref reference"));
        if is_about_a_ref && name.has("delete") {
            Some(ForgeAction::DeleteRef)
        } else if is_about_a_ref && name.has("update") && self.argument("sha").is_some() {
            Some(ForgeAction::SetRef)
        } else if name.has("file files commit")
            && name.has("push create update delete")
            && !name.has("comment")
        {
            Some(ForgeAction::Commit)
        } else {
            None
        }
    }

    fn as_git_push(&self) -> String {
        let branch = self.argument("branch branchname refspec localbranch");
        let refspec = match self.argument("remotebranch") {
            Some(remote) => {
                Some(format!("{}:{remote}", branch.unwrap_or_else(|| "HEAD".into())).into())
            }
            None => branch,
        };
        let remote = self.argument("remote").or_else(|| refspec.as_ref().map(|_| "origin".into()));
        let mut words = vec!["git push".to_owned()];
        for (names, flag) in
            [("force forcewithlease", "--force"), ("delete", "--delete"), ("dryrun", "--dry-run")]
        {
            if self.is_on(names) {
                words.push(flag.into());
            }
        }
        words.extend(remote.iter().chain(&refspec).map(|word| text::shell_word(word.as_str())));
        words.join(" ")
    }
}

/// The words of a name, in lower case.
#[derive(Clone)]
struct Name(Vec<String>);

#[derive(PartialEq, Eq)]
enum Intent {
    Reads,
    Writes,
    /// The name has no verb that we know.
    Unclear,
}

impl Name {
    /// Splits `merge_pull_request`, `merge-pr` and `mergePullRequest` alike.
    fn of(name: &str) -> Self {
        let mut spaced = String::new();
        for c in name.chars() {
            if c.is_uppercase() && spaced.ends_with(char::is_lowercase) {
                spaced.push(' ');
            }
            spaced.push(if c.is_alphanumeric() { c } else { ' ' });
        }
        Self(spaced.split_whitespace().map(str::to_lowercase).collect())
    }

    fn has(&self, words: &str) -> bool {
        self.0.iter().any(|word| among(word, words))
    }

    fn is_about_a_pull_request(&self) -> bool {
        self.has("pull pr pulls pullrequest")
    }

    /// The verb comes first, as in `get_patch`, or last, as in `pull_request_read`.
    fn intent(&self) -> Intent {
        let words = &self.0;
        let is_verb = |word: &String| among(word, READ_VERBS) || among(word, WRITE_VERBS);
        let Some(first_verb) = words.iter().position(is_verb) else { return Intent::Unclear };
        let writes = if self.has("and or") {
            self.has(WRITE_VERBS)
        } else {
            let may_be_a_noun =
                first_verb > 0 || words.get(1).is_some_and(|next| among(next, "request requests"));
            let ends_in_a_read = words.last().is_some_and(|last| among(last, READ_VERBS));
            among(&words[first_verb], WRITE_VERBS) && !(may_be_a_noun && ends_in_a_read)
        };
        if writes { Intent::Writes } else { Intent::Reads }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn writes(name: &str) -> bool {
        McpCall::read(name, &Value::Null).writes()
    }

    #[test]
    fn whatever_merges_also_writes() {
        let merge = McpAction::Forge(ForgeAction::MergePullRequest { is_automatic: false });
        for (name, input) in [
            ("enqueue_pr", json!({})),
            ("check_and_merge_pull_request", json!({})),
            ("merge_pull_request", json!({"action": "get"})),
            ("pull_request_write", json!({"method": "merge"})),
        ] {
            assert_eq!(McpCall::read(name, &input).action().as_ref(), Some(&merge), "{name}");
            assert!(writes(name), "{name}");
        }
        for (name, input) in [
            ("can_merge_pull_request", json!({})),
            ("pr_merge_status", json!({})),
            ("pull_request_read", json!({"method": "merge_info"})),
            ("pull_request", json!({"action": "get_merge_info"})),
        ] {
            assert_eq!(McpCall::read(name, &input).action(), None, "{name}");
        }
    }

    #[test]
    fn tools_that_write_are_told_from_tools_that_read() {
        for name in [
            "merge_pull_request",
            "push_files",
            "execute_sql",
            "move_file",
            "createPage",
            "issue_write",
            "get_or_create_label",
            "git_commit",
            "update_status",
            "reformat_file",
            "text_editor",
            "git_stash",
            "pull_request_review_write",
        ] {
            assert!(writes(name), "{name}");
        }
        for name in [
            "get_patch",
            "list_commits",
            "pull_request_read",
            "merge_request_get",
            "searchIssues",
            "resolve-library-id",
            "findings",
            "get_merge_request",
            "git_diff",
        ] {
            assert!(!writes(name), "{name}");
        }
    }
}
