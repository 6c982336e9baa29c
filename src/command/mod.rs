//! Reads the calls of git, the forges and MCP tools, for `landing` and `permissions` alike.
//!
//! Each is read in one place, so that the two cannot take one call for different things. What a
//! call would do to a repository or a file is for them to say.

mod gh;
mod git;
mod git_run;
mod graphql;
mod jj;
pub mod jq;
mod mcp;
mod mention;
mod merge;
mod name;
mod other_tool;
mod printed;
mod push;
mod release;
mod request;
mod route;
mod tag_order;
mod unread;
mod wrapped;

pub use gh::{ApiCall, GhCall};
pub use git::{ConfigAction, ConfigCall, GitCall, GitVerb};
pub use git_run::{Git, setting_name};
pub use graphql::{Mutation, Query};
pub use jj::{JjAction, JjCall, JjPush};
pub use mcp::{ForgeAction, McpAction, McpCall};
pub use merge::{Extent, Merge, Via, forge_in_name};
pub use other_tool::OtherTool;
pub use printed::{PrintedFrom, picks_a_new_number};
pub use push::PushCall;
pub use release::commits_a_release;
pub use request::{Request, decode};
use serde_json::Value;
pub use tag_order::TagOrder;
pub use unread::{SIGNS, could_land};
pub use wrapped::{program, wrapped};

use crate::shell::Word;

/// Returns whether `word` is in `list`, whose words are separated by white space.
pub fn among(word: impl AsRef<str>, list: &str) -> bool {
    // The search is much quicker than the split, and most words are in no list.
    list.contains(word.as_ref())
        && list.split_ascii_whitespace().any(|listed| listed == word.as_ref())
}

/// Returns a JSON string, number or boolean as the argument that it stands for.
pub fn word(value: &Value) -> Option<Word> {
    match value {
        Value::String(text) => Some(text.as_str().into()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string().into()),
        Value::Null | Value::Array(_) | Value::Object(_) => None,
    }
}

#[cfg(test)]
fn words(line: &str) -> Vec<Word> {
    line.split(' ').map(Word::from).collect()
}
