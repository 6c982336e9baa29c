//! Tells from its name whether an MCP tool writes.

use serde_json::Value;

use super::Content;
use super::effects::{Access, Effects, Nature, Touch, among};

const READ_VERBS: &str =
    "browse check count describe diff download fetch find get grep inspect list log lookup
    preview read retrieve search show snapshot status view";
const WRITE_VERBS: &str = "accept add append apply approve archive assign cancel checkout clear click close comment commit
    copy create delete deploy destroy disable dismiss drop edit editor enable eval evaluate exec execute fork format import insert
    install launch merge mkdir modify move mutate patch post publish push put rebase reformat reject remove rename reopen replace reply
    request reset restore revert run save send set start stash submit sync transition trigger truncate update upload upsert write";

pub fn effects(name: &str, input: &Value) -> Effects {
    let writes = writes(name);
    // With an owner, a path is one in a repository on a forge.
    let keys = ["path", "file_path", "source", "destination"]
        .into_iter()
        .filter(|_| input.get("owner").is_none());
    let touches: Vec<_> = keys
        .filter_map(|key| {
            let content = input["content"]
                .as_str()
                .map_or(Content::Unknown, |text| Content::Whole(text.into()));
            let removes =
                key == "source" || words(name).iter().any(|word| among(word, "delete remove"));
            let access = match (writes, removes) {
                (false, _) => Access::Search,
                (true, true) => Access::Remove,
                (true, false) => Access::Write(content),
            };
            Some(Touch { path: input[key].as_str()?.into(), access })
        })
        .collect();
    Effects {
        nature: if writes && touches.is_empty() { Nature::Unknown } else { Nature::Plain },
        touches,
    }
}

/// The verb comes first, as in `get_patch`, or last, as in `pull_request_read`.
fn writes(name: &str) -> bool {
    let words = words(name);
    let is = |verbs| move |word: &String| among(word, verbs);
    let Some(first_verb) = words.iter().find(|word| is(READ_VERBS)(word) || is(WRITE_VERBS)(word))
    else {
        return false;
    };
    if words.iter().any(is("and or")) {
        return words.iter().any(is(WRITE_VERBS));
    }
    let is_noun =
        Some(first_verb) != words.first() || words.get(1).is_some_and(is("request requests"));
    is(WRITE_VERBS)(first_verb) && !(is_noun && words.last().is_some_and(is(READ_VERBS)))
}

fn words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut after_lower_case = false;
    for c in name.chars() {
        if c.is_uppercase() && after_lower_case {
            spaced.push(' ');
        }
        spaced.push(if c.is_alphanumeric() { c.to_ascii_lowercase() } else { ' ' });
        after_lower_case = c.is_lowercase();
    }
    spaced.split_whitespace().map(Into::into).collect()
}

#[cfg(test)]
mod tests {
    use super::writes;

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
