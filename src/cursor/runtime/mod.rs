//! Jobs handed to Cursor: their terms, their records, and the inbox through which they ask.
//!
//! Records live in the user's state directory, where no run's workspace reaches.

mod approval;
pub mod cloud;
pub mod compatibility;
mod conversation;
mod execute;
mod files;
mod id;
pub mod inbox;
mod journal;
mod prune;
mod record;
mod request;
pub mod sessions;
mod terms;
mod tree;

pub use conversation::recap;
pub use execute::{Prepared, WORKER_COMMAND, work};
pub use files::has_run;
pub use id::Id;
pub use journal::JournalEntry;
pub use prune::prune;
pub use record::{RunKind, RunRecord, RunStatus};
pub use request::RunRequest;
pub use terms::{Wishes, config, profiles, project_dir, this_project};

use crate::cursor::cloud::Cloud;
use crate::cursor::{cli, transport};
use crate::model::Result;
use crate::policy::{CursorConfig, Route};

/// The tools of `mergeseal mcp` that change nothing.
pub const READ_ONLY_TOOLS: [&str; 7] =
    ["status", "show", "findings", "latest", "events", "project_context", "sdk_status"];

/// Lists the models of a transport. The CLI and the API, which the SDK uses, name them differently.
pub fn models(config: &CursorConfig, route: Option<Route>) -> Result<Vec<String>> {
    match (route.or(config.transport).unwrap_or(Route::Auto), transport::cli(config)) {
        (Route::Sdk, _) | (Route::Auto, Err(_)) => Cloud::connect(config)?.models(),
        (_, cli) => cli.and_then(cli::models).map_err(execute::with_cure),
    }
}
