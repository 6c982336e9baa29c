//! What a `glab` command would do.

use super::changes::Changes;
use super::reader::Reader;
use super::{api, merges, other_tools};
use crate::command::GhCall;
use crate::shell::{Invocation, Prediction};

pub fn read(reader: &mut Reader, call: &Invocation, changes: &Changes) -> Prediction<Changes> {
    let glab = GhCall::read(&call.words[1..]);
    if let Some(request) = &glab.api {
        return api::read(reader, call, request, changes).unwrap_or_default();
    }
    let Some((merge, named)) = glab.merge_on_gitlab(call) else {
        return other_tools::read(reader, call, changes).unwrap_or_default();
    };
    if !reader.skims(true)
        && let Some(forge_call) = merges::call_to_merge(reader, call.dir, named.as_ref(), changes)
    {
        return Prediction::tries(merges::merge(reader, forge_call, &merge, false));
    }
    Prediction::default()
}
