//! What a `glab` command would do.

use super::changes::Changes;
use super::forge_call::ForgeCall;
use super::reader::Reader;
use super::{api, merges, other_tools};
use crate::command::GhCall;
use crate::shell::{Invocation, Options, Prediction, Word};

pub fn read(reader: &mut Reader, call: &Invocation, changes: &Changes) -> Prediction<Changes> {
    let glab = GhCall::read(&call.words[1..]);
    if let Some(request) = &glab.api {
        return api::read(reader, call, request, changes).unwrap_or_default();
    }
    let options = Options::parse(&glab.args, "--target-branch");
    if let Some(base) = options.value("--target-branch").filter(|_| glab.verb == *"update")
        && !reader.skims(false)
        && let Some(forge_call) = ForgeCall::find(&mut reader.repositories, call.dir, None, changes)
    {
        return Prediction::tries(merges::retarget(
            reader,
            forge_call,
            Some(&Word::unknown()),
            base,
        ));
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
