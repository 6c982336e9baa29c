//! Merges by tools that have no reader of their own.

use super::changes::Changes;
use super::forge_call::ForgeCall;
use super::reader::Reader;
use super::{advice, api, merges, tags};
use crate::command::{ApiCall, Extent, Merge, OtherTool};
use crate::forge::{Kind, PullRequest, Site, State, number_of};
use crate::shell::{Invocation, Prediction, Word};

/// Returns `None`, having opened nothing, unless the words ask a forge for something.
pub fn read(
    reader: &mut Reader,
    call: &Invocation,
    changes: &Changes,
) -> Option<Prediction<Changes>> {
    tags::read_release(reader, call, changes);
    let program = call.words[0].program();
    let door = call.words.iter().take(4).position(|word| word == "api" || word == "rest");
    if let Some(at) = door.filter(|_| program == "hub" || OtherTool::may_send_a_merge(call.words)) {
        if call.words[at] == *"rest" {
            return Some(api::read_http(reader, call, changes));
        }
        reader.spelling = advice::spell(call.words);
        let request = ApiCall::read(&call.words[at + 1..]);
        if let Some(prediction) = api::read(reader, call, &request, changes) {
            return Some(prediction);
        }
    }
    if OtherTool::writes_to_a_merge_url(call.words) {
        return Some(api::read_http(reader, call, changes));
    }
    let OtherTool { mut merge, repository, is_a_guess } = OtherTool::of_call(call)?;
    if reader.skims(true) {
        return Some(Prediction::default());
    }
    reader.spelling = advice::spell(call.words);
    let simulated = reader.repositories.simulate(call.dir, changes);
    let url_of = |remote: &Word| simulated.as_ref()?.setting(&format!("remote.{remote}.url"));
    let named = repository.map(|name| url_of(&name).unwrap_or(name));
    let named = named.filter(|name| name.as_str().contains('/'));
    let mut forge_call = merges::call_to_merge(reader, call.dir, named.as_ref(), changes)?;
    if is_a_guess && is_not_open(reader, &mut forge_call, &merge) {
        return None;
    }
    // A tool that is not named after the forge may be talking to another. Where the forge has a
    // tool of its own, nothing is lost by asking for that one.
    let site = Site::of(&forge_call.covered.project.repo, forge_call.covered.remote.as_deref());
    if merge.via.kind.is_none() && matches!(site.kind(), Kind::GitHub | Kind::GitLab) {
        merge.extent = Extent::Unclear;
    }
    Some(Prediction::tries(merges::merge(reader, forge_call, &merge, false)))
}

/// Returns whether the forge says that it has no open pull request of the number given.
fn is_not_open(reader: &mut Reader, forge_call: &mut ForgeCall, merge: &Merge) -> bool {
    let selector = merge.selector.as_ref().and_then(Word::known);
    let Some(number) = selector.filter(|it| number_of(it).is_some()) else { return false };
    forge_call.aim(&merge.via);
    let is_over = |pull: Option<PullRequest>| pull.is_none_or(|it| it.state != State::Open);
    forge_call.changes.opened.is_empty()
        && reader.pulls.ask(forge_call, Some(number)).is_ok_and(is_over)
}
