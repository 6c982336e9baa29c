//! Requests to a forge's API, whichever program sends them.

mod graphql;
mod rest;

use super::changes::Changes;
use super::reader::Reader;
use crate::command::{ApiCall, Request};
use crate::shell::{Invocation, Prediction};

/// Reads `gh api ARGS`, and the `api` of other tools.
pub fn read(
    reader: &mut Reader,
    call: &Invocation,
    api: &ApiCall,
    changes: &Changes,
) -> Option<Prediction<Changes>> {
    let request = Request::of_api(call, api)?;
    if request.method != *"GET" || request.path == "graphql" {
        return send(reader, &request, call, changes);
    }
    if !call.is_captured || reader.skims(false) {
        return None;
    }
    rest::look_up(reader, &request, api.options.value("-q --jq")?.as_str(), call, changes)
}

/// Reads curl, wget and their like.
pub fn read_http(reader: &mut Reader, call: &Invocation, changes: &Changes) -> Prediction<Changes> {
    let mut answer = Prediction::default();
    for request in Request::of_http(call) {
        // The other words are left out, as they tend to hold credentials.
        reader.spelling = super::advice::spell(&[
            call.words[0].clone(),
            "-X".into(),
            request.method.clone(),
            format!("/{}", request.path).into(),
        ]);
        answer = send(reader, &request, call, changes).unwrap_or(answer);
    }
    answer
}

fn send(
    reader: &mut Reader,
    request: &Request,
    call: &Invocation,
    changes: &Changes,
) -> Option<Prediction<Changes>> {
    let after = if request.path.ends_with("graphql") {
        graphql::read(reader, request, call, changes)
    } else {
        rest::read(reader, request, call, changes)
    };
    after.map(Prediction::tries)
}
