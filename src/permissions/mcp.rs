//! What an MCP tool does to files, as far as its name and arguments tell.

use serde_json::Value;

use super::Content;
use super::effects::{Access, Effects, SideEffects, Touch};
use crate::command::McpCall;

pub fn effects(name: &str, input: &Value) -> Effects {
    let call = McpCall::read(name, input);
    let mut touches = Vec::new();
    // With an owner, a path is one in a repository on a forge.
    if input.get("owner").is_none() {
        for key in ["path", "file_path", "source", "destination", "target"] {
            let Some(path) = input[key].as_str() else { continue };
            let access = if !call.writes() {
                Access::Search
            } else if key == "source" || call.removes() {
                Access::Remove
            } else {
                let content = input["content"].as_str();
                Access::Write(content.map_or(Content::Unknown, |text| Content::Whole(text.into())))
            };
            touches.push(Touch { path: path.into(), access });
        }
    }
    let is_known = call.reads() || (call.writes() && !touches.is_empty());
    let side_effects = if is_known { SideEffects::Plain } else { SideEffects::Unknown };
    Effects { side_effects, touches }
}
