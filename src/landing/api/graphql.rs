//! The GraphQL mutations of GitHub and GitLab that move a branch.

use crate::command::{Merge, Mutation, Query, Request, Via};
use crate::forge::Kind;
use crate::landing::changes::Changes;
use crate::landing::covered_remote::Write;
use crate::landing::forge_call::ForgeCall;
use crate::landing::merges;
use crate::landing::reader::Reader;
use crate::landing::{advice, writes};
use crate::shell::{Invocation, Word};

const LANDING: [&str; 10] = [
    "mergeRequestAccept",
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

pub fn read(
    reader: &mut Reader,
    request: &Request,
    call: &Invocation,
    changes: &Changes,
) -> Option<Changes> {
    let text = request.field("query")?;
    let query = Query::read(&text, request);
    if query.is_hidden() && !reader.skims(true) {
        reader.add_unplaced(advice::not_literal(
            "The GraphQL query",
            "gh api graphql -f query='query { viewer { login } }'",
        ));
    }
    let mut after: Option<Changes> = None;
    for mutation in query.mutations() {
        let lands = LANDING.contains(&mutation.name);
        if !(lands || PREPARING.contains(&mutation.name))
            || reader.skims(lands || mutation.name == PREPARING[0])
        {
            continue;
        }
        let named = mutation
            .argument("repositoryNameWithOwner")
            .or_else(|| mutation.argument("projectPath"));
        let changes = after.as_ref().unwrap_or(changes);
        let forge_call = if lands {
            merges::call_to_merge(reader, call.dir, named.as_ref(), changes)
        } else {
            ForgeCall::find(&mut reader.repositories, call.dir, None, changes)
        };
        after = forge_call
            .map(|forge_call| mutate(reader, &mutation, &request.via, forge_call))
            .or(after);
    }
    after
}

fn mutate(
    reader: &mut Reader,
    mutation: &Mutation,
    via: &Via,
    mut forge_call: ForgeCall,
) -> Changes {
    let or_unknown = |key| mutation.argument(key).unwrap_or_else(Word::unknown);
    let kind = if mutation.name == "mergeRequestAccept" { Kind::GitLab } else { Kind::GitHub };
    let via = Via { kind: Some(kind), host: via.host.clone() };
    forge_call.aim(&via);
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
                let selector = selector.or_else(|| Some(Word::unknown()));
                let merge = Merge { via, selector, pinned, is_automatic, ..Merge::default() };
                return merges::merge(reader, forge_call, &merge, false);
            }
            Write::unknown(
                forge_call.covered.default_branch(),
                advice::use_gh("Which pull request that id stands for could not be found out."),
            )
        }
        "mergeRequestAccept" => {
            let (selector, pinned) = (Some(or_unknown("iid")), mutation.argument("sha"));
            let is_automatic = mutation.argument("strategy").is_some();
            let merge = Merge { via, selector, pinned, is_automatic, ..Merge::default() };
            return merges::merge(reader, forge_call, &merge, false);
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
