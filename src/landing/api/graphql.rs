//! The GraphQL mutations of GitHub that move a branch.

use serde_json::Value;

use super::Request;
use crate::command::word;
use crate::landing::changes::Changes;
use crate::landing::covered_remote::Write;
use crate::landing::forge_call::ForgeCall;
use crate::landing::merges::{self, Merge};
use crate::landing::reader::Reader;
use crate::landing::{advice, writes};
use crate::shell::{Invocation, UNKNOWN, Word};

const LANDING: [&str; 9] = [
    "mergePullRequest",
    "enablePullRequestAutoMerge",
    "enqueuePullRequest",
    "mergeBranch",
    "createCommitOnBranch",
    "createRef",
    "updateRef",
    "updateRefs",
    "deleteRef",
];
const PREPARING: [&str; 3] =
    ["disablePullRequestAutoMerge", "updatePullRequest", "updatePullRequestBranch"];

#[derive(PartialEq, Eq)]
enum Token<'a> {
    Name(&'a str),
    Text(&'a str),
    Mark(char),
}

/// One field of a mutation.
struct Mutation<'a> {
    name: &'a str,
    arguments: &'a [Token<'a>],
    request: &'a Request,
}

impl Mutation<'_> {
    /// Returns the argument `key`, at any depth, be it written out or passed as a variable.
    fn argument(&self, key: &str) -> Option<Word> {
        let variable = |name: &str| {
            let fields = &self.request.fields;
            fields
                .get("variables")
                .and_then(|variables| variables.get(name))
                .or_else(|| fields.get(name))
        };
        let written = self.arguments.windows(3).find_map(|tokens| match tokens {
            [Token::Name(name), Token::Mark(':'), value] if *name == key => Some(value),
            _ => None,
        });
        match written {
            Some(Token::Text(text)) => Some((*text).into()),
            Some(Token::Name(name)) => Some(
                name.strip_prefix('$')
                    .and_then(variable)
                    .and_then(word)
                    .unwrap_or_else(Word::unknown),
            ),
            Some(Token::Mark(_)) | None => self.arguments.iter().find_map(|token| match token {
                Token::Name(name) => nested(variable(name.strip_prefix('$')?)?, key),
                _ => None,
            }),
        }
    }
}

fn nested(value: &Value, key: &str) -> Option<Word> {
    let fields = value.as_object()?;
    fields.get(key).and_then(word).or_else(|| fields.values().find_map(|value| nested(value, key)))
}

fn tokens(mut query: &str) -> Vec<Token<'_>> {
    let is_name = |c: char| c.is_alphanumeric() || matches!(c, '_' | '$' | UNKNOWN);
    let mut tokens = Vec::new();
    while let Some(c) = query.chars().next() {
        let rest = &query[c.len_utf8()..];
        let (token, after) = if let Some(block) = query.strip_prefix("\"\"\"") {
            let (text, after) = block.split_once("\"\"\"").unwrap_or((block, ""));
            (Some(Token::Text(text)), after)
        } else if c == '"' {
            let mut is_escaped = false;
            let ends = |c| {
                let ends = c == '"' && !is_escaped;
                is_escaped = c == '\\' && !is_escaped;
                ends
            };
            let (text, after) = rest.split_once(ends).unwrap_or((rest, ""));
            (Some(Token::Text(text)), after)
        } else if c == '#' {
            (None, rest.split_once('\n').map_or("", |(_, after)| after))
        } else if is_name(c) {
            let (name, after) = query.split_at(query.find(|c| !is_name(c)).unwrap_or(query.len()));
            (Some(Token::Name(name)), after)
        } else {
            ((!c.is_whitespace()).then_some(Token::Mark(c)), rest)
        };
        tokens.extend(token);
        query = after;
    }
    tokens
}

pub fn read(
    reader: &mut Reader,
    request: &Request,
    call: &Invocation,
    changes: &Changes,
) -> Option<Changes> {
    let query = request.field("query")?;
    let tokens = tokens(query.as_str());
    if matches!(tokens[..], [Token::Name(name)] if name.contains(UNKNOWN)) && !reader.skims(true) {
        reader.add_unplaced(advice::not_literal(
            "The GraphQL query",
            "gh api graphql -f query='query { viewer { login } }'",
        ));
    }
    if !tokens.contains(&Token::Name("mutation")) {
        return None;
    }
    let mut after: Option<Changes> = None;
    for (at, pair) in tokens.windows(2).enumerate() {
        let [Token::Name(name), Token::Mark('(')] = pair else { continue };
        let is_operation = at > 0 && tokens[at - 1] == Token::Name("mutation");
        let lands = LANDING.contains(name);
        if is_operation
            || !(lands || PREPARING.contains(name))
            || reader.skims(lands || *name == PREPARING[0])
        {
            continue;
        }
        let arguments = tokens[at + 2..].split(|token| *token == Token::Mark(')')).next()?;
        let mutation = Mutation { name, arguments, request };
        let named = mutation.argument("repositoryNameWithOwner");
        let changes = after.as_ref().unwrap_or(changes);
        let forge_call = if lands {
            merges::call_to_merge(reader, call.dir, named.as_ref(), changes)
        } else {
            ForgeCall::find(&mut reader.repositories, call.dir, None, changes)
        };
        after = forge_call.map(|forge_call| mutate(reader, &mutation, forge_call)).or(after);
    }
    after
}

fn mutate(reader: &mut Reader, mutation: &Mutation, mut forge_call: ForgeCall) -> Changes {
    let or_unknown = |key| mutation.argument(key).unwrap_or_else(Word::unknown);
    let mut pull = |forge_call: &ForgeCall| {
        reader.pulls.url_of(forge_call, mutation.argument("pullRequestId")?.known()?)
    };
    let write = match mutation.name {
        "mergePullRequest" | "enablePullRequestAutoMerge" | "enqueuePullRequest" => {
            let pinned =
                mutation.argument("expectedHeadOid").filter(|commit| commit.known().is_some());
            let selector = pull(&forge_call);
            if selector.is_some() || pinned.is_some() {
                let is_automatic = mutation.name == "enablePullRequestAutoMerge";
                return merges::merge(
                    reader,
                    forge_call,
                    &Merge {
                        selector: selector.or_else(|| Some(Word::unknown())),
                        pinned,
                        is_automatic,
                    },
                    false,
                );
            }
            Write::unknown(
                forge_call.covered.default_branch(),
                advice::use_gh("Which pull request that id stands for could not be found out."),
            )
        }
        "disablePullRequestAutoMerge" => {
            let selector = pull(&forge_call).unwrap_or_else(Word::unknown);
            return merges::disarm(reader, forge_call, Some(&selector));
        }
        "updatePullRequestBranch" => {
            return merges::update_branch(reader, forge_call, Some(&Word::unknown()));
        }
        "updatePullRequest" => {
            let Some(base) = mutation.argument("baseRefName") else { return forge_call.changes };
            return merges::retarget(reader, forge_call, Some(&Word::unknown()), &base);
        }
        "mergeBranch" => {
            merges::merge_branch(reader, &mut forge_call, &or_unknown("base"), &or_unknown("head"));
            return forge_call.changes;
        }
        name => {
            let key = if name == "createCommitOnBranch" { "branchName" } else { "name" };
            // `updateRefs` may list several, and the others may name theirs only by its id.
            let named = if name == "updateRefs" { Word::unknown() } else { or_unknown(key) };
            let Some(branch) = crate::landing::git::branch_of(named.as_str()) else {
                return forge_call.changes;
            };
            Write::unknown(branch, advice::made_on_the_forge())
        }
    };
    writes::land_on_forge(reader, &mut forge_call, &write);
    forge_call.changes
}
