//! The calls of MCP tools. Servers agree on little, so a tool is known by the words in its name,
//! and an argument by any of its usual names.

use serde_json::Value;

use super::merge::{Extent, Merge, Via, forge_in_name};
use super::name::{Intent, Name};
use super::{among, word};
use crate::forge::Kind;
use crate::model::text;
use crate::shell::Word;

const RUNNING: &str = "run exec execute shell bash terminal command process";
/// A gateway has one tool, named with one of these, that calls any other.
const GATEWAY: &str = "exec execute call invoke run use";
/// The tools of our own server that only read, and have no verb to say so.
const OWN_READS: &str = "events findings latest projectcontext";
const NUMBER: &str =
    "pullnumber prnumber pullrequestnumber pullrequestid prid mergerequestiid mriid";
const AUTO_MERGE: &str =
    "automerge autocomplete mergewhenpipelinesucceeds mergewhencheckssucceed mergewhenready";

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

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum ForgeAction {
    Merge(Box<Merge>),
    MergeBranch,
    Commit,
    SetRef,
    DeleteRef,
}

impl<'a> McpCall<'a> {
    pub fn read(name: &str, input: &'a Value) -> Self {
        let name = Name::of(name);
        if name.has(GATEWAY)
            && let Some(inner) = Self::passed_on(input)
        {
            return inner;
        }
        Self { name, input }
    }

    /// Returns each call that this one makes. Some gateways take a list of them.
    pub fn each(name: &str, input: &'a Value) -> Vec<Self> {
        let call = Self::read(name, input);
        let arguments = call.input.as_object().filter(|_| call.name.has(GATEWAY));
        let lists = arguments.into_iter().flat_map(|it| it.values()).filter_map(Value::as_array);
        let listed = lists.flatten().filter_map(Self::passed_on);
        [call].into_iter().chain(listed).collect()
    }

    /// Reads what a gateway is given: the name of another tool, and that tool's arguments.
    fn passed_on(input: &'a Value) -> Option<Self> {
        let names = ["name", "tool", "tool_name", "tool_slug"];
        let name = names.iter().find_map(|key| input[key].as_str())?;
        let mut arguments = ["arguments", "args", "input"].iter().map(|key| &input[key]);
        Some(Self::read(name, arguments.find(|value| value.is_object())?))
    }

    /// Returns whether the tool's name, or its method's, says that it changes something.
    pub fn writes(&self) -> bool {
        self.name.unglued().intent() == Intent::Writes || self.method().intent() == Intent::Writes
    }

    /// Returns whether the tool's name says that it only reads. One with no known verb says neither.
    pub fn reads(&self) -> bool {
        // In `list_and_wipe`, one verb that reads says nothing of the other.
        let mut verbs = self.name.0.split(|word| among(word, "and or"));
        let each_reads = verbs.all(|words| Name(words.into()).intent() == Intent::Reads);
        !self.writes() && (each_reads || self.name.is(OWN_READS))
    }

    pub fn removes(&self) -> bool {
        self.name.unglued().has("delete remove") || self.method().has("delete remove")
    }

    /// One tool may stand for several, as `pull_request_write` does.
    fn method(&self) -> Name {
        Name::of(self.argument("method action").unwrap_or_default().as_str())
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
        // A method that reads adds nothing, and takes nothing away: a tool that merges may well
        // ignore the argument.
        let mut name = self.name.clone();
        let method = self.method();
        if method.intent() != Intent::Reads {
            name.0.extend(method.0);
        }
        if name.has("git") && name.has("push") && !name.has("stash files") {
            return Some(McpAction::Shell(self.as_git_push()));
        }
        if name.has(RUNNING)
            && let Some(line) = self.argument("command cmd")
        {
            return Some(McpAction::Shell(self.with_args(line.as_str())));
        }
        // A tool such as `run_gt_cmd` stands for one program, and takes its arguments.
        if let [run, program, ..] = &name.0[..]
            && among(run, RUNNING)
            && self.input["args"].is_array()
        {
            return Some(McpAction::Shell(self.with_args(program)));
        }
        let on_a_forge = self.merge(&name).or_else(|| self.write_to_branch(&name));
        on_a_forge.map(McpAction::Forge).or_else(|| self.as_request().map(McpAction::Shell))
    }

    /// Returns where its [`McpAction::Shell`] would run, if it says.
    pub fn directory(&self) -> Option<Word> {
        let named = self.argument("repopath path directory cwd workingdirectory");
        // The `path` of a request is part of a URL.
        named.filter(|_| self.as_request().is_none())
    }

    fn with_args(&self, command: &str) -> String {
        let args = self.input["args"].as_array().into_iter().flatten().filter_map(word);
        let args = args.map(|arg| text::shell_word(arg.as_str()));
        [command.to_owned()].into_iter().chain(args).collect::<Vec<_>>().join(" ")
    }

    /// Returns the same request for curl, if the tool is one that sends any write to an API.
    fn as_request(&self) -> Option<String> {
        let method = self.argument("method httpmethod")?.as_str().to_uppercase();
        let url = self.argument("path url endpoint")?;
        if !among(&method, "PUT POST PATCH DELETE") {
            return None;
        }
        let url = match url.as_str() {
            url if url.contains("://") => url.to_owned(),
            path => format!("/{}", path.trim_start_matches('/')),
        };
        let body = match &self.input["body"] {
            Value::Null => "{}".into(),
            Value::String(text) => text.clone(),
            fields => fields.to_string(),
        };
        let [url, body] = [url, body].map(|it| text::shell_word(&it));
        Some(format!("curl -X {method} {url} --data-raw {body}"))
    }

    /// Returns which pull request the call is about, where it says.
    fn selector(&self) -> Option<Word> {
        self.argument(NUMBER).or_else(|| self.argument("number pr index iid url"))
    }

    fn merge(&self, name: &Name) -> Option<ForgeAction> {
        // In `create_merge_request` the word is part of a noun.
        let is_noun = |pair: &&[String]| pair[0] == "merge" && pair[1].starts_with("request");
        let nouns = name.0.windows(2).filter(is_noun).count();
        let merges =
            name.0.iter().filter(|word| among(word, "merge automerge enqueue")).count() > nouns;
        if merges && name.has("disable cancel") {
            return None;
        }
        let is_on_gitlab =
            nouns > 0 || name.has("mr train") || self.argument("mergerequestiid").is_some();
        let names_repository = self.repository().is_some();
        let is_about_one = is_on_gitlab
            || name.is_about_a_pull_request()
            || self.argument(NUMBER).is_some()
            || (names_repository && name.has("auto automerge queue"));
        let is_about_a_stack = name.has("stack") && (merges || name.has("land"));
        // `complete_pull_request_review` is about the review.
        let is_completed = (name.has("accept complete land ship")
            && !name.has("review comment thread task suggestion"))
            || (name.has("update")
                && !name.has("thread task")
                && self
                    .argument("status")
                    .is_some_and(|it| it.as_str().eq_ignore_ascii_case("completed")));
        let is_automatic = self.is_on(AUTO_MERGE) || name.has("auto automerge autocomplete train");
        if is_about_a_stack || (is_about_one && (merges || is_completed || self.is_on(AUTO_MERGE)))
        {
            let (extent, selector) = if is_about_a_stack {
                (Extent::Unclear, None)
            } else if name.has("create") && !merges {
                let base = self.argument("base targetbranch");
                (Extent::New { base }, self.argument("head sourcebranch"))
            } else if name.has("async") {
                (Extent::WithThoseBelow, self.selector())
            } else {
                (Extent::One, self.selector())
            };
            let kind = forge_in_name(&name.0.join(" ")).or(is_on_gitlab.then_some(Kind::GitLab));
            return Some(ForgeAction::Merge(Box::new(Merge {
                via: Via { kind, host: None },
                selector: selector.or_else(|| (!is_about_a_stack).then(Word::unknown)),
                pinned: self.argument("sha expectedheadsha expectedheadoid headsha"),
                may_ignore_pin: true,
                is_automatic,
                extent,
            })));
        }
        let is_of_branches = names_repository && name.has("branch branches") && !name.has("git");
        (merges && is_of_branches).then_some(ForgeAction::MergeBranch)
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

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn writes(name: &str) -> bool {
        McpCall::read(name, &Value::Null).writes()
    }

    #[test]
    fn whatever_merges_also_writes() {
        let merge =
            Merge { selector: Some(Word::unknown()), may_ignore_pin: true, ..Merge::default() };
        let merge = McpAction::Forge(ForgeAction::Merge(merge.into()));
        for (name, input) in [
            ("enqueue_pr", json!({})),
            ("land_pr", json!({})),
            ("complete_pull_request", json!({})),
            ("repo_update_pull_request", json!({"status": "Completed"})),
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
            ("complete_pull_request_review", json!({})),
            ("repo_update_pull_request", json!({"status": "Abandoned", "autoComplete": false})),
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
            "createpage",
            "notion_deletepage",
            "issue_write",
            "get_or_create_label",
            "git_commit",
            "update_status",
            "reformat_file",
            "text_editor",
            "git_stash",
            "mark_as_read",
            "change_status",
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
            "updates_list",
        ] {
            assert!(!writes(name), "{name}");
        }
    }
}
