//! The REST routes of the forges that move a branch.

use crate::command::{Request, decode};
use crate::landing::changes::{Changes, Tip};
use crate::landing::covered_remote::{Write, WriteKind};
use crate::landing::forge_call::ForgeCall;
use crate::landing::merges;
use crate::landing::reader::Reader;
use crate::landing::{advice, tags, writes};
use crate::shell::{Invocation, Prediction, UNKNOWN, Word};

pub fn read(
    reader: &mut Reader,
    request: &Request,
    call: &Invocation,
    changes: &Changes,
) -> Option<Changes> {
    let place = Word::from(request.path.trim_end_matches("-async").trim_end_matches("/merge"));
    if place.is_opaque() && request.is("PUT") && !reader.skims(true) {
        reader.add_unplaced(advice::not_literal(
            "The address that it writes to",
            "gh api -X PUT repos/OWNER/NAME/pulls/7/merge",
        ));
    }
    let (name, route) = request.route()?;
    let merge = request.merge(&route);
    let writes = match route[..] {
        _ if merge.is_some() => true,
        ["pulls" | "merge_requests", _] | ["pulls", _, "update-branch"] => false,
        // The rest of the route may be a substitution that a closer look can answer.
        ["git", rest, ..] if rest.starts_with(UNKNOWN) => true,
        ["releases", ..] if request.field("target_commitish").is_some() => true,
        ["merges" | "merge-upstream" | "diffpatch"]
        | ["git", "refs", ..]
        | ["contents", ..]
        | ["branches", .., "rename"]
        | ["repository", "commits" | "files", ..] => true,
        _ => return None,
    };
    if reader.skims(writes) {
        return None;
    }
    let name = if name.is_opaque() { call.variable("GH_REPO").unwrap_or(&name) } else { &name };
    let mut forge_call = if writes {
        merges::call_to_merge(reader, call.dir, Some(name), changes)
    } else {
        ForgeCall::find(&mut reader.repositories, call.dir, Some(name), changes)
    }?;
    if let Some(merge) = merge {
        return Some(merges::merge(reader, forge_call, &merge, false));
    }
    let branch =
        |field| request.field(field).unwrap_or_else(|| forge_call.covered.default_branch());
    let write = match route[..] {
        [noun @ ("pulls" | "merge_requests"), number] => {
            let base = request.field("base").or_else(|| request.field("target_branch"))?;
            forge_call.aim(&request.via_for(noun));
            return Some(merges::retarget(reader, forge_call, Some(&number.into()), &base));
        }
        ["pulls", number, "update-branch"] => {
            return Some(merges::update_branch(reader, forge_call, Some(&number.into())));
        }
        ["merges"] => {
            merges::merge_branch(
                reader,
                &mut forge_call,
                &request.field("base")?,
                &request.field("head")?,
            );
            return Some(forge_call.changes);
        }
        ["merge-upstream"] => {
            let branch = branch("branch");
            return merges::sync(reader, forge_call, branch, None, false).on_success;
        }
        ["releases", ..] => {
            let tag = request.field("tag_name").unwrap_or_else(Word::unknown);
            tags::land_on_forge(reader, &forge_call, &tag, &request.field("target_commitish")?);
            return None;
        }
        ["git", "refs", ref name @ ..] => write_to_ref(reader, request, name, &forge_call)?,
        ["branches", ref name @ .., "rename"] => {
            let old = Word::from(decode(&name.join("/")));
            writes::land_on_forge(
                reader,
                &mut forge_call,
                &Write { branch: old, tip: Tip::Absent, kind: WriteKind::Push { forced: true } },
            );
            Write::unknown(
                request.field("new_name")?,
                advice::use_gh("Renaming a branch puts all its commits on the new name."),
            )
        }
        ["contents" | "diffpatch" | "repository", ..] => {
            Write::unknown(branch("branch"), advice::made_on_the_forge())
        }
        _ => return None,
    };
    writes::land_on_forge(reader, &mut forge_call, &write);
    Some(forge_call.changes)
}

/// Reads a request that creates, moves or deletes the ref whose path, after `refs/`, is `name`.
fn write_to_ref(
    reader: &mut Reader,
    request: &Request,
    name: &[&str],
    forge_call: &ForgeCall,
) -> Option<Write> {
    let is_new = name.is_empty();
    let name = if is_new {
        request.field("ref")?
    } else {
        format!("refs/{}", decode(&name.join("/"))).into()
    };
    let current = || forge_call.simulated.as_ref()?.branch().map(|branch| branch.to_string());
    let name = name.as_str().replace("{branch}", &current().unwrap_or_else(|| UNKNOWN.into()));
    let tip = if request.method == *"DELETE" {
        Tip::Absent
    } else {
        forge_call.commit(&request.field("sha")?)
    };
    match name.strip_prefix("refs/tags/") {
        Some(tag) if is_new => tags::land(reader, &forge_call.covered, &tag.into(), &tip),
        Some(tag) => tags::replace(reader, &forge_call.covered, &tag.into()),
        None => {}
    }
    let forced = request.field("force").is_some_and(|force| force != *"false");
    Some(Write {
        branch: crate::landing::git::branch_of(&name)?,
        tip,
        kind: WriteKind::Push { forced },
    })
}

/// Answers a read whose `--jq` picks out something that a later step may use.
pub fn look_up(
    reader: &mut Reader,
    request: &Request,
    wanted: &str,
    call: &Invocation,
    changes: &Changes,
) -> Option<Prediction<Changes>> {
    let (name, route) = request.route()?;
    let forge_call = ForgeCall::find(&mut reader.repositories, call.dir, Some(&name), changes)?;
    let value = match (&route[..], wanted) {
        ([], ".default_branch") => forge_call.covered.default_branch().to_string(),
        (["pulls", number], _) => {
            let fields = [
                (".head.sha", "headRefOid"),
                (".head.ref", "headRefName"),
                (".base.ref", "baseRefName"),
                (".node_id", "id"),
                (".number", "number"),
            ];
            let (_, field) = fields.into_iter().find(|(path, _)| *path == wanted)?;
            reader.pulls.json(&forge_call, Some(&(*number).into()), field)?[field].as_str()?.into()
        }
        _ => return None,
    };
    Some(Prediction { output: format!("{value}\n").into(), ..Prediction::default() })
}
