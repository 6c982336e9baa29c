//! Merges on GitLab.

use super::changes::Changes;
use super::reader::Reader;
use super::{api, merges};
use crate::command::GhCall;
use crate::shell::{Invocation, Options, Prediction};

pub fn read(reader: &mut Reader, call: &Invocation, changes: &Changes) -> Prediction<Changes> {
    let GhCall { group, verb, args, api } = GhCall::read(&call.words[1..]);
    if let Some(request) = &api {
        return api::read(reader, call, request, changes).unwrap_or_default();
    }
    let options = Options::parse(&args, "-R --repo -m --message --squash-message --sha");
    let merges =
        group == *"mr" && matches!(verb.as_str(), "merge" | "accept") && !options.has("-h --help");
    if merges
        && !reader.skims(true)
        && let Some(mut forge_call) =
            merges::call_to_merge(reader, call.dir, options.value("-R --repo"), changes)
    {
        merges::merge_request(reader, &mut forge_call, options.value("--sha"));
    }
    Prediction::default()
}
